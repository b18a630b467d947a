//! Sizes, and single elements of arrays and maps.

use arrow::array::AsArray;
use arrow::datatypes::Int32Type;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Function, Result, Value, error};

use super::keys::Keys;
use super::lists::{Lists, pick_one};
use super::typing::{
    ARRAY, MAP, any, holds_null, is_map, item_type, match_item, require_array, require_orderable, value_type,
};
use crate::cast::implicit;
use crate::coercion::{casts_implicitly, unify_collations};
use crate::notation::in_plans;
use crate::rows::{self, valid_rows};
use crate::{eval, mismatch};

const ARRAY_OR_MAP: Accepts = Accepts::OneOf(&[Accepts::Array, Accepts::Map]);
const SUBSCRIPT: Notation = Notation::With(|_, args, _| format!("{}[{}]", args[0], args[1]));

const ELEMENT: Function = Function {
    returns: Returns::With(|_, args| {
        Ok(if is_map(&args[0]) { value_type } else { item_type }(args[0].data_type()).clone())
    }),
    nulls: Nulls::PropagateOrNullIf(may_be_missing),
    kernel: Kernel::Scalar(|call| if is_map(&call.args[0]) { map_value(call) } else { array_element(call) }),
    ..Function::DEFAULT
};

const ELEMENT_AT: Function = Function {
    notation: in_plans!(Optional(2), Ansi),
    params: &[any("collection"), any("index_or_key")],
    coerce: Some(coerce_element_at),
    ..ELEMENT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["size", "cardinality"],
        notation: in_plans!(With(|call| null_has_size(call).to_string())),
        params: &[param("expr", ARRAY_OR_MAP)],
        returns: Returns::Type(&DataType::Int),
        nulls: Nulls::With(|callee, args| !null_has_size(callee) && args[0].nullable()),
        doc: "The number of elements of an array or entries of a map. Outside ANSI mode, the size of NULL is -1.",
        examples: &[("size(array('b', 'd', NULL))", "3"), ("cardinality(map('a', 1))", "1")],
        kernel: Kernel::Scalar(|call| size(null_has_size(call))),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_size"],
        params: &[ARRAY],
        returns: Returns::Type(&DataType::Int),
        doc: "The number of elements of an array; NULL for NULL in both modes.",
        examples: &[("array_size(array(2, 1))", "2")],
        kernel: Kernel::Scalar(|_| size(false)),
        ..Function::DEFAULT
    },
    Function {
        names: &["$get_item"],
        params: &[ARRAY, param("index", Accepts::Integral)],
        coerce: Some(|callee, args| {
            Ok(vec![args[0].clone(), implicit(args[1].clone(), &DataType::Int, &callee.settings.with_ansi(false))])
        }),
        notation: SUBSCRIPT,
        ..ELEMENT
    },
    Function {
        names: &["$get_map_value"],
        params: &[MAP, any("key")],
        coerce: Some(coerce_key),
        nulls: Nulls::PropagateOrNull,
        notation: SUBSCRIPT,
        ..ELEMENT
    },
    Function {
        names: &["get"],
        params: &[any("array"), param("index", Accepts::Int)],
        coerce: Some(|callee, args| require_array(callee, &args, 0).map(|()| args)),
        doc: "The element at an index that starts at 0; NULL if there is none.",
        examples: &[("get(array(1, 2, 3), 0)", "1"), ("get(array(1, 2, 3), -1)", "NULL")],
        ..ELEMENT
    },
    Function {
        names: &["element_at"],
        doc: "The element at an index that starts at 1, or at -1 from the end; or a map's value for a key. A missing key \
              gives NULL. So does an index out of range, which in ANSI mode is an error.",
        examples: &[("element_at(array(1, 2, 3), -1)", "3"), ("element_at(map(1, 'a', 2, 'b'), 2)", "b")],
        ..ELEMENT_AT
    },
    Function {
        names: &["try_element_at"],
        doc: "Like `element_at`, but NULL for an index out of range.",
        examples: &[("try_element_at(array(1, 2, 3), 4)", "NULL")],
        ..ELEMENT_AT
    },
];

fn null_has_size(callee: &Callee) -> bool {
    !callee.settings.ansi() && callee.settings.flag("spark.sql.legacy.sizeOfNull", true)
}

fn size(null_has_size: bool) -> Result<ScalarKernel> {
    Ok(Box::new(move |args, rows| {
        let lists = Lists::of(&args[0]);
        let valid = valid_rows(args, rows).filter(|_| !null_has_size);
        rows::collect(rows, valid, |row| {
            Ok(if null_has_size && lists.is_null(row) { -1 } else { lists.range(row).len() as i32 })
        })
    }))
}

