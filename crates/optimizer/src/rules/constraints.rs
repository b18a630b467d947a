//! Adds conditions that follow from the ones that are there, so that they can be pushed down.

use firesteel_plan::expr::{ColumnMap, ColumnSet, Features};
use firesteel_plan::logical::{Join, JoinType};
use firesteel_plan::{Column, Expr, Named, Node, Op, Plan, Result, Tree, deep};

use super::expressions::boolean::remove_repeats;
use crate::Optimizer;
use crate::plans::{drops_unmatched, filtered, join_conjuncts, never_padded, only_tests_for_match};
use crate::predicates::{equated_columns, may_fail, mirrored, required_values, restricted_column, weakened};

/// Adds `isnotnull` for each column that a condition needs, and carries restrictions across the keys of joins.
///
/// With `a = b` as the join's condition and `a > 5` below it, the other side gains `isnotnull(b) AND b > 5`.
pub fn infer_filters(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    Ok(infer(plan, false, optimizer)?.0)
}

/// The same before subqueries have become joins, if the user wrote a semi or anti join: Spark tests the keys of
/// only those for NULL.
pub fn infer_for_written_joins(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let has_nullable_keys = |node: &&Plan| match node.node() {
        Node::Join(join) if only_tests_for_match(&join.join_type) => {
            join_conjuncts(join).iter().any(|term| !required_values(term).is_empty())
        }
        _ => false,
    };
    if plan.walk().iter().any(has_nullable_keys) { Ok(infer(plan, true, optimizer)?.0) } else { Ok(plan.clone()) }
}

/// What is known of a plan's rows.
#[derive(Default)]
struct Known {
    /// Conditions on one column each.
    restrictions: Vec<Expr>,
    /// Columns for which `isnotnull` would drop no rows, or too few to pay.
    filled: ColumnSet,
}

impl Known {
    /// The `isnotnull` conditions that are new for those of `columns` that `conditions` need.
    fn require(&mut self, conditions: &[Expr], columns: &ColumnSet) -> Vec<Expr> {
        let mut is_new = |value: &&Expr| match value.as_column() {
            Some(column) => columns.contains(&column.id) && self.filled.insert(column.id),
            None => value.reads_only(columns),
        };
        let needed = conditions.iter().flat_map(required_values).filter(|value| value.nullable());
        needed.filter(&mut is_new).map(Expr::is_not_null).collect()
    }

    fn absorb(&mut self, other: Self) {
        self.restrictions.extend(other.restrictions);
        self.filled.extend(other.filled);
    }

    /// The same, in terms of the columns that `list` gives.
    fn through(&self, list: &[Named]) -> Self {
        let sources = list.iter().filter_map(|item| Some((item.expr.as_column()?.id, &item.column)));
        let targets: ColumnMap<Expr> = sources.clone().map(|(source, column)| (source, column.expr())).collect();
        let survives = |term: &&Expr| restricted_column(term).is_some_and(|column| targets.contains_key(&column.id));
        Self {
            restrictions: self.restrictions.iter().filter(survives).map(|term| term.substitute(&targets)).collect(),
            filled: sources.filter(|(source, _)| self.filled.contains(source)).map(|(_, column)| column.id).collect(),
        }
    }
}

fn infer(plan: &Plan, all_written: bool, optimizer: &Optimizer) -> Result<(Plan, Known)> {
    let mut below = Vec::new();
    let plan = plan.try_map_inputs(&mut |input| {
        let (input, known) = infer(input, all_written, optimizer)?;
        below.push(known);
        Ok::<_, firesteel_plan::Error>(input)
    })?;
    if let Node::Join(join) = plan.node() {
        return Ok(infer_for_join(&plan, join, all_written, below));
    }
    let mut known = below.pop().unwrap_or_default();
    let known = match plan.parts() {
        (Node::Relation { relation, output }, _) => {
            Known { filled: optimizer.mostly_filled_columns(relation, output)?, ..Known::default() }
        }
        (Node::Filter(condition), [input]) => {
            let terms = condition.conjuncts();
            let new = infer_for_filter(&terms, input, &mut known);
            return Ok((if new.is_empty() { plan.clone() } else { filtered(input, [new, terms].concat()) }, known));
        }
        (Node::Project(list) | Node::Aggregate { list, .. }, _) => known.through(list),
        (Node::Expand(_) | Node::Union | Node::UnionLoop(_), _) => Known::default(),
        _ => known,
    };
    Ok((plan, known))
}

