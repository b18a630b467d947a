//! A tree of joins as tables and the conditions between them.

use firesteel_plan::expr::{ColumnMap, Comparison, Features};
use firesteel_plan::logical::{Join, JoinType};
use firesteel_plan::{Column, Expr, Named, Node, Plan, Tree, deep};
use itertools::Itertools;

use super::cost::JoinTree;
use crate::plans::{filtered, is_inner, join_conjuncts};
use crate::predicates::equated_columns;

/// One bit for each table.
pub(super) type Set = u64;

pub(super) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

pub(super) struct Table {
    pub plan: Plan,
    /// Set if this is the right input of an outer, semi, anti or existence join. That join works like a filter or
    /// a lookup on the left rows, and can come at any point after the tables that its condition reads.
    pub attachment: Option<Join>,
    /// The tables that the attachment's condition reads.
    pub requires: Set,
}

pub(super) struct Condition {
    pub expr: Expr,
    pub tables: Set,
}

#[derive(Default)]
pub(super) struct Graph {
    pub tables: Vec<Table>,
    /// Sets of columns that are all equal, each with its table. Any two can be joined on.
    pub classes: Vec<Vec<(usize, Column)>>,
    /// All other conditions.
    pub conditions: Vec<Condition>,
    pub has_cross_product: bool,
    pub owners: ColumnMap<usize>,
}

impl Graph {
    /// `None` unless `plan` is a join of three or more tables that are free to move.
    /// Without `chains_equalities`, tables can only be joined on the conditions as they are written.
    pub fn of(plan: &Plan, chains_equalities: bool) -> Option<Self> {
        if !matches!(plan.node(), Node::Join(join) if is_movable(join)) {
            return None;
        }
        let (mut graph, mut conditions) = (Self::default(), Vec::new());
        graph.flatten(plan, &mut conditions);
        if !(3..=Set::BITS as usize).contains(&graph.tables.len()) {
            return None;
        }
        for (at, table) in graph.tables.iter().enumerate() {
            let exists = table.attachment.iter().flat_map(|join| join.join_type.output(&[], &[]));
            for column in table.plan.output().iter().cloned().chain(exists) {
                // A projection may have hidden a second column with the same id.
                if graph.owners.insert(column.id, at).is_some_and(|other| other != at) {
                    return None;
                }
            }
        }
        for at in 0..graph.tables.len() {
            let read = graph.tables[at].attachment.as_ref().and_then(|join| join.condition.as_ref());
            graph.tables[at].requires = read.map_or(0, |condition| graph.tables_of(condition)) & !(1 << at);
        }
        conditions.into_iter().for_each(|condition| graph.add(condition, chains_equalities));
        Some(graph)
    }

    fn flatten(&mut self, plan: &Plan, conditions: &mut Vec<Expr>) {
        deep(|| match plan.parts() {
            (Node::Join(join), [left, right]) if is_movable(join) => {
                self.flatten(left, conditions);
                if is_inner(&join.join_type) {
                    self.has_cross_product |= join.condition.is_none();
                    self.flatten(right, conditions);
                    conditions.extend(join_conjuncts(join));
                } else {
                    self.tables.push(Table { plan: right.clone(), attachment: Some(join.clone()), requires: 0 });
                }
            }
            (node, [input]) if leads_to_join(plan) => {
                self.flatten(input, conditions);
                conditions.extend(if let Node::Filter(condition) = node { condition.conjuncts() } else { Vec::new() });
            }
            _ => self.tables.push(Table { plan: plan.clone(), attachment: None, requires: 0 }),
        });
    }

    pub fn tables_of(&self, expr: &Expr) -> Set {
        expr.columns().iter().filter_map(|column| self.owners.get(&column.id)).fold(0, |set, at| set | 1 << at)
    }

