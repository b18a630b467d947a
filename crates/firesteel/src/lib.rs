//! Spark SQL without a JVM.
//!
//! ```
//! use firesteel::functions::{col, lit};
//! use firesteel::{Builder, LocalRelation};
//!
//! let spark = Builder::new().session()?;
//! let people = LocalRelation::from_tuples(&["name", "age"], [("Ada", 36), ("Bo", 17)])?;
//! let adults = spark.create_data_frame(people).filter(col("age").at_least(lit(18))).select([col("name")]);
//! assert_eq!(adults.collect()?.to_sql("adults")?, "VALUES ('Ada') AS adults(name)");
//! # Ok::<(), firesteel::Error>(())
//! ```
//!
//! A [`LocalRelation`] is always resolved. Its attributes have types, so an unresolved one does not compile:
//!
//! ```compile_fail,E0271
//! firesteel::LocalRelation::from_rows([firesteel::functions::col("value")], &[]);
//! ```

pub mod cli;
pub mod functions;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

pub use firesteel_connect as connect;
use firesteel_exec::LocalBackend;
pub use firesteel_exec::use_python;
use firesteel_functions::Builtins;
pub use firesteel_plan::logical::JoinType;
pub use firesteel_plan::sources::SaveMode;
pub use firesteel_plan::{
    Column, DataType, Error, ErrorClass, Expr, Field, LocalRelation, Node, Operator, PhysicalPlan, Plan, Result, Tree,
    Value,
};
pub use firesteel_session::{
    DataFrame, Engine, ExplainMode, GroupedData, Optimizer, QueryExecution, Reader, Rule, Show, SparkSession,
    StorageLevel,
};
use firesteel_sources::FileSources;
pub use firesteel_syntax::{Parameters, Query, Term};
pub use mimalloc::MiMalloc as Allocator;

/// Engines without limits of their own share their threads and memory.
static SHARED_BACKEND: LazyLock<Arc<LocalBackend>> = LazyLock::new(|| Arc::new(LocalBackend::new(Arc::new(Builtins))));

/// Sets up an engine.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Builder {
    /// The folder of the catalog and its tables [default: spark-warehouse].
    #[arg(long, value_name = "DIR")]
    warehouse: Option<PathBuf>,
    /// How many tasks run at once [default: one for each core].
    #[arg(long, value_name = "COUNT")]
    threads: Option<usize>,
    /// The memory that operators may use before they spill to disk, such as 4g.
    #[arg(long = "memory", value_name = "SIZE", value_parser = parse_memory)]
    memory_limit: Option<usize>,
}

/// The bytes in a size such as `512m` or `4g`.
pub fn parse_memory(text: &str) -> Result<usize> {
    let bytes = firesteel_session::settings::parse_size(text).and_then(|bytes| usize::try_from(bytes).ok());
    bytes
        .filter(|bytes| *bytes > 0)
        .ok_or_else(|| firesteel_plan::error!(IllegalArgument, "", "{text} is not a size such as 4g."))
}

impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    /// The folder of the catalog and its tables: `spark-warehouse` unless given. It is made at the first write.
    pub fn warehouse(self, folder: impl Into<PathBuf>) -> Self {
        Self { warehouse: Some(folder.into()), ..self }
    }

    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(count), ..self }
    }

    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    pub fn engine(&self) -> Result<Arc<Engine>> {
        let folder = self.warehouse.clone().unwrap_or_else(|| "spark-warehouse".into());
        let warehouse = std::path::absolute(folder).map_err(|cause| {
            firesteel_plan::error!(IllegalArgument, "", "The warehouse has no usable path: {cause}.")
        })?;
        Engine::new(Arc::new(Builtins), Arc::new(FileSources::new()), self.backend(), warehouse)
    }

    /// A session of a new engine. [`SparkSession::new`] makes more of the same one.
    pub fn session(&self) -> Result<SparkSession> {
        Ok(SparkSession::new(self.engine()?))
    }

    fn backend(&self) -> Arc<LocalBackend> {
        if self.threads.is_none() && self.memory_limit.is_none() {
            return SHARED_BACKEND.clone();
        }
        let backend = self.threads.into_iter().fold(LocalBackend::new(Arc::new(Builtins)), LocalBackend::with_threads);
        Arc::new(self.memory_limit.into_iter().fold(backend, LocalBackend::with_memory_limit))
    }
}
