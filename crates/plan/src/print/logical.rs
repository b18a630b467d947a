//! The lines of resolved plans.

use std::fmt;

use itertools::Itertools;

use super::Tree;
use crate::logical::{Expand, Generate, GroupLimit, Join, JoinHint, JoinType, Partitioning, Range, Sample};
use crate::{Named, Node, Plan};

/// `[a, b]`.
pub(super) fn bracketed<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", items.into_iter().format(", "))
}

/// `, item`, or nothing.
pub(super) fn trailing(item: Option<impl fmt::Display>) -> String {
    item.map(|item| format!(", {item}")).unwrap_or_default()
}

impl Tree for Plan {
    fn label(&self) -> String {
        match self.node() {
            Node::OneRow => "OneRowRelation".to_owned(),
            Node::Local(relation) if relation.is_cached => format!("InMemoryRelation {}", bracketed(relation.output())),
            Node::Local(relation) => {
                let empty = if relation.data().rows == 0 { "<empty>, " } else { "" };
                match relation.output() {
                    [] => format!("LocalRelation {}", empty.trim_end_matches(", ")),
                    output => format!("LocalRelation {empty}{}", bracketed(output)),
                }
            }
            Node::Range(range) => range_label(range, range.partitions),
            Node::Relation { relation, output } => {
                let table = relation.table.as_deref().unwrap_or_default();
                format!("Relation {table}[{}] {}", output.iter().format(","), relation.format)
            }
            Node::Project(list) if list.is_empty() => "Project".to_owned(),
            Node::Project(list) => format!("Project {}", bracketed(list)),
            Node::Filter(condition) => format!("Filter {condition}"),
            Node::Aggregate { grouping, list } => {
                let lists = [bracketed(grouping), bracketed(list)];
                format!("Aggregate {}", lists.iter().filter(|list| *list != "[]").format(", "))
            }
            Node::Window(list) => window_label(list),
            Node::WindowGroupLimit(limit) => limit.to_string(),
            Node::Join(join) => join_label(join),
            Node::LateralJoin { subquery, join_type, condition } => {
                format!("LateralJoin {subquery}, {join_type}{}", trailing(condition.as_ref()))
            }
            Node::Union => "Union false, false".to_owned(),
            Node::Intersect { all } => format!("Intersect {}{all}", if *all { "All " } else { "" }),
            Node::Except { all } => format!("Except {}{all}", if *all { "All " } else { "" }),
            Node::Distinct => "Distinct".to_owned(),
            Node::Deduplicate(keys) => format!("Deduplicate {}", bracketed(keys)),
            Node::Sort { keys, global } => format!("Sort {}, {global}", bracketed(keys)),
            Node::GlobalLimit(rows) => format!("GlobalLimit {rows}"),
            Node::LocalLimit(rows) => format!("LocalLimit {rows}"),
            Node::Offset(rows) => format!("Offset {rows}"),
            Node::Tail(rows) => format!("Tail {rows}"),
            Node::Expand(expand) => expand.to_string(),
            Node::Generate(Generate { generator, outer, qualifier, unrequired, output }) => {
                let dropped = self.inputs()[0].output().iter().positions(|column| unrequired.contains(&column.id));
                let dropped = trailing((!unrequired.is_empty()).then(|| bracketed(dropped)));
                format!("Generate {generator}{dropped}, {outer}{}, {}", trailing(qualifier.as_ref()), bracketed(output))
            }
            Node::Sample(sample) => sample.to_string(),
            Node::Repartition(partitioning) => repartition_label(partitioning),
            Node::Coalesce(count) => format!("Repartition {count}, false"),
            Node::Alias(parts) => format!("SubqueryAlias {}", parts.iter().format(".")),
            Node::View(name) => format!("View ({name}, {})", bracketed(self.output())),
            Node::Hint(hint) => format!("ResolvedHint {hint}"),
            Node::WithCte => "WithCTE".to_owned(),
            Node::CteDef(id) => format!("CTERelationDef {}, false", id.0),
            Node::CteRef { id, output } => {
                format!("CTERelationRef {}, true, {}, false, false", id.0, bracketed(output))
            }
            Node::UnionLoop(repeated) => format!("UnionLoop {}{}", repeated.id.0, trailing(repeated.limit)),
            Node::UnionLoopRef { id, output } => format!("UnionLoopRef {}, {}, false", id.0, bracketed(output)),
        }
    }

    fn children(&self) -> Vec<&Self> {
        self.inputs().iter().collect()
    }

    fn inner_trees(&self) -> Vec<&Self> {
        self.subqueries()
    }
}

pub(super) fn range_label(range: &Range, partitions: Option<usize>) -> String {
    let splits = trailing(partitions.map(|count| format!("splits={count}")));
    format!("Range ({}, {}, step={}{splits})", range.start, range.end, range.step)
}

pub(super) fn window_label(list: &[Named]) -> String {
    let keys = list.first().and_then(|item| item.expr.as_window());
    let keys = keys.map(|(_, _, partition, order)| [bracketed(partition), bracketed(order)]).unwrap_or_default();
    let keys = keys.iter().filter(|keys| keys.len() > 2).map(|keys| trailing(Some(keys)));
    format!("Window {}{}", bracketed(list), keys.format(""))
}

fn join_label(join: &Join) -> String {
    let hints = ["left", "right"].iter().zip(join.hints);
    let hints = hints.map(|(side, hint)| trailing(hint.map(|hint| format!("{side}Hint={hint}"))));
    format!("Join {}{}{}", join.join_type, trailing(join.condition.as_ref()), hints.format(""))
}

fn repartition_label(partitioning: &Partitioning) -> String {
    match partitioning {
        Partitioning::Single => "Repartition 1, true".to_owned(),
        Partitioning::RoundRobin(Some(count)) => format!("Repartition {count}, true"),
        Partitioning::RoundRobin(None) => "RebalancePartitions".to_owned(),
        Partitioning::ById(id, count) => {
            format!("RepartitionByExpression [direct_shuffle_partition_id({id})], {count}")
        }
        Partitioning::Hash(keys, count) => format!("RepartitionByExpression {}{}", bracketed(keys), trailing(*count)),
        Partitioning::Range(keys, count) => format!("RepartitionByExpression {}{}", bracketed(keys), trailing(*count)),
    }
}

impl fmt::Display for JoinType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Existence(exists) => write!(f, "ExistenceJoin({exists})"),
            plain => write!(f, "{plain:?}"),
        }
    }
}

impl fmt::Display for JoinHint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "(strategy={})", ["broadcast", "merge", "shuffle_hash", "shuffle_replicate_nl"][*self as usize])
    }
}

impl fmt::Display for Expand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Expand {}, {}", bracketed(self.projections.iter().map(bracketed)), bracketed(&self.output))
    }
}

impl fmt::Display for GroupLimit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let partition = if self.partition.is_empty() { String::new() } else { bracketed(&self.partition) + ", " };
        let ranked = self.order.iter().map(|key| &key.expr).filter(|_| self.function != "row_number").format(", ");
        write!(f, "WindowGroupLimit {partition}{}, {}({ranked}), {}", bracketed(&self.order), self.function, self.rows)
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Sample {:?}, {:?}, {}, {}, Bernoulli", self.lower, self.upper, self.with_replacement, self.seed)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.tree_string())
    }
}
