//! Moves each condition as far down as it can go, so that every operator sees fewer rows.

use firesteel_plan::expr::{ColumnMap, ColumnSet, Features};
use firesteel_plan::logical::{Expand, Join, JoinType};
use firesteel_plan::{Expr, Named, Node, Plan, Result, deep};
use itertools::Itertools;

use super::expressions::boolean::remove_repeats;
use crate::Optimizer;
use crate::plans::{
    by_position, definitions, drops_unmatched, filtered, is_deterministic, is_inner, join_conjuncts, never_padded,
    partition_columns,
};
use crate::predicates::{as_bool, is_within, mirrored, rejects_nulls};

/// Inlining aliases stops at this many nodes: over a chain of projections a condition can double at each step.
const MAX_INLINED_SIZE: usize = 256;

pub fn push_predicates(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    Ok(push(plan, Vec::new()))
}

/// `plan`, filtered by deterministic `conditions`.
pub fn push(plan: &Plan, conditions: Vec<Expr>) -> Plan {
    deep(|| match plan.parts() {
        (Node::Filter(condition), [input]) => merge_filter(plan, condition, input, conditions),
        (Node::Join(join), [left, right]) => into_join(plan, join, [left, right], conditions),
        _ if conditions.is_empty() => plan.map_inputs(&mut |input| push(input, Vec::new())),
        (Node::Union, _) => plan.map_inputs(&mut |arm| {
            let columns = by_position(plan.output(), arm.output());
            push(arm, conditions.iter().map(|condition| condition.substitute(&columns)).collect())
        }),
        (_, [input]) => {
            let passage = Passage::through(plan, input);
            let (below, above): (Vec<Expr>, Vec<Expr>) = conditions.into_iter().partition_map(|condition| {
                passage.restate(&condition).map_or(itertools::Either::Right(condition), itertools::Either::Left)
            });
            let below = below.iter().flat_map(Expr::conjuncts).collect();
            stop(&plan.with_inputs(vec![push(input, below)]), above)
        }
        _ => stop(&push(plan, Vec::new()), conditions),
    })
}

fn stop(plan: &Plan, mut conditions: Vec<Expr>) -> Plan {
    remove_repeats(&mut conditions);
    filtered(plan, conditions)
}

fn merge_filter(plan: &Plan, condition: &Expr, input: &Plan, from_above: Vec<Expr>) -> Plan {
    let mut terms = condition.conjuncts();
    // A nondeterministic condition must see the rows that it sees now, so nothing passes it.
    let fixed = terms.split_off(terms.iter().position(|term| !term.is_deterministic()).unwrap_or(terms.len()));
    let result = match (terms.is_empty(), fixed.is_empty()) {
        (_, true) => push(input, [terms, from_above].concat()),
        (true, false) => return stop(&plan.with_inputs(vec![push(input, Vec::new())]), from_above),
        (false, false) => stop(&filtered(&push(input, terms), fixed), from_above),
    };
    match result.parts() {
        (Node::Filter(new), [below]) if below.is(input) && new == condition => plan.clone(),
        _ => result,
    }
}

/// Which conditions can go below a node that has one input, and in what words.
#[derive(Default)]
struct Passage {
    /// `None` if nothing can.
    readable: Option<ColumnSet>,
    definitions: ColumnMap<Expr>,
}

impl Passage {
    fn through(plan: &Plan, input: &Plan) -> Self {
        // With `rand() AS r`, dropping rows first would change every later row's draw.
        if !is_deterministic(plan) {
            return Self::default();
        }
        let columns = |readable| Self { readable: Some(readable), definitions: ColumnMap::default() };
        match plan.node() {
            Node::Project(list) => Self::of_list(list),
            // With no keys there is a row even for no input, which the condition must still see.
            Node::Aggregate { grouping, list } if !grouping.is_empty() => Self::of_list(list),
            Node::Window(_) | Node::WindowGroupLimit(_) => columns(partition_columns(plan.node())),
            Node::Expand(expand) => Self::of_list(&shared_by_all(expand)),
            // A Python table function keeps state from row to row.
            Node::Generate(generate) if generate.generator.has(Features::PYTHON) => Self::default(),
            Node::Sort { .. } | Node::Repartition(_) | Node::Coalesce(_) | Node::Generate(_) => {
                columns(input.output_set())
            }
            _ => Self::default(),
        }
    }

