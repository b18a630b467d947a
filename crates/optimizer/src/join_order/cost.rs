//! The rows and the cost of joining two sets of tables. The unit is roughly one row copied.

use std::rc::Rc;

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::{Column, DataType};

use super::graph::{Condition, Graph, Set, members};
use crate::Optimizer;
use crate::estimate::{Estimate, Values, key_selectivity, matched_share};
use crate::plans::join_conjuncts;
use crate::predicates::join_key;

/// Keeping a row and indexing it.
const BUILD: f64 = 2.0;
/// Rejecting a row, which a runtime filter does in the scan.
const REJECT: f64 = 0.4;
/// How much dearer it is to hash a string or several columns than to look up one integer.
const HASHED_KEY: f64 = 4.0;

pub(super) struct JoinTree {
    pub set: Set,
    pub rows: f64,
    pub cost: f64,
    pub inputs: Option<(Rc<JoinTree>, Rc<JoinTree>)>,
}

/// Equal columns.
struct Class {
    tables: Set,
    columns: Vec<(Set, Values)>,
    is_integer: bool,
}

impl Class {
    /// The values that its columns have in the result of `tree`.
    fn within(&self, tree: &JoinTree) -> Option<Values> {
        let columns = self.columns.iter().filter(|(table, _)| table & tree.set != 0).map(|(_, values)| *values);
        let values = columns.reduce(|all, next| all.met_with(&next))?;
        Some(Values { distinct: values.distinct.min(tree.rows), ..values })
    }
}

/// What one condition or attachment does to the rows.
#[derive(Clone, Copy, Default)]
struct Effect {
    share: f64,
    /// The relative cost of its hash key, if it has one.
    key: Option<f64>,
}

pub(super) struct Model<'a> {
    graph: &'a Graph,
    pub leaves: Vec<Rc<JoinTree>>,
    /// For each table, those that it shares a condition with.
    pub neighbours: Vec<Set>,
    classes: Vec<Class>,
    conditions: Vec<Effect>,
    attachments: Vec<Effect>,
}

fn is_integer(data_type: &DataType) -> bool {
    data_type.is_integral() || matches!(data_type, DataType::Date | DataType::Decimal(..=18, _))
}

fn key_cost(count: usize, all_integers: bool) -> Option<f64> {
    (count > 0).then_some(if count == 1 && all_integers { 1.0 } else { HASHED_KEY })
}

impl<'a> Model<'a> {
    pub fn new(graph: &'a Graph, optimizer: &Optimizer) -> Self {
        let estimates: Vec<_> = graph.tables.iter().map(|table| optimizer.estimate(&table.plan)).collect();
        let values = |column: &Column| estimates[graph.owners[&column.id]].values(&column.expr());
        let columns = estimates.iter().flat_map(|estimate| estimate.columns.iter().map(|(id, values)| (*id, *values)));
        let all = Estimate {
            rows: estimates.iter().map(|estimate| estimate.rows).fold(1.0, f64::max),
            columns: columns.collect(),
        };

        let class = |class: &Vec<(usize, Column)>| {
            let columns: Vec<(Set, Values)> =
                class.iter().map(|(table, column)| (1 << table, values(column))).collect();
            Class {
                tables: columns.iter().map(|(set, _)| set).sum(),
                columns,
                is_integer: is_integer(&class[0].1.data_type),
            }
        };
        let condition = |Condition { expr, tables }: &Condition| {
            let [first, last] = [tables.trailing_zeros(), tables.ilog2()].map(|at| at as usize);
            match join_key(expr, &|column| graph.owners.get(&column.id) == Some(&first)) {
                Some((a, b, _)) => {
                    let share = key_selectivity(&[(estimates[first].values(a), estimates[last].values(b))]);
                    Effect { share, key: key_cost(1, is_integer(a.data_type())) }
                }
                None => Effect { share: all.pair_share(expr), key: None },
            }
        };
        let attachment = |(at, table): (usize, &super::graph::Table)| {
            let Some(join) = &table.attachment else { return Effect::default() };
            let left: ColumnSet = graph.owners.iter().filter(|(_, owner)| **owner != at).map(|(id, _)| *id).collect();
            let conditions = join_conjuncts(join);
            let keys: Vec<_> =
                conditions.iter().filter_map(|term| join_key(term, &|column| left.contains(&column.id))).collect();
            // NOT IN is hashed too, though its condition is no plain equality.
            let count = keys.len().max(usize::from(conditions.len() == 1));
            let key = key_cost(count, keys.iter().all(|(key, ..)| is_integer(key.data_type())));
            Effect { share: matched_share(join, &all, &estimates[at], &left), key }
        };
        let leaf = |at: usize| JoinTree { set: 1 << at, rows: estimates[at].rows.max(1.0), cost: 0.0, inputs: None };
        let classes: Vec<Class> = graph.classes.iter().map(class).collect();
        Self {
            graph,
            leaves: (0..graph.tables.len()).map(leaf).map(Rc::new).collect(),
            neighbours: neighbours(graph, &classes),
            classes,
            conditions: graph.conditions.iter().map(condition).collect(),
            attachments: graph.tables.iter().enumerate().map(attachment).collect(),
        }
    }