/// Widens the second argument to INT, and refuses any other type.
pub fn with_int_index(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    if !matches!(args[1].data_type(), DataType::Byte | DataType::Short | DataType::Int) {
        return Err(mismatch::unexpected_type(callee, &args, 1, "\"INT\""));
    }
    args[1] = implicit(args[1].clone(), &DataType::Int, &callee.settings);
    Ok(args)
}

fn coerce_element_at(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    match args[0].data_type() {
        DataType::Map(..) => require_orderable(callee, match_item(callee, args)?),
        DataType::Array(..) => with_int_index(callee, args),
        _ => Err(mismatch::unexpected_type(callee, &args, 0, mismatch::describe(&ARRAY_OR_MAP))),
    }
}

/// A subscript is cast to the type of the keys, and the map stays as it is.
fn coerce_key(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let mut args = unify_collations(require_orderable(callee, args)?, &callee.settings)?;
    let (key, found) = (item_type(args[0].data_type()).clone(), args[1].data_type());
    let fits = key.is_same(found) || *found == DataType::Null || (key.is_string() && found.is_string());
    if !fits && !casts_implicitly(found, &key, &callee.settings) {
        return Err(mismatch::unexpected_type(callee, &args, 1, key.quoted()));
    }
    args[1] = implicit(args[1].clone(), &key, &callee.settings);
    Ok(args)
}

fn counts_from_one(callee: &Callee) -> bool {
    callee.name.ends_with("element_at")
}

fn fails_out_of_range(callee: &Callee) -> bool {
    callee.settings.ansi() && matches!(callee.name, "element_at" | "$get_item")
}

#[inline]
fn offset_of(index: i32, length: usize, from_one: bool) -> Option<usize> {
    let offset = match i64::from(index) {
        index if !from_one => index,
        index @ ..0 => index + length as i64,
        index => index - 1,
    };
    usize::try_from(offset).ok().filter(|offset| *offset < length)
}

fn may_be_missing(callee: &Callee, args: &[Expr]) -> bool {
    if is_map(&args[0]) {
        return true;
    }
    if !args[1].is_constant() {
        return !fails_out_of_range(callee) || holds_null(&args[0]);
    }
    let index = eval::constant(&args[1]).ok().flatten().as_ref().and_then(Value::as_i64);
    let element = args[0]
        .args_of("array")
        .zip(index)
        .and_then(|(elements, index)| elements.get(offset_of(index as i32, elements.len(), counts_from_one(callee))?));
    element.is_none_or(Expr::nullable)
}

#[cold]
pub fn index_of_zero() -> Error {
    error!(Runtime, "INVALID_INDEX_OF_ZERO", "There is no index 0: the first element is at 1, and the last at -1.")
}

fn array_element(call: &Call) -> Result<ScalarKernel> {
    let (from_one, fails) = (counts_from_one(call), fails_out_of_range(call));
    Ok(Box::new(move |args, rows| {
        let (lists, indices) = (Lists::of(&args[0]), args[1].array.as_primitive::<Int32Type>().values());
        pick_one(&lists.items, rows, valid_rows(args, rows), |row| {
            let (range, index) = (lists.range(row), indices[args[1].index(row)]);
            match offset_of(index, range.len(), from_one) {
                None if from_one && index == 0 => Err(index_of_zero()),
                None if fails => Err(error!(
                    ArrayIndex,
                    if from_one { "INVALID_ARRAY_INDEX_IN_ELEMENT_AT" } else { "INVALID_ARRAY_INDEX" },
                    "An array of {arraySize} elements has no index {indexValue}. `get` and `try_element_at` give NULL instead.",
                    arraySize = range.len(),
                    indexValue = index
                )),
                offset => Ok(offset.map(|offset| range.start + offset as u32)),
            }
        })
    }))
}

fn map_value(call: &Call) -> Result<ScalarKernel> {
    let key_type = call.arg_type(1).clone();
    Ok(Box::new(move |args, rows| {
        let maps = Lists::of(&args[0]);
        let (keys, wanted) = (Keys::new(&maps.field(0).items, &key_type)?, Keys::new(&args[1].array, &key_type)?);
        pick_one(&maps.field(1).items, rows, valid_rows(args, rows), |row| {
            Ok(keys.find(maps.range(row), wanted.of_row(&args[1], row)))
        })
    }))
}
