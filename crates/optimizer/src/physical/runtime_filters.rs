//! Carries the keys of a join's build side down to the scans on its other side.
//!
//! A row that a filter rejects could only become rows that the publishing join drops. So a filter may pass any
//! operator through which such a row has no effect on rows with other keys.

use firesteel_plan::expr::{ColumnSet, Features};
use firesteel_plan::physical::RuntimeFilterId;
use firesteel_plan::{Column, ColumnId, Expr, Named, Node, Plan};
use itertools::Itertools;

use crate::estimate::{Estimate, Values, surviving_share};
use crate::plans::{is_deterministic, is_inner, join_conjuncts, never_padded, partition_columns};
use crate::predicates::equated_columns;

/// A filter that lets more than this share through costs more than it saves.
const MAX_SURVIVING: f64 = 0.7;
const MIN_SCANNED_ROWS: f64 = 2000.0;

/// A filter that a join above could publish.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub id: RuntimeFilterId,
    /// The column that it tests here.
    pub column: ColumnId,
    /// The keys of the build side.
    pub keys: Values,
}

/// The offers as they stand below a node with one input.
pub(super) fn below(plan: &Plan, offers: &[Offer]) -> Vec<Offer> {
    if offers.is_empty() || !is_deterministic(plan) {
        return Vec::new();
    }
    let keeping = |columns: ColumnSet| within(offers, &columns);
    match plan.node() {
        Node::Project(list) | Node::Aggregate { list, .. } => through_list(offers, list),
        Node::Window(_) | Node::WindowGroupLimit(_) => keeping(partition_columns(plan.node())),
        Node::Generate(generate) if generate.generator.has(Features::PYTHON) => Vec::new(),
        Node::Filter(_) | Node::Sort { .. } | Node::Generate(_) => keeping(plan.inputs()[0].output_set()),
        _ => Vec::new(),
    }
}

fn through_list(offers: &[Offer], list: &[Named]) -> Vec<Offer> {
    let source = |offer: &Offer| {
        let column = list.iter().find(|item| item.column.id == offer.column)?.expr.as_column()?.id;
        Some(Offer { column, ..*offer })
    };
    offers.iter().filter_map(source).collect()
}

pub(super) fn within(offers: &[Offer], columns: &ColumnSet) -> Vec<Offer> {
    offers.iter().filter(|offer| columns.contains(&offer.column)).copied().collect()
}

pub(super) fn renamed(offers: &[Offer], from: &[Column], to: &[Column]) -> Vec<Offer> {
    let moved =
        |offer: &Offer| Some(Offer { column: to[from.iter().position(|c| c.id == offer.column)?].id, ..*offer });
    offers.iter().filter_map(moved).collect()
}

/// The offers on columns that `conditions` equate with one in `target`, restated for that one.
pub(super) fn mirrored(offers: &[Offer], conditions: &[Expr], target: &ColumnSet) -> Vec<Offer> {
    let pairs = conditions.iter().filter_map(equated_columns).flat_map(|(a, b)| [(a.id, b.id), (b.id, a.id)]);
    let pairs = pairs.filter(|(from, to)| target.contains(to) && !target.contains(from));
    let restated = pairs.cartesian_product(offers).filter(|((from, _), offer)| offer.column == *from);
    restated.map(|((_, column), offer)| Offer { column, ..*offer }).collect()
}

/// Adds the same offers on each column that a join within `plan` has made equal to theirs.
pub(super) fn with_equal_columns(offers: &[Offer], plan: &Plan) -> Vec<Offer> {
    let (mut offers, mut pending) = (offers.to_vec(), if offers.is_empty() { Vec::new() } else { vec![plan] });
    while let Some(plan) = pending.pop() {
        match plan.parts() {
            (Node::Join(join), inputs) if is_inner(&join.join_type) => {
                let conditions = join_conjuncts(join);
                let equal = inputs.iter().flat_map(|input| mirrored(&offers, &conditions, &input.output_set()));
                offers = equal.chain(offers.iter().copied()).unique_by(|offer| (offer.id, offer.column)).collect();
                pending.extend(inputs);
            }
            (Node::Join(join), [left, _]) if never_padded(&join.join_type)[0] => pending.push(left),
            (Node::Project(list), [input]) if !list.iter().any(Named::is_alias) => pending.push(input),
            _ => {}
        }
    }
    offers
}

/// The offers that a scan of `table` should take, the most selective first.
pub(super) fn worth_testing<'a>(
    offers: impl Iterator<Item = &'a Offer>,
    table: &Estimate,
) -> Vec<(RuntimeFilterId, ColumnId)> {
    let share = |offer: &Offer| {
        table
            .columns
            .get(&offer.column)
            .map_or(offer.keys.distinct / table.rows, |values| surviving_share(values, &offer.keys))
    };
    // A few keys out of many may be taken to cover the table's values when they do not. Trying them costs little.
    let is_cheap_guess =
        |offer: &Offer| offer.keys.distinct * 10.0 < offer.keys.domain && offer.keys.distinct * 1000.0 < table.rows;
    let useful = offers
        .map(|offer| (share(offer), offer))
        .filter(|(share, offer)| (*share <= MAX_SURVIVING || is_cheap_guess(offer)) && table.rows >= MIN_SCANNED_ROWS);
    useful.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, offer)| (offer.id, offer.column)).unique().collect()
}
