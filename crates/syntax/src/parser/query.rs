//! Queries: CTEs, set operations, SELECT and the clauses that order and limit a result.

use firesteel_plan::expr::{Direction, SubqueryKind};
use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Error, Result, fail};
use itertools::Itertools;

use super::Parser;
use crate::lexer::TokenKind;
use crate::tree::{Cte, Grouping};
use crate::{Ident, Kind, Query, Step, Term};

const SET_OPERATORS: &str = "UNION|EXCEPT|MINUS|INTERSECT";

/// A SELECT clause, without what follows its list.
pub(super) struct Select {
    hints: Vec<Step>,
    distinct: bool,
    pub list: Vec<Term>,
}

impl Select {
    /// Puts DISTINCT and the hints on top of the rows that the list makes.
    pub(super) fn finish(self, rows: Query) -> Query {
        let rows = if self.distinct { rows.then(Step::Distinct) } else { rows };
        self.hints.into_iter().rev().fold(rows, Query::then)
    }
}

impl Parser<'_> {
    /// Whether a query starts `ahead`, rather than an expression or a relation.
    pub(super) fn is_query(&self, ahead: usize) -> bool {
        let mut first = ahead;
        while self.peek(first).is("(") {
            let after = self.after_group(first);
            let continues = self.peek(after).is(")")
                || self.peek(after).is("|>")
                || self.ends_statement(after)
                || self.peek(after).is(SET_OPERATORS)
                || self.peek(after).is("LIMIT|OFFSET")
                || self.matches(after, "ORDER|SORT|CLUSTER|DISTRIBUTE BY");
            if !continues {
                return false;
            }
            first += 1;
        }
        let (word, next) = (self.peek(first), self.peek(first + 1));
        match next.kind {
            TokenKind::Symbol if matches!(next.text, "," | ")" | "." | "=") => false,
            TokenKind::Symbol if !next.is("(") => word.is("SELECT|VALUES"),
            _ => word.is("SELECT|VALUES|WITH|FROM|TABLE"),
        }
    }

    pub(super) fn query(&mut self) -> Result<Query> {
        let outer = std::mem::take(&mut self.in_select_list);
        let query = self.nested(|parser| {
            let with = parser.with_clause()?;
            Ok(with.into_iter().fold(parser.query_body()?, Query::then))
        });
        self.in_select_list = outer;
        query
    }

    pub(super) fn query_body(&mut self) -> Result<Query> {
        let mut query = self.set_operations(0, None)?;
        while self.at_pipe() {
            query = self.pipe_operator(query)?;
            query = self.set_operations(0, Some(query))?;
        }
        self.result_clauses(query)
    }

    pub(super) fn with_clause(&mut self) -> Result<Option<Step>> {
        if !self.eat("WITH") {
            return Ok(None);
        }
        let recursive = self.is_identifier(1) && self.eat("RECURSIVE");
        let ctes = self.list(Self::cte)?;
        let repeated = ctes.iter().duplicates_by(|cte| cte.name.to_lowercase()).map(|cte| quote(&cte.name)).join(", ");
        if !repeated.is_empty() {
            fail!(Parse, "DUPLICATED_CTE_NAMES", "WITH defines {duplicateNames} twice.", duplicateNames = repeated);
        }
        Ok(Some(Step::With { ctes, recursive }))
    }

    fn cte(&mut self) -> Result<Cte> {
        let name = self.new_identifier()?;
        let columns = if self.is_query(1) { Vec::new() } else { self.optional_group(Self::new_identifier)? };
        let max_level = self.after("MAX RECURSION LEVEL", Self::integer)?;
        self.eat("AS");
        let query = self.parenthesized(Self::query)?;
        Ok(Cte { query: with_alias(query, name.clone(), columns), name, max_level })
    }

    /// Takes the set operators whose precedence is at least `floor`.
    fn set_operations(&mut self, floor: u8, first: Option<Query>) -> Result<Query> {
        let mut left = first.map_or_else(|| self.query_primary(), Ok)?;
        while self.at(SET_OPERATORS) {
            let binds_tighter =
                self.at("INTERSECT") && !self.settings.flag("spark.sql.legacy.setopsPrecedence.enabled", false);
            let precedence = u8::from(binds_tighter);
            if precedence < floor {
                break;
            }
            left = self.set_operation(left, |parser| parser.set_operations(precedence + 1, None))?;
        }
        Ok(left)
    }

    pub(super) fn set_operation(
        &mut self,
        left: Query,
        right: impl FnOnce(&mut Self) -> Result<Query>,
    ) -> Result<Query> {
        let operator = self.advance();
        let all = self.choose(&[("ALL", true), ("DISTINCT", false)]) == Some(true);
        let inputs = vec![left, right(self)?];
        if !operator.is("UNION") {
            return Ok(Query::new(
                if operator.is("INTERSECT") { Step::Intersect { all } } else { Step::Except { all } },
                inputs,
            ));
        }
        let union = Query::new(Step::Union { by_name: false, allow_missing: false }, inputs);
        Ok(if all { union } else { union.then(Step::Distinct) })
    }

    pub(super) fn query_primary(&mut self) -> Result<Query> {
        let start = self.position;
        let query = if self.at("(") {
            self.parenthesized(Self::query)?
        } else if self.eat("TABLE") {
            Query::table(self.reference()?)
        } else if self.at("VALUES") {
            self.inline_table()?
        } else if self.eat("FROM") {
            let input = self.relations()?;
            self.selects_from(input)?
        } else {
            self.select(None)?
        };
        Ok(query.at(self.span_from(start)))
    }

    /// The SELECTs that follow a leading FROM clause. Several make a union.
    pub(super) fn selects_from(&mut self, input: Query) -> Result<Query> {
        let mut selects = Vec::new();
        while self.at("SELECT|MAP|REDUCE") {
            let select = self.select(Some(input.clone()))?;
            selects.push(self.result_clauses(select)?);
        }
        Ok(match selects.len() {
            0 => input,
            1 => selects.remove(0),
            _ => Query::new(Step::Union { by_name: false, allow_missing: false }, selects),
        })
    }

    pub(super) fn select_clause(&mut self) -> Result<Select> {
        let runs_script = self.at("SELECT TRANSFORM (") && self.peek(self.after_group(2)).is("USING|ROW|RECORDWRITER");
        if runs_script || self.at("MAP|REDUCE") {
            return Err(Error::not_built("SELECT TRANSFORM"));
        }
        self.expect("SELECT")?;
        let mut hints = Vec::new();
        while self.eat("/*+") {
            while !self.eat("*/") {
                if self.at_identifier_literal() {
                    return Err(self.unexpected());
                }
                hints.push(Step::Hint { name: self.identifier()?, args: self.hint_arguments()? });
                self.eat(",");
            }
        }
        let distinct = !self.ends_item(1) && self.choose(&[("DISTINCT", true), ("ALL", false)]) == Some(true);
        Ok(Select { hints, distinct, list: self.list(Self::named_expression)? })
    }

    fn hint_arguments(&mut self) -> Result<Vec<Term>> {
        if self.at("(") { self.group_or_empty(Self::expression) } else { Ok(Vec::new()) }
    }

    /// `input` is the FROM clause, if that came first.
    pub(super) fn select(&mut self, input: Option<Query>) -> Result<Query> {
        let mut select = self.select_clause()?;
        let input = match input {
            Some(input) => input,
            None => self.after("FROM", Self::relations)?.unwrap_or_else(|| Query::leaf(Step::OneRow)),
        };
        let mut rows = self.lateral_views(input)?;
        if let Some(condition) = self.after("WHERE", Self::expression)? {
            rows = rows.then(Step::Filter(condition));
        }
        let grouping = self.after("GROUP BY", Self::group_by)?;
        let having = self.after("HAVING", Self::expression)?.map(as_boolean);
        let list = std::mem::take(&mut select.list);
        let having_filters = self.settings.flag("spark.sql.legacy.parser.havingWithoutGroupByAsWhere", false);
        rows = match (grouping, having) {
            (None, None) => rows.then(Step::Project(list)),
            (None, Some(condition)) if having_filters => rows.then(Step::Project(list)).then(Step::Filter(condition)),
            (grouping, having) => {
                let groups = rows.then(Step::Aggregate { grouping: grouping.unwrap_or_default(), list });
                having.map(Step::Having).into_iter().fold(groups, Query::then)
            }
        };
        self.window_clause()?;
        if let Some(condition) = self.after("QUALIFY", Self::expression)? {
            rows = rows.then(Step::Qualify(condition));
        }
        Ok(select.finish(rows))
    }

    pub(super) fn group_by(&mut self) -> Result<Vec<Term>> {
        let mut keys = self.list(|parser| parser.grouping_analytics()?.map_or_else(|| parser.expression(), Ok))?;
        if let Some(kind) = self.choose(&[("WITH ROLLUP", Grouping::Rollup), ("WITH CUBE", Grouping::Cube)]) {
            let sets = keys.into_iter().map(|key| key.then(Kind::GroupingSet)).collect();
            keys = vec![Term::new(Kind::Grouping(kind), sets)];
        } else if self.eat("GROUPING SETS") {
            keys.extend(self.group(Self::grouping_set)?);
            keys = vec![Term::new(Kind::Grouping(Grouping::Sets), keys)];
        }
        Ok(keys.iter().map(|key| self.ordinal(key, "spark.sql.groupByOrdinal")).collect())
    }

    fn grouping_analytics(&mut self) -> Result<Option<Term>> {
        let kinds = [("ROLLUP (", Grouping::Rollup), ("CUBE (", Grouping::Cube), ("GROUPING SETS (", Grouping::Sets)];
        let Some(kind) = self.choose(&kinds) else { return Ok(None) };
        let sets = if kind == Grouping::Sets {
            self.list(|parser| match parser.nested(Self::grouping_analytics)? {
                Some(inner) => expand_sets(&inner),
                None => Ok(vec![parser.grouping_set()?]),
            })?
            .concat()
        } else {
            self.list(Self::grouping_set)?
        };
        if kind != Grouping::Sets && sets.iter().any(|set| set.args().is_empty()) {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0051", "ROLLUP and CUBE cannot have an empty set.");
        }
        self.expect(")")?;
        Ok(Some(Term::new(Kind::Grouping(kind), sets)))
    }

    fn grouping_set(&mut self) -> Result<Term> {
        let is_list = self.at("(") && !self.is_query(1) && matches!(self.peek(self.after_group(0)).text, "," | ")");
        let keys = if is_list { self.group_or_empty(Self::expression)? } else { vec![self.expression()?] };
        Ok(Term::new(Kind::GroupingSet, keys))
    }

    fn sort_keys(&mut self) -> Result<Vec<Term>> {
        self.list(|parser| parser.sort_item().map(|key| parser.ordinal(&key, "spark.sql.orderByOrdinal")))
    }

    /// ORDER BY, CLUSTER BY, DISTRIBUTE BY, SORT BY, WINDOW, LIMIT and OFFSET.
    pub(super) fn result_clauses(&mut self, input: Query) -> Result<Query> {
        let order = self.after("ORDER BY", Self::sort_keys)?;
        let cluster = self.after("CLUSTER BY", |parser| parser.list(Self::expression))?;
        let distribute = self.after("DISTRIBUTE BY", |parser| parser.list(Self::expression))?;
        let sort = self.after("SORT BY", Self::sort_keys)?;
        let spread = |keys| Step::RepartitionBy { keys, count: None };
        let sorted = |keys| Step::Sort { keys, global: false };
        let mut query = match (order, cluster, distribute, sort) {
            (Some(keys), None, None, None) => input.then(Step::Sort { keys, global: true }),
            (None, Some(keys), None, None) => {
                let order = keys.iter().map(|key| key.clone().sorted(Direction::ASCENDING)).collect();
                input.then(spread(keys)).then(sorted(order))
            }
            (None, None, distribute, sort) => {
                distribute.map(spread).into_iter().chain(sort.map(sorted)).fold(input, Query::then)
            }
            _ => fail!(
                Parse,
                "UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES",
                "ORDER BY and CLUSTER BY cannot be combined with another clause that orders or distributes rows."
            ),
        };
        self.window_clause()?;
        let is_unlimited = self.eat("LIMIT ALL");
        let limit = if is_unlimited { None } else { self.after("LIMIT", Self::expression)? };
        if let Some(rows) = self.after("OFFSET", Self::expression)? {
            query = query.then(Step::Offset(rows));
        }
        Ok(if is_unlimited { query.then(Step::LimitAll) } else { limit.into_iter().fold(query, Query::limit) })
    }
}

