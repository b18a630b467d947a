//! The implicit casts of a function's arguments.

use firesteel_plan::function::Accepts;
use firesteel_plan::{DataType, Settings};

use super::{has_date, is_atomic};
use crate::cast::rules::{may_give_null, stores_safely};
use crate::decimal;

/// Whether a parameter takes `data_type` with no cast.
pub fn accepts_as_is(accepts: &Accepts, data_type: &DataType) -> bool {
    match (accepts, data_type) {
        (Accepts::Any | Accepts::Lambda | Accepts::Schema, _) => true,
        (Accepts::Integral, _) => data_type.is_integral(),
        (Accepts::Numeric, _) => data_type.is_numeric(),
        (Accepts::String, _) => data_type.is_string(),
        (Accepts::AnyTimestamp, _) => data_type.is_timestamp(),
        (Accepts::Type(wanted), _) => wanted.is_same(data_type),
        (Accepts::OneOf(choices), _) => choices.iter().any(|choice| accepts_as_is(choice, data_type)),
        (Accepts::Exactly(inner), _) => accepts_as_is(inner, data_type),
        (Accepts::ArrayOf(inner), DataType::Array(element, _)) => accepts_as_is(inner, element),
        // What is left differs from its default type at most in parameters, such as a precision.
        _ => std::mem::discriminant(&default_type(accepts)) == std::mem::discriminant(data_type),
    }
}

/// The type that a parameter gives to an untyped NULL.
pub fn default_type(accepts: &Accepts) -> DataType {
    match accepts {
        Accepts::Any | Accepts::Lambda | Accepts::Schema => DataType::Null,
        Accepts::Boolean => DataType::Boolean,
        Accepts::Byte => DataType::Byte,
        Accepts::Short => DataType::Short,
        Accepts::Int | Accepts::Integral => DataType::Int,
        Accepts::Long => DataType::Long,
        Accepts::Float => DataType::Float,
        Accepts::Double | Accepts::Numeric => DataType::Double,
        Accepts::Decimal => DataType::Decimal(38, 18),
        Accepts::String => DataType::STRING,
        Accepts::Binary => DataType::Binary,
        Accepts::Date => DataType::Date,
        Accepts::Timestamp | Accepts::AnyTimestamp => DataType::Timestamp,
        Accepts::TimestampNtz => DataType::TimestampNtz,
        Accepts::Time => DataType::Time(6),
        Accepts::YearMonth => DataType::YEAR_TO_MONTH,
        Accepts::DayTime => DataType::DAY_TO_SECOND,
        Accepts::CalendarInterval => DataType::CalendarInterval,
        Accepts::Array => DataType::array(DataType::Null, true),
        Accepts::ArrayOf(element) => DataType::array(default_type(element), true),
        Accepts::Map => DataType::map(DataType::Null, DataType::Null, true),
        Accepts::Struct => DataType::structure([]),
        Accepts::Variant => DataType::Variant,
        Accepts::Geometry => DataType::Geometry(None),
        Accepts::Geography => DataType::Geography(None),
        Accepts::Type(data_type) => (*data_type).clone(),
        Accepts::OneOf(choices) => default_type(&choices[0]),
        Accepts::Exactly(inner) => default_type(inner),
    }
}

/// The type to which a parameter casts an argument of type `from`, if it can take one.
pub fn accepted_type(from: &DataType, accepts: &Accepts, settings: &Settings) -> Option<DataType> {
    if accepts_as_is(accepts, from) {
        return Some(from.clone());
    }
    let to = default_type(accepts);
    match (from, accepts) {
        (DataType::Null, _) => Some(to),
        (_, Accepts::Exactly(_) | Accepts::Integral) => None,
        (_, Accepts::OneOf(choices)) => choices.iter().find_map(|choice| accepted_type(from, choice, settings)),
        (DataType::Array(element, nullable), Accepts::ArrayOf(inner)) => {
            let accepted = accepted_type(element, inner, settings)?;
            let nullable = *nullable || may_give_null(element, &accepted);
            Some(DataType::array(accepted, nullable))
        }
        (_, Accepts::Decimal) if from.is_numeric() => decimal::type_for(from),
        (_, Accepts::Array | Accepts::Map | Accepts::Struct | Accepts::Variant) => None,
        (_, Accepts::YearMonth | Accepts::DayTime | Accepts::CalendarInterval) => None,
        _ => casts_implicitly(from, &to, settings).then_some(to),
    }
}

pub fn casts_implicitly(from: &DataType, to: &DataType, settings: &Settings) -> bool {
    if from.is_string() {
        let in_any_mode = to.is_numeric() || has_date(to) || matches!(to, DataType::Binary | DataType::Time(_));
        return in_any_mode || (settings.ansi() && (*to == DataType::Boolean || to.is_ansi_interval()));
    }
    stores_safely(from, to) && (settings.ansi() || is_atomic(from) || from.is_nested())
}
