//! The common type of two types.

use firesteel_plan::{DataType, Field, Settings};

use super::{has_date, is_atomic};
use crate::cast::rules::{may_give_null, numeric_rank};
use crate::decimal;

type Merge = fn(&DataType, &DataType, &Settings) -> Option<DataType>;

/// The narrowest type that holds both, with no loss of digits and no string promotion.
pub fn tightest_type(a: &DataType, b: &DataType, settings: &Settings) -> Option<DataType> {
    use DataType::{DayTime, Decimal, Double, Float, Geography, Geometry, Null, Time, Timestamp, YearMonth};
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (wide @ Decimal(precision, scale), whole) | (whole, wide @ Decimal(precision, scale))
            if whole.is_integral() =>
        {
            return (precision - scale >= decimal::digits_of(whole)?.0).then(|| wide.clone());
        }
        (Float, whole) | (whole, Float) if whole.is_integral() && settings.ansi() => Double,
        _ if a.is_numeric() && b.is_numeric() => if numeric_rank(a)? > numeric_rank(b)? { a } else { b }.clone(),
        (Timestamp, other) | (other, Timestamp) if has_date(other) => Timestamp,
        _ if has_date(a) && has_date(b) => DataType::TimestampNtz,
        (DataType::TimestampNanos { digits, .. }, other) | (other, DataType::TimestampNanos { digits, .. })
            if has_date(&other.in_micros()) =>
        {
            let digits =
                if let DataType::TimestampNanos { digits: more, .. } = other { more.max(digits) } else { digits };
            DataType::TimestampNanos { digits: *digits, zoned: [a, b].iter().any(|side| side.in_micros() == Timestamp) }
        }
        (Time(a), Time(b)) => Time(*a.max(b)),
        (YearMonth(a, x), YearMonth(b, y)) => YearMonth(*a.min(b), *x.max(y)),
        (DayTime(a, x), DayTime(b, y)) => DayTime(*a.min(b), *x.max(y)),
        (Geometry(_), Geometry(_)) => Geometry(None),
        (Geography(_), Geography(_)) => Geography(None),
        _ if a.is_string() && a.collation() == b.collation() => a.without_char(),
        _ => return merge_nested(a, b, settings, tightest_type),
    })
}

/// Like [`tightest_type`], but it also widens decimals and promotes strings.
pub fn wider_type(a: &DataType, b: &DataType, settings: &Settings) -> Option<DataType> {
    if a.is_nested() && b.is_nested() {
        return merge_nested(a, b, settings, wider_type);
    }
    wider_type_without_strings(a, b, settings).or_else(|| match (a.is_string(), b.is_string()) {
        (true, false) => with_string(a, b, settings),
        (false, true) => with_string(b, a, settings),
        _ => None,
    })
}

/// Like [`tightest_type`], but it also widens decimals.
pub fn wider_type_without_strings(a: &DataType, b: &DataType, settings: &Settings) -> Option<DataType> {
    if a.is_nested() && b.is_nested() {
        return merge_nested(a, b, settings, wider_type_without_strings);
    }
    tightest_type(a, b, settings).or_else(|| wider_decimal(a, b, settings))
}

/// The [`wider_type`] of all; VOID if there are none.
pub fn wider_common_type<'a>(types: impl IntoIterator<Item = &'a DataType>, settings: &Settings) -> Option<DataType> {
    fn holds_strings(data_type: &DataType) -> bool {
        if let DataType::Array(element, _) = data_type { holds_strings(element) } else { data_type.is_string() }
    }
    let mut types: Vec<&DataType> = types.into_iter().collect();
    if !settings.ansi() {
        // A date and a number have no common type, but each has one with a string.
        types.sort_by_key(|data_type| !holds_strings(data_type));
    }
    types.into_iter().try_fold(DataType::Null, |a, b| wider_type(&a, b, settings))
}

fn wider_decimal(a: &DataType, b: &DataType, settings: &Settings) -> Option<DataType> {
    let ((p1, s1), (p2, s2)) = (decimal::digits_of(a)?, decimal::digits_of(b)?);
    if a.is_floating() || b.is_floating() {
        return Some(DataType::Double);
    }
    let (whole, scale) = (i32::from((p1 - s1).max(p2 - s2)), i32::from(s1.max(s2)));
    let keeps_fraction = settings.flag("spark.sql.legacy.decimal.retainFractionDigitsOnTruncate", false);
    let room = i32::from(DataType::MAX_PRECISION) - whole;
    Some(decimal::bounded(whole + scale, if keeps_fraction { scale } else { scale.min(room) }))
}

/// The common type of a string and something else: in ANSI mode the string gives way, and otherwise the other does.
pub(super) fn with_string(string: &DataType, other: &DataType, settings: &Settings) -> Option<DataType> {
    match other {
        _ if !is_atomic(other) => None,
        DataType::Binary | DataType::Boolean if !settings.ansi() => None,
        _ if !settings.ansi() => Some(string.clone()),
        _ if other.is_ansi_interval() => None,
        _ if other.is_integral() => Some(DataType::Long),
        _ if other.is_numeric() => Some(DataType::Double),
        _ => Some(other.clone()),
    }
}

fn merge_nested(a: &DataType, b: &DataType, settings: &Settings, merge: Merge) -> Option<DataType> {
    let child = |a: &DataType, b: &DataType, nullable: bool| {
        let merged = firesteel_plan::deep(|| merge(a, b, settings))?;
        let nullable = nullable || may_give_null(a, &merged) || may_give_null(b, &merged);
        Some((merged, nullable))
    };
    match (a, b) {
        (DataType::Array(a, x), DataType::Array(b, y)) => {
            child(a, b, *x || *y).map(|(element, nullable)| DataType::array(element, nullable))
        }
        (DataType::Map(a_key, a, x), DataType::Map(b_key, b, y)) => {
            let (key, _) = child(a_key, b_key, false).filter(|(_, nullable)| !nullable)?;
            child(a, b, *x || *y).map(|(value, nullable)| DataType::map(key, value, nullable))
        }
        (DataType::Struct(a), DataType::Struct(b)) if a.len() == b.len() => {
            let field = |(a, b): (&Field, &Field)| {
                let (data_type, nullable) = child(&a.data_type, &b.data_type, a.nullable || b.nullable)?;
                settings.same_name(&a.name, &b.name).then(|| Field { data_type, nullable, ..a.clone() })
            };
            a.iter().zip(b.iter()).map(field).collect::<Option<_>>().map(DataType::Struct)
        }
        _ => None,
    }
}
