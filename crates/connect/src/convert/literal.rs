//! Literals, in both directions.

use bytes::Bytes;
use firesteel_plan::text::write_decimal;
use firesteel_plan::{DataType, Error, Result, Value, fail};
use firesteel_proto::expression::Literal;
use firesteel_proto::expression::literal::specialized_array::ValueType;
use firesteel_proto::expression::literal::{self as wire, LiteralType};
use firesteel_syntax::{Kind, Term};

use super::Converter;
use super::types::{MAX_TYPE_DEPTH, decimal_type, encode_type, time_type};
use crate::failure::{decode, encode, invalid, required};

impl Converter<'_> {
    pub(super) fn literal(&self, bytes: &Bytes) -> Result<Term> {
        let (value, data_type) = self.typed_value(bytes, None, 0)?;
        Ok(Term::leaf(Kind::Literal(value, data_type)))
    }

    pub(super) fn literals(&self, literals: &[Bytes]) -> Result<Vec<Term>> {
        literals.iter().map(|literal| self.literal(literal)).collect()
    }

    /// Within a nested literal, `expected` is the type that the enclosing one declares.
    fn typed_value(&self, bytes: &Bytes, expected: Option<&DataType>, depth: usize) -> Result<(Value, DataType)> {
        use LiteralType as L;
        if depth > MAX_TYPE_DEPTH {
            fail!(Analysis, "PLAN_TOO_DEEP", "A literal may nest at most {MAX_TYPE_DEPTH} levels.");
        }
        let literal: Literal = decode(bytes)?;
        let stated = (!literal.data_type.is_empty()).then(|| self.data_type(&literal.data_type)).transpose()?;
        let declared = expected.or(stated.as_ref());
        let declared_or = |own: &dyn Fn() -> Result<DataType>| declared.cloned().map_or_else(own, Ok);
        Ok(match required(literal.literal_type, "literal")? {
            L::Null(data_type) => (Value::Null, declared_or(&|| self.data_type(&data_type))?),
            L::Binary(bytes) => (Value::Bytes(bytes[..].into()), DataType::Binary),
            L::Boolean(value) => (value.into(), DataType::Boolean),
            L::Byte(value) => (i8::try_from(value).map_err(invalid)?.into(), DataType::Byte),
            L::Short(value) => (i16::try_from(value).map_err(invalid)?.into(), DataType::Short),
            L::Integer(value) => (value.into(), DataType::Int),
            L::Long(value) => (value.into(), DataType::Long),
            L::Float(value) => (value.into(), DataType::Float),
            L::Double(value) => (value.into(), DataType::Double),
            L::Decimal(decimal) => decimal_value(&decimal, expected)?,
            L::String(text) => {
                (text.into(), declared.filter(|it| it.is_string()).map_or(DataType::STRING, DataType::without_char))
            }
            L::Date(days) => (days.into(), DataType::Date),
            L::Timestamp(micros) => (micros.into(), DataType::Timestamp),
            L::TimestampNtz(micros) => (micros.into(), DataType::TimestampNtz),
            L::Time(time) => (time.nano.into(), time_type(time.precision)?),
            L::YearMonthInterval(months) => (months.into(), DataType::YEAR_TO_MONTH),
            L::DayTimeInterval(micros) => (micros.into(), DataType::DAY_TO_SECOND),
            L::CalendarInterval(wire::CalendarInterval { months, days, microseconds: micros }) => {
                (Value::Interval { months, days, micros }, DataType::CalendarInterval)
            }
            L::Array(array) => {
                let data_type = declared_or(&|| Ok(DataType::array(self.data_type(&array.element_type)?, true)))?;
                let DataType::Array(element, _) = &data_type else { return Err(mistyped()) };
                (Value::List(self.items(&array.elements, std::iter::repeat(&**element), depth)?.into()), data_type)
            }
            L::Map(map) => {
                let own = || Ok(DataType::map(self.data_type(&map.key_type)?, self.data_type(&map.value_type)?, true));
                let data_type = declared_or(&own)?;
                let DataType::Map(key, value, _) = &data_type else { return Err(mistyped()) };
                let keys = self.items(&map.keys, std::iter::repeat(&**key), depth)?;
                let values = self.items(&map.values, std::iter::repeat(&**value), depth)?;
                (
                    Value::List(keys.into_iter().zip(values).map(|(k, v)| Value::Struct([k, v].into())).collect()),
                    data_type,
                )
            }
            L::Struct(structure) => match declared_or(&|| self.data_type(&structure.struct_type))? {
                DataType::Struct(fields) if fields.len() == structure.elements.len() => {
                    let values = self.items(&structure.elements, fields.iter().map(|field| &field.data_type), depth)?;
                    (Value::Struct(values.into()), DataType::Struct(fields))
                }
                _ => return Err(mistyped()),
            },
            L::SpecializedArray(array) => specialized(required(array.value_type, "values")?),
            L::TimestampNtzNanos(_) | L::TimestampLtzNanos(_) => {
                return Err(Error::not_built("timestamps with nanoseconds"));
            }
        })
    }

    fn items<'t>(
        &self,
        items: &[Bytes],
        types: impl Iterator<Item = &'t DataType>,
        depth: usize,
    ) -> Result<Vec<Value>> {
        let item = |(item, expected): (&Bytes, &DataType)| match self.typed_value(item, Some(expected), depth + 1)? {
            (value, found) if found.layout() == expected.layout() => Ok(value),
            _ => Err(mistyped()),
        };
        items.iter().zip(types).map(item).collect()
    }
}

