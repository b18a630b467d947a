//! The streams into which ORC divides a column of a stripe.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::{cast, filter, is_not_null};
use arrow::datatypes::{DataType as Arrow, Decimal128Type, Float32Type, Float64Type, Int8Type, Int64Type};
use firesteel_plan::calendar::MICROS_PER_SECOND;
use firesteel_plan::interchange::reachable_items;
use firesteel_plan::types::Layout;
use firesteel_plan::{DataType, Result, TimeZone, deep};
use orc_rust::proto::stream::Kind;

use super::runs::{encode_bits, encode_bytes, encode_integers, push_signed};
use super::schema::parts;

/// 2015-01-01, from which ORC counts.
const EPOCH_SECONDS: i64 = 1_420_070_400;

/// Only values that are not NULL are stored, and only under parents that are not.
pub struct ColumnStreams {
    data_type: DataType,
    present: Vec<bool>,
    bytes: Vec<u8>,
    integers: Vec<i64>,
    /// Lengths, scales or nanoseconds.
    extra: Vec<i64>,
    children: Vec<ColumnStreams>,
}

impl ColumnStreams {
    pub fn new(data_type: &DataType) -> Self {
        let children = deep(|| parts(data_type).iter().map(Self::new).collect());
        let data_type = data_type.clone();
        Self { data_type, present: Vec::new(), bytes: Vec::new(), integers: Vec::new(), extra: Vec::new(), children }
    }

    pub fn size(&self) -> usize {
        let own = self.present.len() + self.bytes.len() + 8 * (self.integers.len() + self.extra.len());
        own + deep(|| self.children.iter().map(Self::size).sum::<usize>())
    }

    /// Timestamps are stored as the wall-clock time in `zone`.
    pub fn append(&mut self, array: &ArrayRef, zone: &TimeZone) -> Result<()> {
        let present = is_not_null(array)?;
        self.present.extend(present.values());
        let values = filter(array, &present)?;
        let children = match self.data_type.layout() {
            Layout::Struct => values.as_struct().columns().to_vec(),
            Layout::List => {
                let (offsets, items) = reachable_items(values.as_list())?;
                self.extra.extend(offsets.lengths().map(|length| length as i64));
                if self.children.len() == 2 { items.as_struct().columns().to_vec() } else { vec![items] }
            }
            _ => return self.append_atoms(&values, zone),
        };
        self.children.iter_mut().zip(&children).try_for_each(|(child, array)| deep(|| child.append(array, zone)))
    }

    fn append_atoms(&mut self, values: &ArrayRef, zone: &TimeZone) -> Result<()> {
        match (&self.data_type, self.data_type.layout()) {
            (_, Layout::Boolean) => self.bytes.extend(values.as_boolean().values().iter().map(u8::from)),
            (_, Layout::I8) => {
                self.bytes.extend(values.as_primitive::<Int8Type>().values().iter().map(|value| *value as u8))
            }
            (_, Layout::F32) => self
                .bytes
                .extend(values.as_primitive::<Float32Type>().values().iter().flat_map(|value| value.to_le_bytes())),
            (_, Layout::F64) => self
                .bytes
                .extend(values.as_primitive::<Float64Type>().values().iter().flat_map(|value| value.to_le_bytes())),
            (_, Layout::Text | Layout::Bytes) => {
                for value in cast(values, &Arrow::BinaryView)?.as_binary_view().iter().flatten() {
                    self.bytes.extend_from_slice(value);
                    self.extra.push(value.len() as i64);
                }
            }
            (DataType::Decimal(_, scale), layout) => {
                let push = |unscaled| push_signed(&mut self.bytes, unscaled);
                match layout {
                    Layout::I64 => values
                        .as_primitive::<Int64Type>()
                        .values()
                        .iter()
                        .map(|value| i128::from(*value))
                        .for_each(push),
                    _ => values.as_primitive::<Decimal128Type>().values().iter().copied().for_each(push),
                }
                self.extra.extend(std::iter::repeat_n(i64::from(*scale), values.len()));
            }
            (DataType::Timestamp, _) => {
                for micros in values.as_primitive::<Int64Type>().values() {
                    let local = zone.to_local(*micros).unwrap_or(*micros);
                    let (seconds, fraction) =
                        (local.div_euclid(MICROS_PER_SECOND), local.rem_euclid(MICROS_PER_SECOND));
                    // Readers undo the way in which Java once rounded times before 1970 towards zero.
                    self.integers.push(seconds + i64::from(seconds < 0 && fraction >= 1000) - EPOCH_SECONDS);
                    // The low three bits count the zeros that were dropped, less one.
                    self.extra.push(if fraction == 0 { 0 } else { fraction << 3 | 2 });
                }
            }
            _ => self.integers.extend(cast(values, &Arrow::Int64)?.as_primitive::<Int64Type>().values()),
        }
        Ok(())
    }

    /// Appends the encoded streams of this column and then of those in it, one list for each.
    pub fn finish(self, columns: &mut Vec<Vec<(Kind, Vec<u8>)>>) {
        let mut streams =
            Vec::from_iter(self.present.contains(&false).then(|| (Kind::Present, encode_bits(&self.present))));
        let (integers, extra) =
            (|| encode_integers(&self.integers, true), |is_signed| encode_integers(&self.extra, is_signed));
        streams.extend(match (&self.data_type, self.data_type.layout()) {
            (_, Layout::Struct) => Vec::new(),
            (_, Layout::List) => vec![(Kind::Length, extra(false))],
            (_, Layout::Boolean) => {
                vec![(Kind::Data, encode_bits(&self.bytes.iter().map(|bit| *bit == 1).collect::<Vec<_>>()))]
            }
            (_, Layout::I8) => vec![(Kind::Data, encode_bytes(&self.bytes))],
            (_, Layout::F32 | Layout::F64) => vec![(Kind::Data, self.bytes)],
            (_, Layout::Text | Layout::Bytes) => vec![(Kind::Data, self.bytes), (Kind::Length, extra(false))],
            (DataType::Decimal(..), _) => vec![(Kind::Data, self.bytes), (Kind::Secondary, extra(true))],
            (DataType::Timestamp, _) => vec![(Kind::Data, integers()), (Kind::Secondary, extra(false))],
            _ => vec![(Kind::Data, integers())],
        });
        columns.push(streams);
        self.children.into_iter().for_each(|child| deep(|| child.finish(columns)));
    }
}
