//! Inlines each CTE, or keeps it to be computed once for all its readers.

use firesteel_plan::expr::{ColumnMap, ColumnSet, Features};
use firesteel_plan::logical::CteId;
use firesteel_plan::{Column, Expr, Node, Plan, Result, Tree, deep};
use itertools::Itertools;

use super::pruning::{pick, prune_to};
use super::pushdown::push;
use crate::Optimizer;
use crate::plans::{add_columns, by_position, map_own_subqueries, renamed};
use crate::predicates::restricted_column;

/// Copies beyond this many of a CTE that reads another are always shared: a chain of CTEs can double their number at each step.
const MAX_COPIES: usize = 16;

/// Replaces references by their definitions, so that each gets its own filters and columns. The definitions that
/// are kept move to the root, each after those that it reads.
pub fn inline(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if !plan.walk().iter().any(|node| matches!(node.node(), Node::WithCte)) {
        return Ok(plan.clone());
    }
    let mut inliner = Inliner { is_large: optimizer.is_large(plan)?, ..Inliner::default() };
    inliner.count(plan, 1);
    let query = inliner.rewrite(plan)?;
    Ok(with_definitions(inliner.kept, query))
}

pub fn with_definitions(mut definitions: Vec<Plan>, query: Plan) -> Plan {
    if definitions.is_empty() {
        return query;
    }
    definitions.push(query);
    Plan::new(Node::WithCte, definitions)
}

#[derive(Default)]
struct Inliner {
    is_large: bool,
    /// How many times each CTE would run if it were inlined.
    uses: ColumnMap<usize>,
    shared: ColumnSet,
    bodies: ColumnMap<Plan>,
    /// CTEs whose own column ids are in the plan already.
    placed: ColumnSet,
    kept: Vec<Plan>,
}

impl Inliner {
    fn count(&mut self, plan: &Plan, mut copies: usize) {
        match plan.parts() {
            (Node::CteRef { id, .. }, _) => *self.uses.entry(*id).or_default() += copies,
            (Node::CteDef(id), [body]) => {
                copies = self.uses.get(id).copied().unwrap_or(0);
                if copies > 1 && self.is_worth_sharing(body, copies) {
                    self.shared.insert(*id);
                    copies = 1;
                }
            }
            _ => {}
        }
        // From the last input, so that a definition is reached after all its readers.
        for below in plan.subqueries().into_iter().chain(plan.inputs().iter().rev()) {
            deep(|| self.count(below, copies));
        }
    }

    fn is_worth_sharing(&self, body: &Plan, copies: usize) -> bool {
        let nodes = body.walk();
        let has = |test: &dyn Fn(&Node) -> bool| nodes.iter().any(|node| test(node.node()));
        let is_closed = |id: &CteId| has(&|node| matches!(node, Node::UnionLoop(repeated) if repeated.id == *id));
        // Its rows differ from one outer row, or one round of a recursion, to the next.
        if body.has(Features::OUTER) || has(&|node| matches!(node, Node::UnionLoopRef { id, .. } if !is_closed(id))) {
            return false;
        }
        // Few rows come out of an aggregate, so keeping them is cheap. A plain scan or join is better run again
        // under each reader's own filters.
        let reduces = self.is_large && has(&|node| matches!(node, Node::Aggregate { .. } | Node::Distinct));
        body.has(Features::NONDETERMINISTIC)
            || reduces
            || (copies > MAX_COPIES && has(&|node| matches!(node, Node::CteRef { .. })))
    }

    fn rewrite(&mut self, plan: &Plan) -> Result<Plan> {
        match plan.parts() {
            (Node::WithCte, [definitions @ .., query]) => {
                for definition in definitions {
                    self.define(definition)?;
                }
                deep(|| self.rewrite(query))
            }
            (Node::CteRef { id, output }, _) if !self.shared.contains(id) => {
                let Some(body) = self.bodies.get(id) else { return Ok(plan.clone()) };
                let keeps_ids = body.output() == output && self.placed.insert(*id);
                Ok(match self.uses.get(id) {
                    _ if keeps_ids => body.clone(),
                    // Copying the only use would make a chain of CTEs quadratic.
                    Some(1) => renamed(body, output),
                    _ => renamed(&body.with_fresh_ids(), output),
                })
            }
            _ => {
                let plan = plan.try_map_inputs(&mut |input| self.rewrite(input))?;
                map_own_subqueries(&plan, &mut |subquery| self.rewrite(subquery))
            }
        }
    }

