//! The memory that operators may hold, and what a batch really costs.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, GenericByteViewArray};
use arrow::datatypes::{ByteViewType, DataType as ArrowType};
use datafusion_execution::memory_pool::{GreedyMemoryPool, MemoryConsumer, MemoryPool, MemoryReservation};
use firesteel_plan::{Batch, Result, error};

/// The rest is for batches in flight, the client and the page cache.
const SHARE_OF_MACHINE: f64 = 0.6;

pub fn default_limit() -> usize {
    let Ok(mut system) = sysinfo::System::new() else { return usize::MAX };
    system.refresh_memory();
    let available = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    (available as f64 * SHARE_OF_MACHINE) as usize
}

/// One budget for all queries. Data that could go to disk has a part of it to itself, and no more, so that it never
/// crowds out data that cannot.
#[derive(Clone)]
pub struct Memory {
    spillable: Arc<dyn MemoryPool>,
    essential: Arc<dyn MemoryPool>,
    limit: usize,
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        let pool = |bytes| Arc::new(GreedyMemoryPool::new(bytes));
        Self { spillable: pool(limit / 5 * 2), essential: pool(limit / 5 * 3), limit }
    }

    /// A join splits a table that would be larger than this.
    pub fn largest_table(&self) -> usize {
        self.limit / 5
    }

    /// An empty reservation for data that goes to disk when `try_grow` fails.
    pub fn spillable(&self) -> MemoryReservation {
        MemoryConsumer::new("Spillable rows").register(&self.spillable)
    }

    /// An empty reservation for [`Self::require`]; `user` names it in an error.
    pub fn essential(&self, user: &str) -> MemoryReservation {
        MemoryConsumer::new(user).register(&self.essential)
    }

    pub fn require(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        reservation.try_grow(bytes).map_err(|_| {
            let (user, limit) = (reservation.consumer().name(), self.limit >> 20);
            error!(Spark, "UNABLE_TO_ACQUIRE_MEMORY", "{user} does not fit in the memory limit of {limit} MiB.")
        })
    }
}

/// The bytes that a batch's own rows take, not those of larger buffers that it shares.
pub fn size_of(batch: &Batch) -> usize {
    let size = |array: &ArrayRef| match array.data_type() {
        ArrowType::Utf8View => 16 * array.len() + array.as_string_view().total_buffer_bytes_used(),
        ArrowType::BinaryView => 16 * array.len() + array.as_binary_view().total_buffer_bytes_used(),
        other => other.primitive_width().map_or_else(|| array.get_buffer_memory_size(), |width| width * array.len()),
    };
    batch.columns.iter().map(size).sum()
}

/// Copies strings out of buffers that are mostly other rows', so that keeping the batch does not keep those.
pub fn compact(batch: Batch) -> Batch {
    fn packed<T: ByteViewType>(views: &GenericByteViewArray<T>) -> Option<ArrayRef> {
        // Each later `take` copies the list of buffers.
        const MANY_BUFFERS: usize = 8;
        let held: usize = views.data_buffers().iter().map(|buffer| buffer.capacity()).sum();
        let is_loose =
            held > 0 && (views.data_buffers().len() > MANY_BUFFERS || held > 2 * views.total_buffer_bytes_used());
        is_loose.then(|| Arc::new(views.gc()) as ArrayRef)
    }
    let column = |array: ArrayRef| {
        let text = array.as_string_view_opt().and_then(packed);
        text.or_else(|| array.as_binary_view_opt().and_then(packed)).unwrap_or(array)
    };
    Batch::new(batch.columns.into_iter().map(column).collect(), batch.rows)
}
