//! The transformations that only add a step to the plan.

use firesteel_plan::expr::Direction;
use firesteel_plan::logical::{JoinType, Range};
use firesteel_plan::{Column, DataType, Node, Plan, Result, Value, fail};
use firesteel_syntax::tree::command::{CreateView, Save, TableSpec, ViewKind};
use firesteel_syntax::tree::{Grouping, JoinCriteria};
use firesteel_syntax::{Command, Ident, Kind, Query, Step, Term, parse_name};

use crate::{DataFrame, SparkSession};

impl SparkSession {
    /// One BIGINT column, `id`, with the numbers in `range`.
    pub fn range(&self, range: std::ops::Range<i64>) -> Result<DataFrame> {
        self.range_by(range.start, range.end, 1, None)
    }

    pub fn range_by(&self, start: i64, end: i64, step: i64, partitions: Option<usize>) -> Result<DataFrame> {
        if step == 0 {
            fail!(IllegalArgument, "", "The step of a range cannot be 0.");
        }
        let column = Column::fresh("id", DataType::Long, false);
        Ok(self.frame(Plan::leaf(Node::Range(Range { start, end, step, partitions, column })).into()))
    }

    pub fn table(&self, name: &str) -> Result<DataFrame> {
        self.frame(Query::table(parse_name(name, &self.settings())?)).checked()
    }
}

impl DataFrame {
    /// Puts any step on top of the plan.
    pub fn then(&self, step: Step) -> Self {
        self.session().frame(self.query().then(step))
    }

    pub(super) fn combine(&self, step: Step, other: &Self) -> Self {
        self.session().frame(Query::new(step, vec![self.query(), other.query()]))
    }

    pub fn select(&self, columns: impl IntoIterator<Item = Term>) -> Self {
        self.then(Step::Project(columns.into_iter().collect()))
    }

    pub fn filter(&self, condition: Term) -> Self {
        self.then(Step::Filter(condition))
    }

    /// Replaces the column of this name, or adds one.
    pub fn with_column(&self, name: &str, value: Term) -> Self {
        self.then(Step::WithColumns(vec![value.alias(name)]))
    }

    pub fn drop_columns(&self, names: &[&str]) -> Self {
        self.then(Step::Drop { columns: Vec::new(), names: names.iter().map(|name| (*name).into()).collect() })
    }

    /// Renames every column.
    pub fn to_df(&self, names: impl IntoIterator<Item: Into<Ident>>) -> Self {
        self.then(Step::ToDf(names.into_iter().map(Into::into).collect()))
    }

    pub fn alias(&self, name: &str) -> Self {
        self.then(Step::Alias(vec![name.into()]))
    }

    pub fn join(&self, right: &Self, condition: Term, join_type: JoinType) -> Self {
        self.combine(Step::Join { join_type, criteria: JoinCriteria::On(condition) }, right)
    }

    /// Joins on columns that both sides have, and gives each of them once.
    pub fn join_using(&self, right: &Self, columns: &[&str], join_type: JoinType) -> Self {
        let criteria = JoinCriteria::Using(columns.iter().map(|name| (*name).into()).collect());
        self.combine(Step::Join { join_type, criteria }, right)
    }

    /// Keeps duplicates, and matches columns by position.
    pub fn union(&self, other: &Self) -> Self {
        self.combine(Step::Union { by_name: false, allow_missing: false }, other)
    }

    pub fn distinct(&self) -> Self {
        self.then(Step::Deduplicate(None))
    }

    /// A key without a direction is ascending.
    pub fn order_by(&self, keys: impl IntoIterator<Item = Term>) -> Self {
        self.then(Step::Sort { keys: keys.into_iter().map(sort_key).collect(), global: true })
    }

    pub fn limit(&self, rows: usize) -> Self {
        self.session().frame(self.query().limit(Term::literal(i32::try_from(rows).unwrap_or(i32::MAX))))
    }

    pub fn group_by(&self, keys: impl IntoIterator<Item = Term>) -> GroupedData {
        let keys: Vec<Term> = keys.into_iter().collect();
        GroupedData { input: self.clone(), grouping: keys.iter().map(grouping_key).collect(), keys }
    }

    /// Sorts each partition, so that several samples with one seed draw for the same rows.
    pub fn in_repeatable_order(&self) -> Result<Self> {
        let keys =
            self.columns()?.into_iter().zip(self.schema()?).filter(|(_, column)| column.data_type.is_orderable());
        let keys: Vec<Term> = keys.map(|(key, _)| sort_key(key)).collect();
        Ok(if keys.is_empty() { self.clone() } else { self.then(Step::Sort { keys, global: false }) })
    }

    pub fn create_or_replace_temp_view(&self, name: &str) -> Result<()> {
        let (name, query) = (parse_name(name, &self.session().settings())?, self.query());
        let view = CreateView { name, kind: ViewKind::Temporary, replace: true, query, clauses: Default::default() };
        self.session().run(&Command::CreateView(view).into()).map(drop)
    }

    /// Writes the rows as files of `format` in the folder `path`.
    pub fn save(&self, format: &str, path: &str, mode: firesteel_plan::sources::SaveMode) -> Result<()> {
        let spec = TableSpec { format: Some(format.to_owned()), location: Some(path.to_owned()), ..Default::default() };
        self.session().run(&Command::Save(Save { query: self.query(), mode, spec }).into()).map(drop)
    }
}

fn sort_key(key: Term) -> Term {
    if let Kind::SortOrder(_) = key.kind() { key } else { key.sorted(Direction::ASCENDING) }
}

/// As in SQL, a bare INT is a position among the keys and aggregates.
fn grouping_key(key: &Term) -> Term {
    match key.kind() {
        Kind::Literal(Value::Int(position), DataType::Int) => Term::leaf(Kind::Ordinal(*position)),
        _ => without_alias(key),
    }
}

fn without_alias(key: &Term) -> Term {
    if let (Kind::Alias(_), [inner]) = key.parts() { without_alias(inner) } else { key.clone() }
}

/// Rows in groups, waiting for their aggregates.
pub struct GroupedData {
    input: DataFrame,
    /// As they appear in the result.
    keys: Vec<Term>,
    grouping: Vec<Term>,
}

impl GroupedData {
    /// ROLLUP or CUBE of the keys.
    pub fn subtotals(self, kind: Grouping) -> Self {
        let sets = self.grouping.into_iter().map(|key| key.then(Kind::GroupingSet));
        Self { grouping: vec![Term::new(Kind::Grouping(kind), sets.collect())], ..self }
    }

    pub fn grouping_sets(mut self, sets: Vec<Vec<Term>>) -> Self {
        let sets = sets.iter().map(|set| Term::new(Kind::GroupingSet, set.iter().map(without_alias).collect()));
        self.grouping.extend(sets);
        Self { grouping: vec![Term::new(Kind::Grouping(Grouping::Sets), self.grouping)], ..self }
    }

    pub fn agg(self, aggregates: impl IntoIterator<Item = Term>) -> DataFrame {
        let shows_keys = self.input.session().settings().flag("spark.sql.retainGroupColumns", true);
        let list = self.keys.into_iter().filter(|_| shows_keys).chain(aggregates).collect();
        self.input.then(Step::Aggregate { grouping: self.grouping, list })
    }

    pub fn count(self) -> DataFrame {
        self.agg([Term::call("count", vec![Term::literal(1)]).alias("count")])
    }
}
