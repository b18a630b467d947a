//! Casts: which are allowed, and how values are converted.

mod binary_style;
mod from_text;
pub(crate) mod nested;
mod numbers;
pub mod rules;
mod store;
mod to_text;

use arrow::array::new_null_array;
use firesteel_plan::expr::{Cast, CastMode};
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::text::literal_sql;
use firesteel_plan::{DataType, Error, ErrorClass, Expr, Op, Result, Settings, Value, error};

pub use binary_style::BinaryStyle;
pub use from_text::{parse_boolean, parse_float, parse_integer};
pub use store::assign;

use crate::coercion::is_temporal;
use crate::{ANSI_SETTING, mismatch};

pub(crate) static FAMILY: crate::Family = &[store::FUNCTIONS, to_text::FUNCTIONS];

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
        let (from, to) = (&self.from, &self.to);
        match (from, to) {
            _ if self.keeps_values() => Ok(Box::new(|args, rows| args[0].to_array(rows))),
            (DataType::Null, _) => {
                let layout = to.to_arrow();
                Ok(Box::new(move |_, rows| Ok(new_null_array(&layout, rows))))
            }
            (DataType::Variant, _) | (_, DataType::Variant) => crate::formats::variant_cast_kernel(self),
            _ if is_temporal(from) || is_temporal(to) => crate::datetime::cast_kernel(self),
            _ if from.is_string() => from_text::kernel(self),
            _ if to.is_string() => to_text::kernel(self),
            _ if to.is_nested() => nested::kernel(self),
            _ => numbers::kernel(self),
        }
    }

    /// Whether the stored values stay as they are.
    pub fn keeps_values(&self) -> bool {
        match (&self.from, &self.to) {
            (DataType::Decimal(p1, s1), DataType::Decimal(p2, s2)) => {
                s1 == s2 && p1 <= p2 && self.from.layout() == self.to.layout()
            }
            (DataType::Geometry(_) | DataType::Geography(_), DataType::Geometry(_) | DataType::Geography(_)) => true,
            (from, DataType::String(_)) => from.is_string(),
            (from, to) => crate::coercion::has_same_shape(from, to),
        }
    }

    /// The same kind of cast between two other types.
    pub fn between(&self, from: &DataType, to: &DataType) -> Self {
        Self { from: from.clone(), to: to.clone(), ..self.clone() }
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
        error.with("ansiConfig", ANSI_SETTING)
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
        .with("ansiConfig", ANSI_SETTING)
    }
}

fn build(input: Expr, to: &DataType, cast: Cast) -> Expr {
    let to = to.without_char();
    let nullable = input.nullable()
        || match cast.mode {
            CastMode::Try => !rules::is_lossless(input.data_type(), &to),
            _ => rules::may_give_null(input.data_type(), &to),
        };
    Expr::new(Op::Cast(cast), vec![input], to, nullable)
}

/// An unchecked cast that does not show in column names, or `input` itself if it has the type already.
pub fn implicit(input: Expr, to: &DataType, settings: &Settings) -> Expr {
    if input.data_type() == to {
        return input;
    }
    build(input, to, Cast { mode: CastMode::of(settings), explicit: false, settings: settings.clone() })
}

/// A cast as the user writes it; an error if the types do not allow it.
pub fn explicit(input: Expr, to: &DataType, mode: CastMode, settings: &Settings) -> Result<Expr> {
    if to.any(&|part| matches!(part, DataType::Time(_))) {
        crate::datetime::check_time_type(settings)?;
    }
    checked(input, to, Cast { mode, explicit: true, settings: settings.clone() })
}

/// An error if the types do not allow `cast`.
pub fn checked(input: Expr, to: &DataType, cast: Cast) -> Result<Expr> {
    let (from, mode) = (input.data_type().clone(), cast.mode);
    let expr = build(input, to, cast);
    if rules::is_allowed(&from, to, mode) {
        Ok(expr)
    } else {
        Err(mismatch::in_expr(forbidden(&from, to, mode), &expr))
    }
}

fn forbidden(from: &DataType, to: &DataType, mode: CastMode) -> Error {
    let refusal = |subclass: &str, advice: &str| {
        error!(
            Analysis,
            &format!("DATATYPE_MISMATCH.CAST_{subclass}_SUGGESTION"),
            "{srcType} cannot be cast to {targetType}.{advice}",
            srcType = from.quoted(),
            targetType = to.quoted(),
        )
    };
    let use_function = |name: &str| refusal("WITH_FUNC", &format!(" Use {name}.")).with("functionNames", name);
    match (from, to) {
        (_, DataType::Date) if from.is_numeric() && mode != CastMode::Legacy => use_function("`DATE_FROM_UNIX_DATE`"),
        (DataType::Date, _) if to.is_numeric() => use_function("`UNIX_DATE`"),
        _ if mode == CastMode::Ansi && rules::is_allowed(from, to, CastMode::Legacy) => {
            refusal("WITH_CONF", " It can be with ANSI mode off.")
                .with("config", ANSI_SETTING)
                .with("configVal", "'false'")
        }
        _ => refusal("WITHOUT", ""),
    }
}
