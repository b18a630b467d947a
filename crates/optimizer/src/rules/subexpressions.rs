//! Computes once what a select list repeats.

use firesteel_plan::expr::Features;
use firesteel_plan::{Expr, Named, Node, Op, Plan, Result};
use foldhash::HashMap;
use itertools::Itertools;

use super::expressions::constants::unconditional_args;
use super::projections::is_cheap;
use crate::Optimizer;
use crate::aggregates::calls_in;
use crate::plans::{list_of, read_by};

/// Moves the repeated parts of a projection, or of an aggregate's arguments, to a projection below it.
///
/// `sum(p * (1 - d)), sum(p * (1 - d) * t)` becomes `sum(c), sum(c * t)` over `p * (1 - d) AS c`.
pub fn compute_once(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if !plan.has(Features::PYTHON) && !optimizer.is_large(plan)? {
        return Ok(plan.clone());
    }
    Ok(plan.rewrite_up(&mut hoist))
}

fn hoist(plan: &Plan) -> Option<Plan> {
    let evaluated: Vec<&Expr> = match plan.node() {
        Node::Project(list) => list.iter().map(|item| &item.expr).collect(),
        Node::Aggregate { list, .. } => calls_in(list).into_iter().unique().flat_map(unconditional_args).collect(),
        _ => return None,
    };
    let common = repeated(evaluated);
    common.first()?;
    let columns: HashMap<&Expr, Expr> = common.iter().map(|item| (&item.expr, item.column.expr())).collect();
    let mut use_columns = |expr: &Expr| expr.replace(&mut |part| columns.get(part).cloned());
    let upper = match plan.node() {
        // Outside the calls only keys can be read.
        Node::Aggregate { .. } => plan.map_exprs(&mut |expr| {
            expr.replace(&mut |part| part.is_aggregate().then(|| part.map_args(&mut use_columns)))
        }),
        _ => plan.map_exprs(&mut use_columns),
    };
    let (input, read) = (&plan.inputs()[0], read_by(&upper));
    let mut list = [list_of(input.output()), common].concat();
    list.retain(|item| read.contains(&item.column.id));
    let lower = input.project(list);
    Some(upper.with_inputs(vec![firesteel_plan::deep(|| hoist(&lower)).unwrap_or(lower)]))
}

/// The largest parts that occur more than once where every row reaches them. A part in a branch could fail for
/// the rows that do not take it.
fn repeated(mut pending: Vec<&Expr>) -> Vec<Named> {
    let (mut seen, mut common) = (HashMap::<&Expr, usize>::default(), Vec::new());
    while let Some(expr) = pending.pop() {
        if is_cheap(expr) || !expr.has(Features::COLUMN) || matches!(expr.op(), Op::Lambda(_)) {
            continue;
        }
        let count = seen.entry(expr).or_default();
        *count += usize::from(expr.is_deterministic());
        match count {
            0 | 1 => pending.extend(unconditional_args(expr)),
            2 => common.push(expr.alias("_common_expr")),
            _ => {}
        }
    }
    common
}
