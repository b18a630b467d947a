//! A growing column of any type, from which the last rows can be taken back.

use std::mem::take;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float32Array, Float64Array, Int8Array, Int16Array,
    Int32Array, Int64Array, NullBufferBuilder, StringViewArray, make_view,
};
use arrow::buffer::{Buffer, OffsetBuffer};
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::types::Layout;
use firesteel_plan::{DataType, Result, Value, deep};

use crate::formats::variant;

const LONGEST_INLINE_VIEW: usize = 12;

/// A value that is pushed with a method for another layout becomes NULL.
pub struct Builder {
    valid: NullBufferBuilder,
    data: Data,
    variant: Option<Box<variant::Builder>>,
}

enum Data {
    /// Every layout of up to 64 bits: booleans, integers and the bits of doubles.
    Words(Vec<i64>, Layout),
    Wide(Vec<i128>),
    Views {
        views: Vec<u128>,
        heap: Vec<u8>,
        is_text: bool,
    },
    /// With where each list ends.
    List(Vec<i32>, Box<Builder>),
    Struct(Vec<Builder>),
    Values(Vec<Value>, DataType),
}

impl Builder {
    pub fn new(data_type: &DataType) -> Self {
        let mut children = deep(|| data_type.child_types().iter().map(Self::new).collect::<Vec<_>>());
        let data = match data_type.layout() {
            Layout::I128 => Data::Wide(Vec::new()),
            layout @ (Layout::Text | Layout::Bytes) => {
                Data::Views { views: Vec::new(), heap: Vec::new(), is_text: layout == Layout::Text }
            }
            Layout::List => Data::List(Vec::new(), Box::new(children.remove(0))),
            Layout::Struct => Data::Struct(children),
            Layout::Interval => Data::Values(Vec::new(), data_type.clone()),
            layout => Data::Words(Vec::new(), layout),
        };
        Self { valid: NullBufferBuilder::new(0), data, variant: None }
    }

    pub fn len(&self) -> usize {
        self.valid.len()
    }

    pub fn is_empty(&self) -> bool {
        self.valid.is_empty()
    }

    /// The fields of a struct, or the one column of a list's items.
    pub fn children(&mut self) -> &mut [Builder] {
        match &mut self.data {
            Data::List(_, items) => std::slice::from_mut(items),
            Data::Struct(fields) => fields,
            _ => &mut [],
        }
    }

    pub fn push_null(&mut self) {
        self.fill_slot();
        self.valid.append_null();
    }

    /// Ends a list or struct whose parts have been pushed to [`Self::children`]. A field that got none is NULL.
    pub fn close(&mut self) {
        self.fill_slot();
        self.valid.append_non_null();
    }

    fn fill_slot(&mut self) {
        let row = self.len();
        match &mut self.data {
            Data::Words(words, _) => words.push(0),
            Data::Wide(values) => values.push(0),
            Data::Views { views, .. } => views.push(0),
            Data::List(ends, items) => ends.push(items.len() as i32),
            Data::Struct(fields) => fields.iter_mut().filter(|field| field.len() == row).for_each(Self::push_null),
            Data::Values(values, _) => values.push(Value::Null),
        }
    }

    /// A boolean as 0 or 1, or any value that is stored as an integer. It must fit the type.
    #[inline]
    pub fn push_integer(&mut self, value: i128) {
        match &mut self.data {
            Data::Words(words, _) => words.push(value as i64),
            Data::Wide(values) => values.push(value),
            _ => return self.push_null(),
        }
        self.valid.append_non_null();
    }

    #[inline]
    pub fn push_real(&mut self, value: f64) {
        self.push_integer(value.to_bits().into());
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) {
        self.push_view(text.as_bytes());
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        match self.data {
            Data::Views { is_text: true, .. } => self.push_text(&String::from_utf8_lossy(bytes)),
            _ => self.push_view(bytes),
        }
    }

    #[inline]
    fn push_view(&mut self, bytes: &[u8]) {
        let Data::Views { views, heap, .. } = &mut self.data else { return self.push_null() };
        assert!(heap.len() + bytes.len() <= u32::MAX as usize, "a batch holds more than 4 GiB of text");
        views.push(make_view(bytes, 0, heap.len() as u32));
        if bytes.len() > LONGEST_INLINE_VIEW {
            heap.extend_from_slice(bytes);
        }
        self.valid.append_non_null();
    }