/// The conditions to add to `terms`.
fn infer_for_filter(terms: &[Expr], input: &Plan, known: &mut Known) -> Vec<Expr> {
    let stated = terms.iter().filter(|term| *term.op() == Op::IsNotNull);
    known.filled.extend(stated.filter_map(|term| term.args()[0].as_column()).map(|column| column.id));
    known.restrictions.extend(terms.iter().filter(|term| restricted_column(term).is_some()).cloned());
    let mut new = known.require(terms, &input.output_set());
    for column in terms.iter().filter_map(equated_columns).flat_map(|(a, b)| [a, b]) {
        new.extend(mirrored(&known.restrictions, terms, &ColumnSet::from_iter([column.id])));
    }
    new.retain(|term| !terms.contains(term));
    new
}

fn infer_for_join(plan: &Plan, join: &Join, all_written: bool, mut known: Vec<Known>) -> (Plan, Known) {
    let mut on = join_conjuncts(join);
    if !on.iter().all(Expr::is_deterministic) {
        on.clear();
    }
    let tests_nulls = all_written || !(only_tests_for_match(&join.join_type) || join.join_type == JoinType::LeftSingle);
    let mut inputs = plan.inputs().to_vec();
    for side in (0..2).filter(|side| drops_unmatched(&join.join_type)[*side]) {
        let columns = inputs[side].output_set();
        let mut new = mirrored(&known[1 - side].restrictions, &on, &columns);
        new.retain(|term| !known[side].restrictions.contains(term));
        remove_repeats(&mut new);
        known[side].restrictions.extend(new.clone());
        if tests_nulls {
            new.extend(known[side].require(&on, &columns));
        }
        inputs[side] = filtered(&inputs[side], new);
    }
    let mut all = Known::default();
    known
        .into_iter()
        .zip(never_padded(&join.join_type))
        .filter(|(_, kept)| *kept)
        .for_each(|(side, _)| all.absorb(side));
    (plan.with_inputs(inputs), all)
}

/// Filters each table by its own part of an OR that spans several.
///
/// With `(a = 1 AND b = 2) OR (a = 3 AND b = 4)` as the join's condition, the table of `a` gains `a = 1 OR a = 3`.
pub fn derive_from_disjunctions(plan: &Plan) -> Option<Plan> {
    let Node::Join(join) = plan.node() else { return None };
    let mut disjunctions = join_conjuncts(join);
    disjunctions.retain(|term| *term.op() == Op::Or && !term.has(Features::NONDETERMINISTIC | Features::PYTHON));
    disjunctions.first()?;
    let mut inputs = plan.inputs().to_vec();
    for (input, _) in inputs.iter_mut().zip(drops_unmatched(&join.join_type)).filter(|(_, droppable)| *droppable) {
        let mut tables = Vec::new();
        joined_tables(input, &mut tables);
        let own_part = |(term, table): (&Expr, &ColumnSet)| weakened(term, &|part| is_safe_on(part, table));
        *input = filtered(input, itertools::iproduct!(&disjunctions, &tables).filter_map(own_part));
    }
    Some(plan.with_inputs(inputs)).filter(|new| !new.is(plan))
}

/// A part that could fail is left out, since the parts before it may be what guards it.
fn is_safe_on(condition: &Expr, table: &ColumnSet) -> bool {
    condition.has(Features::COLUMN) && condition.reads_only(table) && !may_fail(condition)
}

/// The columns of each table that `plan` joins and passes on.
fn joined_tables(plan: &Plan, tables: &mut Vec<ColumnSet>) {
    let start = tables.len();
    match plan.parts() {
        (Node::Join(_), inputs) => inputs.iter().for_each(|input| deep(|| joined_tables(input, tables))),
        (Node::Project(list), [input]) if !list.iter().any(Named::is_alias) => deep(|| joined_tables(input, tables)),
        _ => tables.push(plan.output().iter().map(|column: &Column| column.id).collect()),
    }
    let visible = plan.output_set();
    tables[start..].iter_mut().for_each(|table| table.retain(|id| visible.contains(id)));
}
