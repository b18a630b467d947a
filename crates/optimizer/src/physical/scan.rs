//! Scans of files.

use arrow::array::AsArray;
use firesteel_plan::expr::{ColumnSet, Features};
use firesteel_plan::physical::{FileScan, PhysicalNode};
use firesteel_plan::sources::Split;
use firesteel_plan::{Batch, Column, Error, Expr, Node, Operator, PhysicalPlan, Plan, Result, Value};
use itertools::Itertools;

use super::{Planner, Step, runtime_filters};
use crate::files::{LARGE_BYTES, split_bytes};
use crate::plans::add_columns;
use crate::rules::local::evaluate;

impl Planner<'_> {
    /// Reads `table`, and keeps the rows that pass `conditions`.
    pub(super) fn scan(&mut self, step: &Step, table: &Plan, mut conditions: Vec<Expr>) -> Result<PhysicalPlan> {
        let Node::Relation { relation, output } = table.node() else {
            return Err(Error::internal("a scan of no table"));
        };
        let partition_columns = &output[output.len() - relation.partition_columns..];
        let partition_ids: ColumnSet = partition_columns.iter().map(|column| column.id).collect();
        // A nondeterministic condition must see every row that reaches it.
        let movable = conditions.iter().take_while(|condition| condition.is_deterministic()).count();
        let is_plain = |condition: &Expr| !condition.has(Features::SUBQUERY | Features::PYTHON);
        let data_filters = conditions[..movable].iter().filter(|condition| is_plain(condition)).cloned();
        let (partition_filters, data_filters): (Vec<Expr>, Vec<Expr>) =
            data_filters.partition(|condition| !partition_ids.is_empty() && condition.reads_only(&partition_ids));
        let is_deterministic = movable == conditions.len();
        conditions.retain(|condition| !partition_filters.contains(condition));

        let splits =
            self.matching_splits(&self.optimizer.files(relation)?.splits, partition_columns, &partition_filters)?;
        let mut read: ColumnSet = step.demand.narrow(output).iter().map(|column| column.id).collect();
        conditions.iter().for_each(|condition| add_columns(condition, &mut read));
        let columns = output.iter().cloned().zip(0..).filter(|(column, _)| read.contains(&column.id)).collect_vec();

        let estimate = self.optimizer.estimate(table);
        let offers = step.demand.offers.iter().filter(|offer| is_deterministic && read.contains(&offer.column));
        let runtime_filters = match self.optimizer.forces_rewrites() {
            true => offers.map(|offer| (offer.id, offer.column)).unique().collect(),
            false => runtime_filters::worth_testing(offers, &estimate),
        };
        self.used_filters.extend(runtime_filters.iter().map(|(id, _)| *id));

        let splits = self.assign(splits);
        let (output, partitions) = (columns.iter().map(|(column, _)| column.clone()).collect(), splits.len());
        let any_order = !step.demand.ordered && is_deterministic;
        let scan = FileScan {
            relation: relation.clone(),
            columns,
            partition_filters,
            data_filters,
            runtime_filters,
            splits,
            any_order,
        };
        let scan = PhysicalPlan::new(PhysicalNode {
            operator: Operator::FileScan(scan),
            inputs: Vec::new(),
            output,
            partitions,
            subqueries: Vec::new(),
            estimated_rows: estimate.rows,
        });
        Ok(match Expr::all(conditions) {
            Some(condition) => step.finish_over(Operator::Filter(condition), scan),
            None => scan,
        })
    }

    /// The splits whose partition values pass `filters`.
    fn matching_splits(&self, splits: &[Split], columns: &[Column], filters: &[Expr]) -> Result<Vec<Split>> {
        let Some(condition) = Expr::all(filters.to_vec()).filter(|_| !splits.is_empty()) else {
            return Ok(splits.to_vec());
        };
        let values = |(at, column): (usize, &Column)| {
            Value::array_of(splits.iter().map(|split| &split.file.partition_values[at]), &column.data_type)
        };
        let batch = Batch::new(columns.iter().enumerate().map(values).collect(), splits.len());
        let passed =
            evaluate(&condition, &columns.iter().map(|column| column.id).collect_vec(), &batch, self.optimizer)?;
        let kept = splits.iter().zip(passed.as_boolean()).filter(|(_, passed)| *passed == Some(true));
        Ok(kept.map(|(split, _)| split.clone()).collect())
    }

    /// Cuts the splits into consecutive runs of about equal size, one for each partition.
    fn assign(&self, splits: Vec<Split>) -> Vec<Vec<Split>> {
        let total: u64 = splits.iter().map(split_bytes).sum();
        let count = self.forced_partitions.unwrap_or(self.partitions(total >= LARGE_BYTES).min(splits.len()).max(1));
        let (mut runs, mut before) = (vec![Vec::new(); count], 0);
        for split in splits {
            let middle = (before + split_bytes(&split) / 2) as f64 / total.max(1) as f64;
            before += split_bytes(&split);
            runs[((middle * count as f64) as usize).min(count - 1)].push(split);
        }
        runs
    }
}
