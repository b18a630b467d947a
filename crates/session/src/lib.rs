//! Sessions: the stages of a query, commands, settings, the cache, and the Rust `DataFrame`.
//!
//! It reaches functions, files and operators only through the contracts of `firesteel_plan`, and knows nothing of any
//! client protocol.

mod cache;
mod catalog;
mod commands;
mod dataframe;
mod engine;
mod environment;
mod query_execution;
mod scripting;
mod session;
pub mod settings;

pub use cache::StorageLevel;
pub use catalog::SessionCatalog;
pub use dataframe::{AsOfJoin, DataFrame, GroupedData, NearestJoin, Reader, Show, attribute_name, schema_ddl};
pub use engine::Engine;
pub use firesteel_optimizer::{ExplainMode, Optimizer, Rule};
pub use query_execution::QueryExecution;
pub use session::SparkSession;
