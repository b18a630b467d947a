//! Drops each column as soon as nothing above reads it.

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::logical::{Expand, Generate, Join, JoinType};
use firesteel_plan::{Column, Named, Node, Plan, Result, deep};

use crate::Optimizer;
use crate::plans::{add_columns, selected};

pub fn prune_columns(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    Ok(prune_to(plan, plan.output()))
}

/// `plan` with exactly these of its columns.
pub fn prune_to(plan: &Plan, output: &[Column]) -> Plan {
    selected(&prune(plan, &output.iter().map(|column| column.id).collect()), output)
}

/// A plan that gives the `needed` columns, and others if it cannot help it.
fn prune(plan: &Plan, needed: &ColumnSet) -> Plan {
    let kept = |list: &[Named]| -> Option<Vec<Named>> {
        let is_needed = |item: &&Named| needed.contains(&item.column.id);
        (!list.iter().all(|item| is_needed(&item))).then(|| list.iter().filter(is_needed).cloned().collect())
    };
    let over = |node: Node| Plan::new(node, plan.inputs().to_vec());
    deep(|| match plan.parts() {
        (_, []) => plan.clone(),
        (Node::Project(list), _) => {
            let plan = kept(list).map_or_else(|| plan.clone(), |list| over(Node::Project(list)));
            prune_inputs(&plan, ColumnSet::default(), prune)
        }
        (Node::Filter(_), _) => prune_inputs(plan, needed.clone(), prune),
        (Node::Aggregate { grouping, list }, _) => {
            let kept = kept(list);
            let list = kept.as_ref().unwrap_or(list);
            if grouping.is_empty() && list.is_empty() {
                return Plan::leaf(Node::OneRow);
            }
            let plan =
                kept.map_or_else(|| plan.clone(), |list| over(Node::Aggregate { grouping: grouping.clone(), list }));
            prune_inputs(&plan, ColumnSet::default(), narrow)
        }
        (Node::Window(list), [input]) => match kept(list) {
            Some(list) if list.is_empty() => prune(input, needed),
            Some(list) => prune_inputs(&over(Node::Window(list)), needed.clone(), narrow),
            None => prune_inputs(plan, needed.clone(), narrow),
        },
        (Node::Expand(expand), _) => {
            let positions = needed_positions(plan, needed);
            let narrowed = || Expand {
                projections: expand.projections.iter().map(|row| pick(row, &positions)).collect(),
                output: pick(&expand.output, &positions),
            };
            let plan =
                if positions.len() == expand.output.len() { plan.clone() } else { over(Node::Expand(narrowed())) };
            prune_inputs(&plan, ColumnSet::default(), narrow)
        }
        (Node::Join(Join { join_type: JoinType::Existence(exists), .. }), [left, _])
            if !needed.contains(&exists.id) =>
        {
            prune(left, needed)
        }
        (Node::Generate(generate), _) => {
            let plan = prune_inputs(plan, needed.clone(), narrow);
            let unrequired = plan.inputs()[0].output().iter().map(|column| column.id).filter(|id| !needed.contains(id));
            let pruned = Generate { unrequired: unrequired.collect(), ..generate.clone() };
            if pruned.unrequired == generate.unrequired { plan } else { plan.inputs()[0].then(Node::Generate(pruned)) }
        }
        (Node::Union, _) => {
            let positions = needed_positions(plan, needed);
            plan.map_inputs(&mut |arm| prune_to(arm, &pick(arm.output(), &positions)))
        }
        (Node::WithCte, _) => plan.map_inputs(&mut |input| prune(input, needed)),
        // Their readers go by position.
        (Node::CteDef(_) | Node::UnionLoop(_), _) => plan.map_inputs(&mut |input| prune_to(input, input.output())),
        _ => prune_inputs(plan, needed.clone(), narrow),
    })
}

/// Applies `reduce` to each input, with what the node itself reads added to `needed`.
fn prune_inputs(plan: &Plan, mut needed: ColumnSet, reduce: fn(&Plan, &ColumnSet) -> Plan) -> Plan {
    plan.node().exprs().into_iter().for_each(|expr| add_columns(expr, &mut needed));
    plan.map_inputs(&mut |input| reduce(input, &needed))
}

/// A plan that gives the `needed` columns and no others.
fn narrow(plan: &Plan, needed: &ColumnSet) -> Plan {
    let plan = prune(plan, needed);
    let is_needed = |column: &&Column| needed.contains(&column.id);
    if plan.output().iter().all(|column| is_needed(&column)) {
        plan
    } else {
        plan.select(plan.output().iter().filter(is_needed))
    }
}

fn needed_positions(plan: &Plan, needed: &ColumnSet) -> Vec<usize> {
    plan.output().iter().enumerate().filter(|(_, column)| needed.contains(&column.id)).map(|(at, _)| at).collect()
}

pub fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|at| items[*at].clone()).collect()
}
