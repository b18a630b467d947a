//! Casts to and from dates, times, timestamps and intervals.

use arrow::datatypes::IntervalMonthDayNano;
use firesteel_plan::calendar::{MICROS_PER_SECOND, NANOS_PER_SECOND};
use firesteel_plan::expr::CastMode;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::text::{self, SpecialDatetime, now_micros};
use firesteel_plan::types::IntervalUnit;
use firesteel_plan::{DataType, Error, Result, Value};

use super::civil::join_day;
use super::errors::{or_null, out_of_range};
use super::kernels::{decimal_unit, fits, scale_rounded, widened, zone_of};
use super::zoned::start_of_day;
use crate::cast::Conversion;
use crate::rows::{self, Output, Unscaled};

/// An allowed cast between two different flat types, of which one is a date, time, timestamp or interval, and
/// neither is VOID or VARIANT.
pub fn cast_kernel(cast: &Conversion) -> Result<ScalarKernel> {
    let cast = cast.clone();
    let is_number = |data_type: &DataType| data_type.is_numeric() || *data_type == DataType::Boolean;
    match (&cast.from, &cast.to) {
        (from, to) if from.has_nanos() || to.has_nanos() => super::nanos::cast_kernel(cast),
        (from, _) if from.is_string() => from_text(cast),
        (_, to) if to.is_string() => to_text(cast),
        (DataType::Date, to) if is_number(to) => {
            let data_type = to.to_arrow();
            Ok(Box::new(move |_, rows| Ok(arrow::array::new_null_array(&data_type, rows))))
        }
        (_, to) if is_number(to) => to_number(cast),
        (from, DataType::Timestamp) if is_number(from) => number_to_timestamp(cast),
        (from, DataType::YearMonth(_, last) | DataType::DayTime(_, last)) if from.is_numeric() => {
            number_to_interval(last.length(), cast)
        }
        (_, DataType::YearMonth(_, last) | DataType::DayTime(_, last)) => {
            let step = if *last == IntervalUnit::Second { 1 } else { last.length() };
            widened(&cast.to, rows::map(move |amount: i64| Ok(amount - amount % step)))
        }
        _ => between_datetimes(cast),
    }
}

/// Drops the digits that a TIME of this precision does not hold.
pub fn truncate_time(nanos: i64, precision: u8) -> i64 {
    nanos - nanos % 10i64.pow(9u32.saturating_sub(precision.into()))
}

/// For failures that are errors even outside ANSI mode.
fn unless_try<T>(cast: &Conversion, result: Result<T>) -> Result<Option<T>> {
    or_null(cast.mode != CastMode::Try, result)
}

fn between_datetimes(cast: Conversion) -> Result<ScalarKernel> {
    let session = cast.settings.time_zone().clone();
    let (from_zone, to_zone) = (zone_of(&cast.from, &cast.settings), zone_of(&cast.to, &cast.settings));
    let (from, to) = (cast.from.clone(), cast.to.clone());
    let checked = move |micros: Option<i64>| unless_try(&cast, micros.ok_or_else(out_of_range));
    match (from, to) {
        (DataType::Date, _) => rows::map(move |days: i32| checked(start_of_day(days, &to_zone))),
        (_, DataType::Date) => rows::map(move |micros: i64| Ok(from_zone.day_of(micros))),
        (DataType::Time(_), DataType::Time(digits)) => rows::map(move |nanos: i64| Ok(truncate_time(nanos, digits))),
        (DataType::Time(_), _) => {
            let today = session.day_of(now_micros()).into();
            rows::map(move |nanos: i64| checked(join_day(today, nanos / 1000).and_then(|at| to_zone.to_instant(at))))
        }
        (_, DataType::Time(digits)) => {
            rows::map(move |micros: i64| Ok(truncate_time(from_zone.split_day(micros).1 * 1000, digits)))
        }
        (DataType::Timestamp, _) => rows::map(move |micros: i64| checked(session.to_local(micros))),
        _ => rows::map(move |local: i64| checked(session.to_instant(local))),
    }
}

fn from_text(cast: Conversion) -> Result<ScalarKernel> {
    let zone = cast.settings.time_zone().clone();
    match cast.to {
        DataType::Date => parse_datetime(cast, text::parse_date, SpecialDatetime::date),
        DataType::Timestamp => {
            parse_datetime(cast, move |text| text::parse_timestamp(text, &zone), SpecialDatetime::timestamp)
        }
        DataType::TimestampNtz => parse_datetime(cast, text::parse_local_timestamp, SpecialDatetime::local_timestamp),
        DataType::Time(digits) => rows::map(move |text: &str| {
            cast.or_fail(text::parse_time(text).map(|nanos| truncate_time(nanos, digits)), || cast.invalid(text))
        }),
        DataType::YearMonth(first, last) | DataType::DayTime(first, last) => widened(
            &cast.to.clone(),
            rows::map(move |text: &str| unless_try(&cast, text::parse_interval(text, first, last))),
        ),
        _ => rows::map(|text: &str| {
            Ok(text::parse_calendar_interval(text)
                .ok()
                .map(|sum| IntervalMonthDayNano::new(sum.months, sum.days, sum.micros)))
        }),
    }
}

