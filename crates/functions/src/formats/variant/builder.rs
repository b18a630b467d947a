//! Writes the Parquet variant encoding as Spark does, reusing its buffers from row to row.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewBuilder, NullBufferBuilder};
use firesteel_plan::batch::struct_array;
use firesteel_plan::{DataType, Error, Result, Value, deep, error, fail};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::reader::{Atom, Shape, VERSION, Variant, basic, compare_keys, digit_count, primitive};

/// Spark's limit on the bytes of one value.
const SIZE_LIMIT: usize = 128 << 20;

/// A column of variants.
pub struct Variants {
    builder: Builder,
    values: BinaryViewBuilder,
    metadata: BinaryViewBuilder,
    nulls: NullBufferBuilder,
}

impl Default for Variants {
    fn default() -> Self {
        let (values, metadata) = Default::default();
        Self { builder: Builder::default(), values, metadata, nulls: NullBufferBuilder::new(0) }
    }
}

impl Variants {
    /// Adds the one value that `write` writes, or NULL if it returns false. Nothing is added if it fails.
    pub fn append(&mut self, write: impl FnOnce(&mut Builder) -> Result<bool>) -> Result<()> {
        let parts = self.builder.build(write)?;
        let [value, metadata] = parts.unwrap_or_default();
        self.values.append_value(value);
        self.metadata.append_value(metadata);
        self.nulls.append(parts.is_some());
        Ok(())
    }

    pub fn finish(&mut self) -> ArrayRef {
        let (rows, nulls) = (self.nulls.len(), self.nulls.finish());
        struct_array(vec![Arc::new(self.values.finish()), Arc::new(self.metadata.finish())], nulls, rows)
    }

    /// A column with what `write` writes for each row.
    pub fn collect(rows: usize, mut write: impl FnMut(&mut Builder, usize) -> Result<bool>) -> Result<ArrayRef> {
        let mut column = Self::default();
        (0..rows).try_for_each(|row| column.append(|builder| write(builder, row)))?;
        Ok(column.finish())
    }
}

pub fn check_size(bytes: usize) -> Result<()> {
    if bytes > SIZE_LIMIT {
        fail!(Runtime, "VARIANT_SIZE_LIMIT", "A variant cannot be larger than {sizeLimit}.", sizeLimit = "128.0 MiB");
    }
    Ok(())
}

pub fn duplicate_key(key: &str) -> Error {
    error!(Runtime, "VARIANT_DUPLICATE_KEY", "An object cannot have the key {key} twice.", key = key)
}

/// One variant.
#[derive(Default)]
pub struct Builder {
    value: Vec<u8>,
    /// The members of the containers that are open.
    members: Vec<Member>,
    keys: Dictionary,
    scratch: Vec<u8>,
    /// Whether the last of equal keys wins. Otherwise they are an error.
    pub allows_duplicate_keys: bool,
}

struct Member {
    key: usize,
    start: usize,
}

#[derive(Default)]
struct Dictionary {
    text: String,
    ends: Vec<usize>,
    ids: HashTable<usize>,
    hasher: RandomState,
}

fn nth<'a>(text: &'a str, ends: &[usize], id: usize) -> &'a str {
    &text[id.checked_sub(1).map_or(0, |previous| ends[previous])..ends[id]]
}

impl Dictionary {
    fn name(&self, id: usize) -> &str {
        nth(&self.text, &self.ends, id)
    }

    fn id(&mut self, key: &str) -> usize {
        let hash = self.hasher.hash_one(key);
        if let Some(id) = self.ids.find(hash, |id| self.name(*id) == key) {
            return *id;
        }
        self.text.push_str(key);
        self.ends.push(self.text.len());
        let rehash = |id: &usize| self.hasher.hash_one(nth(&self.text, &self.ends, *id));
        *self.ids.insert_unique(hash, self.ends.len() - 1, rehash).get()
    }
}

/// The bytes that hold numbers up to `largest`.
fn width_of(largest: usize) -> usize {
    largest.checked_ilog2().unwrap_or(0) as usize / 8 + 1
}

fn write_table(out: &mut Vec<u8>, width: usize, numbers: impl IntoIterator<Item = usize>) {
    numbers.into_iter().for_each(|number| out.extend_from_slice(&number.to_le_bytes()[..width]));
}

