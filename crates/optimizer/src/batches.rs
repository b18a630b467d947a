//! Which rules run, and in what order.

use firesteel_plan::expr::Features;
use firesteel_plan::{Node, Plan, Result};
use itertools::Itertools;

use crate::driver::{Batch, Rule, Strategy};
use crate::rules::expressions::{arithmetic, boolean, casts, conditionals, constants, functions};
use crate::rules::{
    aggregation, aliases, constraints, ctes, distinct_aggregates, eager_aggregation, empty, filters, finish,
    generators, known_values, limits, local, nested_columns, outer_joins, projections, pruning, pushdown, python,
    repartitions, repeated_aggregates, set_operations, sorts, windows,
};
use crate::{Optimizer, join_order, subquery};

const EXPRESSIONS: &[Rule] = &[
    Rule::expr("ConstantFolding", constants::fold),
    Rule::expr("NullPropagation", constants::propagate_null),
    Rule::expr("BooleanSimplification", boolean::simplify),
    Rule::expr("SimplifyBinaryComparison", boolean::simplify_comparison),
    Rule::expr("OptimizeIn", boolean::simplify_in),
    Rule::expr("SimplifyConditionals", conditionals::simplify),
    Rule::expr("PushFoldableIntoBranches", conditionals::apply_in_branches),
    Rule::expr("SimplifyCasts", casts::remove_needless),
    Rule::expr("UnwrapCastInBinaryComparison", casts::unwrap_in_comparison),
    Rule::expr("LikeSimplification", functions::simplify_like),
    Rule::expr("CombineConcats", functions::combine_concats),
    Rule::expr("SimplifyExtractValueOps", functions::part_of_new_value),
    Rule::expr("SimplifyCaseConversionExpressions", functions::last_case_change),
    Rule::expr("ReorderAssociativeOperator", arithmetic::gather_literals),
];

const COLLAPSE_PROJECT: Rule = Rule::node("CollapseProject", projections::collapse);
const REMOVE_NOOP: Rule = Rule::node("RemoveNoopOperators", projections::remove_noop);
const PROPAGATE_EMPTY: Rule = Rule::node("PropagateEmptyRelation", empty::propagate);
const CONVERT_TO_LOCAL: Rule = Rule::pass("ConvertToLocalRelation", local::fold);
const PUSH_PREDICATES: Rule = Rule::pass("PushDownPredicates", pushdown::push_predicates);
const PRUNE_COLUMNS: Rule = Rule::pass("ColumnPruning", pruning::prune_columns);

const OPERATORS: &[Rule] = &[
    PUSH_PREDICATES,
    Rule::pass("FoldablePropagation", known_values::propagate),
    PRUNE_COLUMNS,
    Rule::node("PushProjectionThroughUnion", projections::through_union),
    Rule::node("PushProjectionThroughLimit", projections::through_limit),
    COLLAPSE_PROJECT,
    Rule::node("EliminateOuterJoin", outer_joins::remove_unread),
    REMOVE_NOOP,
    Rule::node("ReplaceNullWithFalseInPredicate", filters::null_as_false),
    Rule::node("ConstantPropagation", filters::propagate_constants),
    Rule::node("PruneFilters", filters::prune),
    PROPAGATE_EMPTY,
    Rule::node("CombineUnions", set_operations::combine_unions),
    Rule::node("EliminateLimits", limits::eliminate),
    Rule::node("LimitPushDown", limits::push_down),
    Rule::node("EliminateSorts", sorts::eliminate),
    Rule::node("CollapseRepartition", repartitions::collapse),
    Rule::node("CollapseWindow", windows::collapse),
    Rule::node("RemoveLiteralFromGroupExpressions", aggregation::simplify_grouping),
    Rule::node("EliminateDistinct", aggregation::simplify_calls),
    Rule::node("RemoveRedundantAggregates", aggregation::remove_needless_distinct),
    Rule::node("RemoveRedundantAggregates", aggregation::ignore_duplicates_below),
];

const fn batch<'a>(name: &'static str, strategy: Strategy, rules: &'a [&'a [Rule]]) -> Batch<'a> {
    Batch { name, strategy, rules }
}

const INLINE_CTE: Batch =
    batch("Inline CTE", Strategy::OnceAtRoot, &[&[Rule::pass("InlineCTE", ctes::inline).required()]]);

const FINISH_ANALYSIS: Batch = batch(
    "Finish Analysis",
    Strategy::Once,
    &[&[
        Rule::pass("EliminateSubqueryAliases", finish::remove_markers).required(),
        Rule::pass("ReplaceOperators", set_operations::replace).required(),
        Rule::node("PullOutGroupingExpressions", aggregation::pull_out_grouping).required(),
        Rule::pass("ReplaceExpressions", finish::expand_rewrites).required(),
    ]],
);

const LOCAL_RELATION: Batch = batch("LocalRelation", Strategy::FixedPoint, &[&[CONVERT_TO_LOCAL, PROPAGATE_EMPTY]]);

const SIMPLIFY: Batch = batch(
    "Simplify",
    Strategy::Once,
    &[
        &[COLLAPSE_PROJECT, REMOVE_NOOP],
        EXPRESSIONS,
        &[Rule::pass("InferFiltersFromConstraints", constraints::infer_for_written_joins)],
    ],
);

