//! The native module of the Python package: the Spark Connect service, called without a socket.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;
use std::time::{Duration, Instant};

use arrow::array::{Array, RecordBatch, StructArray};
use bytes::Bytes;
use firesteel::connect::{self, Replies, Reply, Transport};
use futures::StreamExt;
use parking_lot::Mutex;
use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyCapsule};

#[global_allocator]
static ALLOCATOR: firesteel::Allocator = firesteel::Allocator;

/// How long a wait may go without giving Python the chance to handle Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pyo3::create_exception!(
    _native,
    Failure,
    PyException,
    "A failed call: its message, and its encoded `google.rpc.Status`."
);

fn runtime_error(error: impl ToString) -> PyErr {
    PyRuntimeError::new_err(error.to_string())
}

/// An engine, behind the Spark Connect protocol.
#[pyclass(frozen, weakref)]
struct Service {
    service: connect::Service,
    process: u32,
}

#[pymethods]
impl Service {
    #[new]
    #[pyo3(signature = (warehouse, memory=None))]
    fn new(warehouse: PathBuf, memory: Option<&str>) -> PyResult<Self> {
        let limit = memory.map(firesteel::parse_memory).transpose().map_err(runtime_error)?;
        let builder = limit.into_iter().fold(firesteel::Builder::new(), firesteel::Builder::memory_limit);
        let engine = builder.warehouse(warehouse).engine().map_err(runtime_error)?;
        Ok(Self { service: connect::Service::new(engine).map_err(runtime_error)?, process: std::process::id() })
    }

    /// With `hands_over`, large results come as [`Rows`] instead of being encoded.
    fn call(&self, path: &str, requests: Vec<PyBackedBytes>, hands_over: bool) -> PyResult<Call> {
        if self.process != std::process::id() {
            return Err(runtime_error("The engine's threads do not survive fork(): start processes with `spawn`."));
        }
        let requests: Vec<Bytes> = requests.iter().map(|request| Bytes::copy_from_slice(request)).collect();
        let transport = if hands_over { Transport::InProcess } else { Transport::Socket };
        Ok(Call(Mutex::new(Some(self.service.call(path, &requests, transport)))))
    }
}

/// Iterates over the responses of a call. The GIL is released while it waits.
#[pyclass(frozen)]
struct Call(Mutex<Option<Replies>>);

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Call {
    fn wait(&self, patience: Duration) -> Poll<Option<Result<Reply, connect::Failure>>> {
        let (waker, deadline) = (Waker::from(Arc::new(Unpark(std::thread::current()))), Instant::now() + patience);
        loop {
            let mut context = Context::from_waker(&waker);
            let polled =
                self.0.lock().as_mut().map_or(Poll::Ready(None), |replies| replies.poll_next_unpin(&mut context));
            match deadline.checked_duration_since(Instant::now()) {
                Some(left) if polled.is_pending() => std::thread::park_timeout(left),
                _ => return polled,
            }
        }
    }
}

#[pymethods]
impl Call {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<(Bound<'py, PyBytes>, Option<Rows>)>> {
        let mut polled = self.wait(Duration::ZERO);
        loop {
            match polled {
                Poll::Ready(None) => return Ok(None),
                Poll::Ready(Some(Ok(reply))) => {
                    return Ok(Some((PyBytes::new(py, &reply.message), reply.rows.map(Rows))));
                }
                Poll::Ready(Some(Err(failure))) => {
                    return Err(Failure::new_err((failure.message, failure.details.to_vec())));
                }
                Poll::Pending => {
                    py.check_signals().inspect_err(|_| self.cancel())?;
                    polled = py.detach(|| self.wait(SIGNAL_INTERVAL));
                }
            }
        }
    }

    fn cancel(&self) {
        self.0.lock().take();
    }
}

/// A batch that PyArrow takes without a copy.
#[pyclass(frozen)]
struct Rows(RecordBatch);

#[pymethods]
impl Rows {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        drop(requested_schema);
        let (array, schema) =
            arrow::ffi::to_ffi(&StructArray::from(self.0.clone()).into_data()).map_err(runtime_error)?;
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }
}

/// Chooses the interpreter and the module path of the workers that run Python functions.
#[pyfunction]
fn use_python(executable: PathBuf, module_path: Vec<String>) {
    firesteel::use_python(executable, module_path);
}

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn main(py: Python, args: Vec<OsString>) -> u8 {
    py.detach(|| firesteel::cli::main(args))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Failure, Service, main, use_python};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
