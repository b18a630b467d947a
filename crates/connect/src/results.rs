//! The responses of `ExecutePlan`, and rows as Arrow streams.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::writer::StreamWriter;
use bytes::Bytes;
use firesteel_plan::backend::Batches;
use firesteel_plan::interchange::{export_batch, export_field};
use firesteel_plan::{Batch, Column, DataType, Field, Result, Settings};
use firesteel_proto::ExecutePlanResponse;
use firesteel_proto::execute_plan_response::{ArrowBatch, ObservedMetrics, ResponseType, ResultComplete};

use crate::client::Client;
use crate::convert::types::encode_schema;
use crate::failure::encode;
use crate::operation::Operation;
use crate::{Reply, Transport};

/// Batches are gathered up to these sizes, since every response costs the client time.
const RESPONSE_ROWS: usize = 1 << 17;
const RESPONSE_BYTES: usize = 8 << 20;
/// Above this a response is split, to stay well within what clients accept.
const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// Below this, encoding rows is quicker than handing them over in process.
const HAND_OVER_BYTES: usize = 64 << 10;

pub(crate) struct Responder<'a> {
    client: &'a Client,
    operation: &'a Operation,
    transport: Transport,
    sent: usize,
    /// Goes out with the next response.
    schema: Bytes,
}

impl<'a> Responder<'a> {
    pub fn new(client: &'a Client, operation: &'a Operation, transport: Transport) -> Self {
        Self { client, operation, transport, sent: 0, schema: Bytes::new() }
    }

    pub fn send(&mut self, body: ResponseType) -> Result<()> {
        self.send_response(Some(body), Vec::new(), None)
    }

    /// Sends at least one batch, as clients require.
    pub fn send_rows(&mut self, columns: &[Column], batches: Batches) -> Result<()> {
        self.schema = encode_schema(columns);
        let schema = arrow_schema(columns, &self.client.spark.settings());
        let (mut pending, mut rows, mut bytes) = (Vec::new(), 0, 0);
        for batch in batches {
            for part in batch?.chunks(RESPONSE_ROWS) {
                (rows, bytes) = (rows + part.rows, bytes + part.memory_size());
                pending.push(part);
                if rows >= RESPONSE_ROWS || bytes >= RESPONSE_BYTES {
                    self.send_batch(&Batch::concat(columns, &std::mem::take(&mut pending))?, &schema)?;
                    (rows, bytes) = (0, 0);
                }
            }
        }
        if rows > 0 || !self.schema.is_empty() {
            self.send_batch(&Batch::concat(columns, &pending)?, &schema)?;
        }
        Ok(())
    }

    /// Ends the stream. Only a client that can reattach needs to be told, but every call has a response.
    pub fn complete(mut self, observed: Vec<ObservedMetrics>) -> Result<()> {
        if self.operation.is_reattachable || self.sent == 0 || !observed.is_empty() {
            self.send_response(Some(ResponseType::ResultComplete(ResultComplete {})), observed, None)?;
        }
        Ok(())
    }

    fn send_batch(&mut self, batch: &Batch, schema: &SchemaRef) -> Result<()> {
        let rows = export_batch(batch, schema)?;
        if self.transport == Transport::InProcess && rows.get_array_memory_size() > HAND_OVER_BYTES {
            let stand_in = RecordBatch::new_empty(Arc::new(Schema::empty()));
            return self.send_response(Some(arrow_batch(to_stream(&stand_in)?, 0)), Vec::new(), Some(rows));
        }
        let data = to_stream(&rows)?;
        if data.len() <= MAX_RESPONSE_BYTES || batch.rows <= 1 {
            return self.send(arrow_batch(data, batch.rows));
        }
        let part_rows = batch.rows.div_ceil(data.len() / RESPONSE_BYTES);
        drop((data, rows));
        batch.clone().chunks(part_rows).try_for_each(|part| self.send_batch(&part, schema))
    }

    fn send_response(
        &mut self,
        response_type: Option<ResponseType>,
        observed_metrics: Vec<ObservedMetrics>,
        rows: Option<RecordBatch>,
    ) -> Result<()> {
        let (operation_id, response_id) = (self.operation.id.clone(), self.sent.to_string());
        let schema = std::mem::take(&mut self.schema);
        let response = respond!(
            self.client,
            ExecutePlanResponse { operation_id, response_id, schema, response_type, observed_metrics }
        );
        self.sent += 1;
        self.operation.send(Reply { message: encode(&response), rows })
    }
}

fn arrow_batch(data: Bytes, rows: usize) -> ResponseType {
    ResponseType::ArrowBatch(ArrowBatch { row_count: rows as i64, data, ..Default::default() })
}

pub(crate) fn to_stream(rows: &RecordBatch) -> Result<Bytes> {
    let mut writer = StreamWriter::try_new(Vec::new(), rows.schema_ref())?;
    writer.write(rows)?;
    Ok(writer.into_inner()?.into())
}

/// Nullability travels in the Spark schema beside it.
pub(crate) fn arrow_schema(columns: &[Column], settings: &Settings) -> SchemaRef {
    let field = |column: &Column| {
        let data_type = column.data_type.as_nullable().transform(&number_repeated_fields);
        export_field(&Field::new(column.name.clone(), data_type, true), settings.time_zone().name())
    };
    Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>()))
}

/// Clients read a struct by name, and expect fields that share one to be `a_0`, `a_1` and so on.
fn number_repeated_fields(data_type: DataType) -> DataType {
    let DataType::Struct(fields) = &data_type else { return data_type };
    let mut seen: std::collections::HashMap<&str, (usize, usize)> = std::collections::HashMap::new();
    fields.iter().for_each(|field| seen.entry(&field.name).or_default().0 += 1);
    DataType::structure(fields.iter().map(|field| {
        let (count, next) = seen.entry(&field.name).or_default();
        let name = if *count > 1 { format!("{}_{next}", field.name).into() } else { field.name.clone() };
        *next += 1;
        Field { name, ..field.clone() }
    }))
}
