//! SQL's equality and order, for values of any type: NaN is the greatest number and equals itself, -0.0 equals 0.0,
//! strings follow their collation, and NULLs inside nested values are equal and come first.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewBuilder, DynComparator, make_comparator};
use arrow::compute::SortOptions;
use arrow::datatypes::{Float32Type, Float64Type};
use arrow::row::{RowConverter, Rows, SortField};
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::function::{Accepts, Kernel, Returns, param};
use firesteel_plan::types::Layout;
use firesteel_plan::{Callee, Collation, DataType, Expr, Function, Op, Result, Settings};

use crate::collections::lists::Lists;

/// Whether stored values compare, bit for bit, as SQL values do.
pub fn is_plain(data_type: &DataType) -> bool {
    !data_type.any(&|part| {
        part.is_floating()
            || matches!(part, DataType::Map(..))
            || part.collation().is_some_and(|name| name != Collation::BINARY)
    })
}

/// An array of the same shape, with one NaN, one zero, collation keys in place of collated strings, and the entries
/// of maps in the order of their keys.
pub fn normalize(array: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    if is_plain(data_type) {
        return Ok(array.clone());
    }
    if let Some(collation) = data_type.collation() {
        return crate::strings::collation_keys(array, collation);
    }
    let children = data_type.child_types();
    Ok(match data_type.layout() {
        Layout::F32 => {
            let floats = array.as_primitive::<Float32Type>();
            Arc::new(floats.unary::<_, Float32Type>(|x| if x.is_nan() { f32::NAN } else { x + 0.0 }))
        }
        Layout::F64 => {
            let doubles = array.as_primitive::<Float64Type>();
            Arc::new(doubles.unary::<_, Float64Type>(|x| if x.is_nan() { f64::NAN } else { x + 0.0 }))
        }
        Layout::List => {
            let list = array.as_list::<i32>();
            let lists =
                list_array(list.offsets().clone(), normalize(list.values(), &children[0])?, list.nulls().cloned());
            if matches!(data_type, DataType::Map(..)) { sort_entries(lists)? } else { lists }
        }
        _ => {
            let fields = array.as_struct().columns().iter().zip(&children);
            let fields = fields.map(|(field, data_type)| normalize(field, data_type)).collect::<Result<_>>()?;
            struct_array(fields, array.nulls().cloned(), array.len())
        }
    })
}

fn sort_entries(maps: ArrayRef) -> Result<ArrayRef> {
    let (rows, maps) = (maps.len(), Lists::of(&maps.into()));
    let (keys, mut picked) = (maps.field(0).items, maps.pick_all(rows)?);
    let compare = make_comparator(&keys, &keys, SortOptions::default())?;
    for row in 0..rows {
        let range = picked.range(row);
        picked.positions[range].sort_unstable_by(|a, b| compare(*a as usize, *b as usize));
    }
    picked.take_from(&maps.items)
}

/// For each value, NULL included, bytes that are equal and ordered as the values are. NULL comes first.
pub fn byte_keys(array: &ArrayRef, data_type: &DataType) -> Result<Rows> {
    let array = normalize(array, data_type)?;
    Ok(RowConverter::new(vec![SortField::new(array.data_type().clone())])?.convert_columns(&[array])?)
}

/// Compares a position in `left` with one in `right`. NULL comes first, and equals NULL.
pub fn comparator(left: &ArrayRef, right: &ArrayRef, data_type: &DataType) -> Result<DynComparator> {
    let normal_left = normalize(left, data_type)?;
    let normal_right = if Arc::ptr_eq(left, right) { normal_left.clone() } else { normalize(right, data_type)? };
    Ok(make_comparator(&normal_left, &normal_right, SortOptions::default())?)
}

fn has_children(data_type: &DataType) -> bool {
    matches!(data_type.layout(), Layout::List | Layout::Struct)
}

/// The type of the [`keys`] of values of `data_type`.
pub fn key_type(data_type: &DataType) -> DataType {
    let is_encoded = has_children(data_type) || (data_type.is_string() && !is_plain(data_type));
    if is_encoded { DataType::Binary } else { data_type.clone() }
}

/// A flat array whose stored values are equal and ordered exactly when those of `array` are in SQL. NULL stays NULL.
pub fn keys(array: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    if !has_children(data_type) {
        return normalize(array, data_type);
    }
    let mut keys = BinaryViewBuilder::with_capacity(array.len());
    for (row, key) in byte_keys(array, data_type)?.iter().enumerate() {
        keys.append_option(array.is_valid(row).then_some(key.data()));
    }
    Ok(Arc::new(keys.finish()))
}

/// An expression for the [`keys`] of `expr`; `expr` itself if it is its own key.
pub fn key_expr(expr: &Expr) -> Expr {
    let data_type = expr.data_type();
    if is_plain(data_type) && !has_children(data_type) {
        return expr.clone();
    }
    let callee = Callee::new(&FUNCTIONS[0], &Settings::default());
    Expr::new(Op::Call(callee.into()), vec![expr.clone()], key_type(data_type), expr.nullable())
}

pub(crate) static FUNCTIONS: &[Function] = &[Function {
    names: &["$comparison_key"],
    params: &[param("value", Accepts::Any)],
    returns: Returns::With(|_, args| Ok(key_type(args[0].data_type()))),
    kernel: Kernel::Scalar(|call| {
        let data_type = call.arg_type(0).clone();
        Ok(Box::new(move |args, rows| keys(&args[0].to_array(rows)?, &data_type)))
    }),
    ..Function::DEFAULT
}];
