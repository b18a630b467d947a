//! Small questions about plans, and small ways to build them.

use std::sync::Arc;

use firesteel_plan::expr::{Bound, ColumnMap, ColumnSet, Features, Frame, Subquery, WindowSpec};
use firesteel_plan::logical::{Join, JoinType};
use firesteel_plan::{Column, Expr, LocalRelation, Named, Node, Op, Plan, Result, SortKey, deep};

use crate::Optimizer;

/// Rewrites the plan of each subquery in `plan`, but not of the subqueries within those.
pub(crate) fn map_subqueries(plan: &Plan, rewrite: &mut dyn FnMut(&Plan) -> Result<Plan>) -> Result<Plan> {
    if !plan.has(Features::SUBQUERY) {
        return Ok(plan.clone());
    }
    map_own_subqueries(&plan.try_map_inputs(&mut |input| map_subqueries(input, rewrite))?, rewrite)
}

/// Rewrites the plan of each subquery in this node's own expressions.
pub(crate) fn map_own_subqueries(plan: &Plan, rewrite: &mut dyn FnMut(&Plan) -> Result<Plan>) -> Result<Plan> {
    if !plan.has(Features::SUBQUERY) {
        return Ok(plan.clone());
    }
    let result = plan.try_map_exprs(&mut |expr| map_subqueries_in(expr, rewrite))?;
    match (plan.node(), result.node()) {
        // A lateral subquery's columns are the join's, and a rewrite may have given them other ids.
        (Node::LateralJoin { subquery: old, .. }, Node::LateralJoin { subquery, join_type, condition }) => {
            let Some((old, ..)) = old.as_subquery() else { return Ok(result) };
            let subquery = map_subqueries_in(subquery, &mut |new| Ok(renamed(new, old.plan.output())))?;
            let node = Node::LateralJoin { subquery, join_type: join_type.clone(), condition: condition.clone() };
            Ok(if result.is(plan) { result } else { plan.inputs()[0].then(node) })
        }
        _ => Ok(result),
    }
}

fn map_subqueries_in(expr: &Expr, rewrite: &mut dyn FnMut(&Plan) -> Result<Plan>) -> Result<Expr> {
    if !expr.has(Features::SUBQUERY) {
        return Ok(expr.clone());
    }
    let expr = expr.try_map_args(&mut |arg| map_subqueries_in(arg, rewrite))?;
    let Op::Subquery(subquery) = expr.op() else { return Ok(expr) };
    let plan = deep(|| rewrite(&subquery.plan))?;
    if plan.is(&subquery.plan) {
        return Ok(expr);
    }
    let op = Op::Subquery(Arc::new(Subquery { plan, ..Subquery::clone(subquery) }));
    Ok(Expr::new(op, expr.args().to_vec(), expr.data_type().clone(), expr.nullable()))
}

/// What each alias of a select list stands for.
pub(crate) fn definitions(list: &[Named]) -> ColumnMap<Expr> {
    list.iter().filter(|item| item.is_alias()).map(|item| (item.column.id, item.expr.clone())).collect()
}

/// Maps each of `from` to the column at the same position in `to`.
pub(crate) fn by_position(from: &[Column], to: &[Column]) -> ColumnMap<Expr> {
    from.iter().zip(to).rev().map(|(from, to)| (from.id, to.expr())).collect()
}

/// Adds the columns that `expr` reads to `columns`.
pub(crate) fn add_columns(expr: &Expr, columns: &mut ColumnSet) {
    expr.visit(&mut |expr| {
        columns.extend(expr.as_column().map(|column| column.id));
        expr.has(Features::COLUMN)
    });
}

/// The columns that this node's own expressions read.
pub(crate) fn read_by(plan: &Plan) -> ColumnSet {
    let mut columns = ColumnSet::default();
    plan.node().exprs().into_iter().for_each(|expr| add_columns(expr, &mut columns));
    columns
}

