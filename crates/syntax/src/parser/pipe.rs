//! Pipe syntax: `FROM t |> WHERE ... |> AGGREGATE ...`.

use firesteel_plan::{Error, Result, error, fail};

use super::Parser;
use super::relation::apply_sample;
use crate::tree::Star;
use crate::{Kind, Query, Step, Term};

const OPERATORS: &str = "SELECT|EXTEND|SET|DROP|AS|WHERE|PIVOT|UNPIVOT|TABLESAMPLE|INNER|CROSS|LEFT|RIGHT|FULL|NATURAL|\
    SEMI|ANTI|JOIN|UNION|EXCEPT|MINUS|INTERSECT|ORDER|CLUSTER|DISTRIBUTE|SORT|LIMIT|OFFSET|AGGREGATE|WINDOW";

/// Marks an item of a list, beneath its alias.
fn mark(item: Term, is_aggregate: bool, clause: &'static str) -> Term {
    let kind = Kind::Pipe { is_aggregate, clause };
    match item.parts() {
        (Kind::Alias(_) | Kind::MultiAlias(_), [input]) => item.with_args(vec![input.clone().then(kind)]),
        (Kind::Attribute { .. }, _) if !is_aggregate => item,
        _ => item.then(kind),
    }
}

fn unsupported_aggregate(case: &str) -> Error {
    let condition = "UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE";
    error!(Parse, condition, "The AGGREGATE pipe operator cannot have {case}.", case = case)
}

