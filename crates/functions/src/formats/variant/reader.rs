//! Reads the Parquet variant encoding in place. Each step checks only the bytes that it touches, so a lookup costs
//! no more than its path, and damaged input is an error.

use std::cmp::Ordering;

use arrow::array::{Array, AsArray};
use firesteel_plan::{DataType, Error, Result, Value, error};

/// The low two bits of a value's first byte.
pub mod basic {
    pub const PRIMITIVE: u8 = 0;
    pub const SHORT_STRING: u8 = 1;
    pub const OBJECT: u8 = 2;
    pub const ARRAY: u8 = 3;
}

/// The other six bits, for a primitive. Integers and decimals have consecutive codes for their widths.
pub mod primitive {
    pub const NULL: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const INT8: u8 = 3;
    pub const INT64: u8 = 6;
    pub const DOUBLE: u8 = 7;
    pub const DECIMAL4: u8 = 8;
    pub const DECIMAL16: u8 = 10;
    pub const DATE: u8 = 11;
    pub const TIMESTAMP: u8 = 12;
    pub const TIMESTAMP_NTZ: u8 = 13;
    pub const FLOAT: u8 = 14;
    pub const BINARY: u8 = 15;
    pub const STRING: u8 = 16;
    pub const UUID: u8 = 20;
}

pub const VERSION: u8 = 1;

#[derive(Clone, Copy)]
pub struct Variant<'a> {
    /// Starts with the value, and may go on past it.
    value: &'a [u8],
    metadata: &'a [u8],
}

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Null,
    Atom(Atom<'a>),
    Array(Container<'a>),
    Object(Container<'a>),
}

#[derive(Clone, Copy)]
pub enum Atom<'a> {
    Boolean(bool),
    Long(i64),
    Float(f32),
    Double(f64),
    /// Unscaled, and the scale.
    Decimal(i128, u8),
    Date(i32),
    Timestamp(i64),
    TimestampNtz(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Uuid([u8; 16]),
}

/// The elements of an array, or the fields of an object in the order of their keys.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub count: usize,
    ids: Table<'a>,
    offsets: Table<'a>,
    data: Variant<'a>,
}

/// Little-endian numbers of one width.
#[derive(Clone, Copy)]
struct Table<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl<'a> Table<'a> {
    /// Takes `count` numbers off the front of `bytes`.
    fn take(bytes: &mut &'a [u8], count: usize, width: usize) -> Option<Self> {
        Some(Self { bytes: bytes.split_off(..count * width)?, width })
    }

    fn get(self, index: usize) -> Option<usize> {
        let bytes = self.bytes.get(index * self.width..(index + 1) * self.width)?;
        Some(bytes.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte)))
    }
}

fn malformed() -> Error {
    error!(Runtime, "MALFORMED_VARIANT", "The bytes of a variant are damaged.")
}

/// Spark sorts keys by their UTF-16 form.
pub fn compare_keys(a: &str, b: &str) -> Ordering {
    if a.is_ascii() || b.is_ascii() { a.cmp(b) } else { a.encode_utf16().cmp(b.encode_utf16()) }
}

fn signed(bytes: &[u8], width: usize) -> Option<i128> {
    let (high, low) = bytes.get(..width)?.split_last()?;
    Some(low.iter().rfold(i128::from(*high as i8), |number, byte| number << 8 | i128::from(*byte)))
}

impl<'a> Variant<'a> {
    /// The value at `row` of a VARIANT array, unless it is NULL.
    pub fn at(array: &'a dyn Array, row: usize) -> Option<Self> {
        let part = |field: usize| array.as_struct().column(field).as_binary_view().value(row);
        array.is_valid(row).then(|| Self { value: part(0), metadata: part(1) })
    }

    /// From a [`Value`] of type VARIANT.
    pub fn of(value: &'a Value) -> Option<Self> {
        let [value, metadata] = value.items() else { return None };
        Some(Self { value: value.as_bytes()?, metadata: metadata.as_bytes()? })
    }

