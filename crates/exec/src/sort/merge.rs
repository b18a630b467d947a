//! Merging sorted streams, with DataFusion's loser tree.

use std::sync::Arc;

use arrow::compute::SortOptions;
use arrow::datatypes::Schema;
use datafusion_common::DataFusionError;
use datafusion_execution::memory_pool::{MemoryConsumer, MemoryPool, UnboundedMemoryPool};
use datafusion_physical_expr::expressions::Column as Position;
use datafusion_physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion_physical_plan::SendableRecordBatchStream;
use datafusion_physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet};
use datafusion_physical_plan::sorts::streaming_merge::StreamingMergeBuilder;
use datafusion_physical_plan::stream::RecordBatchStreamAdapter;
use firesteel_plan::backend::Batches;
use firesteel_plan::types::struct_fields;
use firesteel_plan::{Error, Result};

use super::Sorter;
use crate::spool::{from_record_batch, to_record_batch};

/// Ties go to the earlier run. The runs must be stored already: they are read inside an executor, which cannot nest.
pub fn merge(sorter: &Sorter, mut runs: Vec<Batches>) -> Result<Batches> {
    let ordering = sorter.keys.iter().zip(&sorter.directions).map(|(position, direction)| {
        let options = SortOptions { descending: direction.descending, nulls_first: direction.nulls_first };
        PhysicalSortExpr::new(Arc::new(Position::new(&position.to_string(), *position)), options)
    });
    let Some(ordering) = LexOrdering::new(ordering).filter(|_| runs.len() > 1) else {
        return Ok(if runs.len() == 1 { runs.remove(0) } else { Box::new(runs.into_iter().flatten()) });
    };
    let schema = Arc::new(Schema::new(struct_fields(sorter.columns.iter().map(|column| column.data_type.to_arrow()))));
    let adapt = |run: Batches| -> SendableRecordBatchStream {
        let batches =
            run.map(|batch| batch.and_then(to_record_batch).map_err(|error| DataFusionError::External(error.into())));
        Box::pin(RecordBatchStreamAdapter::new(schema.clone(), futures::stream::iter(batches)))
    };
    // It holds one batch of each run, and would count each as all the string buffers that it shares.
    let uncounted: Arc<dyn MemoryPool> = Arc::new(UnboundedMemoryPool::default());
    let merged = StreamingMergeBuilder::new()
        .with_streams(runs.into_iter().map(adapt).collect())
        .with_schema(schema.clone())
        .with_expressions(&ordering)
        .with_metrics(BaselineMetrics::new(&ExecutionPlanMetricsSet::new(), 0))
        .with_batch_size(sorter.context.batch_rows)
        .with_reservation(MemoryConsumer::new("merge").register(&uncounted))
        .with_round_robin_tie_breaker(false)
        .build()
        .map_err(our_error)?;
    Ok(Box::new(
        futures::executor::block_on_stream(merged).map(|batch| Ok(from_record_batch(&batch.map_err(our_error)?))),
    ))
}

fn our_error(error: DataFusionError) -> Error {
    let ours =
        if let DataFusionError::External(cause) = error.find_root() { cause.downcast_ref().cloned() } else { None };
    ours.unwrap_or_else(|| Error::internal(error))
}
