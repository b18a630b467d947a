//! LIMIT, OFFSET and `tail`.

use std::collections::VecDeque;

use firesteel_plan::Batch;
use firesteel_plan::backend::Batches;

use crate::node::{self, Node};
use crate::tasks;

fn window(mut batches: Batches, mut offset: u64, mut limit: u64) -> Batches {
    node::stream(move || {
        let Some(batch) = (limit > 0).then(|| batches.next()).flatten().transpose()? else { return Ok(None) };
        let skipped = offset.min(batch.rows as u64);
        let taken = limit.min(batch.rows as u64 - skipped);
        (offset, limit) = (offset - skipped, limit - taken);
        Ok(Some(batch.slice(skipped as usize, taken as usize)))
    })
}

pub fn local(input: Node, limit: u64) -> Node {
    let output = input.output.clone();
    input.then(&output, move |input, partition| Ok(window(input.open(partition)?, 0, limit)))
}

pub fn global(input: Node, offset: u64, limit: Option<u64>) -> Node {
    let limit = limit.unwrap_or(u64::MAX);
    let input = local(input, limit.saturating_add(offset));
    Node::new(&input.context.clone(), &input.output.clone(), 1, move |_| {
        Ok(window(tasks::in_order(&input)?, offset, limit))
    })
}

pub fn tail(input: Node, limit: u64) -> Node {
    Node::new(&input.context.clone(), &input.output.clone(), 1, move |_| {
        let (mut last, mut rows) = (VecDeque::<Batch>::new(), 0);
        for batch in tasks::in_order(&input)? {
            let batch = batch?;
            rows += batch.rows as u64;
            last.push_back(batch);
            while let Some(first) = last.pop_front_if(|first| rows - first.rows as u64 >= limit) {
                rows -= first.rows as u64;
            }
        }
        Ok(window(node::stream_of(last), rows.saturating_sub(limit), limit))
    })
}
