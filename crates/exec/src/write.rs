//! WriteFiles.

use std::sync::Arc;

use firesteel_plan::sources::WriteJob;
use firesteel_plan::{Batch, Column, DataType, Value};
use firesteel_sources::TaskWriter;

use crate::node::{self, Node};
use crate::tasks;

/// Gives the commit messages only when no task is running any more, so that an abort finds every file.
pub fn write_files(input: Node, job: Arc<WriteJob>, output: &[Column]) -> Node {
    Node::new(&input.context.clone(), output, 1, move |_| {
        let messages = tasks::each_partition(&input, |partition, batches| {
            let mut writer = TaskWriter::new(&job, partition)?;
            for batch in batches {
                writer.write(&batch?)?;
            }
            writer.finish().map(Value::from)
        })?;
        Ok(node::stream_of([Batch::new(vec![Value::array_of(&messages, &DataType::STRING)], messages.len())]))
    })
}