pub(super) fn with_alias(query: Query, name: Ident, columns: Vec<Ident>) -> Query {
    let query = if columns.is_empty() { query } else { query.then(Step::ColumnAliases(columns)) };
    query.then(Step::Alias(vec![name]))
}

/// HAVING takes anything that casts to BOOLEAN.
fn as_boolean(condition: Term) -> Term {
    const PREDICATES: [&str; 12] = ["and", "or", "not", "=", "<=>", "<", "<=", ">", ">=", "in", "isnull", "isnotnull"];
    match condition.kind() {
        Kind::Function(call) if call.is_operator && PREDICATES.contains(&&*call.name[0]) => condition,
        Kind::Subquery(kind, _) if *kind != SubqueryKind::Scalar => condition,
        _ => condition.cast(DataType::Boolean),
    }
}

/// The sets that a ROLLUP, CUBE or GROUPING SETS inside GROUPING SETS stands for.
fn expand_sets(grouping: &Term) -> Result<Vec<Term>> {
    const MAX_CUBE_SETS: usize = 16;
    let sets = grouping.args();
    let merge = |keep: &dyn Fn(usize) -> bool| {
        let kept = sets.iter().enumerate().filter(|(at, _)| keep(*at));
        Term::new(Kind::GroupingSet, kept.flat_map(|(_, set)| set.args().to_vec()).collect())
    };
    Ok(match grouping.kind() {
        Kind::Grouping(Grouping::Rollup) => (0..=sets.len()).rev().map(|count| merge(&|at| at < count)).collect(),
        Kind::Grouping(Grouping::Cube) if sets.len() > MAX_CUBE_SETS => {
            return Err(Error::not_built(format!("a nested CUBE of more than {MAX_CUBE_SETS} sets")));
        }
        Kind::Grouping(Grouping::Cube) => {
            (0..1 << sets.len()).map(|dropped| merge(&|at| dropped >> (sets.len() - 1 - at) & 1 == 0)).collect()
        }
        _ => sets.to_vec(),
    })
}