fn mistyped() -> Error {
    invalid("a literal does not have the type that it declares")
}

fn specialized(values: ValueType) -> (Value, DataType) {
    fn list<T: firesteel_plan::value::SqlValue>(values: Vec<T>) -> (Value, DataType) {
        (Value::List(values.into_iter().map(Into::into).collect()), DataType::array(T::DATA_TYPE, false))
    }
    match values {
        ValueType::Bools(array) => list(array.values),
        ValueType::Ints(array) => list(array.values),
        ValueType::Longs(array) => list(array.values),
        ValueType::Floats(array) => list(array.values),
        ValueType::Doubles(array) => list(array.values),
        ValueType::Strings(array) => list(array.values),
    }
}

/// The type is wide enough for both the digits that were sent and the precision and scale that were stated.
fn decimal_value(decimal: &wire::Decimal, expected: Option<&DataType>) -> Result<(Value, DataType)> {
    let malformed = || invalid(format_args!("{} is not a decimal of at most 38 digits", decimal.value));
    let (mantissa, exponent) = decimal.value.split_once(['e', 'E']).unwrap_or((&decimal.value, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().map_err(|_| malformed())?;
    let written_scale = fraction.len() as i32 - i32::from(exponent.parse::<i16>().map_err(|_| malformed())?);
    let (precision, scale) = match expected {
        Some(DataType::Decimal(precision, scale)) => (i32::from(*precision), i32::from(*scale)),
        _ => (decimal.precision(), decimal.scale().max(written_scale).max(0)),
    };
    let factor = u32::try_from(scale - written_scale).ok().and_then(|shift| 10i128.checked_pow(shift));
    let unscaled = factor.and_then(|factor| digits.checked_mul(factor)).ok_or_else(malformed)?;
    let needed = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as i32 + 1;
    Ok((Value::Decimal(unscaled), decimal_type(precision.max(needed).max(scale), scale)?))
}

pub(crate) fn encode_literal(value: &Value, data_type: &DataType) -> Result<Bytes> {
    use LiteralType as L;
    let all = |values: &mut dyn Iterator<Item = &Value>, data_type: &DataType| {
        values.map(|value| encode_literal(value, data_type)).collect::<Result<Vec<_>>>()
    };
    let literal = match (value, data_type) {
        (Value::Null, _) => L::Null(encode_type(data_type)),
        (Value::Boolean(value), _) => L::Boolean(*value),
        (Value::Byte(value), _) => L::Byte((*value).into()),
        (Value::Short(value), _) => L::Short((*value).into()),
        (Value::Int(days), DataType::Date) => L::Date(*days),
        (Value::Int(months), DataType::YearMonth(..)) => L::YearMonthInterval(*months),
        (Value::Int(value), _) => L::Integer(*value),
        (Value::Long(micros), DataType::Timestamp) => L::Timestamp(*micros),
        (Value::Long(micros), DataType::TimestampNtz) => L::TimestampNtz(*micros),
        (Value::Long(micros), DataType::DayTime(..)) => L::DayTimeInterval(*micros),
        (Value::Long(nano), DataType::Time(digits)) => {
            L::Time(wire::Time { nano: *nano, precision: Some((*digits).into()) })
        }
        (Value::Long(value), _) => L::Long(*value),
        (Value::Float(value), _) => L::Float(*value),
        (Value::Double(value), _) => L::Double(*value),
        (Value::Decimal(unscaled), DataType::Decimal(precision, scale)) => {
            let mut value = String::new();
            write_decimal(&mut value, *unscaled, *scale);
            L::Decimal(wire::Decimal { value, precision: Some((*precision).into()), scale: Some((*scale).into()) })
        }
        (Value::Text(text), _) => L::String(text.to_string()),
        (Value::Bytes(bytes), _) => L::Binary(Bytes::copy_from_slice(bytes)),
        (&Value::Interval { months, days, micros }, _) => {
            L::CalendarInterval(wire::CalendarInterval { months, days, microseconds: micros })
        }
        (Value::List(items), DataType::Array(element, _)) => {
            L::Array(wire::Array { element_type: encode_type(element), elements: all(&mut items.iter(), element)? })
        }
        (Value::List(entries), DataType::Map(key, value, _)) => L::Map(wire::Map {
            key_type: encode_type(key),
            value_type: encode_type(value),
            keys: all(&mut entries.iter().map(|entry| &entry.items()[0]), key)?,
            values: all(&mut entries.iter().map(|entry| &entry.items()[1]), value)?,
        }),
        (Value::Struct(values), DataType::Struct(fields)) => {
            let elements =
                values.iter().zip(fields.iter()).map(|(value, field)| encode_literal(value, &field.data_type));
            L::Struct(wire::Struct { struct_type: encode_type(data_type), elements: elements.collect::<Result<_>>()? })
        }
        _ => return Err(Error::not_built(format_args!("observing a value of type {}", data_type.quoted()))),
    };
    Ok(encode(&Literal { data_type: encode_type(data_type), literal_type: Some(literal) }))
}
