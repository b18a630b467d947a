//! Evaluates operators over rows that the plan itself holds.

use arrow::array::{ArrayRef, AsArray};
use firesteel_plan::expr::Features;
use firesteel_plan::library::Scope;
use firesteel_plan::settings::LOCAL_FOLDING;
use firesteel_plan::{Batch, ColumnId, Expr, LocalRelation, Node, Plan, Result};

use crate::Optimizer;

/// Folds projections, filters and limits into the `LocalRelation` below them, so that collecting starts no task.
pub fn fold(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if !optimizer.settings.flag(LOCAL_FOLDING, true) {
        return Ok(plan.clone());
    }
    plan.try_rewrite_up(&mut |plan| {
        let [input] = plan.inputs() else { return Ok(None) };
        let Node::Local(relation) = input.node() else { return Ok(None) };
        if relation.is_cached {
            return Ok(None);
        }
        // Only the executor can run these.
        if plan.has(Features::SUBQUERY | Features::OUTER | Features::PYTHON) {
            return Ok(None);
        }
        Ok(rows_after(plan.node(), relation, optimizer)?.map(|data| {
            let mut folded = LocalRelation::new(plan.output().to_vec(), data);
            folded.is_streaming = relation.is_streaming;
            folded.into()
        }))
    })
}

fn rows_after(node: &Node, relation: &LocalRelation, optimizer: &Optimizer) -> Result<Option<Batch>> {
    let data = relation.data();
    let columns: Vec<ColumnId> = relation.output().iter().map(|column| column.id).collect();
    let at_most = |rows: &u64| data.rows.min(usize::try_from(*rows).unwrap_or(usize::MAX));
    Ok(Some(match node {
        // Even a constant is not evaluated where there is no row.
        Node::Project(list) if data.rows == 0 => Batch::empty(&crate::plans::columns_of(list)),
        Node::Filter(_) if data.rows == 0 => data.clone(),
        Node::Project(list) => {
            let arrays = list.iter().map(|item| evaluate(&item.expr, &columns, data, optimizer));
            Batch::new(arrays.collect::<Result<_>>()?, data.rows)
        }
        Node::Filter(condition) => data.filter(evaluate(condition, &columns, data, optimizer)?.as_boolean())?,
        Node::GlobalLimit(rows) | Node::LocalLimit(rows) => data.slice(0, at_most(rows)),
        Node::Offset(rows) => data.slice(at_most(rows), data.rows - at_most(rows)),
        _ => return Ok(None),
    }))
}

/// The value of `expr` for each row of `data`, whose columns have these ids.
pub fn evaluate(expr: &Expr, columns: &[ColumnId], data: &Batch, optimizer: &Optimizer) -> Result<ArrayRef> {
    match expr.as_column().and_then(|column| columns.iter().position(|id| *id == column.id)) {
        Some(at) => Ok(data.columns[at].clone()),
        None => {
            optimizer.library.compile(expr, &Scope { columns, task: optimizer.task })?.run(data)?.to_array(data.rows)
        }
    }
}