impl Parser<'_> {
    pub(super) fn at_pipe(&self) -> bool {
        let is_bar = self.peek(0).is("|") && self.peek(1).is(OPERATORS) && !self.matches(1, "LEFT|RIGHT|AGGREGATE (");
        self.peek(0).is("|>")
            || (is_bar && self.settings.flag("spark.sql.parser.singleCharacterPipeOperator.enabled", true))
    }

    pub(super) fn pipe_operator(&mut self, input: Query) -> Result<Query> {
        self.advance();
        if self.at("SELECT") {
            self.pipe_select(input)
        } else if self.eat("EXTEND") {
            let added = self.list(Self::named_expression)?.into_iter().map(|item| mark(item, false, "EXTEND"));
            Ok(input.then(Step::Project([Term::star()].into_iter().chain(added).collect())))
        } else if self.eat("SET") {
            Ok(self.list(Self::pipe_assignment)?.into_iter().fold(input, Query::then))
        } else if self.eat("DROP") {
            let star = Star { except: self.list(Self::name)?, ..Default::default() };
            Ok(input.then(Step::Project(vec![Term::leaf(Kind::Star(star))])))
        } else if self.eat("AS") {
            Ok(input.then(Step::Alias(vec![self.new_identifier()?])))
        } else if self.eat("WHERE") {
            let condition = self.expression()?;
            if self.at_window_clause(0) {
                fail!(
                    Parse,
                    "NOT_ALLOWED_IN_PIPE_OPERATOR_WHERE.WINDOW_CLAUSE",
                    "|> WHERE cannot have a WINDOW clause."
                );
            }
            Ok(input.then(Step::PipeBoundary).then(Step::Filter(condition)))
        } else if self.at("PIVOT|UNPIVOT") {
            let other = if self.at("PIVOT") { "UNPIVOT" } else { "PIVOT" };
            let query = self.pivot_or_unpivot(input)?;
            if self.at(other) {
                fail!(Parse, "NOT_ALLOWED_IN_FROM.UNPIVOT_WITH_PIVOT", "PIVOT and UNPIVOT each need their own |>.");
            }
            Ok(query)
        } else if let Some(sample) = self.sample()? {
            Ok(apply_sample(input, sample))
        } else if self.at_join() {
            self.join(input)
        } else if self.at("UNION|EXCEPT|MINUS|INTERSECT") {
            self.set_operation(input, Self::query_primary)
        } else if self.eat("AGGREGATE") {
            self.pipe_aggregate(input)
        } else {
            self.pipe_result_clause(input)
        }
    }

    fn pipe_select(&mut self, input: Query) -> Result<Query> {
        let mut select = self.select_clause()?;
        let list = std::mem::take(&mut select.list);
        let step = match self.after("GROUP BY", Self::group_by)? {
            Some(grouping) => Step::Aggregate { grouping, list },
            None => Step::Project(list),
        };
        self.window_clause()?;
        Ok(select.finish(input.then(step)))
    }

    fn pipe_assignment(&mut self) -> Result<Step> {
        let name = self.new_identifier()?;
        if self.at(".") {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0035", "|> SET takes the name of a column, without dots.");
        }
        self.expect("=")?;
        let replacement = mark(self.expression()?.alias(name), false, "SET");
        Ok(Step::Project(vec![Term::new(Kind::Star(Star::default()), vec![replacement])]))
    }

    fn pipe_result_clause(&mut self, input: Query) -> Result<Query> {
        if !self.at("ORDER|CLUSTER|DISTRIBUTE|SORT|LIMIT|OFFSET|WINDOW") {
            return Err(self.unexpected());
        }
        let start = self.position;
        let query = self.result_clauses(input.then(Step::PipeBoundary))?;
        let end = std::mem::replace(&mut self.position, start);
        let keywords = self.same_level(0).take_while(|ahead| start + ahead < end).map(|ahead| self.peek(ahead));
        let clauses: Vec<_> =
            keywords.filter(|word| word.is("ORDER|CLUSTER|DISTRIBUTE|SORT|LIMIT|OFFSET|WINDOW")).collect();
        self.position = end;
        match &clauses[..] {
            [.., last] if last.is("WINDOW") => fail!(
                Parse,
                "UNSUPPORTED_FEATURE.CLAUSE_WITH_PIPE_OPERATORS",
                "A pipe operator cannot be {clauses}.",
                clauses = "the WINDOW clause"
            ),
            [first, second, ..] if !(first.is("DISTRIBUTE|LIMIT") && second.is("SORT|OFFSET")) => fail!(
                Parse,
                "MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS",
                "{clause1} and {clause2} each need their own |>.",
                clause1 = first.text.to_uppercase(),
                clause2 = second.text.to_uppercase()
            ),
            _ => Ok(query),
        }
    }

    /// Its output is the keys and then the aggregates. An ordinal counts the columns of the input.
    fn pipe_aggregate(&mut self, input: Query) -> Result<Query> {
        let is_empty = self.at("GROUP BY") || self.at_pipe() || self.at(")") || self.ends_statement(0);
        let aggregates = if is_empty { Vec::new() } else { self.list(Self::named_expression)? };
        let keys = self.after("GROUP BY", |parser| parser.list(Self::pipe_key))?.unwrap_or_default();
        if self.at("WITH|GROUPING") || self.previous().is("WITH|GROUPING") {
            return Err(unsupported_aggregate("GROUPING SETS, ROLLUP or CUBE"));
        }
        if aggregates.is_empty() && keys.is_empty() {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0035", "|> AGGREGATE needs an aggregate or a GROUP BY clause.");
        }
        for (call, ..) in keys.iter().chain(&aggregates).flat_map(Term::walk).filter_map(Term::as_call) {
            let name = call.name.join(".").to_uppercase();
            if ["CUBE", "ROLLUP", "GROUPING", "GROUPING_ID"].contains(&name.as_str()) {
                return Err(unsupported_aggregate(&name));
            }
        }
        let list =
            keys.iter().cloned().chain(aggregates.into_iter().map(|item| mark(item, true, "AGGREGATE"))).collect();
        Ok(input.then(Step::Aggregate { grouping: keys, list }))
    }

    fn pipe_key(&mut self) -> Result<Term> {
        if self.at("ALL") || self.at("GROUPING SETS") {
            return Err(unsupported_aggregate(&format!("GROUP BY {}", self.peek(0).text.to_uppercase())));
        }
        self.named_expression().map(|key| self.ordinal(&key, "spark.sql.groupByOrdinal"))
    }
}
