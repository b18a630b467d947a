//! WHERE, HAVING and QUALIFY.

use std::sync::Arc;

use firesteel_plan::expr::{ColumnSet, Features};
use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Error, Expr, Named, Result, fail};
use firesteel_syntax::{Kind, Query, Step, Term};

use super::Aggregation;
use super::aggregation::Computed;
use super::window::project_windows;
use crate::Analyzer;
use crate::checks::{
    aggregates_in, check_no_window, check_row_wise, is_window, mismatch, missing_attribute, quoted_list,
};
use crate::resolved::Resolved;
use crate::scope::{Grouped, Scope};
use crate::terms::check_no_grouping;

impl Analyzer<'_> {
    pub(super) fn filter(&mut self, term: &Term, input: &Resolved) -> Result<Resolved> {
        let scope = Scope { hosts_outer_aggregates: true, ..Scope::reaching_below(input) };
        let mut condition = [self.term(term, &scope)?];
        check_no_window("WHERE", &condition[0])?;
        let plan = self.widen_aggregation(input, &scope, &mut condition)?;
        let [condition] = condition;
        check_no_grouping(&condition)?;
        if let aggregates @ [_, ..] = &aggregates_in(&condition)[..] {
            fail!(
                Analysis,
                "INVALID_WHERE_CONDITION",
                "The condition {condition} aggregates, in {expressionList}; only HAVING can do that.",
                condition = condition.quoted(),
                expressionList = quoted_list(aggregates.iter().copied())
            );
        }
        check_row_wise("Filter", &condition)?;
        Ok(input.passing(input.trimming(plan.filter(check_boolean(condition)?))))
    }

    pub(super) fn having(&mut self, term: &Term, input: &Resolved) -> Result<Resolved> {
        let Some(aggregation) = input.aggregation.as_deref() else {
            // Without an aggregation beneath, as under `spark.sql.legacy.parser.havingWithoutGroupByAsWhere`.
            return self.filter(term, input);
        };
        // A grouping column wins over an alias of the same name, unless it is used in a way that is not grouped.
        let grouped = aggregation.keys.all.iter().flat_map(Expr::columns).map(|column| column.id).collect();
        let mut filtered = match self.with_having(term, input, aggregation, grouped) {
            Err(error) if error.condition.starts_with("UNRESOLVED_COLUMN") => {
                self.with_having(term, input, aggregation, ColumnSet::default())?
            }
            other => other?,
        };
        let keys = filtered.grouping();
        let mut computed = Computed::new(self, &keys, filtered.list.items.clone());
        filtered.having.iter().for_each(|condition| _ = computed.reference(condition));
        let extras = &computed.items[filtered.list.items.len()..];
        filtered.is_covered |= !extras.is_empty() && filtered.expansion.is_none();
        Ok(aggregation.input.aggregated(self.build_aggregation(&filtered), filtered))
    }

    fn with_having(
        &mut self,
        term: &Term,
        input: &Resolved,
        aggregation: &Aggregation,
        preferred: ColumnSet,
    ) -> Result<Aggregation> {
        let grouped = Some(Grouped { source: aggregation.input.names.clone(), preferred: Arc::new(preferred) });
        let scope = Scope { grouped, ..Scope::over(input) };
        let written = self.term(term, &scope)?;
        check_no_window("HAVING", &written)?;
        let stray = |column: &Expr| match is_correlated_with(&written, column) {
            true => missing_attribute(column),
            false => self.out_of_reach(column, input),
        };
        let condition = self.per_group(aggregation, &written, &input.plan.output_set(), &stray)?;
        let condition = condition.substitute(&aggregation.definitions());
        check_no_window("HAVING", &condition)?;
        if let Some(alias) = aggregation.list.first_lateral().filter(|_| aggregation.list.has(Features::WINDOW)) {
            fail!(
                Analysis,
                "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_WITH_WINDOW_AND_HAVING",
                "With both a window and HAVING, a select list cannot use its own alias {lca}.",
                lca = quote(&alias.name)
            );
        }
        let condition = match condition.data_type() {
            DataType::Boolean => condition,
            _ => self.cast(condition, &DataType::Boolean, None)?,
        };
        let having = Expr::all(aggregation.having.iter().cloned().chain([condition]));
        Ok(Aggregation { source: self.supply(&scope, &aggregation.source)?, having, ..aggregation.clone() })
    }

    /// Filters by window functions, after those of the select list have been computed.
    pub(super) fn qualify(&mut self, term: &Term, select: &Query) -> Result<Resolved> {
        let input = self.operator(select)?;
        let scope = Scope::reaching_below(&input);
        let mut condition = [self.term(term, &scope)?];
        let outside_windows = condition[0].replace(&mut |part| is_window(part).then(|| Expr::null(DataType::Null)));
        if let Some(aggregate) = aggregates_in(&outside_windows).first() {
            fail!(
                Analysis,
                "QUALIFY_AGGREGATE_NOT_ALLOWED",
                "QUALIFY cannot compute {aggregateExpr}; select it under an alias, or use HAVING.",
                aggregateExpr = aggregate.quoted()
            );
        }
        if !condition[0].has(Features::WINDOW) && !selects_window(select) {
            fail!(
                Analysis,
                "QUALIFY_REQUIRES_WINDOW_FUNCTION",
                "QUALIFY needs a window function, in its condition or in the select list."
            );
        }
        let open = input.aggregation.as_deref().map(|it| Aggregation { is_covered: false, ..it.clone() });
        let widened = open.map(|open| open.input.clone().aggregated(input.plan.clone(), open));
        let plan = self.widen_aggregation(widened.as_ref().unwrap_or(&input), &scope, &mut condition)?;
        let [condition] = condition;
        let keep = check_boolean(condition)?.alias("_qualify");
        let list = plan.output().iter().map(Named::from).chain([keep.clone()]).collect();
        Ok(input.passing(input.trimming(project_windows(&plan, list).filter(keep.column.expr()))))
    }
}

fn is_correlated_with(condition: &Expr, column: &Expr) -> bool {
    condition.find(&|part| part.as_subquery().is_some_and(|(.., values)| values.contains(column))).is_some()
}

fn selects_window(select: &Query) -> bool {
    match select.parts() {
        (Step::Having(_), [aggregate]) => selects_window(aggregate),
        (step, _) => {
            let mut terms = step.terms().into_iter().flat_map(Term::walk);
            terms.any(|term| matches!(term.kind(), Kind::Window(_)))
        }
    }
}

fn check_boolean(condition: Expr) -> Result<Expr, Error> {
    if *condition.data_type() == DataType::Boolean {
        return Ok(condition);
    }
    let (sql, data_type) = (condition.quoted(), condition.data_type().quoted());
    let error = mismatch("FILTER_NOT_BOOLEAN", &sql, format_args!("a condition must be a BOOLEAN, not {data_type}"));
    Err(error.with("filter", &sql).with("type", &data_type))
}