/// The columns by which a window or its group limit keeps rows apart.
pub(crate) fn partition_columns(node: &Node) -> ColumnSet {
    let keys = match node {
        Node::Window(list) => {
            list.first().and_then(|item| item.expr.as_window()).map_or(&[][..], |(_, _, keys, _)| keys)
        }
        Node::WindowGroupLimit(limit) => &limit.partition,
        _ => &[],
    };
    keys.iter().filter_map(Expr::as_column).map(|key| key.id).collect()
}

/// Whether this node's own expressions are.
pub(crate) fn is_deterministic(plan: &Plan) -> bool {
    !plan.has(Features::NONDETERMINISTIC) || plan.node().exprs().into_iter().all(Expr::is_deterministic)
}

pub(crate) fn exprs_of(columns: &[Column]) -> Vec<Expr> {
    columns.iter().map(Column::expr).collect()
}

pub(crate) fn list_of(columns: &[Column]) -> Vec<Named> {
    columns.iter().map(Named::from).collect()
}

pub(crate) fn columns_of(list: &[Named]) -> Vec<Column> {
    list.iter().map(|item| item.column.clone()).collect()
}

/// `expr` as an item of a select list: itself if it is a column, or else under a new name.
pub(crate) fn named(expr: &Expr, name: &str) -> Named {
    expr.as_column().map_or_else(|| expr.alias(name), Named::from)
}

/// `expr` as the value of `column`.
pub(crate) fn assigned(column: &Column, expr: Expr) -> Named {
    Named::from(column).with_expr(expr)
}

/// `plan`, with its columns under the ids and names of `output`.
pub(crate) fn renamed(plan: &Plan, output: &[Column]) -> Plan {
    if plan.output() == output {
        return plan.clone();
    }
    plan.project(output.iter().zip(plan.output()).map(|(to, from)| assigned(to, from.expr())).collect())
}

/// `plan`, with exactly these of its columns.
pub(crate) fn selected(plan: &Plan, output: &[Column]) -> Plan {
    if plan.output() == output { plan.clone() } else { plan.select(output) }
}

/// `plan`, with those of `extra` that it lacks after its own columns.
pub(crate) fn extended(plan: &Plan, extra: impl IntoIterator<Item = Named>) -> Plan {
    let extra: Vec<Named> = extra.into_iter().filter(Named::is_alias).collect();
    if extra.is_empty() { plan.clone() } else { plan.project([list_of(plan.output()), extra].concat()) }
}

pub(crate) fn filtered(plan: &Plan, conditions: impl IntoIterator<Item = Expr>) -> Plan {
    Expr::all(conditions).map_or_else(|| plan.clone(), |condition| plan.filter(condition))
}

pub(crate) fn no_rows(plan: &Plan) -> Plan {
    LocalRelation::empty(plan.output().to_vec()).into()
}

pub(crate) fn join_conjuncts(join: &Join) -> Vec<Expr> {
    join.condition.as_ref().map(Expr::conjuncts).unwrap_or_default()
}

pub(crate) fn is_inner(join_type: &JoinType) -> bool {
    matches!(join_type, JoinType::Inner | JoinType::Cross)
}

/// Whether it matters only that a left row has a match, and not how many.
pub(crate) fn only_tests_for_match(join_type: &JoinType) -> bool {
    matches!(join_type, JoinType::LeftSemi | JoinType::LeftAnti | JoinType::Existence(_))
}

/// For the left and the right input: whether a row of it that matches nothing has no effect on the result.
pub(crate) fn drops_unmatched(join_type: &JoinType) -> [bool; 2] {
    match join_type {
        JoinType::Inner | JoinType::Cross | JoinType::LeftSemi => [true, true],
        JoinType::LeftOuter | JoinType::LeftAnti | JoinType::LeftSingle | JoinType::Existence(_) => [false, true],
        JoinType::RightOuter => [true, false],
        JoinType::FullOuter => [false, false],
    }
}

