//! Putting together variants that a Parquet writer took apart into typed columns.

use arrow::array::{Array, ArrayRef};
use firesteel_plan::{DataType, Error, Field, Result, Value, error};

use super::{Builder, Shape, Variant, Variants};

/// `array` has the struct type `stored`, with the fields `metadata`, `value` and `typed_value`.
pub fn unshred(array: &dyn Array, stored: &DataType) -> Result<ArrayRef> {
    Variants::collect(array.len(), |out, row| {
        let row = Value::from_array(array, row, stored);
        let Some((metadata, _)) = part(&row, stored, "metadata") else { return Ok(false) };
        write(out, &row, stored, metadata).map(|()| true)
    })
}

/// A field of a struct, unless it is absent or NULL.
fn part<'a>(group: &'a Value, data_type: &'a DataType, name: &str) -> Option<(&'a Value, &'a DataType)> {
    let DataType::Struct(fields) = data_type else { return None };
    let found = group.items().iter().zip(fields.iter()).find(|(value, field)| &*field.name == name && !value.is_null());
    found.map(|(value, field)| (value, &field.data_type))
}

fn write(out: &mut Builder, group: &Value, data_type: &DataType, metadata: &Value) -> Result<()> {
    let rest =
        part(group, data_type, "value").map(|(value, _)| Value::Struct([value.clone(), metadata.clone()].into()));
    let rest = rest.as_ref().map(|rest| Variant::of(rest).ok_or_else(malformed)).transpose()?;
    match (part(group, data_type, "typed_value"), rest) {
        (None, Some(rest)) => out.copy(rest),
        (None, None) => out.value(&Value::Null, &DataType::Null),
        (Some((items, DataType::Array(element, _))), _) => {
            out.array(|out| items.items().iter().try_for_each(|item| write(out.element(), item, element, metadata)))
        }
        (Some((members, DataType::Struct(fields))), _) => out.object(|out| {
            for (member, Field { name, data_type, .. }) in members.items().iter().zip(fields.iter()) {
                if member.items().iter().any(|half| !half.is_null()) {
                    write(out.field(name), member, data_type, metadata)?;
                }
            }
            match rest.map(Variant::shape).transpose()? {
                None => Ok(()),
                Some(Shape::Object(others)) => {
                    others.fields().try_for_each(|field| field.and_then(|(key, value)| out.field(key).copy(value)))
                }
                Some(_) => Err(malformed()),
            }
        }),
        (Some((value, data_type)), _) => out.value(value, data_type),
    }
}

fn malformed() -> Error {
    error!(Runtime, "MALFORMED_VARIANT", "The parts of a shredded variant do not fit together.")
}
