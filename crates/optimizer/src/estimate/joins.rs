//! Estimates for joins.

use firesteel_plan::Expr;
use firesteel_plan::expr::ColumnSet;
use firesteel_plan::logical::{Join, JoinType};

use super::{Estimate, Values};
use crate::plans::join_conjuncts;
use crate::predicates::join_key;

/// Two ranges count as one if the narrower covers this share of the wider.
const SAME_RANGE: f64 = 0.66;
/// An anti join is written in the hope of finding something.
const MIN_UNMATCHED: f64 = 0.1;

/// Among how many values two columns meet: one pair of rows in so many has equal values.
fn common_domain(a: &Values, b: &Values) -> f64 {
    let (narrow, wide) = if a.domain <= b.domain { (a, b) } else { (b, a) };
    let Some((narrow_range, wide_range)) = narrow.range.zip(wide.range) else {
        return wide.distinct.max(narrow.domain);
    };
    let overlap = (narrow_range.1 - narrow_range.0 + 1.0) / (wide_range.1 - wide_range.0 + 1.0);
    if overlap > SAME_RANGE {
        // The other side's values are drawn from a key's, however many of them there seem to be.
        return if narrow.domain > 0.98 * narrow.table_rows { narrow.domain } else { wide.domain };
    }
    // A table of all dates meets one of a few years. If few of its dates are left, they were chosen to lie in those
    // years. If far more are left than could, the choice was blind to them.
    let within = narrow.domain.max(wide.domain * overlap);
    if wide.distinct > 2.0 * within { wide.domain } else { within }
}

impl Values {
    /// The values that two columns are left with by a join on their equality.
    pub fn met_with(&self, other: &Self) -> Self {
        Self {
            distinct: (self.distinct * surviving_share(self, other)).min(other.distinct).max(1.0),
            domain: common_domain(self, other),
            table_rows: self.table_rows.max(other.table_rows),
            range: if self.domain <= other.domain { self.range } else { other.range },
            null_share: 0.0,
        }
    }
}

/// The share of all pairs of rows whose keys are equal.
pub(crate) fn key_selectivity(keys: &[(Values, Values)]) -> f64 {
    let domains = keys.iter().map(|(a, b)| common_domain(a, b));
    let (widest, combinations) =
        domains.fold((1.0f64, 1.0), |(widest, all), domain| (widest.max(domain), all * domain));
    // The parts of a composite key are not independent: it has no more values than the smaller table has rows.
    let rows = |side: fn(&(Values, Values)) -> f64| keys.iter().map(side).fold(1.0, f64::max);
    1.0 / combinations.min(rows(|key| key.0.table_rows).min(rows(|key| key.1.table_rows))).max(widest)
}

/// The share of the rows of `tested` whose value is among those of `keys`.
pub(crate) fn surviving_share(tested: &Values, keys: &Values) -> f64 {
    (keys.distinct / common_domain(tested, keys)).min(1.0)
}

/// The share of left rows that have a match, given the pairs of keys and the matches that a left row has on average.
fn share_with_match(keys: &[(Values, Values)], matches: f64) -> f64 {
    keys.iter().map(|(left, right)| surviving_share(left, right)).fold(matches.min(1.0), f64::min)
}

/// What a join's conditions let through.
struct Matching {
    /// Of all pairs of rows.
    pairs: f64,
    /// Of the left rows, and of the right ones.
    rows: [f64; 2],
}

fn matching(conditions: &[Expr], left: &Estimate, right: &Estimate, left_columns: &ColumnSet) -> Matching {
    let (mut keys, mut residual) = (Vec::new(), 1.0);
    for condition in conditions {
        match join_key(condition, &|column| left_columns.contains(&column.id)) {
            Some((a, b, _)) => keys.push((left.values(a), right.values(b))),
            None => residual *= left.pair_share(condition),
        }
    }
    let pairs = key_selectivity(&keys) * residual;
    let flipped: Vec<_> = keys.iter().map(|(a, b)| (*b, *a)).collect();
    Matching {
        pairs,
        rows: [share_with_match(&keys, right.rows * pairs), share_with_match(&flipped, left.rows * pairs)],
    }
}

/// The rows that a join which keeps or drops its left rows gives for each of them.
pub(crate) fn matched_share(join: &Join, left: &Estimate, right: &Estimate, left_columns: &ColumnSet) -> f64 {
    let matching = matching(&join_conjuncts(join), left, right, left_columns);
    share_of_left(&join.join_type, &matching, right)
}

fn share_of_left(join_type: &JoinType, matching: &Matching, right: &Estimate) -> f64 {
    match join_type {
        JoinType::LeftSemi => matching.rows[0],
        JoinType::LeftAnti => (1.0 - matching.rows[0]).max(MIN_UNMATCHED),
        JoinType::LeftSingle | JoinType::Existence(_) => 1.0,
        JoinType::LeftOuter | JoinType::FullOuter => right.rows * matching.pairs + 1.0 - matching.rows[0],
        JoinType::Inner | JoinType::Cross | JoinType::RightOuter => right.rows * matching.pairs,
    }
}

pub(super) fn of_join(join: &Join, left: &Estimate, right: &Estimate, left_columns: &ColumnSet) -> Estimate {
    let conditions = join_conjuncts(join);
    let matching = matching(&conditions, left, right, left_columns);
    let share = share_of_left(&join.join_type, &matching, right);
    let keeps_right = matches!(join.join_type, JoinType::RightOuter | JoinType::FullOuter);
    let [drops_left, _] = crate::plans::drops_unmatched(&join.join_type);
    let mut result = left.thinned(if drops_left { matching.rows[0] } else { share.min(1.0) });
    let padded = if join.join_type == JoinType::LeftOuter { 1.0 - matching.rows[0] } else { 0.0 };
    let right_columns = right.thinned(if keeps_right { 1.0 } else { matching.rows[1] }).columns.into_iter();
    result
        .columns
        .extend(right_columns.map(|(id, values)| (id, Values { null_share: values.null_share.max(padded), ..values })));
    result.rows = left.rows * share + if keeps_right { right.rows * (1.0 - matching.rows[1]) } else { 0.0 };
    result.rows = result.rows.max(left.rows.min(1.0));
    // Where both sides must match, each key is left with the values that both have.
    let keys = conditions.iter().filter_map(crate::predicates::equated_columns).filter(|_| drops_left && !keeps_right);
    for (a, b) in keys {
        let before = |id| left.columns.get(id).or(right.columns.get(id));
        let Some((x, y)) = before(&a.id).zip(before(&b.id)) else { continue };
        let common = x.met_with(y);
        for id in [a.id, b.id] {
            result.columns.entry(id).and_modify(|values| *values = Values { table_rows: values.table_rows, ..common });
        }
    }
    result
}