    fn of_list(list: &[Named]) -> Self {
        let movable = list.iter().filter(|item| !item.expr.has(Features::AGGREGATE | Features::PYTHON));
        Self { readable: Some(movable.map(|item| item.column.id).collect()), definitions: definitions(list) }
    }

    fn restate(&self, condition: &Expr) -> Option<Expr> {
        let columns = condition.columns();
        let readable = self.readable.as_ref()?;
        if !columns.iter().all(|column| readable.contains(&column.id)) {
            return None;
        }
        let mut inlined = columns.iter().filter_map(|column| self.definitions.get(&column.id));
        let grows = inlined.any(|definition| !definition.args().is_empty());
        Some(condition.substitute(&self.definitions)).filter(|below| !grows || is_within(below, MAX_INLINED_SIZE))
    }
}

/// The output columns that every projection computes in the same way.
pub fn shared_by_all(expand: &Expand) -> Vec<Named> {
    let item = |(at, column): (usize, &firesteel_plan::Column)| {
        let expr = expand.projections.iter().map(|projection| &projection[at]).all_equal_value().ok()?;
        Some(Named { expr: expr.clone(), column: column.clone() })
    };
    expand.output.iter().enumerate().filter_map(item).collect()
}

fn into_join(plan: &Plan, join: &Join, inputs: [&Plan; 2], mut above: Vec<Expr>) -> Plan {
    let mut on = join_conjuncts(join);
    if !on.iter().all(Expr::is_deterministic) {
        return stop(&plan.map_inputs(&mut |input| push(input, Vec::new())), above);
    }
    let columns = inputs.map(Plan::output_set);
    let join_type = without_rejected_padding(&join.join_type, &above, &columns);
    let (preserved, droppable) = (never_padded(&join_type), drops_unmatched(&join_type));
    on.retain(|term| as_bool(term) != Some(true));
    if is_inner(&join_type) {
        on.append(&mut above);
    }
    let mut pushed = [0, 1].map(|side| {
        let own = |terms: &mut Vec<Expr>, allowed: bool| {
            terms.extract_if(.., |term| allowed && term.reads_only(&columns[side])).collect_vec()
        };
        [own(&mut on, droppable[side]), own(&mut above, preserved[side])].concat()
    });
    let implied = [0, 1].map(|side| match droppable[side] {
        true => mirrored(&pushed[1 - side], &on, &columns[side]),
        false => Vec::new(),
    });
    pushed.iter_mut().zip(implied).for_each(|(pushed, implied)| pushed.extend(implied));
    if is_inner(&join_type) {
        // Python runs over whole batches of one input, not over candidate pairs.
        above = on.extract_if(.., |term| term.has(Features::PYTHON)).collect();
    }
    remove_repeats(&mut on);
    let inputs = inputs.into_iter().zip(pushed).map(|(input, conditions)| push(input, conditions)).collect();
    let condition = Expr::all(on);
    let joined = match join_type == join.join_type && condition == join.condition {
        true => plan.with_inputs(inputs),
        false => Plan::new(Node::Join(Join { join_type, condition, hints: join.hints }), inputs),
    };
    stop(&joined, above)
}

/// An outer join need not pad a side whose NULLs the conditions above reject.
fn without_rejected_padding(join_type: &JoinType, above: &[Expr], columns: &[ColumnSet; 2]) -> JoinType {
    let rejects = |side: usize| above.iter().any(|condition| rejects_nulls(condition, &columns[side]));
    match join_type {
        JoinType::LeftOuter if rejects(1) => JoinType::Inner,
        JoinType::RightOuter if rejects(0) => JoinType::Inner,
        JoinType::FullOuter => match (rejects(0), rejects(1)) {
            (true, true) => JoinType::Inner,
            (true, false) => JoinType::LeftOuter,
            (false, true) => JoinType::RightOuter,
            (false, false) => JoinType::FullOuter,
        },
        other => other.clone(),
    }
}
