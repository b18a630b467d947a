//! The rows of `createDataFrame`.

use arrow::buffer::Buffer;
use arrow::ipc::reader::StreamDecoder;
use bytes::Bytes;
use firesteel_plan::interchange::{import, import_field};
use firesteel_plan::{Batch, Column, Field, LocalRelation, Plan, Result, fail};
use firesteel_proto::relation::RelType;
use firesteel_proto::{self as proto, ChunkedCachedLocalRelation, Relation};
use firesteel_syntax::Query;

use super::Converter;
use crate::failure::{contain, decode, invalid, required};

impl Converter<'_> {
    pub(super) fn inline_rows(&self, relation: proto::LocalRelation) -> Result<Query> {
        self.local_rows(relation.data.as_slice(), relation.schema.as_deref())
    }

    /// Clients before 4.1 upload one message.
    pub(super) fn uploaded_rows(&self, hash: &str) -> Result<Query> {
        let upload = self.client.artifacts.lock().cached(hash)?;
        match decode::<Relation>(&upload).ok().and_then(|relation| relation.rel_type) {
            Some(RelType::LocalRelation(relation)) => self.inline_rows(relation),
            _ => self.inline_rows(decode(&upload)?),
        }
    }

    pub(super) fn uploaded_chunks(&self, relation: &ChunkedCachedLocalRelation) -> Result<Query> {
        let cached = |hash: &String| self.client.artifacts.lock().cached(hash);
        let streams = relation.data_hashes.iter().map(cached).collect::<Result<Vec<_>>>()?;
        let schema = relation.schema_hash.as_ref().map(cached).transpose()?;
        self.local_rows(&streams, schema.as_deref().map(str::from_utf8).transpose().map_err(invalid)?)
    }

    /// Without a schema, the types are those that the Arrow streams stand for.
    fn local_rows(&self, streams: &[Bytes], schema: Option<&str>) -> Result<Query> {
        let (mut arrow_schema, mut batches) = (None, Vec::new());
        for stream in streams {
            let (mut decoder, mut buffer) = (StreamDecoder::new(), Buffer::from(stream.clone()));
            while !buffer.is_empty() {
                batches.extend(
                    // Arrow's decoder panics on some damaged streams.
                    contain(|| Ok(decoder.decode(&mut buffer)?)).map_err(|_| invalid("its Arrow data is damaged"))?,
                );
            }
            arrow_schema = decoder.schema();
        }
        let fields: Vec<Field> = match schema {
            Some(schema) => self.fields(self.parse_type(schema)?.without_char()),
            None => {
                required(arrow_schema, "schema")?.fields().iter().map(|it| import_field(it)).collect::<Result<_>>()?
            }
        };
        let columns: Vec<Column> = fields.into_iter().map(Column::from).collect();
        let batches = batches.iter().map(|batch| import_batch(batch, &columns)).collect::<Result<Vec<_>>>()?;
        let data = Batch::concat(&columns, &batches)?;
        Ok(Plan::from(LocalRelation::new(columns, data)).into())
    }
}

fn import_batch(batch: &arrow::array::RecordBatch, columns: &[Column]) -> Result<Batch> {
    if batch.num_columns() != columns.len() {
        return Err(invalid(format_args!("its rows have {} columns, not {}", batch.num_columns(), columns.len())));
    }
    let arrays = batch.columns().iter().zip(columns).map(|(array, column)| {
        if !column.nullable && array.logical_null_count() > 0 {
            let name = firesteel_plan::text::quote(&column.name);
            fail!(Analysis, "NULLABLE_COLUMN_OR_FIELD", "{name} holds NULL but is declared not to.", name = name);
        }
        import(array, &column.data_type)
    });
    Ok(Batch::new(arrays.collect::<Result<_>>()?, batch.num_rows()))
}
