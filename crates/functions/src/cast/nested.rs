//! Casts of arrays, maps and structs.

use arrow::array::{Array, ArrayRef, AsArray, ListArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::expr::CastMode;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::types::Layout;
use firesteel_plan::{DataType, Result, deep};

use super::Conversion;

pub fn kernel(cast: &Conversion) -> Result<ScalarKernel> {
    let children = cast.from.child_types().into_iter().zip(cast.to.child_types());
    let mut kernels: Vec<ScalarKernel> =
        deep(|| children.map(|(from, to)| cast.between(&from, &to).kernel()).collect::<Result<_>>())?;
    let (layout, checks_keys) = (cast.to.layout(), matches!(cast.to, DataType::Map(..)) && cast.mode != CastMode::Ansi);
    Ok(Box::new(move |args, rows| {
        let array = args[0].to_array(rows)?;
        let mut convert = |at: usize, child: ArrayRef| deep(|| kernels[at](&[child.clone().into()], child.len()));
        if layout == Layout::Struct {
            let fields = visible_fields(&array)?.into_iter().enumerate().map(|(at, field)| convert(at, field));
            return Ok(struct_array(fields.collect::<Result<_>>()?, array.nulls().cloned(), rows));
        }
        let (offsets, items) = visible_items(array.as_list())?;
        let items = convert(0, items)?;
        let nulls = if checks_keys { without_null_keys(&array, &offsets, &items) } else { array.nulls().cloned() };
        Ok(list_array(offsets, items, nulls))
    }))
}

/// The fields of a struct, NULL wherever the struct is, so that no hidden value can fail a cast.
pub fn visible_fields(array: &dyn Array) -> Result<Vec<ArrayRef>> {
    array.as_struct().columns().iter().map(|field| with_parent_nulls(field, array.nulls())).collect()
}

pub fn with_parent_nulls(field: &ArrayRef, parent: Option<&NullBuffer>) -> Result<ArrayRef> {
    match parent.filter(|parent| parent.null_count() > 0) {
        None => Ok(field.clone()),
        Some(parent) => Ok(arrow::compute::nullif(field, &(!parent.inner()).into())?),
    }
}

/// The elements of the lists that are not NULL, and nothing else, with their offsets.
pub fn visible_items(list: &ListArray) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let offsets = list.offsets();
    let range = |row: usize| offsets[row] as u32..offsets[row + usize::from(list.is_valid(row))] as u32;
    let visible = OffsetBuffer::from_lengths((0..list.len()).map(|row| range(row).len()));
    let (start, count) = (offsets[0] as usize, visible[list.len()] as usize);
    if offsets[list.len()] as usize - start == count {
        return Ok((visible, list.values().slice(start, count)));
    }
    Ok((visible, take(list.values(), &UInt32Array::from_iter_values((0..list.len()).flat_map(range)), None)?))
}

/// A map whose key could not be cast is NULL.
fn without_null_keys(maps: &dyn Array, offsets: &OffsetBuffer<i32>, entries: &dyn Array) -> Option<NullBuffer> {
    let keys = entries.as_struct().column(0);
    if keys.null_count() == 0 {
        return maps.nulls().cloned();
    }
    let has_keys = |row: usize| (offsets[row]..offsets[row + 1]).all(|at| keys.is_valid(at as usize));
    Some((0..maps.len()).map(|row| maps.is_valid(row) && has_keys(row)).collect())
}