    fn define(&mut self, definition: &Plan) -> Result<()> {
        let (Node::CteDef(id), [body]) = definition.parts() else { return Ok(()) };
        if self.uses.get(id).is_some_and(|uses| *uses > 0) && !self.bodies.contains_key(id) {
            let body = deep(|| self.rewrite(body))?;
            self.kept.extend(self.shared.contains(id).then(|| body.then(Node::CteDef(*id))));
            self.bodies.insert(*id, body);
        }
        Ok(())
    }
}

/// Makes each shared definition give only the rows and columns that some reader wants.
pub fn narrow_definitions(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    let (Node::WithCte, [definitions @ .., query]) = plan.parts() else { return Ok(plan.clone()) };
    let mut readers = ColumnMap::default();
    find_readers(query, None, None, &mut readers);
    let (mut narrowed, mut positions) = (Vec::new(), ColumnMap::default());
    for definition in definitions.iter().rev() {
        let (Node::CteDef(id), [body]) = definition.parts() else { continue };
        let Some(wanted) = readers.remove(id) else { continue };
        let read =
            wanted.iter().flat_map(|reader: &Reader| reader.positions.iter().copied()).sorted().dedup().collect_vec();
        let body = prune_to(&push(body, wanted_rows(body, &wanted)), &pick(body.output(), &read));
        find_readers(&body, None, None, &mut readers);
        narrowed.push(body.then(Node::CteDef(*id)));
        positions.insert(*id, read);
    }
    narrowed.reverse();
    narrow_references(&with_definitions(narrowed, query.clone()), &positions)
}

struct Reader {
    output: Vec<Column>,
    /// Of the columns that it reads.
    positions: Vec<usize>,
    conditions: Vec<Expr>,
}

/// `read` and `condition` come from a projection and a filter directly above `plan`.
fn find_readers(plan: &Plan, read: Option<ColumnSet>, condition: Option<&Expr>, readers: &mut ColumnMap<Vec<Reader>>) {
    let with_own = |mut read: ColumnSet| {
        plan.node().exprs().into_iter().for_each(|expr| add_columns(expr, &mut read));
        read
    };
    let (read, condition) = match plan.node() {
        Node::Project(_) => (Some(with_own(ColumnSet::default())), None),
        Node::Filter(condition) => (read.map(with_own), Some(condition)),
        Node::CteRef { id, output } => {
            let positions =
                output.iter().positions(|column| read.as_ref().is_none_or(|read| read.contains(&column.id)));
            let conditions =
                condition.filter(|whole| whole.is_deterministic()).map(Expr::conjuncts).unwrap_or_default();
            let reader = Reader { output: output.clone(), positions: positions.collect(), conditions };
            return readers.entry(*id).or_default().push(reader);
        }
        _ => (None, None),
    };
    plan.subqueries().into_iter().for_each(|subquery| deep(|| find_readers(subquery, None, None, readers)));
    plan.inputs().iter().for_each(|input| deep(|| find_readers(input, read.clone(), condition, readers)));
}

/// For each column that every reader restricts, the OR of their restrictions. Unlike one OR of whole filters,
/// each of these can be pushed to its own table.
fn wanted_rows(body: &Plan, readers: &[Reader]) -> Vec<Expr> {
    let restriction = |at: usize| {
        let of_reader = |reader: &Reader| {
            let own = reader.conditions.iter().filter(|term| restricted_column(term) == Some(&reader.output[at]));
            Some(Expr::all(own.cloned())?.substitute(&by_position(&reader.output, body.output())))
        };
        Expr::any(readers.iter().map(of_reader).collect::<Option<Vec<_>>>()?.into_iter().unique())
    };
    (0..body.output().len()).filter_map(restriction).flat_map(|condition| condition.conjuncts()).collect()
}

fn narrow_references(plan: &Plan, positions: &ColumnMap<Vec<usize>>) -> Result<Plan> {
    plan.try_rewrite_up(&mut |node| match node.node() {
        Node::CteRef { id, output } => {
            Ok(positions.get(id).map(|kept| Plan::leaf(Node::CteRef { id: *id, output: pick(output, kept) })))
        }
        _ => map_own_subqueries(node, &mut |subquery| narrow_references(subquery, positions)).map(Some),
    })
}
