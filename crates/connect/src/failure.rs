//! Errors as they travel to a client.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use firesteel_plan::{Error, ErrorClass, Result, error};
use firesteel_proto::fetch_error_details_response::{self as details, QueryContext, SparkThrowable};
use firesteel_proto::rpc;
use prost::Message;

/// gRPC carries a status in headers, which clients cap at a few kilobytes. The rest is fetched separately.
const MAX_INLINE_BYTES: usize = 1024;

/// A failed call: an INTERNAL status, which no client retries.
#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    /// An encoded `google.rpc.Status`.
    pub details: Bytes,
}

impl Failure {
    /// `id` is the key under which the session keeps the whole error.
    pub(crate) fn new(error: &Error, id: Option<String>) -> Self {
        let mut message = error.to_string();
        message.truncate(message.floor_char_boundary(MAX_INLINE_BYTES));
        let class = class_name(error.class);
        let parameters = serde_json::json!(parameters(error)).to_string();
        let metadata = [
            ("classes", Some(serde_json::json!([class]).to_string())),
            ("errorClass", condition(error)),
            ("sqlState", error.sql_state().map(str::to_owned)),
            ("messageParameters", (parameters.len() <= MAX_INLINE_BYTES).then_some(parameters)),
            ("errorId", id),
        ];
        let info = rpc::ErrorInfo {
            reason: class.to_owned(),
            domain: "org.apache.spark".to_owned(),
            metadata: metadata.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
        };
        let detail = rpc::Detail { type_url: "type.googleapis.com/google.rpc.ErrorInfo".to_owned(), info: Some(info) };
        let status =
            rpc::Status { code: tonic::Code::Internal as i32, message: message.clone(), details: vec![detail] };
        Self { message, details: status.encode_to_vec().into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(&error, None)
    }
}

/// Whether the status alone would lose some of the error.
pub(crate) fn has_more_details(error: &Error) -> bool {
    let size = error.message.len() + error.parameters.iter().map(|(_, value)| value.len()).sum::<usize>();
    error.sql.is_some() || size > MAX_INLINE_BYTES / 2
}

pub(crate) fn describe(error: &Error) -> details::Error {
    details::Error {
        error_type_hierarchy: vec![class_name(error.class).to_owned()],
        message: error.to_string(),
        spark_throwable: Some(SparkThrowable {
            error_class: condition(error),
            message_parameters: parameters(error),
            query_contexts: query_context(error).into_iter().collect(),
            sql_state: error.sql_state().map(str::to_owned),
            breaking_change_info: None,
        }),
        ..Default::default()
    }
}

fn query_context(error: &Error) -> Option<QueryContext> {
    let (sql, span) = (error.sql.as_deref()?, error.span?);
    let fragment = sql.get(span.start as usize..span.end as usize)?;
    let start = sql.get(..span.start as usize)?.chars().count();
    let (line, position) = error.position()?;
    let text = sql.lines().nth(line - 1).unwrap_or_default();
    let marks = "^".repeat(fragment.lines().next().unwrap_or_default().chars().count());
    Some(QueryContext {
        start_index: start as i32,
        stop_index: (start + fragment.chars().count()) as i32 - 1,
        fragment: fragment.to_owned(),
        summary: format!(
            "== SQL (line {line}, position {}) ==\n{text}\n{}{marks}\n",
            position + 1,
            " ".repeat(position)
        ),
        ..Default::default()
    })
}

fn condition(error: &Error) -> Option<String> {
    (!error.condition.is_empty()).then(|| error.condition.clone())
}

fn parameters(error: &Error) -> BTreeMap<String, String> {
    error.parameters.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).collect()
}

/// The JVM class from which a client chooses its exception.
fn class_name(class: ErrorClass) -> &'static str {
    match class {
        ErrorClass::Analysis => "org.apache.spark.sql.AnalysisException",
        ErrorClass::Parse => "org.apache.spark.sql.catalyst.parser.ParseException",
        ErrorClass::Arithmetic => "java.lang.ArithmeticException",
        ErrorClass::ArrayIndex => "java.lang.ArrayIndexOutOfBoundsException",
        ErrorClass::DateTime => "java.time.DateTimeException",
        ErrorClass::IllegalArgument => "java.lang.IllegalArgumentException",
        ErrorClass::NoSuchElement => "org.apache.spark.SparkNoSuchElementException",
        ErrorClass::NumberFormat => "java.lang.NumberFormatException",
        ErrorClass::Python => "org.apache.spark.api.python.PythonException",
        ErrorClass::Runtime => "org.apache.spark.SparkRuntimeException",
        ErrorClass::Spark => "org.apache.spark.SparkException",
        ErrorClass::Unsupported => "java.lang.UnsupportedOperationException",
        ErrorClass::Upgrade => "org.apache.spark.SparkUpgradeException",
    }
}

/// Turns a panic into an error, so that it fails one call and nothing else.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::internal(format_args!("The engine panicked: {}", message.unwrap_or("no message"))))
    })
}

/// A request that breaks the protocol.
pub(crate) fn invalid(problem: impl std::fmt::Display) -> Error {
    error!(Spark, "CONNECT_INVALID_PLAN", "The request is not valid: {problem}.")
}

pub(crate) fn decode<M: Message + Default>(bytes: &Bytes) -> Result<M> {
    M::decode(bytes.clone()).map_err(invalid)
}

pub(crate) fn encode(message: &impl Message) -> Bytes {
    message.encode_to_vec().into()
}

/// A part of a message without which it means nothing.
pub(crate) fn required<T>(part: Option<T>, name: &str) -> Result<T> {
    part.ok_or_else(|| invalid(format_args!("it has no {name}, or one from a later protocol")))
}