    pub fn around(&self, set: Set) -> Set {
        members(set).fold(0, |all, at| all | self.neighbours[at]) & !set
    }

    /// `None` if the two cannot be joined yet. `rows` is the size of the result, if another way to it has given that.
    pub fn join(&self, a: &Rc<JoinTree>, b: &Rc<JoinTree>, rows: Option<f64>) -> Option<JoinTree> {
        let (left, right) = if self.graph.attachment(a.set).is_some() { (b, a) } else { (a, b) };
        let first = right.set.trailing_zeros() as usize;
        let tested = self.graph.newly_testable(left.set, right.set).map(|(at, _)| self.conditions[at]);
        let (share, other_key) =
            tested.fold((1.0, None), |(share, key), effect| (share * effect.share, key.or(effect.key)));
        let (key, rows) = if self.graph.attachment(right.set).is_some() {
            if self.graph.attachment(left.set).is_some() || self.graph.tables[first].requires & !left.set != 0 {
                return None;
            }
            (self.attachments[first].key, rows.unwrap_or(left.rows * self.attachments[first].share * share))
        } else {
            let crossing =
                || self.classes.iter().filter(|class| class.tables & left.set != 0 && class.tables & right.set != 0);
            let rows = rows.unwrap_or_else(|| {
                let keys = crossing().filter_map(|class| class.within(left).zip(class.within(right)));
                left.rows * right.rows * key_selectivity(&keys.collect::<Vec<_>>()) * share
            });
            (key_cost(crossing().count(), crossing().all(|class| class.is_integer)).or(other_key), rows)
        };
        let (built, probing, rows) = (left.rows.min(right.rows), left.rows.max(right.rows), rows.max(1.0));
        let work = match key {
            Some(key) => (built * BUILD + (rows / share).min(probing)) * key + probing * REJECT + rows / share,
            None => built * probing + rows,
        };
        let inputs = Some((left.clone(), right.clone()));
        Some(JoinTree { set: left.set | right.set, rows, cost: left.cost + right.cost + work, inputs })
    }
}

fn neighbours(graph: &Graph, classes: &[Class]) -> Vec<Set> {
    let pairs = graph.conditions.iter().map(|condition| condition.tables).filter(|tables| tables.count_ones() == 2);
    let attached = graph
        .tables
        .iter()
        .enumerate()
        .flat_map(|(at, table)| members(table.requires).map(move |other| 1 << at | 1 << other));
    let mut neighbours = vec![0; graph.tables.len()];
    for linked in classes.iter().map(|class| class.tables).chain(pairs).chain(attached) {
        members(linked).for_each(|at| neighbours[at] |= linked & !(1 << at));
    }
    neighbours
}
