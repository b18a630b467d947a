//! Failures of reading and writing, in Spark's terms.

use std::fmt::Display;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::{Error, ErrorClass, Result, Settings, error};

const MISSING: &str = "FAILED_READ_FILE.FILE_NOT_EXIST";

/// What is wrong inside a file. [`in_file`] adds which file.
#[cold]
pub fn damaged(reason: impl Display) -> Error {
    error!(Spark, "", "{reason}")
}

pub fn io_failure(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => error!(Spark, MISSING, "It was removed or replaced after the query had listed it."),
        _ => damaged(error),
    }
}

pub fn in_file(error: Error, path: &str) -> Error {
    let has_path = error.parameters.iter().any(|(name, _)| *name == "path");
    if has_path || matches!(error.class, ErrorClass::Upgrade | ErrorClass::Unsupported | ErrorClass::Analysis) {
        return error;
    }
    let is_specific = error.condition.starts_with("FAILED_READ_FILE.");
    let condition = if is_specific { &error.condition } else { "FAILED_READ_FILE.NO_HINT" };
    let reason = &error.message;
    let url = if path.starts_with('/') { format!("file://{path}") } else { path.to_owned() };
    let mut wrapped = error!(Spark, condition, "Could not read {path}. {reason}", path = url);
    if is_specific {
        wrapped.parameters.extend(error.parameters.iter().cloned());
    }
    wrapped
}

/// Runs a step of a decoding library that may panic on a damaged file.
pub fn guarded<T, E: Display>(step: impl FnOnce() -> Result<T, E>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| damaged("Its contents are damaged."))?.map_err(damaged)
}

pub fn write_failure(path: impl AsRef<Path>, reason: impl Display) -> Error {
    error!(Spark, "TASK_WRITE_FAILED", "Could not write to {path}: {reason}", path = path.as_ref().display())
}

pub fn unknown_codec(name: &str, available: &str) -> Error {
    error!(
        IllegalArgument,
        "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
        "This format has no codec {codecName}. It has {availableCodecs}.",
        codecName = name,
        availableCodecs = available
    )
}

/// Tells the user of data that a lenient option let the query pass over.
pub fn warn(message: impl Display) {
    _ = writeln!(io::stderr(), "firesteel: warning: {message}");
}

/// Which unreadable files a query passes over.
#[derive(Clone, Copy)]
pub struct Tolerance {
    missing: bool,
    corrupt: bool,
}

impl Tolerance {
    pub fn new(options: &Options, settings: &Settings) -> Result<Self> {
        let flag = |name: &str| options.flag(name, settings.flag(&format!("spark.sql.files.{name}"), false));
        Ok(Self { missing: flag("ignoreMissingFiles")?, corrupt: flag("ignoreCorruptFiles")? })
    }

    /// `None` if reading `path` failed in a way that is to be ignored.
    pub fn apply<T>(self, path: &str, outcome: Result<T>) -> Result<Option<T>> {
        let error = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) => in_file(error, path),
        };
        let is_ignored = match error.condition.strip_prefix("FAILED_READ_FILE.") {
            Some("FILE_NOT_EXIST") => self.missing,
            Some("NO_HINT" | "CANNOT_READ_FILE_FOOTER") => self.corrupt,
            _ => false,
        };
        if !is_ignored {
            return Err(error);
        }
        warn(format_args!("Skipped the rest of a file. {}", error.message));
        Ok(None)
    }
}