    pub fn shape(self) -> Result<Shape<'a>> {
        self.decode().ok_or_else(malformed)
    }

    fn decode(self) -> Option<Shape<'a>> {
        let (header, mut rest) =
            self.value.split_first().filter(|_| self.metadata.first().is_some_and(|byte| byte & 15 == VERSION))?;
        let info = usize::from(header >> 2);
        let mut container = |is_large: bool, id_width: usize| {
            let count = Table::take(&mut rest, 1, if is_large { 4 } else { 1 })?.get(0)?;
            let (ids, offsets) =
                (Table::take(&mut rest, count, id_width)?, Table::take(&mut rest, count + 1, (info & 3) + 1)?);
            Some(Container { count, ids, offsets, data: Self { value: rest.get(..offsets.get(count)?)?, ..self } })
        };
        match header & 3 {
            basic::OBJECT => container(info & 16 != 0, (info >> 2 & 3) + 1).map(Shape::Object),
            basic::ARRAY => container(info & 4 != 0, 0).map(Shape::Array),
            basic::SHORT_STRING => Some(Shape::Atom(Atom::Text(str::from_utf8(rest.get(..info)?).ok()?))),
            _ if header >> 2 == primitive::NULL => Some(Shape::Null),
            _ => Atom::decode(header >> 2, rest).map(Shape::Atom),
        }
    }

    fn key(self, id: usize) -> Option<&'a str> {
        let (header, mut rest) = self.metadata.split_first()?;
        let width = usize::from(header >> 6) + 1;
        let count = Table::take(&mut rest, 1, width)?.get(0)?;
        let offsets = Table::take(&mut rest, count + 1, width)?;
        str::from_utf8(rest.get(offsets.get(id)?..offsets.get(id + 1)?)?).ok()
    }
}

impl<'a> Atom<'a> {
    fn decode(code: u8, bytes: &'a [u8]) -> Option<Self> {
        use primitive::*;
        let sized = || bytes.get(4..4 + u32::from_le_bytes(*bytes.first_chunk()?) as usize);
        Some(match code {
            TRUE | FALSE => Self::Boolean(code == TRUE),
            INT8..=INT64 => Self::Long(signed(bytes, 1 << (code - INT8))? as i64),
            DOUBLE => Self::Double(f64::from_le_bytes(*bytes.first_chunk()?)),
            FLOAT => Self::Float(f32::from_le_bytes(*bytes.first_chunk()?)),
            DECIMAL4..=DECIMAL16 => {
                let (scale, digits) = bytes.split_first().filter(|(scale, _)| **scale <= DataType::MAX_PRECISION)?;
                let unscaled = signed(digits, 4 << (code - DECIMAL4))?;
                Self::Decimal(
                    Some(unscaled).filter(|unscaled| digit_count(*unscaled) <= DataType::MAX_PRECISION)?,
                    *scale,
                )
            }
            DATE => Self::Date(signed(bytes, 4)? as i32),
            TIMESTAMP => Self::Timestamp(signed(bytes, 8)? as i64),
            TIMESTAMP_NTZ => Self::TimestampNtz(signed(bytes, 8)? as i64),
            BINARY => Self::Bytes(sized()?),
            STRING => Self::Text(str::from_utf8(sized()?).ok()?),
            UUID => Self::Uuid(*bytes.first_chunk()?),
            _ => return None,
        })
    }