const SUBQUERIES: Batch =
    batch("Subquery", Strategy::Once, &[&[Rule::pass("RewriteSubquery", subquery::rewrite).required()]]);

const ALIASES: Batch =
    batch("Aliases", Strategy::Once, &[&[Rule::pass("RemoveRedundantAliases", aliases::remove_redundant)]]);

const REUSE: Batch =
    batch("Reuse", Strategy::OnceAtRoot, &[&[Rule::pass("MergeSubplans", repeated_aggregates::share)]]);

const SHARE: Batch = batch(
    "Shared Plans",
    Strategy::OnceAtRoot,
    &[&[Rule::pass("PushdownPredicatesAndPruneColumnsForCTEDef", ctes::narrow_definitions)]],
);

const INFER_FILTERS: Batch = batch(
    "Infer Filters",
    Strategy::Once,
    &[&[
        Rule::pass("OuterJoinToAntiJoin", outer_joins::to_anti_joins),
        Rule::pass("InferFiltersFromConstraints", constraints::infer_filters),
        Rule::pass("InferFiltersFromGenerate", generators::infer_filters),
        Rule::pass("EliminateAggregateFilter", aggregation::remove_constant_filters),
        Rule::node("PushExtraPredicateThroughJoin", constraints::derive_from_disjunctions),
        Rule::node("InferWindowGroupLimit", windows::limit_ranked_rows),
    ]],
);

const JOIN_REORDER: Batch =
    batch("Join Reorder", Strategy::OnceAtRoot, &[&[Rule::pass("CostBasedJoinReorder", join_order::reorder)]]);

const EAGER_AGGREGATION: Batch = batch(
    "Eager Aggregation",
    Strategy::OnceAtRoot,
    &[&[Rule::pass("AggregateBelowJoin", eager_aggregation::aggregate_below_joins)]],
);

const SEMI_JOINS: Batch =
    batch("Semi Joins", Strategy::Once, &[&[Rule::node("InnerJoinToSemiJoin", aggregation::inner_to_semi_join)]]);

const TIDY: Batch = batch("Tidy", Strategy::Once, &[&[PRUNE_COLUMNS, COLLAPSE_PROJECT, REMOVE_NOOP]]);

/// Rewrites that serve the executor, and that the optimized plan does not show.
pub(crate) const PREPARE: Batch = batch(
    "Prepare",
    Strategy::Once,
    &[&[
        Rule::pass("CollectForPython", python::collect_rows).required(),
        Rule::pass("RewriteDistinctAggregates", distinct_aggregates::rewrite).required(),
        Rule::pass("SchemaPruning", nested_columns::prune_fields),
    ]],
);

/// The names of the built-in rules, each with whether it can be excluded.
pub fn rule_names() -> impl Iterator<Item = (&'static str, bool)> {
    let batches = [
        INLINE_CTE,
        FINISH_ANALYSIS,
        LOCAL_RELATION,
        SUBQUERIES,
        REUSE,
        ALIASES,
        SHARE,
        INFER_FILTERS,
        JOIN_REORDER,
        EAGER_AGGREGATION,
        SEMI_JOINS,
        PREPARE,
    ];
    let rules = batches.into_iter().flat_map(|batch| batch.rules).chain(&[OPERATORS, EXPRESSIONS]).copied().flatten();
    rules.map(|rule| (rule.name, !rule.required)).unique()
}

pub(crate) fn run_all(analyzed: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let rules = [OPERATORS, EXPRESSIONS, &optimizer.extra_rules];
    let operators = batch("Operator Optimization", Strategy::FixedPoint, &rules);
    let run = |plan: Plan, batches: &[&Batch]| batches.iter().try_fold(plan, |plan, batch| batch.run(&plan, optimizer));
    // Runs `after` only if `batch` changed something.
    let run_then = |plan: Plan, batch: &Batch, after: &Batch| {
        let changed = batch.run(&plan, optimizer)?;
        if changed.is(&plan) { Ok(plan) } else { after.run(&changed, optimizer) }
    };

    let mut plan = run(analyzed.clone(), &[&INLINE_CTE, &FINISH_ANALYSIS, &LOCAL_RELATION])?;
    if matches!(plan.node(), Node::Local(_)) && optimizer.extra_rules.is_empty() {
        return Ok(plan);
    }
    plan = SIMPLIFY.run(&plan, optimizer)?;
    if plan.has(Features::SUBQUERY) {
        plan = SUBQUERIES.run(&plan, optimizer)?;
    }
    plan = run(plan, &[&REUSE, &ALIASES, &operators])?;
    plan = run_then(plan, &SHARE, &operators)?;
    plan = run_then(plan, &INFER_FILTERS, &operators)?;
    plan = run_then(plan, &JOIN_REORDER, &TIDY)?;
    if optimizer.is_large(&plan)? {
        plan = run_then(plan, &EAGER_AGGREGATION, &TIDY)?;
        plan = run_then(plan, &SEMI_JOINS, &TIDY)?;
    }
    plan = LOCAL_RELATION.run(&plan, optimizer)?;
    constants::raise_failures(&plan, optimizer)?;
    Ok(plan)
}