impl Builder {
    /// The value and the metadata of the one value that `write` writes, unless it returns false.
    pub fn build(&mut self, write: impl FnOnce(&mut Self) -> Result<bool>) -> Result<Option<[&[u8]; 2]>> {
        self.clear();
        let is_valid = write(self)?;
        check_size(self.value.len())?;
        self.write_metadata();
        Ok(is_valid.then_some([&self.value, &self.scratch]))
    }

    fn clear(&mut self) {
        self.value.clear();
        self.members.clear();
        self.keys.text.clear();
        self.keys.ends.clear();
        self.keys.ids.clear();
    }

    /// The bytes written so far.
    pub fn size(&self) -> usize {
        self.value.len()
    }

    fn write_metadata(&mut self) {
        let Dictionary { text, ends, .. } = &self.keys;
        let width = width_of(text.len().max(ends.len()));
        self.scratch.clear();
        self.scratch.push(VERSION | (width as u8 - 1) << 6);
        write_table(&mut self.scratch, width, [ends.len(), 0].into_iter().chain(ends.iter().copied()));
        self.scratch.extend_from_slice(text.as_bytes());
    }

    fn primitive(&mut self, code: u8, parts: &[&[u8]]) {
        self.value.push(code << 2 | basic::PRIMITIVE);
        parts.iter().for_each(|part| self.value.extend_from_slice(part));
    }

    pub fn null(&mut self) {
        self.primitive(primitive::NULL, &[]);
    }

    pub fn atom(&mut self, atom: Atom) {
        use primitive::*;
        match atom {
            Atom::Boolean(value) => self.primitive(if value { TRUE } else { FALSE }, &[]),
            Atom::Long(value) => {
                let step = [8, 16, 32].into_iter().take_while(|bits| !matches!(value >> (bits - 1), 0 | -1)).count();
                self.primitive(INT8 + step as u8, &[&value.to_le_bytes()[..1 << step]]);
            }
            Atom::Decimal(unscaled, scale) => {
                let precision = digit_count(unscaled).max(scale);
                let step = u8::from(precision > 9) + u8::from(precision > 18);
                self.primitive(DECIMAL4 + step, &[&[scale], &unscaled.to_le_bytes()[..4 << step]]);
            }
            Atom::Float(value) => self.primitive(FLOAT, &[&value.to_le_bytes()]),
            Atom::Double(value) => self.primitive(DOUBLE, &[&value.to_le_bytes()]),
            Atom::Date(days) => self.primitive(DATE, &[&days.to_le_bytes()]),
            Atom::Timestamp(micros) => self.primitive(TIMESTAMP, &[&micros.to_le_bytes()]),
            Atom::TimestampNtz(micros) => self.primitive(TIMESTAMP_NTZ, &[&micros.to_le_bytes()]),
            Atom::Text(text) if text.len() < 64 => {
                self.value.push((text.len() as u8) << 2 | basic::SHORT_STRING);
                self.value.extend_from_slice(text.as_bytes());
            }
            Atom::Text(text) => self.primitive(STRING, &[&(text.len() as u32).to_le_bytes(), text.as_bytes()]),
            Atom::Bytes(bytes) => self.primitive(BINARY, &[&(bytes.len() as u32).to_le_bytes(), bytes]),
            Atom::Uuid(bytes) => self.primitive(UUID, &[&bytes]),
        }
    }

    /// Announces the next value as an element of the array that is being filled.
    pub fn element(&mut self) -> &mut Self {
        self.members.push(Member { key: 0, start: self.value.len() });
        self
    }

    /// Announces the next value as a field of the object that is being filled.
    pub fn field(&mut self, key: &str) -> &mut Self {
        self.members.push(Member { key: self.keys.id(key), start: self.value.len() });
        self
    }

    pub fn array(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (start, first) = (self.value.len(), self.members.len());
        deep(|| fill(self))?;
        self.close(start, first, None)
    }

    pub fn object(&mut self, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (start, first) = (self.value.len(), self.members.len());
        deep(|| fill(self))?;
        let keys = &self.keys;
        self.members[first..]
            .sort_unstable_by(|a, b| compare_keys(keys.name(a.key), keys.name(b.key)).then(b.start.cmp(&a.start)));
        if let Some(pair) = self.members[first..].windows(2).find(|pair| pair[0].key == pair[1].key) {
            if !self.allows_duplicate_keys {
                return Err(duplicate_key(keys.name(pair[0].key)));
            }
            let mut members = self.members.split_off(first);
            members.dedup_by_key(|member| member.key);
            self.members.extend(members);
        }
        let largest_id = self.members[first..].iter().map(|member| member.key).max();
        self.close(start, first, Some(width_of(largest_id.unwrap_or(0))))
    }

