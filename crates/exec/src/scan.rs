//! FileScan, with the filter above it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use firesteel_plan::physical::FileScan;
use firesteel_plan::sources::Split;
use firesteel_plan::{Column, ColumnId, Expr};
use firesteel_sources::{ScanRequest, Scanner};

use crate::context::Context;
use crate::join::FilterSlot;
use crate::node::{self, Node};

/// Splits that one or more partitions draw from.
struct Queue {
    splits: Vec<Split>,
    next: AtomicUsize,
}

pub fn scan(
    context: &Arc<Context>,
    scan: &FileScan,
    filters: Vec<Expr>,
    key_filters: Vec<(ColumnId, FilterSlot)>,
    output: &[Column],
) -> Node {
    let queue = |splits: Vec<Split>| Arc::new(Queue { splits, next: AtomicUsize::new(0) });
    let queues: Vec<Arc<Queue>> = match scan.any_order || scan.splits.is_empty() {
        true => vec![queue(scan.splits.concat()); scan.splits.len().max(1)],
        false => scan.splits.iter().cloned().map(queue).collect(),
    };
    let (relation, columns, job) = (scan.relation.clone(), scan.columns.clone(), context.clone());
    let ids: Vec<ColumnId> = output.iter().map(|column| column.id).collect();
    Node::new(context, output, queues.len(), move |partition| {
        // A join builds before it opens its other side, so its filter is there by now if it has one.
        let key_filters = key_filters.iter().filter_map(|(column, slot)| Some((*column, slot.get()?.clone())));
        let mut scanner = Scanner::new(ScanRequest {
            relation: relation.clone(),
            columns: columns.clone(),
            filters: filters.clone(),
            key_filters: key_filters.collect(),
            output: ids.clone(),
            batch_rows: job.batch_rows,
            task: job.task(partition),
        })?;
        let (queue, job, mut is_open) = (queues[partition].clone(), job.clone(), false);
        Ok(node::stream(move || {
            loop {
                if is_open && let Some(batch) = scanner.next_batch()? {
                    return Ok(Some(batch));
                }
                job.check_cancelled()?;
                let Some(split) = queue.splits.get(queue.next.fetch_add(1, Ordering::Relaxed)) else { return Ok(None) };
                scanner.open(split)?;
                is_open = true;
            }
        }))
    })
}
