//! Computes aggregates of the same rows by the same keys together, once.
//!
//! They come from a view or a DataFrame that is used twice, or from subqueries that differ only in their calls.

use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Direction, Features};
use firesteel_plan::logical::CteId;
use firesteel_plan::{Column, ColumnId, Expr, Named, Node, Plan, Result, Tree, deep};
use foldhash::HashMap;
use itertools::Itertools;

use super::ctes::with_definitions;
use crate::Optimizer;
use crate::plans::{assigned, by_position, map_own_subqueries};

pub fn share(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let aggregates = plan.walk().into_iter().filter(|node| matches!(node.node(), Node::Aggregate { .. })).count();
    if aggregates < 2 || !optimizer.is_large(plan)? {
        return Ok(plan.clone());
    }
    let (kept, query) = match plan.parts() {
        (Node::WithCte, [kept @ .., query]) => (kept, query),
        _ => (&[][..], plan),
    };
    let shapes = Shapes { optimizer, kept, numbers: HashMap::default(), by_address: HashMap::default() };
    let mut sharing = Sharing { shapes, groups: HashMap::default(), definitions: Vec::new() };
    sharing.gather(plan);
    if sharing.groups.values().all(|group| group.members.len() < 2) {
        return Ok(plan.clone());
    }

    for definition in kept {
        let definition = sharing.rewrite(definition)?;
        sharing.definitions.push(definition);
    }
    let query = sharing.rewrite(query)?;
    Ok(with_definitions(sharing.definitions, query))
}

/// What a node does, apart from its expressions.
#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Files(usize),
    Range(i64, i64, i64),
    Cte(CteId),
    Project,
    Filter,
    Union,
    Window,
    Join(std::mem::Discriminant<firesteel_plan::logical::JoinType>),
    /// With the number of keys.
    Aggregate(usize),
    /// An aggregate's input and keys alone.
    Groups,
    Sort(Vec<Direction>, bool),
}

/// Numbers plans so that two get one number if they differ only in their column ids.
struct Shapes<'a> {
    optimizer: &'a Optimizer<'a>,
    /// The definitions at the root. Any other CTE would be out of scope there.
    kept: &'a [Plan],
    numbers: HashMap<(Kind, Vec<usize>, Vec<Expr>), usize>,
    by_address: HashMap<usize, Option<usize>>,
}

impl Shapes<'_> {
    /// `None` if the plan cannot be compared, or may give other rows each time.
    fn of(&mut self, plan: &Plan) -> Option<usize> {
        if let Some(known) = self.by_address.get(&plan.address()) {
            return *known;
        }
        let number = self.kind(plan).and_then(|kind| self.number(kind, plan, plan.node().exprs()));
        self.by_address.insert(plan.address(), number);
        number
    }

    fn of_groups(&mut self, plan: &Plan) -> Option<usize> {
        let Node::Aggregate { grouping, .. } = plan.node() else { return None };
        self.number(Kind::Groups, plan, grouping.iter().collect())
    }

    fn number(&mut self, kind: Kind, plan: &Plan, exprs: Vec<&Expr>) -> Option<usize> {
        if plan.has(Features::NONDETERMINISTIC | Features::OUTER) {
            return None;
        }
        let inputs = deep(|| plan.inputs().iter().map(|input| self.of(input)).collect::<Option<_>>())?;
        let mut positions: ColumnMap<u64> = ColumnMap::default();
        for (column, at) in plan.inputs().iter().flat_map(Plan::output).zip(0..).filter(|_| !exprs.is_empty()) {
            positions.entry(column.id).or_insert(at);
        }
        let by_position = |expr: &Expr| {
            expr.replace(&mut |part| {
                let column = part.as_column()?;
                Some(Column { id: ColumnId(u64::MAX - positions.get(&column.id)?), ..column.clone() }.expr())
            })
        };
        let next = self.numbers.len();
        Some(*self.numbers.entry((kind, inputs, exprs.into_iter().map(by_position).collect())).or_insert(next))
    }

    fn kind(&self, plan: &Plan) -> Option<Kind> {
        Some(match plan.node() {
            Node::Relation { relation, .. } => Kind::Files(Arc::as_ptr(&self.optimizer.files(relation).ok()?) as usize),
            Node::Range(range) => Kind::Range(range.start, range.end, range.step),
            Node::CteRef { id, .. }
                if self.kept.iter().any(|kept| matches!(kept.node(), Node::CteDef(own) if own == id)) =>
            {
                Kind::Cte(*id)
            }
            Node::Project(_) => Kind::Project,
            Node::Filter(_) => Kind::Filter,
            Node::Union => Kind::Union,
            Node::Window(_) => Kind::Window,
            Node::Join(join) => Kind::Join(std::mem::discriminant(&join.join_type)),
            Node::Aggregate { grouping, .. } => Kind::Aggregate(grouping.len()),
            Node::Sort { keys, global } => Kind::Sort(keys.iter().map(|key| key.direction).collect(), *global),
            _ => return None,
        })
    }
}

