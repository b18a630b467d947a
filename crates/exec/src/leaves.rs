//! Operators whose rows are at hand or are counted out, and those that only rearrange partitions.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::Int64Array;
use firesteel_plan::{Batch, Column, logical};

use crate::context::Context;
use crate::node::{self, Node};

/// The part of `0..total` that falls to a partition, cut as Spark cuts it.
fn share(total: u64, partition: usize, partitions: usize) -> Range<u64> {
    let edge = |partition: usize| (u128::from(total) * partition as u128 / partitions as u128) as u64;
    edge(partition)..edge(partition + 1)
}

pub fn local(context: &Arc<Context>, data: Batch, output: &[Column], partitions: usize) -> Node {
    let batch_rows = context.batch_rows;
    Node::new(context, output, partitions, move |partition| {
        let rows = share(data.rows as u64, partition, partitions);
        Ok(node::stream_of(data.slice(rows.start as usize, (rows.end - rows.start) as usize).chunks(batch_rows)))
    })
}

pub fn range(context: &Arc<Context>, range: &logical::Range, partitions: usize) -> Node {
    let (total, start, step, batch_rows) = (range.row_count(), range.start, range.step, context.batch_rows);
    Node::new(context, std::slice::from_ref(&range.column), partitions, move |partition| {
        let rows = share(total, partition, partitions);
        Ok(node::stream_of(rows.clone().step_by(batch_rows).map(move |first| {
            let count = (rows.end - first).min(batch_rows as u64);
            let values = (first..first + count).map(|row| start.wrapping_add(step.wrapping_mul(row as i64)));
            Batch::new(vec![Arc::new(Int64Array::from_iter_values(values))], count as usize)
        })))
    })
}

pub fn union(context: &Arc<Context>, inputs: Vec<Node>, output: &[Column]) -> Node {
    let parts: Vec<(Node, usize)> =
        inputs.iter().flat_map(|input| (0..input.partitions).map(|partition| (input.clone(), partition))).collect();
    Node::new(context, output, parts.len(), move |partition| parts[partition].0.open(parts[partition].1))
}

/// Runs neighbouring partitions one after another, so that there are at most `partitions`.
pub fn coalesce(input: Node, partitions: usize) -> Node {
    if input.partitions <= partitions {
        return input;
    }
    Node::new(&input.context.clone(), &input.output.clone(), partitions, move |partition| {
        let input = input.clone();
        Ok(node::chain(share(input.partitions as u64, partition, partitions), move |part| input.open(part as usize)))
    })
}