    /// Pushes the variant that `write` writes, or nothing if it fails.
    pub(crate) fn push_variant(&mut self, write: impl FnOnce(&mut variant::Builder) -> Result<()>) -> Result<()> {
        let parts = self.variant.get_or_insert_default().build(|out| write(out).map(|()| true))?;
        if let Data::Struct(fields) = &mut self.data {
            fields.iter_mut().zip(parts.unwrap_or_default()).for_each(|(field, bytes)| field.push_bytes(bytes));
        }
        self.close();
        Ok(())
    }

    pub fn push_value(&mut self, value: &Value) {
        match (value, &mut self.data) {
            (Value::Null, _) => self.push_null(),
            (_, Data::Values(values, _)) => {
                values.push(value.clone());
                self.valid.append_non_null();
            }
            (Value::Boolean(value), _) => self.push_integer((*value).into()),
            (Value::Float(_) | Value::Double(_), _) => self.push_real(value.as_f64().unwrap_or_default()),
            (Value::Text(_) | Value::Bytes(_), _) => self.push_bytes(value.as_bytes().unwrap_or_default()),
            (Value::List(items), Data::List(_, builder)) => {
                items.iter().for_each(|item| deep(|| builder.push_value(item)));
                self.close();
            }
            (Value::Struct(parts), Data::Struct(fields)) => {
                fields.iter_mut().zip(parts.iter()).for_each(|(field, part)| deep(|| field.push_value(part)));
                self.close();
            }
            _ => self.push_integer(value.as_i128().unwrap_or_default()),
        }
    }

    /// Keeps the first `rows` rows, and drops the parts of an unfinished one.
    pub fn truncate(&mut self, rows: usize) {
        self.valid.truncate(rows);
        match &mut self.data {
            Data::Words(words, _) => words.truncate(rows),
            Data::Wide(values) => values.truncate(rows),
            Data::Views { views, .. } => views.truncate(rows),
            Data::List(ends, items) => {
                ends.truncate(rows);
                deep(|| items.truncate(ends.last().map_or(0, |end| *end as usize)));
            }
            Data::Struct(fields) => fields.iter_mut().for_each(|field| deep(|| field.truncate(rows))),
            Data::Values(values, _) => values.truncate(rows),
        }
    }

    /// The rows so far. The builder starts afresh.
    pub fn finish(&mut self) -> ArrayRef {
        let (rows, nulls) = (self.len(), self.valid.finish().filter(|nulls| nulls.null_count() > 0));
        match &mut self.data {
            Data::Words(words, layout) => {
                let words = words.drain(..);
                let real = |word: i64| f64::from_bits(word as u64);
                match layout {
                    Layout::Boolean => Arc::new(BooleanArray::new(words.map(|word| word != 0).collect(), nulls)),
                    Layout::I8 => Arc::new(Int8Array::new(words.map(|word| word as i8).collect(), nulls)),
                    Layout::I16 => Arc::new(Int16Array::new(words.map(|word| word as i16).collect(), nulls)),
                    Layout::I32 => Arc::new(Int32Array::new(words.map(|word| word as i32).collect(), nulls)),
                    Layout::F32 => Arc::new(Float32Array::new(words.map(|word| real(word) as f32).collect(), nulls)),
                    Layout::F64 => Arc::new(Float64Array::new(words.map(real).collect(), nulls)),
                    _ => Arc::new(Int64Array::new(words.collect(), nulls)),
                }
            }
            Data::Wide(values) => Arc::new(Decimal128Array::new(take(values).into(), nulls)),
            Data::Views { views, heap, is_text } => {
                let (views, buffers) = (take(views).into(), vec![Buffer::from_vec(take(heap))]);
                if *is_text {
                    // SAFETY: `push_view` made each view for bytes that it put in this one buffer at that offset,
                    // and a text column is given only `str`s.
                    Arc::new(unsafe { StringViewArray::new_unchecked(views, buffers, nulls) })
                } else {
                    Arc::new(BinaryViewArray::new(views, buffers, nulls))
                }
            }
            Data::List(ends, items) => {
                let offsets = OffsetBuffer::new(std::iter::once(0).chain(ends.drain(..)).collect());
                list_array(offsets, deep(|| items.finish()), nulls)
            }
            Data::Struct(fields) => struct_array(deep(|| fields.iter_mut().map(Self::finish).collect()), nulls, rows),
            Data::Values(values, data_type) => Value::array_of(&take(values), data_type),
        }
    }
}
