//! Which casts are allowed, and which can give NULL.

use firesteel_plan::DataType;
use firesteel_plan::DataType::{
    Array, Binary, Boolean, Byte, CalendarInterval, Date, DayTime, Decimal, Double, Float, Geography, Geometry, Int,
    Long, Map, Null, Short, Struct, Time, Timestamp, TimestampNtz, Variant, YearMonth,
};
use firesteel_plan::expr::CastMode;

use crate::coercion::{has_date, is_atomic};
use crate::decimal::digits_of;

/// The place of a primitive number type in the order of widening.
pub fn numeric_rank(data_type: &DataType) -> Option<usize> {
    [Byte, Short, Int, Long, Float, Double].iter().position(|other| other == data_type)
}

fn is_exact(data_type: &DataType) -> bool {
    data_type.is_numeric() && !data_type.is_floating()
}

fn is_same_kind(a: &DataType, b: &DataType) -> bool {
    matches!((a, b), (YearMonth(..), YearMonth(..)) | (DayTime(..), DayTime(..)) | (Time(_), Time(_)))
}

/// Whether `test` holds for the type and nullability of each child of two nested types of one shape.
fn each_child(from: &DataType, to: &DataType, test: &dyn Fn(&DataType, bool, &DataType, bool) -> bool) -> bool {
    firesteel_plan::deep(|| match (from, to) {
        (Array(from, a), Array(to, b)) => test(from, *a, to, *b),
        (Map(from_key, from, a), Map(to_key, to, b)) => test(from_key, false, to_key, false) && test(from, *a, to, *b),
        (Struct(from), Struct(to)) if from.len() == to.len() => from
            .iter()
            .zip(to.iter())
            .all(|(from, to)| test(&from.data_type, from.nullable, &to.data_type, to.nullable)),
        _ => false,
    })
}

/// Whether a user may write this cast.
pub fn is_allowed(from: &DataType, to: &DataType, mode: CastMode) -> bool {
    let legacy = mode == CastMode::Legacy;
    match (from, to) {
        (Geometry(_) | Geography(_), _) if to.is_string() => false,
        _ if from == to || *from == Null || to.is_string() => true,
        (Variant, _) => is_variant_content(to, true),
        (_, Variant) => is_variant_content(from, false),
        (Geometry(_), Geometry(None)) | (Geography(_), Geography(None)) => true,
        (Geography(from), Geometry(to)) => from == to,
        _ if from.is_string() => !to.is_nested() && !matches!(to, Null | Geometry(_) | Geography(_)),
        _ if is_same_kind(from, to) || (has_date(&from.in_micros()) && has_date(&to.in_micros())) => true,
        (_, Binary) => legacy && from.is_integral(),
        (Date | Timestamp, Boolean) | (Boolean, Timestamp) => legacy,
        (_, Boolean | Timestamp) if from.is_numeric() => true,
        (Time(_), Timestamp | TimestampNtz) | (Timestamp | TimestampNtz, Time(_)) => true,
        (Time(_) | YearMonth(..) | DayTime(..), _) => is_exact(to),
        (_, YearMonth(..) | DayTime(..)) => is_exact(from),
        _ if to.is_numeric() => from.is_numeric() || matches!(from, Boolean | Timestamp) || (legacy && *from == Date),
        _ => each_child(from, to, &|from, from_nullable, to, to_nullable| {
            let gains_nulls = mode != CastMode::Ansi && may_give_null(from, to);
            is_allowed(from, to, mode) && (to_nullable || !(from_nullable || gains_nulls))
        }),
    }
}

pub fn is_variant_content(data_type: &DataType, allows_objects: bool) -> bool {
    match data_type {
        Array(element, _) => is_variant_content(element, allows_objects),
        Map(key, value, _) => allows_objects && key.is_string() && is_variant_content(value, true),
        Struct(fields) => allows_objects && fields.iter().all(|field| is_variant_content(&field.data_type, true)),
        Boolean | Binary | Variant | Time(_) => true,
        other => other.is_numeric() || other.is_string() || has_date(other),
    }
}

/// Whether an exact number type holds every value of another.
fn holds_digits(from: &DataType, to: &DataType) -> bool {
    let from = if *from == Boolean { Some((1, 0)) } else { digits_of(from).filter(|_| is_exact(from)) };
    let Some(((p1, s1), (p2, s2))) = from.zip(digits_of(to)) else { return false };
    if to.is_integral() { s1 == 0 && p1 < p2.min(19) } else { is_exact(to) && p2 - s2 >= p1 - s1 && s2 >= s1 }
}

/// Whether Spark declares the cast nullable even where its input is not.
pub fn may_give_null(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        _ if from == to || *from == Null => false,
        (Variant, _) => true,
        _ if from.is_string() => !to.is_string() && *to != Binary,
        _ if to.is_string() => false,
        (Timestamp | DataType::TimestampNanos { zoned: true, .. }, Date)
        | (Date, Timestamp | DataType::TimestampNanos { .. }) => false,
        (Timestamp, Byte | Short | Int) | (Time(_), Byte | Short) | (Float | Double, Timestamp) => true,
        (_, Date | CalendarInterval) | (Date, _) => true,
        (Decimal(p1, s1), Decimal(p2, s2)) if p2 - s2 > p1 - s1 => false,
        (_, Decimal(..)) => !holds_digits(from, to),
        _ => to.is_integral() && from.is_numeric() && !from.is_integral(),
    }
}

/// Whether the cast keeps every value: Spark's up-cast.
pub fn is_lossless(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        _ if from == to || *from == Null || is_same_kind(from, to) => true,
        (Decimal(..), _) | (_, Decimal(..)) if from.is_numeric() && to.is_numeric() => holds_digits(from, to),
        _ if from.is_numeric() && to.is_numeric() => numeric_rank(from) < numeric_rank(to),
        (_, Timestamp | TimestampNtz) if has_date(from) => true,
        (Timestamp, Long) | (Long, Timestamp) => true,
        _ if to.is_string() => !from.is_nested(),
        _ => each_child(from, to, &|from, from_nullable, to, to_nullable| {
            is_lossless(from, to) && (to_nullable || !from_nullable)
        }),
    }
}

/// Whether the ANSI store assignment policy lets a value be written to a column. Nested NULLs are not its concern.
pub fn stores_safely(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        _ if from == to || *from == Null || is_same_kind(from, to) => true,
        _ if (from.is_numeric() && to.is_numeric()) || (has_date(from) && has_date(to)) => true,
        (Geometry(_), Geometry(None)) | (Geography(_), Geography(None)) => true,
        (_, DataType::TimestampNanos { .. }) | (DataType::TimestampNanos { .. }, Date) => has_date(&from.in_micros()),
        _ if to.is_string() => is_atomic(from) || *from == CalendarInterval,
        _ => each_child(from, to, &|from, _, to, _| stores_safely(from, to)),
    }
}
