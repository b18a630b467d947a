//! Errors, identified as Spark identifies them: by exception class, condition, SQLSTATE and parameters.

use std::fmt;

use arrow::error::ArrowError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The exception that a client raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    Analysis,
    Parse,
    Arithmetic,
    ArrayIndex,
    DateTime,
    IllegalArgument,
    NoSuchElement,
    NumberFormat,
    Python,
    Runtime,
    /// Plain `SparkException`.
    Spark,
    Unsupported,
    Upgrade,
}

/// A range of bytes in SQL text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Boxed, so that a `Result` in a kernel's inner loop stays small.
#[derive(Clone, Debug)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug)]
pub struct ErrorDetails {
    pub class: ErrorClass,
    /// Empty for the few errors that have no condition in Spark.
    pub condition: String,
    pub message: String,
    pub parameters: Vec<(&'static str, String)>,
    pub span: Option<Span>,
    /// The text that `span` points into.
    pub sql: Option<std::sync::Arc<str>>,
}

/// Builds an [`Error`]. Each named argument must appear in the message, and becomes a message parameter.
///
/// ```
/// let error = firesteel_plan::error!(Analysis, "SCHEMA_NOT_FOUND", "No database {schemaName}.", schemaName = "`a`");
/// assert_eq!(error.to_string(), "[SCHEMA_NOT_FOUND] No database `a`. SQLSTATE: 42704");
/// ```
#[macro_export]
macro_rules! error {
    ($class:ident, $condition:expr, $message:literal $(, $name:ident = $value:expr)* $(,)?) => {
        match ($(&$value,)*) {
            #[allow(non_snake_case)]
            ($($name,)*) => $crate::Error::new(
                $crate::ErrorClass::$class,
                $condition,
                format_args!($message $(, $name = $name)*),
                &[$((stringify!($name), &$name as &dyn ::std::fmt::Display)),*],
            ),
        }
    };
}

/// Returns early with an [`error!`].
#[macro_export]
macro_rules! fail {
    ($($error:tt)*) => { return Err($crate::error!($($error)*)) };
}

impl Error {
    #[cold]
    pub fn new(
        class: ErrorClass,
        condition: &str,
        message: fmt::Arguments,
        parameters: &[(&'static str, &dyn fmt::Display)],
    ) -> Self {
        Self(Box::new(ErrorDetails {
            class,
            condition: condition.to_owned(),
            message: message.to_string(),
            parameters: parameters.iter().map(|(name, value)| (*name, value.to_string())).collect(),
            span: None,
            sql: None,
        }))
    }

    /// Spark supports `feature` and Firesteel does not.
    pub fn not_built(feature: impl fmt::Display) -> Self {
        error!(Unsupported, "NOT_IMPLEMENTED", "Firesteel does not support {feature} yet.", feature = feature)
    }

    /// A broken invariant: always a fault of ours.
    pub fn internal(message: impl fmt::Display) -> Self {
        error!(Spark, "INTERNAL_ERROR", "{message}", message = message)
    }

    /// Adds a parameter that the message does not show.
    pub fn with(mut self, name: &'static str, value: impl fmt::Display) -> Self {
        self.0.parameters.push((name, value.to_string()));
        self
    }

    /// Points at a place, unless the error already points at a narrower one.
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.0.span = self.0.span.or(span.into());
        self
    }

    /// Supplies the text that the error's span refers to.
    pub fn in_sql(mut self, sql: &str) -> Self {
        if self.0.span.is_some() && self.0.sql.is_none() {
            self.0.sql = Some(sql.into());
        }
        self
    }

    pub fn sql_state(&self) -> Option<&'static str> {
        let find = |condition: &str| {
            include_str!("sqlstates.txt").lines().find_map(|line| line.strip_prefix(condition)?.strip_prefix(' '))
        };
        match self.condition.as_str() {
            "NOT_IMPLEMENTED" => Some("0A000"),
            condition => find(condition).or_else(|| find(condition.split_once('.')?.0)),
        }
    }

    /// The line (from 1) and the position in it (from 0) where the error starts.
    pub fn position(&self) -> Option<(usize, usize)> {
        let before = self.sql.as_deref()?.get(..self.span?.start as usize)?;
        Some((before.matches('\n').count() + 1, before.chars().rev().take_while(|c| *c != '\n').count()))
    }
}

impl std::ops::Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorDetails {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.condition.is_empty() && !self.condition.starts_with("_LEGACY") {
            write!(f, "[{}] ", self.condition)?;
        }
        f.write_str(&self.message)?;
        if let Some(state) = self.sql_state() {
            write!(f, " SQLSTATE: {state}")?;
        }
        match self.position() {
            Some((line, position)) => write!(f, "; line {line} pos {position}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::internal(error)
    }
}
