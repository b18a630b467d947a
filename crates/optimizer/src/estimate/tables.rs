//! Estimates for leaves, from footers and samples.

use std::sync::Arc;

use arrow::array::AsArray;

use firesteel_plan::expr::{ColumnSet, Features};
use firesteel_plan::logical::Range;
use firesteel_plan::sources::{ColumnStatistics, FileRelation};
use firesteel_plan::{Batch, Column, Expr, Node, Op, Plan, Result, Value};
use itertools::Itertools;

use super::{Estimate, Values};
use crate::Optimizer;
use crate::files::LARGE_BYTES;
use crate::predicates::restricted_column;
use crate::rules::local::evaluate;

/// With fewer NULLs than this share, testing for them costs more than it saves.
const FEW_NULLS: f64 = 0.1;

pub(super) fn number(value: &Value) -> Option<f64> {
    value.as_i128().map(|integer| integer as f64).or(value.as_f64()).filter(|number| number.is_finite())
}

pub(super) fn of_range(range: &Range) -> Estimate {
    let (rows, ends) = (range.row_count() as f64, (range.start as f64, range.end as f64));
    let values = Values { range: Some((ends.0.min(ends.1), ends.0.max(ends.1))), ..Values::spread(rows, rows) };
    Estimate { rows, columns: [(range.column.id, values)].into_iter().collect() }
}

pub(super) fn of_files(relation: &Arc<FileRelation>, output: &[Column], optimizer: &Optimizer) -> Estimate {
    let Ok(files) = optimizer.files(relation) else { return Estimate::default() };
    if !optimizer.estimates.is_large.get() {
        let row_bytes: u64 = output.iter().map(|column| column.data_type.default_size()).sum();
        return Estimate::of_rows(files.bytes as f64 / row_bytes.max(1) as f64);
    }
    let statistics = files.statistics(optimizer);
    let rows = statistics.rows;
    let column = |(column, stated): (&Column, &ColumnStatistics)| {
        let range = stated.min.as_ref().and_then(number).zip(stated.max.as_ref().and_then(number));
        let span = range.filter(|_| !column.data_type.is_floating()).map(|(min, max)| max - min + 1.0);
        let distinct = stated.distinct.or(span).map_or(rows, |distinct| distinct.min(rows));
        let null_share = stated.nulls.map_or(0.0, |nulls| nulls / rows.max(1.0));
        (column.id, Values { range, null_share, ..Values::spread(distinct, rows) })
    };
    Estimate { rows, columns: output.iter().zip(&statistics.columns).map(column).collect() }
}

fn sample(relation: &Arc<FileRelation>, positions: &[usize], optimizer: &Optimizer) -> Option<Batch> {
    let files = optimizer.files(relation).ok()?;
    optimizer.sources.sample(relation, &files.splits, positions).ok()?.filter(|sample| sample.rows > 0)
}

/// Takes from `conditions` those that a sample of `table` judges better than its footers, and gives the share of
/// rows that pass them.
pub(super) fn sampled_share(table: &Plan, conditions: &mut Vec<Expr>, optimizer: &Optimizer) -> f64 {
    let (Node::Relation { relation, output }, true) = (table.node(), optimizer.estimates.is_large.get()) else {
        return 1.0;
    };
    let known = optimizer.estimate(table);
    // Keys and dates are spread evenly but often sorted, which misleads a sample. Amounts are the opposite.
    let has_range = |column: &Column| {
        let is_amount = column.data_type.is_numeric() && !column.data_type.is_integral();
        !is_amount && known.columns.get(&column.id).is_some_and(|values| values.range.is_some())
    };
    let needs_sample = |condition: &Expr| {
        let cannot_run = Features::SUBQUERY | Features::PYTHON | Features::NONDETERMINISTIC;
        !condition.has(cannot_run)
            && *condition.op() != Op::IsNotNull
            && !restricted_column(condition).is_some_and(has_range)
    };
    let share = || {
        let condition = Expr::all(conditions.iter().filter(|condition| needs_sample(condition)).cloned())?;
        let read = condition.columns();
        let positions = output.iter().positions(|column| read.contains(&column)).collect_vec();
        let sample = sample(relation, &positions, optimizer)?;
        let columns = positions.iter().map(|at| output[*at].id).collect_vec();
        let passed = evaluate(&condition, &columns, &sample, optimizer).ok()?.as_boolean().true_count();
        Some((passed as f64).max(0.5) / sample.rows as f64)
    };
    share().inspect(|_| conditions.retain(|condition| !needs_sample(condition))).unwrap_or(1.0)
}

impl Optimizer<'_> {
    /// The columns of a large table whose footers show few NULLs or none.
    pub(crate) fn mostly_filled_columns(&self, relation: &Arc<FileRelation>, output: &[Column]) -> Result<ColumnSet> {
        let files = self.files(relation)?;
        if files.bytes < LARGE_BYTES {
            return Ok(ColumnSet::default());
        }
        let statistics = files.statistics(self);
        let is_filled =
            |stated: &ColumnStatistics| stated.nulls.is_some_and(|nulls| nulls < statistics.rows * FEW_NULLS);
        Ok(output
            .iter()
            .zip(&statistics.columns)
            .filter(|(_, stated)| is_filled(stated))
            .map(|(column, _)| column.id)
            .collect())
    }
}