    /// Puts a container's header before its data. Only an object has ids.
    fn close(&mut self, start: usize, first: usize, id_width: Option<usize>) -> Result<()> {
        check_size(self.value.len())?;
        let (members, size, header) = (&self.members[first..], self.value.len() - start, &mut self.scratch);
        let (is_large, offset_width) = (members.len() > 0xFF, width_of(size));
        let (kind, layout) = match id_width {
            Some(width) => (basic::OBJECT, u8::from(is_large) << 2 | (width as u8 - 1)),
            None => (basic::ARRAY, u8::from(is_large)),
        };
        header.clear();
        header.push(layout << 4 | (offset_width as u8 - 1) << 2 | kind);
        write_table(header, if is_large { 4 } else { 1 }, [members.len()]);
        write_table(header, id_width.unwrap_or(0), members.iter().map(|member| member.key));
        write_table(header, offset_width, members.iter().map(|member| member.start - start).chain([size]));
        self.value.splice(start..start, header.iter().copied());
        self.members.truncate(first);
        Ok(())
    }

    pub fn copy(&mut self, variant: Variant) -> Result<()> {
        self.copy_where(variant, &|_, _| true)
    }

    /// Copies without the members that fail `keep`, which is given a member and whether it is in an array.
    pub fn copy_where(&mut self, variant: Variant, keep: &impl Fn(Variant, bool) -> bool) -> Result<()> {
        match variant.shape()? {
            Shape::Null => self.null(),
            Shape::Atom(atom) => self.atom(atom),
            Shape::Array(array) => self.array(|out| {
                array.items().try_for_each(|item| {
                    item.and_then(|item| if keep(item, true) { out.element().copy_where(item, keep) } else { Ok(()) })
                })
            })?,
            Shape::Object(object) => self.object(|out| {
                object.fields().try_for_each(|field| {
                    let (key, value) = field?;
                    if keep(value, false) { out.field(key).copy_where(value, keep) } else { Ok(()) }
                })
            })?,
        }
        Ok(())
    }

    /// A SQL value. Maps and structs become objects.
    pub fn value(&mut self, value: &Value, data_type: &DataType) -> Result<()> {
        let atom = match (value, data_type) {
            (Value::Null, _) => {
                self.null();
                return Ok(());
            }
            (Value::List(_) | Value::Struct(_), _) => return self.nested_value(value, data_type),
            (Value::Boolean(value), _) => Atom::Boolean(*value),
            (Value::Float(value), _) => Atom::Float(*value),
            (Value::Double(value), _) => Atom::Double(*value),
            (Value::Decimal(unscaled), DataType::Decimal(_, scale)) => Atom::Decimal(*unscaled, *scale),
            (Value::Text(text), _) => Atom::Text(text),
            (Value::Bytes(bytes), _) => Atom::Bytes(bytes),
            (Value::Int(days), DataType::Date) => Atom::Date(*days),
            (Value::Long(micros), DataType::Timestamp) => Atom::Timestamp(*micros),
            (Value::Long(micros), DataType::TimestampNtz) => Atom::TimestampNtz(*micros),
            _ => Atom::Long(value.as_i64().filter(|_| data_type.is_integral()).ok_or_else(|| unsupported(data_type))?),
        };
        self.atom(atom);
        Ok(())
    }

    fn nested_value(&mut self, value: &Value, data_type: &DataType) -> Result<()> {
        let mut items = value.items().iter();
        match data_type {
            DataType::Array(element, _) => {
                self.array(|out| items.try_for_each(|item| out.element().value(item, element)))
            }
            DataType::Map(_, value_type, _) => self.object(|out| {
                items
                    .map(Value::items)
                    .try_for_each(|entry| out.field(entry[0].as_str().unwrap_or_default()).value(&entry[1], value_type))
            }),
            DataType::Struct(fields) => self.object(|out| {
                fields
                    .iter()
                    .zip(items)
                    .try_for_each(|(field, item)| out.field(&field.name).value(item, &field.data_type))
            }),
            _ => self.copy(Variant::of(value).ok_or_else(|| unsupported(data_type))?),
        }
    }
}

fn unsupported(data_type: &DataType) -> Error {
    Error::not_built(format_args!("{} values in a variant", data_type.quoted()))
}
