//! Counts an operator's rows and time.

use std::sync::Arc;
use std::time::Instant;

use firesteel_plan::PhysicalPlan;
use firesteel_plan::profile::Profile;

use crate::node::{self, Node};

pub fn measured(node: Node, operator: PhysicalPlan, profile: Arc<Profile>) -> Node {
    let output = node.output.clone();
    let record = move |rows: usize, start: Instant| {
        if let Some(counters) = profile.of(&operator) {
            counters.add(rows, start.elapsed());
        }
    };
    node.then(&output, move |node, partition| {
        let (record, start) = (record.clone(), Instant::now());
        let mut batches = node.open(partition)?;
        record(0, start);
        Ok(node::stream(move || {
            let start = Instant::now();
            let batch = batches.next().transpose()?;
            record(batch.as_ref().map_or(0, |batch| batch.rows), start);
            Ok(batch)
        }))
    })
}
