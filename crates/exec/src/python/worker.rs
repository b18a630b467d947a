//! Python worker processes, and the pool that keeps them warm.
//!
//! Messages go over the worker's standard input and output, each as a tag, a length and a payload. Only one side
//! speaks at a time, and the engine only when asked, so neither can block the other.

use std::ffi::OsString;
use std::io::{BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use firesteel_plan::{Error, Result, error};
use parking_lot::Mutex;

use crate::context::Context;

/// How often a task that waits for Python looks whether its query was cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(50);

struct Pool {
    executable: Option<PathBuf>,
    module_path: Vec<String>,
    idle: Vec<Worker>,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { executable: None, module_path: Vec::new(), idle: Vec::new() });

/// Chooses the interpreter that runs this process's Python functions, and where it looks for modules. Otherwise it is
/// `PYSPARK_PYTHON` or `python3`, which must have the `firesteel` package and PySpark.
pub fn use_python(executable: PathBuf, module_path: Vec<String>) {
    let mut pool = POOL.lock();
    if pool.executable.as_ref() != Some(&executable) {
        pool.idle.clear();
    }
    (pool.executable, pool.module_path) = (Some(executable), module_path);
}

pub fn module_path() -> Vec<String> {
    POOL.lock().module_path.clone()
}

/// Dropping it ends the process.
pub struct Worker {
    process: Child,
    input: ChildStdin,
    messages: Receiver<(u8, Vec<u8>)>,
}

fn read_message(from: &mut impl Read) -> std::io::Result<(u8, Vec<u8>)> {
    let (mut tag, mut length, mut payload) = ([0], [0; 8], Vec::new());
    from.read_exact(&mut tag)?;
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if from.take(length).read_to_end(&mut payload)? as u64 != length {
        return Err(std::io::ErrorKind::UnexpectedEof.into());
    }
    Ok((tag[0], payload))
}

impl Worker {
    /// An idle worker, or a new one.
    pub fn acquire() -> Result<Self> {
        let mut pool = POOL.lock();
        while let Some(mut worker) = pool.idle.pop() {
            if matches!(worker.process.try_wait(), Ok(None)) {
                return Ok(worker);
            }
        }
        let executable = pool.executable.clone().map(OsString::from).or_else(|| std::env::var_os("PYSPARK_PYTHON"));
        let executable = executable.unwrap_or_else(|| "python3".into());
        let mut command = Command::new(&executable);
        command.args(["-m", "firesteel.worker"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        if !pool.module_path.is_empty() {
            command.env("PYTHONPATH", std::env::join_paths(&pool.module_path).map_err(Error::internal)?);
        }
        drop(pool);
        Self::start(&mut command).map_err(|cause| {
            let executable = executable.display();
            error!(Spark, "", "Python functions need {executable}, which did not start: {cause}. Set PYSPARK_PYTHON.")
        })
    }

    fn start(command: &mut Command) -> std::io::Result<Self> {
        let mut process = command.spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(std::io::ErrorKind::BrokenPipe)?;
        let (sender, messages) = mpsc::channel();
        let worker = Self { process, input, messages };
        std::thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            while read_message(&mut output).is_ok_and(|message| sender.send(message).is_ok()) {}
        })?;
        Ok(worker)
    }

    /// Keeps a worker that has finished its call for the next one.
    pub fn release(self, context: &Context) {
        let mut pool = POOL.lock();
        if pool.idle.len() < 4 * context.threads {
            pool.idle.push(self);
        }
    }

    pub fn send(&mut self, tag: u8, payload: &[u8]) -> Result<()> {
        let header = [&[tag][..], &(payload.len() as u64).to_le_bytes()].concat();
        self.input.write_all(&header).and_then(|()| self.input.write_all(payload)).map_err(|_| self.died())
    }

    pub fn receive(&mut self, context: &Context) -> Result<(u8, Vec<u8>)> {
        loop {
            match self.messages.recv_timeout(CANCEL_CHECK) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => context.check_cancelled()?,
                Err(RecvTimeoutError::Disconnected) => return Err(self.died()),
            }
        }
    }

    fn died(&mut self) -> Error {
        _ = self.process.kill();
        let status = self.process.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string());
        error!(Spark, "", "A Python worker ended unexpectedly ({status}). Its standard error may say why.")
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
