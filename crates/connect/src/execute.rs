//! The `ExecutePlan` call: queries and commands.

use bytes::Bytes;
use firesteel_plan::interchange::export_batch;
use firesteel_plan::{DataType, Error, LocalRelation, Result, Value};
use firesteel_proto::command::CommandType;
use firesteel_proto::execute_plan_response::{ObservedMetrics, ResponseType, SqlCommandResult};
use firesteel_proto::plan::OpType;
use firesteel_proto::relation::RelType;
use firesteel_proto::{self as proto, CachedRemoteRelation, CheckpointCommandResult, Relation, SqlCommand};
use firesteel_session::SparkSession;
use firesteel_syntax::tree::command::{CreateView, ViewKind};
use firesteel_syntax::{Command, Statement};
use uuid::Uuid;

use crate::client::Client;
use crate::convert::literal::encode_literal;
use crate::convert::{Converter, Observation, SqlOutcome, unpack};
use crate::failure::{decode, encode, required};
use crate::results::{Responder, arrow_schema, to_stream};

pub(crate) fn execute(client: &Client, spark: &SparkSession, plan: proto::Plan, mut out: Responder) -> Result<()> {
    let mut converter = Converter::new(client, spark);
    match unpack(plan)? {
        OpType::Command(command) => {
            let response = run_command(&mut converter, required(command.command_type, "command")?)?;
            response.map_or(Ok(()), |response| out.send(response))?;
        }
        root => {
            let frame = converter.root(root)?;
            out.send_rows(frame.schema()?, frame.batches()?)?;
        }
    }
    out.complete(converter.observations.iter().map(observe).collect::<Result<_>>()?)
}

fn observe(observation: &Observation) -> Result<ObservedMetrics> {
    let metrics = observation.metrics.collect()?;
    let row = metrics.rows().next().unwrap_or_default();
    let literal = |(value, column): (&Value, &firesteel_plan::Column)| encode_literal(value, &column.data_type);
    Ok(ObservedMetrics {
        name: observation.name.clone(),
        values: row.iter().zip(metrics.output()).map(literal).collect::<Result<_>>()?,
        keys: metrics.output().iter().map(|column| column.name.to_string()).collect(),
        plan_id: observation.plan_id.unwrap_or_default(),
        ..Default::default()
    })
}

fn run_command(converter: &mut Converter, command: CommandType) -> Result<Option<ResponseType>> {
    use CommandType as C;
    let (client, spark) = (converter.client, converter.spark);
    let statement: Command = match command {
        C::SqlCommand(sql) => return run_sql(converter, sql).map(Some),
        C::WriteOperation(write) => converter.write(write)?,
        C::WriteOperationV2(write) => converter.write_to(write)?,
        C::CreateDataframeView(view) => Command::CreateView(CreateView {
            name: converter.name(&view.name)?,
            kind: if view.is_global { ViewKind::GlobalTemporary } else { ViewKind::Temporary },
            replace: view.replace,
            query: converter.relation(&view.input)?,
            clauses: Default::default(),
        }),
        C::RegisterFunction(function) => return converter.register_function(&function).map(|()| None),
        C::RegisterTableFunction(function) => return converter.register_table_function(&function).map(|()| None),
        C::CheckpointCommand(checkpoint) => {
            let (rows, relation_id) =
                (converter.frame(&checkpoint.relation)?.checkpoint()?, Uuid::new_v4().to_string());
            client.stored.lock().insert(relation_id.clone(), rows);
            let relation = Some(CachedRemoteRelation { relation_id });
            return Ok(Some(ResponseType::CheckpointCommandResult(CheckpointCommandResult { relation })));
        }
        C::RemoveCachedRemoteRelationCommand(remove) => {
            client.stored.lock().remove(&required(remove.relation, "relation")?.relation_id);
            return Ok(None);
        }
        C::GetResourcesCommand(_) => return Ok(Some(ResponseType::GetResourcesCommandResult(Default::default()))),
        C::MergeIntoTableCommand(_) => return Err(Error::not_built("MERGE")),
        C::RegisterDataSource(_) => return Err(Error::not_built("Python data sources")),
        C::CreateResourceProfileCommand(_) => return Err(Error::not_built("resource profiles")),
        C::MlCommand(_) => return Err(Error::not_built("Spark ML")),
        C::PipelineCommand(_) => return Err(Error::not_built("declarative pipelines")),
        C::ExecuteExternalCommand(_) | C::Extension(_) => return Err(Error::not_built("JVM extensions")),
        C::WriteStreamOperationStart(_)
        | C::StreamingQueryCommand(_)
        | C::StreamingQueryManagerCommand(_)
        | C::StreamingQueryListenerBusCommand(_) => return Err(Error::not_built("streaming")),
    };
    spark.run(&Statement::from(statement)).map(|_| None)
}

/// The client uses the relation that it gets back: a query as it was sent, and for a command the result.
fn run_sql(converter: &mut Converter, command: SqlCommand) -> Result<ResponseType> {
    let input = if command.input.is_empty() { relation_of_older_client(command) } else { command.input };
    let relation = match converter.statement(required(decode::<Relation>(&input)?.rel_type, "relation")?)? {
        SqlOutcome::Query(_) => input,
        SqlOutcome::Result(rows) => local_relation(&rows, converter.spark)?,
    };
    converter.observations.clear();
    Ok(ResponseType::SqlCommandResult(SqlCommandResult { relation }))
}

fn relation_of_older_client(command: SqlCommand) -> Bytes {
    let SqlCommand { sql: query, args, pos_args, named_arguments, pos_arguments, .. } = command;
    encode_relation(RelType::Sql(proto::Sql { query, args, pos_args, named_arguments, pos_arguments }))
}

fn local_relation(rows: &LocalRelation, spark: &SparkSession) -> Result<Bytes> {
    let schema = DataType::structure(rows.output().iter().map(|column| column.field.clone())).to_json().to_string();
    let exported = || to_stream(&export_batch(rows.data(), &arrow_schema(rows.output(), &spark.settings()))?);
    let data = (rows.data().rows > 0).then(exported).transpose()?;
    Ok(encode_relation(RelType::LocalRelation(proto::LocalRelation { data, schema: Some(schema) })))
}

fn encode_relation(relation: RelType) -> Bytes {
    encode(&Relation { common: None, rel_type: Some(relation) })
}
