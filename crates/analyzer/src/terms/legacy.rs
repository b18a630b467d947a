//! The settings that bring back how older versions of Spark treated correlated aggregates.

use firesteel_plan::expr::{Comparison, Features, SubqueryKind};
use firesteel_plan::{Expr, Node, Op, Plan, Result, Settings};
use itertools::Itertools;

use crate::checks::{quoted_list, unsupported_subquery};
use crate::equivalence::equivalent;

const PREDICATES_MISS_EMPTY_GROUPS: &str =
    "spark.sql.optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled";
const SCALARS_IGNORE_CONSTANT_KEYS: &str =
    "spark.sql.optimizer.decorrelateSubqueryLegacyIncorrectCountHandling.enabled";
const CHECKS_ROWS_WHEN_RUN: &str = "spark.sql.optimizer.scalarSubqueryUseSingleJoin";
const TRUSTS_ANY_PREDICATE: &str = "spark.sql.legacy.scalarSubqueryAllowGroupByNonEqualityCorrelatedPredicate";

/// The plan of a subquery as those settings have it.
pub fn apply(kind: SubqueryKind, plan: &Plan, settings: &Settings) -> Result<Plan> {
    if !plan.has(Features::OUTER) {
        return Ok(plan.clone());
    }
    let is_scalar = kind == SubqueryKind::Scalar;
    if is_scalar && !settings.flag(CHECKS_ROWS_WHEN_RUN, true) {
        check_single_row(plan, settings.flag(TRUSTS_ANY_PREDICATE, false))?;
    }
    if !settings.flag(if is_scalar { SCALARS_IGNORE_CONSTANT_KEYS } else { PREDICATES_MISS_EMPTY_GROUPS }, false) {
        return Ok(plan.clone());
    }
    // Grouping by a constant differs from not grouping only in that no input gives no row.
    Ok(plan.rewrite_up(&mut |plan| match plan.parts() {
        (Node::Aggregate { grouping, list }, [input])
            if input.has(Features::OUTER) && grouping.iter().all(Expr::is_constant) =>
        {
            Some(input.aggregate(if is_scalar { Vec::new() } else { vec![Expr::of(true)] }, list.clone()))
        }
        _ => None,
    }))
}

/// Requires that the subquery be limited to one row, or group only by keys that its conditions fix.
fn check_single_row(mut plan: &Plan, trusts_any_predicate: bool) -> Result<()> {
    while let (Node::Project(_) | Node::Alias(_) | Node::Filter(_), [input]) = plan.parts() {
        plan = input;
    }
    let (grouping, input) = match plan.parts() {
        (Node::Aggregate { grouping, .. }, [input]) => (grouping, input),
        (Node::OneRow | Node::GlobalLimit(0 | 1), _) => return Ok(()),
        _ => {
            let problem = "a correlated scalar subquery must aggregate";
            return Err(unsupported_subquery("MUST_AGGREGATE_CORRELATED_SCALAR_SUBQUERY", problem));
        }
    };
    let filters = std::iter::successors(Some(input), |plan| plan.inputs().iter().exactly_one().ok());
    let conditions = filters.filter_map(|plan| if let Node::Filter(it) = plan.node() { Some(it) } else { None });
    let conditions = conditions.flat_map(Expr::conjuncts).collect_vec();
    let fixes = |condition: &Expr, key: &Expr| match condition.parts() {
        _ if trusts_any_predicate => condition.has(Features::OUTER) && condition.find(&|part| part == key).is_some(),
        (Op::Compare(Comparison::Equal | Comparison::NullSafeEqual), [a, b]) => {
            [(a, b), (b, a)].iter().any(|(own, value)| equivalent(own, key) && !value.has(Features::COLUMN))
        }
        _ => false,
    };
    let is_free = |key: &&Expr| !key.is_constant() && !conditions.iter().any(|condition| fixes(condition, key));
    match quoted_list(grouping.iter().filter(is_free)) {
        free if free.is_empty() => Ok(()),
        free => Err(unsupported_subquery(
            "NON_CORRELATED_COLUMNS_IN_GROUP_BY",
            format_args!("grouping by {free} may give a scalar subquery several rows"),
        )
        .with("value", free)),
    }
}
