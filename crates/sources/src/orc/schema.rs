//! ORC's list of types, to and from Spark's.

use std::io::{self, Read};

use firesteel_plan::sources::DataFile;
use firesteel_plan::{DataType, Error, Field, Result, deep, error};
use orc_prost::Message;
use orc_rust::compression::Decompressor;
use orc_rust::proto::r#type::Kind;
use orc_rust::proto::{Footer, PostScript, StringPair, Type};
use orc_rust::reader::metadata::read_metadata;

use crate::errors::{damaged, guarded};
use crate::handle::Handle;

/// The attribute in which Spark names a type that ORC stores as an integer.
const SPARK_TYPE: &str = "spark.sql.catalyst.type";

/// The crate's own metadata leaves out the attributes of types and the calendar.
pub fn footer(file: &DataFile) -> Result<Footer> {
    let mut handle = Handle::open(file)?;
    let read = || -> io::Result<Footer> {
        let compression = read_metadata(&mut handle).map_err(io::Error::other)?.compression();
        let mut end = file.size;
        let mut previous = |length: u64| {
            end = end.checked_sub(length).ok_or(io::ErrorKind::UnexpectedEof)?;
            handle.bytes_at(end, length)
        };
        let script_length = previous(1)?[0];
        let script = PostScript::decode(&previous(script_length.into())?[..])?;
        let mut footer = Vec::new();
        Decompressor::new(previous(script.footer_length())?.into(), compression, Vec::new())
            .read_to_end(&mut footer)?;
        Ok(Footer::decode(&footer[..])?)
    };
    guarded(read).map_err(|error| {
        let reason = &error.message;
        error!(Spark, "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", "It is not ORC, or is cut short: {reason}")
    })
}

pub fn fields(footer: &Footer) -> Result<Vec<Field>> {
    match spark_type(&footer.types, &mut 0)? {
        DataType::Struct(fields) => Ok(fields.to_vec()),
        _ => Err(damaged("Its rows are not structs.")),
    }
}

/// Types are listed in preorder. `next` is the position of the one to read.
fn spark_type(types: &[Type], next: &mut usize) -> Result<DataType> {
    let stored = types.get(*next).ok_or_else(|| damaged("Its list of types is cut short."))?;
    *next += 1;
    let parts = deep(|| stored.subtypes.iter().map(|_| spark_type(types, next)).collect::<Result<Vec<_>>>())?;
    let named = stored.attributes.iter().find(|pair| pair.key() == SPARK_TYPE);
    if let Some(Ok(named)) = named.map(|pair| DataType::from_json(&pair.value().into())) {
        return Ok(named.without_char());
    }
    Ok(match (stored.kind(), &parts[..]) {
        (Kind::Boolean, _) => DataType::Boolean,
        (Kind::Byte, _) => DataType::Byte,
        (Kind::Short, _) => DataType::Short,
        (Kind::Int, _) => DataType::Int,
        (Kind::Long, _) => DataType::Long,
        (Kind::Float, _) => DataType::Float,
        (Kind::Double, _) => DataType::Double,
        (Kind::String | Kind::Char | Kind::Varchar, _) => DataType::STRING,
        (Kind::Binary, _) => DataType::Binary,
        (Kind::Date, _) => DataType::Date,
        (Kind::Timestamp | Kind::TimestampInstant, _) => DataType::Timestamp,
        (Kind::Decimal, _) if (stored.scale().max(1)..=38).contains(&stored.precision()) => {
            DataType::Decimal(stored.precision() as u8, stored.scale() as u8)
        }
        (Kind::List, [element]) => DataType::array(element.clone(), true),
        (Kind::Map, [key, value]) => DataType::map(key.clone(), value.clone(), true),
        (Kind::Struct, _) => DataType::structure(
            stored.field_names.iter().zip(parts).map(|(name, part)| Field::new(&**name, part, true)),
        ),
        (kind, _) => return Err(Error::not_built(format_args!("this ORC {} type", kind.as_str_name()))),
    })
}

/// The types that ORC has below this one.
pub fn parts(data_type: &DataType) -> Vec<DataType> {
    match data_type {
        DataType::Map(key, value, _) => vec![(**key).clone(), (**value).clone()],
        other => other.child_types(),
    }
}

/// Appends the type and those in it, and returns its position.
pub fn add_type(data_type: &DataType, types: &mut Vec<Type>) -> u32 {
    let mut stored = Type::default();
    let kind = match data_type {
        DataType::Boolean => Kind::Boolean,
        DataType::Byte => Kind::Byte,
        DataType::Short => Kind::Short,
        DataType::Int | DataType::YearMonth(..) => Kind::Int,
        DataType::Float => Kind::Float,
        DataType::Double => Kind::Double,
        DataType::Binary => Kind::Binary,
        DataType::Date => Kind::Date,
        DataType::Timestamp => Kind::Timestamp,
        DataType::Decimal(precision, scale) => {
            (stored.precision, stored.scale) = (Some((*precision).into()), Some((*scale).into()));
            Kind::Decimal
        }
        DataType::Array(..) => Kind::List,
        DataType::Map(..) => Kind::Map,
        DataType::Struct(fields) => {
            stored.field_names = fields.iter().map(|field| field.name.to_string()).collect();
            Kind::Struct
        }
        _ if data_type.is_string() => Kind::String,
        _ => Kind::Long,
    };
    if matches!(kind, Kind::Int | Kind::Long) && !data_type.is_integral() {
        stored.attributes.push(StringPair { key: Some(SPARK_TYPE.into()), value: Some(data_type.to_string()) });
    }
    stored.set_kind(kind);
    let position = types.len();
    types.push(stored);
    types[position].subtypes = deep(|| parts(data_type).iter().map(|part| add_type(part, types)).collect());
    position as u32
}
