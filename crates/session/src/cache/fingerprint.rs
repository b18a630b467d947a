//! Tells whether two analyzed plans give the same rows, whatever their column ids, names and aliases.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use arrow::array::{Array, ArrayData};
use firesteel_plan::expr::ColumnMap;
use firesteel_plan::logical::{CteId, JoinType, Partitioning};
use firesteel_plan::{Column, Expr, Node, Op, Plan, Settings, deep};
use foldhash::HashMap;

use crate::settings::{Effect, Setting};

/// Wide enough that equal fingerprints can be taken for equal plans.
pub(crate) type Fingerprint = u128;

pub(crate) fn fingerprint(plan: &Plan) -> Fingerprint {
    Fingerprints::default().of(plan)
}

/// Remembers each node by its address, so it must not outlive the plan.
#[derive(Default)]
pub(super) struct Fingerprints {
    known: HashMap<usize, Fingerprint>,
    ctes: ColumnMap<Fingerprint>,
    /// The parameters of the enclosing lambdas and subqueries, by position.
    parameters: ColumnMap<(usize, usize)>,
    nesting: usize,
}

/// Two independent 64-bit hashes.
struct Wide([DefaultHasher; 2]);

impl Wide {
    fn new() -> Self {
        let mut second = DefaultHasher::new();
        second.write_u8(1);
        Self([DefaultHasher::new(), second])
    }

    fn add(&mut self, value: impl Hash) {
        self.0.iter_mut().for_each(|hasher| value.hash(hasher));
    }

    fn finish(&self) -> Fingerprint {
        u128::from(self.0[0].finish()) << 64 | u128::from(self.0[1].finish())
    }
}

impl Fingerprints {
    pub fn of(&mut self, plan: &Plan) -> Fingerprint {
        if let Some(known) = self.known.get(&plan.address()) {
            return *known;
        }
        let inputs: Vec<Fingerprint> = deep(|| plan.inputs().iter().map(|input| self.of(input)).collect());
        let result = match plan.parts() {
            (Node::Alias(_) | Node::View(_) | Node::Hint(_), [_]) => inputs[0],
            (Node::Project(list), [input])
                if list.iter().map(|it| it.expr.as_column()).eq(input.output().iter().map(Some)) =>
            {
                inputs[0]
            }
            (Node::CteDef(id), [_]) => *self.ctes.entry(*id).insert_entry(inputs[0]).get(),
            (node, _) => {
                let mut hash = Wide::new();
                hash.add((discriminant(node), &inputs));
                self.add_parameters(node, &mut hash);
                let columns = plan.inputs().iter().flat_map(Plan::output).chain(plan.output());
                let positions =
                    columns.zip(0..).collect::<Vec<_>>().into_iter().rev().map(|(it, at)| (it.id, at)).collect();
                node.exprs().into_iter().for_each(|expr| self.add_expr(expr, &positions, &mut hash));
                hash.finish()
            }
        };
        self.known.insert(plan.address(), result);
        result
    }

