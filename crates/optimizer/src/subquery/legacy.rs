//! The answers of older Spark versions, which settings bring back.

use firesteel_plan::expr::Features;
use firesteel_plan::{Expr, Node, Plan, Settings};

const EXISTS_COUNT: &str = "spark.sql.optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled";
const SCALAR_COUNT: &str = "spark.sql.optimizer.decorrelateSubqueryLegacyIncorrectCountHandling.enabled";
const NULL_IN_EMPTY: &str = "spark.sql.legacy.nullInEmptyListBehavior";
const JOINS_UNCORRELATED_IN: &str = "spark.sql.optimizer.optimizeUncorrelatedInSubqueriesInJoinCondition.enabled";

/// Under EXISTS and IN, a correlated aggregate with no keys used to give no row for no input.
pub(super) fn tested_plan(plan: Plan, settings: &Settings) -> Plan {
    if !settings.flag(EXISTS_COUNT, false) {
        return plan;
    }
    plan.rewrite_up(&mut |node| match node.parts() {
        (Node::Aggregate { grouping, list }, [input]) if grouping.is_empty() && node.has(Features::OUTER) => {
            Some(input.aggregate(vec![Expr::of(1)], list.clone()))
        }
        _ => None,
    })
}

/// Whether a scalar subquery's aggregate gives a row for no input, as one grouped by constants used to.
pub(super) fn always_has_row(grouping: &[Expr], settings: &Settings) -> bool {
    grouping.is_empty() || (settings.flag(SCALAR_COUNT, false) && grouping.iter().all(Expr::is_constant))
}

/// Whether `NULL IN (nothing)` is NULL rather than false.
pub(super) fn null_is_in_empty(settings: &Settings) -> bool {
    settings.flag(NULL_IN_EMPTY, !settings.ansi())
}

/// In a join's condition, an uncorrelated IN used to be looked up rather than joined, and so could be unknown.
pub(super) fn three_valued(condition: &Expr, settings: &Settings) -> Expr {
    if settings.flag(JOINS_UNCORRELATED_IN, true) {
        return condition.clone();
    }
    condition.rewrite_up(&mut |test| {
        let (_, [value], []) = test.as_subquery()? else { return None };
        let is_unknown = if null_is_in_empty(settings) { value.is_null() } else { Expr::of(false) };
        let unknown = Expr::null(test.data_type().clone());
        Some(Expr::case(vec![is_unknown, unknown, test.clone(), Expr::of(true), test.negated(), Expr::of(false)]))
    })
}
