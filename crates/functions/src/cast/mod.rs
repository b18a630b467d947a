//! Casts: which are allowed, and how values are converted.

use firesteel_plan::expr::{Cast, CastMode};
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::text::literal_sql;
use firesteel_plan::{DataType, Error, ErrorClass, Expr, Field, Op, Result, Settings, Value, error};

/// A cast, as its kernel sees it.
#[derive(Clone, Debug)]
pub struct Conversion {
    pub from: DataType,
    pub to: DataType,
    pub mode: CastMode,
    pub settings: Settings,
}

impl Conversion {
    /// In the mode that `settings` gives.
    pub fn new(from: &DataType, to: &DataType, settings: &Settings) -> Self {
        Self { from: from.clone(), to: to.clone(), mode: CastMode::of(settings), settings: settings.clone() }
    }

    /// A kernel of one argument.
    pub fn kernel(&self) -> Result<ScalarKernel> {
        if self.from == DataType::Variant {
            return crate::formats::variant_cast_kernel(self);
        }
        crate::datetime::cast_kernel(self)
    }

    /// Passes on a converted value. If there is none, that is `error` in ANSI mode and NULL in the others.
    #[inline]
    pub fn or_fail<T>(&self, converted: Option<T>, error: impl FnOnce() -> Error) -> Result<Option<T>> {
        if converted.is_none() && self.mode == CastMode::Ansi { Err(error()) } else { Ok(converted) }
    }

    /// `CAST_INVALID_INPUT`, for a value of the source type.
    #[cold]
    pub fn invalid(&self, value: impl Into<Value>) -> Error {
        let mut error = error!(
            NumberFormat,
            "CAST_INVALID_INPUT",
            "The {sourceType} value {expression} is not a valid {targetType}. `try_cast` gives NULL for such values.",
            expression = literal_sql(&value.into(), &self.from, self.settings.time_zone()),
            sourceType = self.from.quoted(),
            targetType = self.to.quoted(),
        );
        if self.to == DataType::Boolean {
            error.class = ErrorClass::Runtime;
        } else if !self.to.is_numeric() {
            error.class = ErrorClass::DateTime;
        }
        error.with("ansiConfig", "\"spark.sql.ansi.enabled\"")
    }

    /// `CAST_OVERFLOW`, for a value of the source type.
    #[cold]
    pub fn overflow(&self, value: impl Into<Value>) -> Error {
        error!(
            Arithmetic,
            "CAST_OVERFLOW",
            "The {sourceType} value {value} does not fit in {targetType}. `try_cast` gives NULL for such values.",
            value = literal_sql(&value.into(), &self.from, self.settings.time_zone()),
            sourceType = self.from.quoted(),
            targetType = self.to.quoted(),
        )
        .with("ansiConfig", "\"spark.sql.ansi.enabled\"")
    }
}

/// An unchecked cast that does not show in column names, or `input` itself if it has the type already.
pub fn implicit(input: Expr, to: &DataType, settings: &Settings) -> Expr {
    let cast = Cast { mode: CastMode::of(settings), explicit: false, settings: settings.clone() };
    Expr::new(Op::Cast(cast), vec![input], to.clone(), true)
}

/// A cast as the user writes it; an error if the types do not allow it.
pub fn explicit(_input: Expr, _to: &DataType, _mode: CastMode, _settings: &Settings) -> Result<Expr> {
    Err(Error::not_built("CAST"))
}

pub fn assign(_input: Expr, _column: &Field, _settings: &Settings) -> Result<Expr> {
    Err(Error::not_built("store assignment"))
}
