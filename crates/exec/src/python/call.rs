//! One task's conversation with a worker about one function. `firesteel.worker` is the other side.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use firesteel_plan::interchange::{export_batch, export_schema};
use firesteel_plan::python::PythonFunction;
use firesteel_plan::{Batch, Column, DataType, Error, Expr, Result, error};

use super::worker::{Worker, module_path};
use crate::context::Context;

/// Folders and archives that the session's functions import from, one to a line.
const SESSION_PATH: &str = "spark.firesteel.python.path";

pub struct Call {
    pub function: Arc<PythonFunction>,
    context: Arc<Context>,
    partition: usize,
    outer: bool,
    args: Vec<Column>,
    schema: SchemaRef,
    /// Present while the function is running.
    worker: Option<Worker>,
}

pub enum Reply {
    /// The worker waits for [`Call::feed`].
    WantsInput,
    Rows(RecordBatch),
    Finished,
}

impl Call {
    pub fn new(function: &Arc<PythonFunction>, args: &[Expr], context: &Arc<Context>, partition: usize) -> Self {
        let column = |(at, arg): (usize, &Expr)| {
            let name = arg.as_column().map_or_else(|| format!("_{at}").into(), |column| column.name.clone());
            Column::fresh(name, arg.data_type().clone(), true)
        };
        let args: Vec<Column> = args.iter().enumerate().map(column).collect();
        let schema = export_schema(&args, context.settings().time_zone().name());
        Self {
            function: function.clone(),
            context: context.clone(),
            partition,
            outer: false,
            args,
            schema,
            worker: None,
        }
    }

    /// Makes a table function give a row of NULLs for an input row that gives nothing.
    pub fn outer(self, outer: bool) -> Self {
        Self { outer, ..self }
    }

    pub fn is_running(&self) -> bool {
        self.worker.is_some()
    }

    fn start(&self) -> Result<Worker> {
        let (function, settings) = (&self.function, self.context.settings());
        let session_path = settings.get(SESSION_PATH).unwrap_or_default().lines().map(str::to_owned);
        let description = serde_json::json!({
            "eval_type": function.eval_type,
            "arguments": DataType::structure(self.args.iter().map(|arg| arg.field.clone())).to_json(),
            "returns": function.return_type.to_json(),
            "keywords": function.keywords,
            "partition_keys": function.partition_keys,
            "outer": self.outer,
            "partition": self.partition,
            "time_zone": settings.time_zone().name(),
            "binary_as_bytes": settings.flag("spark.sql.execution.pyspark.binaryAsBytes", true),
            "path": session_path.chain(module_path()).collect::<Vec<_>>(),
            "folder": std::env::current_dir().ok().and_then(|folder| folder.into_os_string().into_string().ok()),
        });
        let mut worker = Worker::acquire()?;
        worker.send(b'S', description.to_string().as_bytes())?;
        worker.send(b'F', &function.command)?;
        Ok(worker)
    }

    /// What the worker says next. This starts the function if it is not running.
    pub fn reply(&mut self) -> Result<Reply> {
        let mut worker = self.worker.take().map_or_else(|| self.start(), Ok)?;
        let (tag, payload) = worker.receive(&self.context)?;
        if matches!(tag, b'D' | b'X') {
            worker.release(&self.context);
        } else {
            self.worker = Some(worker);
        }
        match tag {
            b'N' => Ok(Reply::WantsInput),
            b'D' => Ok(Reply::Finished),
            b'B' => {
                let batch = StreamReader::try_new(payload.as_slice(), None)?.next();
                Ok(Reply::Rows(batch.ok_or_else(|| Error::internal("a worker sent no batch"))??))
            }
            _ => {
                let (name, traceback) = (&self.function.name, String::from_utf8_lossy(&payload));
                Err(error!(Python, "", "The Python function {name} raised an exception.\n{traceback}"))
            }
        }
    }

    /// Answers [`Reply::WantsInput`] with values of the arguments, or with the end of the input.
    pub fn feed(&mut self, args: Option<&Batch>) -> Result<()> {
        let worker = self.worker.as_mut().ok_or_else(|| Error::internal("no worker is waiting for input"))?;
        let Some(args) = args else { return worker.send(b'E', &[]) };
        let mut writer = StreamWriter::try_new(Vec::new(), &self.schema)?;
        writer.write(&export_batch(args, &self.schema)?)?;
        worker.send(b'B', &writer.into_inner()?)
    }
}
