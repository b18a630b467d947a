//! Looks for a value, or for the least or greatest, in an array.

use std::cmp::Ordering;

use firesteel_plan::function::{Kernel, Nulls, Returns, ScalarKernel};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result};

use super::keys::{Key, Keys};
use super::lists::{Lists, Picked, pick_one};
use super::typing::{
    ARRAY, any, holds_null, item_type, match_item, match_item_by, refuse_void, require_array, require_orderable,
};
use crate::coercion::wider_type_without_strings;
use crate::rows::{self, Output, valid_rows};

const EXTREME: Function = Function {
    params: &[ARRAY],
    coerce: Some(require_orderable),
    returns: Returns::With(|_, args| Ok(item_type(args[0].data_type()).clone())),
    nulls: Nulls::PropagateOrNull,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["array_contains"],
        params: &[any("array"), any("value")],
        coerce: Some(|callee, args| {
            check_search(callee, &args)?;
            require_orderable(callee, match_item_by(callee, args, wider_type_without_strings)?)
        }),
        returns: Returns::Type(&DataType::Boolean),
        nulls: Nulls::PropagateOrNullIf(|_, args| holds_null(&args[0])),
        doc: "Whether `value` is an element; NULL if it is not and the array holds a NULL.",
        examples: &[("array_contains(array(1, 2), 2)", "true"), ("array_contains(array(1, NULL), 2)", "NULL")],
        kernel: Kernel::Scalar(|call| {
            search(call, |keys, range, wanted| match keys.find(range.clone(), wanted) {
                Some(_) => Some(true),
                None => (!keys.has_null(range)).then_some(false),
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_position"],
        params: &[any("array"), any("element")],
        coerce: Some(|callee, args| {
            check_search(callee, &args[..1])?;
            require_orderable(callee, match_item(callee, args)?)
        }),
        returns: Returns::Type(&DataType::Long),
        doc: "The index, from 1, of the first element equal to `element`; 0 if there is none.",
        examples: &[("array_position(array(3, 2, 2), 2)", "2")],
        kernel: Kernel::Scalar(|call| {
            search(call, |keys, range, wanted| {
                keys.find(range.clone(), wanted).map_or(0, |at| i64::from(at - range.start) + 1)
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_remove"],
        params: &[any("array"), any("element")],
        coerce: Some(|callee, args| require_orderable(callee, match_item(callee, args)?)),
        doc: "The array without the elements that equal `element`.",
        examples: &[("array_remove(array(1, 2, NULL, 2), 2)", "[1, null]")],
        kernel: Kernel::Scalar(remove),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_max"],
        doc: "The greatest element that is not NULL. NaN is greater than any number.",
        examples: &[("array_max(array(1, 20, NULL, 3))", "20")],
        kernel: Kernel::Scalar(|call| extreme(call, Ordering::Greater)),
        ..EXTREME
    },
    Function {
        names: &["array_min"],
        doc: "The least element that is not NULL.",
        examples: &[("array_min(array(1, 20, NULL, 3))", "1")],
        kernel: Kernel::Scalar(|call| extreme(call, Ordering::Less)),
        ..EXTREME
    },
];

fn check_search(callee: &Callee, args: &[Expr]) -> Result<()> {
    refuse_void(callee, args)?;
    require_array(callee, args, 0)
}

/// `answer` is given the keys of all elements, the positions of a row's, and the key of the second argument.
fn search<R: Output>(
    call: &Call,
    answer: impl Fn(&Keys, std::ops::Range<u32>, Key) -> R + Send + 'static,
) -> Result<ScalarKernel> {
    let item = call.arg_type(1).clone();
    Ok(Box::new(move |args, rows| {
        let lists = Lists::of(&args[0]);
        let (keys, wanted) = (Keys::new(&lists.items, &item)?, Keys::new(&args[1].array, &item)?);
        rows::collect(rows, valid_rows(args, rows), |row| {
            Ok(answer(&keys, lists.range(row), wanted.of_row(&args[1], row)))
        })
    }))
}

fn remove(call: &Call) -> Result<ScalarKernel> {
    let item = call.arg_type(1).clone();
    Ok(Box::new(move |args, rows| {
        let lists = Lists::of(&args[0]);
        let (keys, unwanted) = (Keys::new(&lists.items, &item)?, Keys::new(&args[1].array, &item)?);
        let picked = Picked::build(rows, valid_rows(args, rows), |row, out| {
            let unwanted = unwanted.of_row(&args[1], row);
            out.extend(lists.range(row).filter(|at| keys.get(*at) != unwanted));
            Ok(())
        });
        picked?.take_from(&lists.items)
    }))
}

fn extreme(call: &Call, better: Ordering) -> Result<ScalarKernel> {
    let item = call.data_type.clone();
    Ok(Box::new(move |args, rows| {
        let lists = Lists::of(&args[0]);
        let keys = Keys::new(&lists.items, &item)?;
        pick_one(&lists.items, rows, valid_rows(args, rows), |row| Ok(keys.best(lists.range(row), better)))
    }))
}