    fn add(&mut self, expr: Expr, chains_equalities: bool) {
        let tables = self.tables_of(&expr).max(1);
        let is_free = chains_equalities && members(tables).all(|at| self.tables[at].attachment.is_none());
        let Some((a, b)) = equated_columns(&expr).filter(|_| is_free && tables.count_ones() == 2) else {
            return self.conditions.push(Condition { expr, tables });
        };
        let touched = self.classes.extract_if(.., |class| class.iter().any(|(_, column)| column == a || column == b));
        let merged = touched.flatten().chain([a, b].map(|column| (self.owners[&column.id], column.clone())));
        let mut class: Vec<(usize, Column)> = Vec::new();
        for (table, column) in merged.collect_vec() {
            // A join equates one column from each side, so a second one from the same table needs a condition.
            match class.iter().find(|(other, _)| *other == table) {
                None => class.push((table, column)),
                Some((_, other)) if *other != column => {
                    let expr = other.expr().compare(Comparison::Equal, &column.expr());
                    self.conditions.push(Condition { expr, tables: 1 << table });
                }
                Some(_) => {}
            }
        }
        self.classes.push(class);
    }

    /// The conditions that can first be tested when these two sets are joined.
    pub fn newly_testable(&self, left: Set, right: Set) -> impl Iterator<Item = (usize, &Condition)> {
        let is_done = move |tables: Set, side: Set| tables & !side == 0 && !side.is_power_of_two();
        self.conditions.iter().enumerate().filter(move |(_, Condition { tables, .. })| {
            tables & !(left | right) == 0 && !is_done(*tables, left) && !is_done(*tables, right)
        })
    }

    /// The join that a set must enter by, if it is one attached table.
    pub fn attachment(&self, set: Set) -> Option<&Join> {
        set.is_power_of_two().then(|| self.tables[set.trailing_zeros() as usize].attachment.as_ref())?
    }

    pub fn build(&self, tree: &JoinTree) -> Plan {
        let Some((left, right)) = &tree.inputs else {
            return self.tables[tree.set.trailing_zeros() as usize].plan.clone();
        };
        let inputs = vec![self.build(left), self.build(right)];
        let others = self.newly_testable(left.set, right.set).map(|(_, condition)| condition.expr.clone());
        if let Some(join) = self.attachment(right.set) {
            return filtered(&Plan::new(Node::Join(join.clone()), inputs), others);
        }
        let equalities = self.classes.iter().filter_map(|class| {
            let within =
                |set: Set| class.iter().find(|(table, _)| set >> table & 1 == 1).map(|(_, column)| column.expr());
            Some(within(left.set)?.compare(Comparison::Equal, &within(right.set)?))
        });
        inputs[0].join(&inputs[1], JoinType::Inner, Expr::all(equalities.chain(others)))
    }

    /// Such as `((orders, customer), lineitem)`.
    pub fn describe(&self, tree: &JoinTree) -> String {
        if let Some((left, right)) = &tree.inputs {
            return format!("({}, {})", self.describe(left), self.describe(right));
        }
        let table = &self.tables[tree.set.trailing_zeros() as usize].plan;
        let name = table.walk().into_iter().find_map(|node| match node.node() {
            Node::Relation { relation, .. } => relation.table.as_ref().or(relation.paths.first()),
            _ => None,
        });
        name.and_then(|name| name.rsplit('/').next()).map_or_else(|| table.label(), str::to_owned)
    }
}

/// A hint asks for this very join, and a nondeterministic condition must go on seeing the same rows.
fn is_movable(join: &Join) -> bool {
    let can_attach = matches!(
        join.join_type,
        JoinType::LeftOuter | JoinType::LeftSemi | JoinType::LeftAnti | JoinType::Existence(_)
    );
    (is_inner(&join.join_type) || can_attach) && join.hints == [None; 2] && join.condition.as_ref().is_none_or(can_move)
}

fn can_move(condition: &Expr) -> bool {
    !condition.has(Features::NONDETERMINISTIC | Features::PYTHON)
}

/// Whether only a choice of columns or rows lies between here and a join.
fn leads_to_join(mut plan: &Plan) -> bool {
    loop {
        match plan.parts() {
            (Node::Project(list), [input]) if !list.iter().any(Named::is_alias) => plan = input,
            (Node::Filter(condition), [input]) if can_move(condition) => plan = input,
            (Node::Join(join), _) => return is_movable(join),
            _ => return false,
        }
    }
}
