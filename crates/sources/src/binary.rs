//! Any files, each as one row of its name, time, length and bytes.

use std::sync::Arc;

use firesteel_plan::sources::{DataFile, FileRelation, Options, Split, Statistics};
use firesteel_plan::{Batch, DataType, Field, Result, Settings, Value, fail};

use crate::errors::{damaged, io_failure};
use crate::format::{Encoder, Format};
use crate::handle::Handle;
use crate::scan::{BatchReader, Batches, Reader};

pub struct BinaryFile;

fn fields() -> Vec<Field> {
    let columns = [
        ("path", DataType::STRING),
        ("modificationTime", DataType::Timestamp),
        ("length", DataType::Long),
        ("content", DataType::Binary),
    ];
    columns.map(|(name, data_type)| Field::new(name, data_type, true)).into()
}

impl Format for BinaryFile {
    fn name(&self) -> &'static str {
        "binaryFile"
    }

    fn supports(&self, _: &DataType) -> bool {
        true
    }

    fn infer(&self, _: &[Arc<DataFile>], _: &Options, _: &Settings) -> Result<Option<Vec<Field>>> {
        Ok(Some(fields()))
    }

    fn statistics(&self, _: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        Ok(Statistics { rows: splits.len() as f64, ..Statistics::default() })
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], _: usize) -> Result<Box<dyn Reader>> {
        let wanted: Vec<Field> = positions.iter().map(|at| relation.fields[*at].clone()).collect();
        if let Some(name) = wanted.iter().find(|field| !fields().contains(field)).map(|field| &field.name) {
            fail!(Analysis, "", "The source binaryFile has no column {name} of this type.");
        }
        let longest = relation.settings.number("spark.sql.sources.binaryFile.maxLength").unwrap_or(i32::MAX as u64);
        Ok(BatchReader::boxed(move |Split { file, .. }: &Split| {
            let column = |field: &Field| {
                let value = match field.data_type {
                    DataType::Timestamp => Value::Long((file.modified_nanos / 1_000_000) as i64 * 1000),
                    DataType::Long => Value::Long(file.size as i64),
                    DataType::Binary if file.size > longest => {
                        return Err(damaged("It is longer than spark.sql.sources.binaryFile.maxLength."));
                    }
                    DataType::Binary => Handle::open(file)?.bytes_at(0, file.size).map_err(io_failure)?.into(),
                    _ => file.url("file:").into(),
                };
                Ok(value.to_array(&field.data_type))
            };
            let row = wanted.iter().map(column).collect::<Result<_>>().map(|columns| Batch::new(columns, 1));
            Ok(Box::new(std::iter::once(row)) as Batches)
        }))
    }

    fn encoder(&self, _: &[Field], _: &Options, _: &Settings) -> Result<Encoder> {
        fail!(Unsupported, "_LEGACY_ERROR_TEMP_2075", "The source binaryFile can only be read.")
    }
}
