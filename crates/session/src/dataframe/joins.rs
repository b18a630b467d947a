//! Joins that keep only the best matches of each left row.

use firesteel_plan::expr::Direction;
use firesteel_plan::logical::JoinType;
use firesteel_plan::{Result, fail};
use firesteel_syntax::tree::Window;
use firesteel_syntax::{Kind, Name, Term};

use super::schema::column;
use crate::DataFrame;

const LEFT_ROW: &str = "__left_row";
const RANK: &str = "__rank";
const MAX_NEAREST: i32 = 100_000;

pub struct AsOfJoin<'a> {
    /// Of the left and the right side.
    pub keys: [Term; 2],
    pub condition: Option<Term>,
    pub using: Name,
    pub join_type: &'a str,
    /// How far apart the keys may be.
    pub tolerance: Option<Term>,
    pub allows_exact: bool,
    /// `backward`, `forward` or `nearest`.
    pub direction: &'a str,
}

pub struct NearestJoin<'a> {
    pub ranking: Term,
    pub count: i32,
    pub join_type: &'a str,
    /// `distance` for the least values of the ranking, `similarity` for the greatest.
    pub direction: &'a str,
}

impl DataFrame {
    /// Joins each row with the row of `right` whose key is closest in the given direction.
    pub fn as_of_join(&self, right: &Self, join: AsOfJoin) -> Result<Self> {
        let op = |name: &str, a: &Term, b: &Term| Term::operator(name, vec![a.clone(), b.clone()]);
        let [from, to] = &join.keys;
        let (before, after) = if join.allows_exact { ("<=", ">=") } else { ("<", ">") };
        let (on_its_side, order) = match &*join.direction.to_lowercase() {
            "backward" => (op(before, to, from), to.clone().sorted(Direction::DESCENDING)),
            "forward" => (op(after, to, from), to.clone().sorted(Direction::ASCENDING)),
            "nearest" => {
                let distance = Term::new(Kind::Case, vec![op(">", from, to), op("-", from, to), op("-", to, from)]);
                (op("or", &op(before, to, from), &op(after, to, from)), distance.sorted(Direction::ASCENDING))
            }
            other => {
                fail!(Analysis, "AS_OF_JOIN.UNSUPPORTED_DIRECTION", "{direction} is no direction.", direction = other)
            }
        };
        let within = join
            .tolerance
            .iter()
            .flat_map(|most| [op(after, to, &op("-", from, most)), op(before, to, &op("+", from, most))]);
        let equal = join.using.iter().map(|name| op("=", &self.own_column(name), &right.own_column(name)));
        let condition = within.chain(equal).chain(join.condition).fold(on_its_side, |all, one| op("and", &all, &one));
        self.best_matches(right, condition, join.join_type, order, 1)
    }

    /// Joins each row with the `count` rows of `right` that rank best.
    pub fn nearest_join(&self, right: &Self, join: NearestJoin) -> Result<Self> {
        if !(1..=MAX_NEAREST).contains(&join.count) {
            let condition = "NEAREST_BY_JOIN.NUM_RESULTS_OUT_OF_RANGE";
            fail!(Analysis, condition, "{numResults} is not between 1 and {MAX_NEAREST}.", numResults = join.count);
        }
        let direction = Direction { descending: join.direction.eq_ignore_ascii_case("similarity"), nulls_first: false };
        let is_ranked = Term::operator("isnotnull", vec![join.ranking.clone()]);
        self.best_matches(right, is_ranked, join.join_type, join.ranking.sorted(direction), join.count)
    }

    fn own_column(&self, name: &str) -> Term {
        Term::leaf(Kind::Attribute { name: vec![name.into()], plan_id: self.query().plan_id(), is_metadata: false })
    }

    fn best_matches(&self, right: &Self, condition: Term, join_type: &str, order: Term, count: i32) -> Result<Self> {
        let join_type = match &*join_type.to_lowercase().replace('_', "") {
            "inner" => JoinType::Inner,
            "left" | "leftouter" => JoinType::LeftOuter,
            other => fail!(Analysis, "UNSUPPORTED_JOIN_TYPE", "This join is inner or left, not {typ}.", typ = other),
        };
        let numbered = self.with_column(LEFT_ROW, Term::call("monotonically_increasing_id", Vec::new()));
        let window = Kind::Window(Window { partition_keys: 1, frame: None });
        let rank = Term::new(window, vec![Term::call("row_number", Vec::new()), column(LEFT_ROW), order]);
        let ranked = numbered.join(right, condition, join_type).with_column(RANK, rank);
        let best = ranked.filter(Term::operator("<=", vec![column(RANK), Term::literal(count)]));
        Ok(best.order_by([column(LEFT_ROW), column(RANK)]).drop_columns(&[LEFT_ROW, RANK]))
    }
}
