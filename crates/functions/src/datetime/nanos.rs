//! Timestamps with seven to nine digits after the second, which are stored as nanoseconds.

use firesteel_plan::calendar::split_nanos;
use firesteel_plan::function::{Accepts, Kernel, Returns, ScalarKernel, param};
use firesteel_plan::text::{parse_nano_timestamp, write_atom};
use firesteel_plan::{Callee, DataType, Expr, Function, Result, Value, Vector};

use super::errors::datetime_overflow;
use super::kernels::{decimal_unit, widened};
use crate::cast::Conversion;
use crate::mismatch;
use crate::rows::{self, Unscaled};

const INSTANT: DataType = DataType::TimestampNanos { digits: 9, zoned: true };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["timestamp_nanos"],
        params: &[param("nanoseconds", Accepts::Exactly(&Accepts::OneOf(&[Accepts::Integral, Accepts::Decimal])))],
        returns: Returns::Type(&INSTANT),
        doc: "The TIMESTAMP_LTZ(9) this many nanoseconds after 1970-01-01 00:00:00 UTC.",
        examples: &[("timestamp_nanos(1230219000123456789)", "2008-12-25 15:30:00.123456789")],
        kernel: Kernel::Scalar(|call| {
            let unit = decimal_unit(call.arg_type(0));
            let convert = move |Unscaled(count): Unscaled| match count.div_euclid(unit) {
                nanos if i64::try_from(nanos.div_euclid(1000)).is_ok() => Ok(nanos),
                nanos => Err(datetime_overflow(format_args!("create a TIMESTAMP_LTZ(9) from {nanos} nanoseconds"))),
            };
            widened(&INSTANT, rows::map(convert))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["unix_nanos"],
        params: &[param("timestamp", Accepts::Any)],
        coerce: Some(require_nanos),
        returns: Returns::Type(&DataType::Decimal(21, 0)),
        doc: "The nanoseconds since 1970-01-01 00:00:00 UTC of a timestamp with seven to nine digits after the second.",
        examples: &[("unix_nanos(timestamp_nanos(1230219000123456789))", "1230219000123456789")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(|args, rows| args[0].to_array(rows)))),
        ..Function::DEFAULT
    },
];

fn require_nanos(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    match args[0].data_type() {
        DataType::TimestampNanos { .. } => Ok(args),
        DataType::Null => Ok(vec![Expr::null(INSTANT)]),
        _ => Err(mismatch::unexpected_type(
            callee,
            &args,
            0,
            "\"(TIMESTAMP_LTZ(P) OR TIMESTAMP_NTZ(P) WITH P IN [7, 9])\"",
        )),
    }
}

/// A cast to or from such a timestamp. Between datetimes it casts the microseconds, and carries the rest over.
pub fn cast_kernel(cast: Conversion) -> Result<ScalarKernel> {
    let zone = cast.settings.time_zone().clone();
    let step = if let DataType::TimestampNanos { digits, .. } = cast.to { 10i64.pow(9 - u32::from(digits)) } else { 0 };
    let join = move |micros: i64, rest: i64| i128::from(micros) * 1000 + i128::from(rest - rest % step);
    if cast.from.is_string() {
        let zone = (cast.to.in_micros() == DataType::Timestamp).then_some(zone);
        return rows::map(move |text: &str| {
            let parsed = parse_nano_timestamp(text, zone.as_ref()).map(split_nanos);
            cast.or_fail(parsed.map(|(micros, rest)| join(micros, rest)), || cast.invalid(text))
        });
    }
    if cast.to.is_string() {
        return rows::write(move |out: &mut String, nanos: i128| {
            write_atom(out, &Value::Decimal(nanos), &cast.from, &zone);
            Ok(())
        });
    }
    let mut convert = cast.between(&cast.from.in_micros(), &cast.to.in_micros()).kernel()?;
    if cast.from == cast.from.in_micros() {
        let mut widen = rows::map(move |micros: i64| Ok(join(micros, 0)))?;
        return Ok(Box::new(move |args, rows| widen(&[convert(args, rows)?.into()], rows)));
    }
    let mut narrow = rows::map(|nanos: i128| Ok(split_nanos(nanos).0))?;
    let mut carry = rows::map(move |micros: i64, nanos: i128| Ok(join(micros, split_nanos(nanos).1)))?;
    Ok(Box::new(move |args, rows| {
        let converted = convert(&[narrow(args, rows)?.into()], rows)?;
        if step == 0 { Ok(converted) } else { carry(&[Vector::from(converted), args[0].clone()], rows) }
    }))
}
