//! Batches kept for later: in memory while there is room, and then on disk.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::Schema;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use datafusion_execution::memory_pool::MemoryReservation;
use firesteel_plan::backend::Batches;
use firesteel_plan::types::struct_fields;
use firesteel_plan::{Batch, Error, Result, error};
use parking_lot::Mutex;

use crate::context::Context;
use crate::memory::{compact, size_of};

pub fn to_record_batch(batch: Batch) -> Result<RecordBatch> {
    let schema = Schema::new(struct_fields(batch.columns.iter().map(|column| column.data_type().clone())));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
    Ok(RecordBatch::try_new_with_options(schema.into(), batch.columns, &options)?)
}

pub fn from_record_batch(batch: &RecordBatch) -> Batch {
    Batch::new(batch.columns().to_vec(), batch.num_rows())
}

/// A batch that was kept. Its memory is released when the last copy is dropped.
#[derive(Clone)]
enum Kept {
    InMemory(Batch, #[expect(dead_code, reason = "held for its drop")] Arc<MemoryReservation>),
    OnDisk { file: Arc<Mutex<File>>, offset: u64, length: usize },
}

/// Keeps batches for any number of spools, which share its one file.
pub struct Keeper {
    reservation: MemoryReservation,
    /// It has no name, so it goes away however the process ends.
    file: Option<Arc<Mutex<File>>>,
}

fn spill_failed(cause: std::io::Error) -> Error {
    error!(
        Spark,
        "SPILL_OUT_OF_MEMORY", "Data that does not fit in memory could not be kept in the temporary folder: {cause}"
    )
}

impl Keeper {
    pub fn new(context: &Context) -> Self {
        Self { reservation: context.memory.spillable(), file: None }
    }

    pub fn keep(&mut self, spool: &mut Spool, batch: Batch) -> Result<()> {
        let (batch, reservation) = (compact(batch), self.reservation.new_empty());
        let bytes = size_of(&batch);
        if reservation.try_grow(bytes).is_err() {
            return self.spill(spool, batch);
        }
        (spool.rows, spool.bytes) = (spool.rows + batch.rows, spool.bytes + bytes);
        spool.batches.push(Kept::InMemory(batch, reservation.into()));
        Ok(())
    }

    pub fn spill(&mut self, spool: &mut Spool, batch: Batch) -> Result<()> {
        (spool.rows, spool.bytes) = (spool.rows + batch.rows, spool.bytes + size_of(&batch));
        let batch = to_record_batch(compact(batch))?;
        let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
        writer.write(&batch)?;
        let bytes = writer.into_inner()?;
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(Mutex::new(tempfile::tempfile().map_err(spill_failed)?))).clone(),
        };
        let append = |file: &mut File| file.seek(SeekFrom::End(0)).and_then(|end| file.write_all(&bytes).map(|()| end));
        let offset = append(&mut file.lock()).map_err(spill_failed)?;
        spool.batches.push(Kept::OnDisk { file, offset, length: bytes.len() });
        Ok(())
    }
}

/// A sequence of kept batches. A clone shares them.
#[derive(Clone, Default)]
pub struct Spool {
    batches: Vec<Kept>,
    pub rows: usize,
    pub bytes: usize,
}

impl Spool {
    pub fn of(context: &Context, batches: Batches) -> Result<Self> {
        let (mut keeper, mut spool) = (Keeper::new(context), Self::default());
        for batch in batches {
            keeper.keep(&mut spool, batch?)?;
        }
        Ok(spool)
    }

    pub fn append(&mut self, other: Self) {
        (self.rows, self.bytes) = (self.rows + other.rows, self.bytes + other.bytes);
        self.batches.extend(other.batches);
    }

    /// About what the rows would take as a join's table, with its index.
    pub fn table_bytes(&self) -> usize {
        self.bytes + 16 * self.rows
    }

    pub fn read(self) -> Batches {
        Box::new(self.batches.into_iter().map(|kept| match kept {
            Kept::InMemory(batch, _) => Ok(batch),
            Kept::OnDisk { file, offset, length } => {
                let mut bytes = vec![0; length];
                let mut read =
                    |file: &mut File| file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes));
                read(&mut file.lock()).map_err(spill_failed)?;
                let batch = StreamReader::try_new(bytes.as_slice(), None)?.next();
                Ok(from_record_batch(&batch.ok_or_else(|| Error::internal("a spilled batch is missing"))??))
            }
        }))
    }
}

impl FromIterator<Spool> for Spool {
    fn from_iter<I: IntoIterator<Item = Spool>>(spools: I) -> Self {
        let mut all = Self::default();
        spools.into_iter().for_each(|spool| all.append(spool));
        all
    }
}