/// For the left and the right input: whether every row of the result holds one of its rows, never padding.
pub(crate) fn never_padded(join_type: &JoinType) -> [bool; 2] {
    match join_type {
        JoinType::Inner | JoinType::Cross => [true, true],
        JoinType::RightOuter => [false, true],
        JoinType::FullOuter => [false, false],
        _ => [true, false],
    }
}

/// `plan` with one more column, which numbers the rows of each partition from 1.
pub(crate) fn numbered(
    plan: &Plan,
    partition: &[Column],
    order: &[SortKey],
    optimizer: &Optimizer,
) -> Result<(Plan, Column)> {
    let call = optimizer.call("row_number", Vec::new())?;
    let spec = WindowSpec {
        partition_keys: partition.len(),
        order: order.iter().map(|key| key.direction).collect(),
        frame: Frame { by_range: false, start: Bound::UnboundedPreceding, end: Bound::CurrentRow },
        settings: optimizer.settings.clone(),
    };
    let data_type = call.data_type().clone();
    let args = [vec![call], exprs_of(partition), order.iter().map(|key| key.expr.clone()).collect()].concat();
    let number = Expr::new(Op::Window(Arc::new(spec)), args, data_type, false).alias("row_number");
    let column = number.column.clone();
    Ok((plan.then(Node::Window(vec![number])), column))
}

/// Whether no two rows of `plan` agree in all of `columns`.
pub(crate) fn is_unique_on(plan: &Plan, columns: &ColumnSet) -> bool {
    let sources = |list: &[Named]| -> ColumnSet {
        let chosen = list.iter().filter(|item| columns.contains(&item.column.id));
        chosen.filter_map(|item| item.expr.as_column()).map(|source| source.id).collect()
    };
    match plan.parts() {
        (Node::Aggregate { grouping, list }, _) => {
            let sources = sources(list);
            grouping.iter().all(|key| key.as_column().map_or(key.is_constant(), |key| sources.contains(&key.id)))
        }
        (Node::Project(list), [input]) => deep(|| is_unique_on(input, &sources(list))),
        (Node::Filter(_) | Node::Sort { .. } | Node::GlobalLimit(_) | Node::LocalLimit(_), [input]) => {
            deep(|| is_unique_on(input, columns))
        }
        (Node::Join(join), [left, _]) if only_tests_for_match(&join.join_type) => deep(|| is_unique_on(left, columns)),
        _ => false,
    }
}

/// The most rows that `plan` can give, if that is known.
pub(crate) fn max_rows(plan: &Plan) -> Option<u64> {
    let of = |input: &Plan| deep(|| max_rows(input));
    match plan.parts() {
        (Node::OneRow, _) => Some(1),
        (Node::Local(relation), _) if !relation.is_cached => Some(relation.data().rows as u64),
        (Node::Range(range), _) => Some(range.row_count()),
        (Node::Aggregate { grouping, .. }, _) if grouping.is_empty() => Some(1),
        (Node::GlobalLimit(rows) | Node::Tail(rows), [input]) => Some(of(input).map_or(*rows, |most| most.min(*rows))),
        (Node::Offset(rows), [input]) => Some(of(input)?.saturating_sub(*rows)),
        (Node::Union, arms) => arms.iter().try_fold(0, |total: u64, arm| total.checked_add(of(arm)?)),
        (Node::Join(join), [left, right]) => match join.join_type {
            JoinType::Inner | JoinType::Cross => of(left)?.checked_mul(of(right)?),
            JoinType::LeftOuter | JoinType::RightOuter | JoinType::FullOuter => None,
            _ => of(left),
        },
        (
            Node::Project(_)
            | Node::Filter(_)
            | Node::Aggregate { .. }
            | Node::Window(_)
            | Node::Sort { .. }
            | Node::LocalLimit(_)
            | Node::Repartition(_)
            | Node::Coalesce(_),
            [input],
        ) => of(input),
        _ => None,
    }
}