/// Aggregates with one input and one list of keys.
#[derive(Default)]
struct Group {
    members: Vec<Plan>,
    /// Once it is defined: its id, and what it computes from the first member's input.
    shared: Option<(CteId, Vec<Named>)>,
}

impl Group {
    /// A member's list in terms of the first member's input.
    fn restated(&self, member: &Plan) -> Vec<Expr> {
        let Node::Aggregate { list, .. } = member.node() else { return Vec::new() };
        let columns = by_position(member.inputs()[0].output(), self.members[0].inputs()[0].output());
        list.iter().map(|item| item.expr.substitute(&columns)).collect()
    }
}

struct Sharing<'a> {
    shapes: Shapes<'a>,
    groups: HashMap<usize, Group>,
    /// Each after those that it reads.
    definitions: Vec<Plan>,
}

impl Sharing<'_> {
    fn group_of(&mut self, plan: &Plan) -> Option<usize> {
        // A subquery in the list could read a definition that comes later.
        self.shapes.of_groups(plan).filter(|_| plan.subqueries().is_empty())
    }

    fn gather(&mut self, plan: &Plan) {
        if let Some(number) = self.group_of(plan) {
            let members = &mut self.groups.entry(number).or_default().members;
            members.push(plan.clone());
            // What lies below a repeat will not run.
            if members.len() > 1 {
                return;
            }
        }
        plan.inputs().iter().chain(plan.subqueries()).for_each(|below| deep(|| self.gather(below)));
    }

    fn rewrite(&mut self, plan: &Plan) -> Result<Plan> {
        let repeated =
            self.group_of(plan).filter(|number| self.groups.get(number).is_some_and(|g| g.members.len() > 1));
        let Some(number) = repeated else {
            let plan = plan.try_map_inputs(&mut |input| self.rewrite(input))?;
            return map_own_subqueries(&plan, &mut |subquery| self.rewrite(subquery));
        };
        let (id, list) = match self.groups[&number].shared.clone() {
            Some(defined) => defined,
            None => self.define(number)?,
        };
        let output = list.iter().map(|item| item.column.with_fresh_id()).collect_vec();
        let item = |(expr, column): (Expr, &Column)| {
            list.iter().position(|item| item.expr == expr).map(|at| assigned(column, output[at].expr()))
        };
        let own = self.groups[&number].restated(plan).into_iter().zip(plan.output()).filter_map(item).collect();
        Ok(Plan::leaf(Node::CteRef { id, output }).project(own))
    }

    fn define(&mut self, number: usize) -> Result<(CteId, Vec<Named>)> {
        let group = &self.groups[&number];
        let items = group.members.iter().flat_map(|member| group.restated(member).into_iter().zip(member.output()));
        let list = items
            .unique_by(|(expr, _)| expr.clone())
            .map(|(expr, column)| expr.alias(column.name.clone()))
            .collect_vec();
        let first = group.members[0].clone();
        let grouping = if let Node::Aggregate { grouping, .. } = first.node() { grouping.clone() } else { Vec::new() };
        let (id, input) = (ColumnId::fresh(), deep(|| self.rewrite(&first.inputs()[0]))?);
        self.definitions.push(input.aggregate(grouping, list.clone()).then(Node::CteDef(id)));
        self.groups.entry(number).or_default().shared = Some((id, list.clone()));
        Ok((id, list))
    }
}