    /// As a SQL value. A decimal loses its trailing zeros.
    pub fn to_value(self) -> (Value, DataType) {
        match self {
            Self::Boolean(value) => (Value::Boolean(value), DataType::Boolean),
            Self::Long(value) => (Value::Long(value), DataType::Long),
            Self::Float(value) => (Value::Float(value), DataType::Float),
            Self::Double(value) => (Value::Double(value), DataType::Double),
            Self::Decimal(unscaled, scale @ 1..) if unscaled % 10 == 0 => {
                Self::Decimal(unscaled / 10, scale - 1).to_value()
            }
            Self::Decimal(unscaled, scale) => {
                (Value::Decimal(unscaled), DataType::Decimal(digit_count(unscaled).max(scale), scale))
            }
            Self::Date(days) => (Value::Int(days), DataType::Date),
            Self::Timestamp(micros) => (Value::Long(micros), DataType::Timestamp),
            Self::TimestampNtz(micros) => (Value::Long(micros), DataType::TimestampNtz),
            Self::Text(text) => (text.into(), DataType::STRING),
            Self::Bytes(bytes) => (Value::Bytes(bytes.into()), DataType::Binary),
            Self::Uuid(bytes) => (Value::Text(uuid::Uuid::from_bytes(bytes).to_string().into()), DataType::STRING),
        }
    }
}

pub fn digit_count(unscaled: i128) -> u8 {
    unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1
}

impl<'a> Container<'a> {
    pub fn item(&self, index: usize) -> Result<Variant<'a>> {
        let value = self.offsets.get(index).and_then(|offset| self.data.value.get(offset..));
        Ok(Variant { value: value.ok_or_else(malformed)?, ..self.data })
    }

    pub fn key(&self, index: usize) -> Result<&'a str> {
        self.ids.get(index).and_then(|id| self.data.key(id)).ok_or_else(malformed)
    }

    pub fn items(self) -> impl Iterator<Item = Result<Variant<'a>>> {
        (0..self.count).map(move |index| self.item(index))
    }

    pub fn fields(self) -> impl Iterator<Item = Result<(&'a str, Variant<'a>)>> {
        (0..self.count).map(move |index| Ok((self.key(index)?, self.item(index)?)))
    }

    pub fn field(&self, key: &str) -> Result<Option<Variant<'a>>> {
        let mut range = 0..self.count;
        // Writers disagree on the order of keys outside ASCII, so those are not bisected.
        while range.len() > 4 && key.is_ascii() {
            let middle = range.start.midpoint(range.end);
            if self.key(middle)? <= key { range.start = middle } else { range.end = middle }
        }
        for index in range {
            if self.key(index)? == key {
                return self.item(index).map(Some);
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use firesteel_plan::TimeZone;

    use super::super::Builder;
    use super::*;
    use crate::records::json::{Lexer, Syntax};

    fn encode(json: &str) -> [Vec<u8>; 2] {
        let write = |out: &mut Builder| out.next_json(&mut Lexer::new(json, Syntax::default())).map(|()| true);
        Builder::default().build(write).unwrap().unwrap().map(<[u8]>::to_vec)
    }

    fn to_json([value, metadata]: &[Vec<u8>; 2]) -> Result<String> {
        let mut json = String::new();
        Variant { value, metadata }.write_json(&mut json, &TimeZone::utc()).map(|()| json)
    }

    #[test]
    fn wide_containers_keep_their_members() {
        let fields: Vec<_> =
            (0..300).map(|n| format!(r#""k{n:03}":[{},"{}"]"#, n * n * n - 129, "x".repeat(n as usize))).collect();
        let json = format!("{{{}}}", fields.join(","));
        let parts = encode(&json);
        assert_eq!(to_json(&parts).unwrap(), json);
        let Ok(Shape::Object(object)) = (Variant { value: &parts[0], metadata: &parts[1] }).shape() else { panic!() };
        assert!((0..301).all(|n| object.field(&format!("k{n:03}")).unwrap().is_some() == (n < 300)));
    }

    #[test]
    fn damaged_bytes_are_read_or_refused() {
        let (mut random, sound) = (fastrand::Rng::with_seed(1), encode(r#"{"a":[1,2.5,"é",null],"b":{"c":1e9}}"#));
        for _ in 0..2000 {
            let mut parts = sound.clone();
            let part = &mut parts[random.usize(..2)];
            let at = random.usize(..part.len());
            part[at] = random.u8(..);
            assert!(to_json(&parts).err().is_none_or(|error| error.condition == "MALFORMED_VARIANT"));
        }
    }
}