    /// Everything about a node but its expressions and inputs.
    fn add_parameters(&self, node: &Node, hash: &mut Wide) {
        let cte = |id: &CteId| self.ctes.get(id).copied().unwrap_or(id.0.into());
        let kind = |join_type: &JoinType| discriminant(join_type);
        match node {
            Node::Local(rows) => {
                hash.add((rows.data().rows, rows.output().iter().map(|it| &it.field).collect::<Vec<_>>()));
                rows.data().columns.iter().for_each(|array| add_data(&array.to_data(), hash));
            }
            Node::Range(range) => hash.add((range.start, range.end, range.step, range.partitions)),
            Node::Relation { relation, .. } => {
                hash.add((
                    &relation.format,
                    &relation.paths,
                    &relation.options,
                    &relation.fields,
                    meaning_of(&relation.settings),
                ));
            }
            Node::Aggregate { grouping, .. } => hash.add(grouping.len()),
            Node::Join(join) => hash.add(kind(&join.join_type)),
            Node::LateralJoin { join_type, .. } => hash.add(kind(join_type)),
            Node::Intersect { all } | Node::Except { all } => hash.add(all),
            Node::Sort { keys, global } => hash.add((global, keys.iter().map(|key| key.direction).collect::<Vec<_>>())),
            Node::GlobalLimit(rows) | Node::LocalLimit(rows) | Node::Offset(rows) | Node::Tail(rows) => hash.add(rows),
            Node::WindowGroupLimit(limit) => hash.add((limit.rows, &limit.order)),
            Node::Expand(expand) => hash.add(expand.output.len()),
            Node::Generate(generate) => hash.add(generate.outer),
            Node::Sample(it) => hash.add((it.lower.to_bits(), it.upper.to_bits(), it.with_replacement, it.seed)),
            Node::Repartition(Partitioning::Range(keys, count)) => {
                hash.add((count, keys.iter().map(|key| key.direction).collect::<Vec<_>>()));
            }
            Node::Repartition(Partitioning::Hash(_, count) | Partitioning::RoundRobin(count)) => hash.add(count),
            Node::Coalesce(count) => hash.add(count),
            Node::Repartition(Partitioning::ById(_, count)) => hash.add(("by id", count)),
            Node::CteRef { id, .. } => hash.add(cte(id)),
            Node::UnionLoop(it) => hash.add((it.max_rounds, it.max_rows, it.limit)),
            // A round's rows mean nothing outside their own loop.
            Node::UnionLoopRef { output, .. } => hash.add(output.len()),
            Node::OneRow
            | Node::Project(_)
            | Node::Filter(_)
            | Node::Window(_)
            | Node::Union
            | Node::Distinct
            | Node::Deduplicate(_)
            | Node::Repartition(Partitioning::Single)
            | Node::Alias(_)
            | Node::View(_)
            | Node::Hint(_)
            | Node::WithCte
            | Node::CteDef(_) => {}
        }
    }

    fn add_expr(&mut self, expr: &Expr, positions: &ColumnMap<usize>, hash: &mut Wide) {
        hash.add((discriminant(expr.op()), expr.data_type(), expr.args().len()));
        match expr.op() {
            Op::Column(column) | Op::Outer(column) => {
                hash.add((positions.get(&column.id), self.parameters.get(&column.id)))
            }
            Op::Lambda(parameters) => {
                return self.within(parameters, |this| this.add_expr(&expr.args()[0], positions, hash));
            }
            Op::Subquery(it) => self.within(&it.params, |this| hash.add((it.kind, this.of(&it.plan)))),
            Op::Call(callee) => hash.add((callee, meaning_of(&callee.settings))),
            Op::Cast(cast) => hash.add((cast.mode, meaning_of(&cast.settings))),
            other => hash.add(other),
        }
        deep(|| expr.args().iter().for_each(|arg| self.add_expr(arg, positions, hash)));
    }

    fn within(&mut self, parameters: &[Column], visit: impl FnOnce(&mut Self)) {
        self.nesting += 1;
        self.parameters.extend(parameters.iter().enumerate().map(|(at, it)| (it.id, (self.nesting, at))));
        deep(|| visit(self));
        self.nesting -= 1;
    }
}

/// The settings on which the value of an expression or the rows of a file may depend.
fn meaning_of(settings: &Settings) -> Vec<(&str, &str)> {
    let matters = |key: &str| {
        let is_about_speed = key.starts_with("spark.firesteel.") || key == "spark.sql.shuffle.partitions";
        !is_about_speed && Setting::find(key).is_some_and(|setting| setting.effect == Effect::Honoured)
    };
    settings.entries().filter(|(key, _)| matters(key)).collect()
}

fn add_data(data: &ArrayData, hash: &mut Wide) {
    hash.add((data.offset(), data.len(), data.nulls().map(|nulls| (nulls.offset(), nulls.validity()))));
    data.buffers().iter().for_each(|buffer| hash.add(buffer.as_slice()));
    data.child_data().iter().for_each(|child| add_data(child, hash));
}
