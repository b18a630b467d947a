//! Reads only the fields of a struct that the query uses.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Features};
use firesteel_plan::sources::FileRelation;
use firesteel_plan::{Column, DataType, Expr, Field, Named, Node, Op, Plan, Result, Tree};

use crate::Optimizer;

/// How much of a value is read.
#[derive(Default)]
struct Use {
    is_whole: bool,
    /// By position.
    fields: BTreeMap<usize, Use>,
}

impl Use {
    /// A struct that is only tested for NULL still needs some field to be read by.
    fn keeps_all(&self) -> bool {
        self.is_whole || self.fields.is_empty()
    }

    fn narrow(&self, field: &Field) -> Field {
        let (DataType::Struct(fields), false) = (&field.data_type, self.keeps_all()) else { return field.clone() };
        let kept = self.fields.iter().map(|(at, inner)| inner.narrow(&fields[*at]));
        Field { data_type: DataType::structure(kept), ..field.clone() }
    }
}

/// Gives each struct column of a columnar file a type with just the fields that are read, which its reader finds
/// by name.
pub fn prune_fields(plan: &Plan, _: &Optimizer) -> Result<Plan> {
    let nodes = plan.walk();
    let mut uses: ColumnMap<Use> =
        nodes.iter().flat_map(|node| struct_columns(node)).map(|c| (c.id, Use::default())).collect();
    if uses.is_empty() {
        return Ok(plan.clone());
    }
    nodes.iter().for_each(|node| note_uses(node, &mut uses));
    plan.output().iter().for_each(|column| note_use(&column.expr(), true, &mut uses));
    uses.retain(|_, used| !used.keeps_all());
    Ok(plan.rewrite_up(&mut |node| narrowed(node, &uses)))
}

fn struct_columns(plan: &Plan) -> impl Iterator<Item = &Column> {
    let stored = match plan.node() {
        Node::Relation { relation, output } if matches!(relation.format.as_str(), "parquet" | "orc") => {
            &output[..relation.data_fields().len()]
        }
        _ => &[],
    };
    stored.iter().filter(|column| matches!(column.data_type, DataType::Struct(_)))
}

/// The column and the positions of `column.a.b`.
fn path(mut expr: &Expr) -> Option<(&Column, Vec<usize>)> {
    let mut positions = Vec::new();
    while let (Op::GetField(at), [parent]) = expr.parts() {
        positions.insert(0, *at);
        expr = parent;
    }
    Some((expr.as_column()?, positions))
}

fn note_uses(plan: &Plan, uses: &mut ColumnMap<Use>) {
    match plan.node() {
        Node::Project(list) => {
            for alias in list.iter().filter(|item| item.is_alias()) {
                note_use(&alias.expr, true, uses);
                // An alias may take over the id of a column below it.
                note_use(&alias.column.expr(), true, uses);
            }
        }
        // These go by position.
        Node::Union | Node::CteDef(_) | Node::UnionLoop(_) | Node::CteRef { .. } => {
            let columns = plan.inputs().iter().flat_map(Plan::output).chain(plan.output());
            columns.for_each(|column| note_use(&column.expr(), true, uses));
        }
        node => node.exprs().into_iter().for_each(|expr| note_use(expr, true, uses)),
    }
}

fn note_use(expr: &Expr, reads_value: bool, uses: &mut ColumnMap<Use>) {
    match path(expr) {
        Some((column, positions)) => {
            let Some(root) = uses.get_mut(&column.id) else { return };
            positions.iter().fold(root, |used, at| used.fields.entry(*at).or_default()).is_whole |= reads_value;
        }
        None if expr.has(Features::COLUMN) => {
            let reads_values = !matches!(expr.op(), Op::IsNull | Op::IsNotNull);
            expr.args().iter().for_each(|arg| firesteel_plan::deep(|| note_use(arg, reads_values, uses)));
        }
        None => {}
    }
}

fn narrowed(plan: &Plan, uses: &ColumnMap<Use>) -> Option<Plan> {
    let narrow = |column: &Column| {
        uses.get(&column.id).map_or_else(|| column.clone(), |used| Column { id: column.id, field: used.narrow(column) })
    };
    let restate = |expr: &Expr| {
        expr.replace(&mut |part| {
            let (column, positions) = path(part)?;
            let (mut used, mut value) = (Some(uses.get(&column.id)?), narrow(column).expr());
            for at in positions {
                let narrowed = used.filter(|used| !used.keeps_all());
                value = value.field(narrowed.map_or(at, |used| used.fields.range(..at).count()))?;
                used = narrowed.and_then(|used| used.fields.get(&at));
            }
            Some(value)
        })
    };
    let is_narrowed = |column: &Column| uses.contains_key(&column.id);
    match plan.parts() {
        (Node::Relation { relation, output }, _) if output.iter().any(is_narrowed) => {
            let narrow_field = |(field, column): (&Field, &Column)| {
                uses.get(&column.id).map_or_else(|| field.clone(), |used| used.narrow(field))
            };
            let fields = relation.fields.iter().zip(output).map(narrow_field).collect();
            let relation = Arc::new(FileRelation { fields, ..FileRelation::clone(relation) });
            Some(Plan::leaf(Node::Relation { relation, output: output.iter().map(narrow).collect() }))
        }
        (_, inputs) if !inputs.iter().flat_map(Plan::output).any(is_narrowed) => None,
        (Node::Project(list), [input]) => {
            let item = |item: &Named| {
                if item.is_alias() { item.with_expr(restate(&item.expr)) } else { Named::from(&narrow(&item.column)) }
            };
            Some(input.project(list.iter().map(item).collect()))
        }
        _ => Some(plan.map_exprs(&mut |expr| restate(expr))),
    }
}