/// Words such as `today` count only in a constant.
fn parse_datetime<T: Output>(
    cast: Conversion,
    parse: impl Fn(&str) -> Option<T> + Send + 'static,
    special: impl Fn(SpecialDatetime, i64, &firesteel_plan::TimeZone) -> T + Send + 'static,
) -> Result<ScalarKernel> {
    let now = now_micros();
    Ok(Box::new(move |args, rows| {
        let (input, texts) = (&args[0], arrow::array::AsArray::as_string_view(&args[0].array));
        rows::collect(rows, rows::valid_rows(args, rows), |row| {
            let text = texts.value(input.index(row));
            let word = || SpecialDatetime::parse(text).filter(|_| input.is_scalar);
            let value = parse(text).or_else(|| Some(special(word()?, now, cast.settings.time_zone())));
            cast.or_fail(value, || cast.invalid(text))
        })
    }))
}

fn to_text(cast: Conversion) -> Result<ScalarKernel> {
    let zone = cast.settings.time_zone().clone();
    let from = cast.from.clone();
    let write = move |out: &mut String, value| {
        text::write_atom(out, &value, &from, &zone);
        Ok(())
    };
    match cast.from {
        DataType::Date | DataType::YearMonth(..) => {
            rows::write(move |out: &mut String, value: i32| write(out, Value::Int(value)))
        }
        DataType::CalendarInterval => rows::write(move |out: &mut String, value: IntervalMonthDayNano| {
            write(out, Value::Interval { months: value.months, days: value.days, micros: value.nanoseconds })
        }),
        _ => rows::write(move |out: &mut String, value: i64| write(out, Value::Long(value))),
    }
}

/// Timestamps and times count seconds, and intervals their last unit.
fn to_number(cast: Conversion) -> Result<ScalarKernel> {
    let (unit, scale) = match cast.from {
        DataType::Time(_) => (NANOS_PER_SECOND, 9),
        DataType::DayTime(_, IntervalUnit::Second) => (MICROS_PER_SECOND, 6),
        DataType::YearMonth(_, last) | DataType::DayTime(_, last) => (last.length(), 0),
        _ => (MICROS_PER_SECOND, 6),
    };
    let is_interval = cast.from.is_ansi_interval();
    // An interval that does not fit is an error in both modes.
    let mode = if is_interval && cast.mode == CastMode::Legacy { CastMode::Ansi } else { cast.mode };
    let (to, cast) = (cast.to.clone(), Conversion { mode, ..cast });
    match to {
        DataType::Boolean => rows::map(|micros: i64| Ok(micros != 0)),
        DataType::Float => rows::map(move |micros: i64| Ok((micros as f64 / unit as f64) as f32)),
        DataType::Double => rows::map(move |micros: i64| Ok(micros as f64 / unit as f64)),
        DataType::Decimal(..) => {
            let (exact, divisor) = (DataType::Decimal(19, scale), if scale == 0 { unit } else { 1 });
            let mut count = widened(&exact, rows::map(move |amount: i64| Ok(i128::from(amount / divisor))))?;
            if exact == to {
                return Ok(count);
            }
            let mut round = Conversion { from: exact, ..cast }.kernel()?;
            Ok(Box::new(move |args, rows| round(&[count(args, rows)?.into()], rows)))
        }
        _ => {
            let fits = fits(&to);
            widened(
                &to,
                rows::map(move |amount: i64| {
                    let count = if is_interval { amount / unit } else { amount.div_euclid(unit) };
                    cast.or_fail(Some(count).filter(&fits), || cast.overflow(amount))
                }),
            )
        }
    }
}

fn number_to_timestamp(cast: Conversion) -> Result<ScalarKernel> {
    let unit = decimal_unit(&cast.from);
    let kernel = match cast.from {
        DataType::Boolean => rows::map(|value: bool| Ok(i64::from(value))),
        // Spark keeps the low bits of what does not fit.
        DataType::Decimal(..) => rows::map(move |Unscaled(seconds): Unscaled| {
            let fraction =
                if unit > 1_000_000 { seconds % unit / (unit / 1_000_000) } else { seconds % unit * 1_000_000 / unit };
            Ok(((seconds / unit) as i64).wrapping_mul(MICROS_PER_SECOND).wrapping_add(fraction as i64))
        }),
        DataType::Float | DataType::Double => rows::map(move |seconds: f64| {
            let micros = seconds * MICROS_PER_SECOND as f64;
            if !seconds.is_finite() {
                return cast.or_fail(None, || as_double(&cast, DataType::Timestamp).invalid(seconds));
            }
            let fits = cast.mode == CastMode::Legacy || micros.abs() <= i64::MAX as f64;
            cast.or_fail(fits.then_some(micros as i64), || as_double(&cast, DataType::Long).overflow(micros))
        }),
        _ => rows::map(|seconds: i64| Ok(seconds.saturating_mul(MICROS_PER_SECOND))),
    };
    widened(&DataType::Timestamp, kernel)
}

fn as_double(cast: &Conversion, to: DataType) -> Conversion {
    Conversion { from: DataType::Double, to, ..cast.clone() }
}

fn number_to_interval(length: i64, cast: Conversion) -> Result<ScalarKernel> {
    let (to, unit, fits) = (cast.to.clone(), decimal_unit(&cast.from), fits(&cast.to));
    let convert = move |Unscaled(count): Unscaled| {
        let overflow = || -> Error { cast.overflow(Value::Decimal(count)) };
        unless_try(&cast, scale_rounded(length, count, unit).filter(&fits).ok_or_else(overflow))
    };
    widened(&to, rows::map(convert))
}
