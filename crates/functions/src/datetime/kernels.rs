//! What the datetime kernels share.

use arrow::compute::cast;
use arrow::datatypes::{DataType as ArrowType, i256};
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Call, DataType, Result, Settings, TimeZone, Value, Vector};

use crate::decimal::{Rounding, power_of_ten};
use crate::strings::kernels::Prepared;

/// The zone in which values of a type have their fields: the session's for TIMESTAMP, and otherwise UTC.
pub fn zone_of(data_type: &DataType, settings: &Settings) -> TimeZone {
    if *data_type == DataType::Timestamp { settings.time_zone() } else { TimeZone::shared_utc() }.clone()
}

/// Lets a kernel over BIGINT and DOUBLE take narrower numbers, and give a narrower integer, which must fit.
pub fn widened(result: &DataType, kernel: Result<ScalarKernel>) -> Result<ScalarKernel> {
    let (mut kernel, result) = (kernel?, result.to_arrow());
    let widen = |arg: &Vector| {
        let array = match arg.array.data_type() {
            narrow if narrow.is_integer() => cast(&arg.array, &ArrowType::Int64)?,
            ArrowType::Float32 => cast(&arg.array, &ArrowType::Float64)?,
            _ => arg.array.clone(),
        };
        Ok(Vector { array, ..*arg })
    };
    Ok(Box::new(move |args, rows| {
        let array = kernel(&args.iter().map(widen).collect::<Result<Vec<_>>>()?, rows)?;
        Ok(if result.is_integer() { cast(&array, &result)? } else { array })
    }))
}

/// Whether `value` can be stored in the integer layout of `data_type`.
pub fn fits(data_type: &DataType) -> impl Fn(&i64) -> bool + use<> {
    let spare_bits = 64 - 8 * data_type.default_size().min(8);
    move |value| value << spare_bits >> spare_bits == *value
}

/// Ten to the power of a decimal type's scale; one for other types.
pub fn decimal_unit(data_type: &DataType) -> i128 {
    if let DataType::Decimal(_, scale) = data_type { power_of_ten(*scale) } else { 1 }
}

/// `a * b / divisor`, with halves rounded away from zero; `None` on overflow or division by zero.
#[inline]
pub fn scale_rounded(a: i64, b: i128, divisor: i128) -> Option<i64> {
    if let Some(product) = i128::from(a).checked_mul(b) {
        return (divisor != 0).then(|| Rounding::HalfUp.divide(product, divisor))?.try_into().ok();
    }
    let doubled =
        (i256::from(a) * i256::from_i128(b) * i256::from(2)).checked_div(i256::from_i128(divisor))?.to_i128()?;
    (doubled / 2 + doubled % 2).try_into().ok()
}

/// What a text argument compiles to, worked out once for each distinct value.
pub struct Compiled<T> {
    seen: Prepared<T>,
    settings: Settings,
    compile: fn(&str, &Settings) -> Result<T>,
}

impl<T> Compiled<T> {
    /// A constant that is invalid fails here, whatever the rows hold.
    pub fn new(call: &Call, position: usize, compile: fn(&str, &Settings) -> Result<T>) -> Result<Self> {
        let compiled = Self { seen: Prepared::default(), settings: call.settings.clone(), compile };
        call.literal(position).and_then(Value::as_str).map(|text| compiled.with(text, |_| Ok(()))).transpose()?;
        Ok(compiled)
    }

    #[inline]
    pub fn with<R>(&self, text: &str, apply: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        apply(&*self.seen.get(text, |text| (self.compile)(text, &self.settings))?)
    }
}

/// For an argument that names a time zone.
pub fn zones(call: &Call, position: usize) -> Result<Compiled<TimeZone>> {
    Compiled::new(call, position, |name, _| TimeZone::parse(name))
}
