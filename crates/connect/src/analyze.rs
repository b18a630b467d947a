//! The `AnalyzePlan` call: questions about a plan that do not run it.

use firesteel_plan::{DataType, Result};
use firesteel_proto::analyze_plan_request::Analyze;
use firesteel_proto::analyze_plan_request::explain::ExplainMode as Mode;
use firesteel_proto::analyze_plan_response::{self as answer, Result as Answer};
use firesteel_proto::{AnalyzePlanRequest, AnalyzePlanResponse, Plan, StorageLevel};
use firesteel_session::{self as session, ExplainMode, SparkSession};

use crate::SPARK_VERSION;
use crate::client::Client;
use crate::convert::types::{encode_schema, encode_type};
use crate::convert::{Converter, unpack};
use crate::failure::required;

pub(crate) fn analyze(
    client: &Client,
    spark: &SparkSession,
    request: AnalyzePlanRequest,
) -> Result<AnalyzePlanResponse> {
    let result = answer(&mut Converter::new(client, spark), required(request.analyze, "question")?)?;
    Ok(respond!(client, AnalyzePlanResponse { result: Some(result) }))
}

fn answer(converter: &mut Converter, question: Analyze) -> Result<Answer> {
    let mut frame = |plan: Option<Plan>| converter.root(unpack(required(plan, "plan")?)?);
    Ok(match question {
        Analyze::Schema(ask) => Answer::Schema(answer::Schema { schema: encode_schema(frame(ask.plan)?.schema()?) }),
        Analyze::Explain(ask) => {
            let mode = explain_mode(ask.explain_mode());
            Answer::Explain(answer::Explain { explain_string: frame(ask.plan)?.query_execution().explain(mode)? })
        }
        Analyze::TreeString(ask) => {
            let levels = ask.level.and_then(|level| usize::try_from(level).ok()).filter(|level| *level > 0);
            Answer::TreeString(answer::TreeString { tree_string: frame(ask.plan)?.schema_string(levels)? })
        }
        Analyze::IsLocal(ask) => Answer::IsLocal(answer::IsLocal { is_local: frame(ask.plan)?.is_local()? }),
        Analyze::IsStreaming(ask) => {
            Answer::IsStreaming(answer::IsStreaming { is_streaming: frame(ask.plan)?.is_streaming()? })
        }
        Analyze::InputFiles(ask) => Answer::InputFiles(answer::InputFiles { files: frame(ask.plan)?.input_files()? }),
        Analyze::SparkVersion(_) => Answer::SparkVersion(answer::SparkVersion { version: SPARK_VERSION.to_owned() }),
        Analyze::DdlParse(ask) => {
            Answer::DdlParse(answer::DdlParse { parsed: encode_type(&converter.parse_type(&ask.ddl_string)?) })
        }
        Analyze::JsonToDdl(ask) => {
            let fields = converter.fields(DataType::parse_json(&ask.json_string)?);
            Answer::JsonToDdl(answer::JsonToDdl { ddl_string: session::schema_ddl(&fields) })
        }
        Analyze::SameSemantics(ask) => {
            let result = frame(ask.target_plan)?.same_semantics(&frame(ask.other_plan)?)?;
            Answer::SameSemantics(answer::SameSemantics { result })
        }
        Analyze::SemanticHash(ask) => {
            Answer::SemanticHash(answer::SemanticHash { result: frame(ask.plan)?.semantic_hash()? as i32 })
        }
        Analyze::Persist(ask) => {
            converter.frame(&ask.relation)?.persist(storage_level(ask.storage_level))?;
            Answer::Persist(answer::Persist {})
        }
        Analyze::Unpersist(ask) => {
            converter.frame(&ask.relation)?.unpersist()?;
            Answer::Unpersist(answer::Unpersist {})
        }
        Analyze::GetStorageLevel(ask) => {
            let session::StorageLevel { use_disk, use_memory, use_off_heap, deserialized, replication } =
                converter.frame(&ask.relation)?.storage_level()?.unwrap_or(session::StorageLevel::NONE);
            let level = StorageLevel { use_disk, use_memory, use_off_heap, deserialized, replication };
            Answer::GetStorageLevel(answer::GetStorageLevel { storage_level: Some(level) })
        }
    })
}

pub(crate) fn storage_level(level: Option<StorageLevel>) -> session::StorageLevel {
    level.map_or(session::StorageLevel::MEMORY_AND_DISK, |level| {
        let StorageLevel { use_disk, use_memory, use_off_heap, deserialized, replication } = level;
        session::StorageLevel { use_disk, use_memory, use_off_heap, deserialized, replication }
    })
}

fn explain_mode(mode: Mode) -> ExplainMode {
    match mode {
        Mode::Extended => ExplainMode::Extended,
        Mode::Cost => ExplainMode::Cost,
        Mode::Formatted => ExplainMode::Formatted,
        Mode::Simple | Mode::Codegen | Mode::Unspecified => ExplainMode::Simple,
    }
}
