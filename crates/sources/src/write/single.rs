//! The option `singleFile`. Tasks stage their rows as Arrow streams, which the commit joins in one file of any format.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use firesteel_plan::sources::WriteJob;
use firesteel_plan::types::struct_fields;
use firesteel_plan::{Batch, Field, Result};
use itertools::Itertools;

use crate::errors::{damaged, write_failure};
use crate::format::{Encoder, FileWriter};

pub fn staging_encoder(fields: &[Field]) -> Encoder {
    let schema = Arc::new(Schema::new(struct_fields(fields.iter().map(|field| field.data_type.to_arrow()))));
    let start = move |file| {
        let stream = StreamWriter::try_new_buffered(file, &schema)?;
        Ok(Box::new(Staged { stream, schema: schema.clone() }) as Box<dyn FileWriter>)
    };
    Encoder { extension: ".arrows".to_owned(), start: Box::new(start) }
}

struct Staged {
    stream: StreamWriter<BufWriter<File>>,
    schema: SchemaRef,
}

impl FileWriter for Staged {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        Ok(self.stream.write(&RecordBatch::try_new(self.schema.clone(), batch.columns.clone())?)?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.stream.finish()?;
        Ok(self.stream.flush()?)
    }
}

/// Writes the rows of the staged `parts` to one synced file, and returns its path.
pub fn assemble(job: &WriteJob, encoder: &Encoder, parts: &[PathBuf]) -> Result<PathBuf> {
    let staging = Path::new(&job.staging);
    let path = staging.join("whole");
    let write = || {
        let file = File::create(&path).map_err(damaged)?;
        let mut writer = (encoder.start)(file.try_clone().map_err(damaged)?)?;
        for part in parts.iter().sorted() {
            for batch in StreamReader::try_new_buffered(File::open(staging.join(part)).map_err(damaged)?, None)? {
                let (_, columns, rows) = batch?.into_parts();
                writer.write(&Batch::new(columns, rows))?;
            }
        }
        writer.finish()?;
        file.sync_all().map_err(damaged)
    };
    write().map_err(|error| write_failure(&job.request.path, &error.message))?;
    Ok(path)
}
