//! Arrays as sets. NULL counts as one value, and elements keep the order in which they first appear.

use firesteel_plan::function::{Kernel, Nulls, Returns, ScalarKernel};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result};

use super::keys::{Key, KeySet, Keys, with_plain_floats};
use super::lists::{Lists, Picked};
use super::typing::{ARRAY, any, holds_null, is_array, item_type, require_orderable, with_item_type};
use crate::coercion::{tightest_type, unify_collations};
use crate::mismatch;
use crate::mismatch::function_name;
use crate::rows::{self, valid_rows};

const OF_TWO: Function =
    Function { params: &[any("array1"), any("array2")], coerce: Some(match_arrays), ..Function::DEFAULT };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["array_distinct"],
        params: &[ARRAY],
        coerce: Some(require_orderable),
        doc: "The array without repeats.",
        examples: &[("array_distinct(array(1, 2, NULL, 2, NULL))", "[1, 2, null]")],
        kernel: Kernel::Scalar(|call| distinct(call, None)),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_union"],
        returns: Returns::With(|_, args| Ok(like_first(args, args.iter().any(holds_null)))),
        doc: "The elements of either array, without repeats.",
        examples: &[("array_union(array(1, 2, 2), array(3, 1))", "[1, 2, 3]")],
        kernel: Kernel::Scalar(|call| distinct(call, None)),
        ..OF_TWO
    },
    Function {
        names: &["array_intersect"],
        returns: Returns::With(|_, args| Ok(like_first(args, args.iter().all(holds_null)))),
        doc: "The elements of both arrays, without repeats.",
        examples: &[("array_intersect(array(1, 2, 3, 3), array(3, 1))", "[1, 3]")],
        kernel: Kernel::Scalar(|call| distinct(call, Some(true))),
        ..OF_TWO
    },
    Function {
        names: &["array_except"],
        doc: "The elements of the first array that the second lacks, without repeats.",
        examples: &[("array_except(array(1, 2, 2, 3), array(3, 1))", "[2]")],
        kernel: Kernel::Scalar(|call| distinct(call, Some(false))),
        ..OF_TWO
    },
    Function {
        names: &["arrays_overlap"],
        returns: Returns::Type(&DataType::Boolean),
        nulls: Nulls::PropagateOrNullIf(|_, args| args.iter().any(holds_null)),
        doc: "Whether the arrays share an element; NULL if they do not, neither is empty, and one holds a NULL.",
        examples: &[
            ("arrays_overlap(array(1, 2), array(2))", "true"),
            ("arrays_overlap(array(1, NULL), array(2))", "NULL"),
        ],
        kernel: Kernel::Scalar(overlap),
        ..OF_TWO
    },
];

fn like_first(args: &[Expr], contains_null: bool) -> DataType {
    DataType::array(item_type(args[0].data_type()).clone(), contains_null)
}

fn match_arrays(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let args = unify_collations(args, &callee.settings)?;
    let [left, right] = [0, 1].map(|at| args[at].data_type());
    match tightest_type(item_type(left), item_type(right), &callee.settings).filter(|_| args.iter().all(is_array)) {
        Some(item) => require_orderable(callee, args.iter().map(|arg| with_item_type(arg, &item, callee)).collect()),
        None => Err(mismatch!(
            callee,
            &args,
            "BINARY_ARRAY_DIFF_TYPES",
            "{functionName} needs two of {arrayType} with one element type, not {leftType} and {rightType}.",
            functionName = function_name(callee),
            arrayType = "\"ARRAY\"",
            leftType = left.quoted(),
            rightType = right.quoted(),
        )),
    }
}

/// The distinct elements of all arguments; or, given `in_second`, those of the first that are or are not in the second.
fn distinct(call: &Call, in_second: Option<bool>) -> Result<ScalarKernel> {
    let item = item_type(call.data_type).clone();
    Ok(Box::new(move |args, rows| {
        let mut lists: Vec<Lists> = args.iter().map(Lists::of).collect();
        let items = with_plain_floats(&Lists::share_items(&mut lists)?, &item)?;
        let keys = Keys::new(&items, &item)?;
        let (sources, filter) = lists.split_at(lists.len() - usize::from(in_second.is_some()));
        let (mut seen, mut second) = (KeySet::default(), KeySet::default());
        let picked = Picked::build(rows, valid_rows(args, rows), |row, out| {
            seen.clear();
            filter.iter().for_each(|list| second.reset(&keys, list.range(row)));
            for at in sources.iter().flat_map(|list| list.range(row)) {
                let key = keys.get(at);
                if in_second.is_none_or(|wanted| second.number_of(key).is_some() == wanted)
                    && seen.insert(key).is_none()
                {
                    out.push(at);
                }
            }
            Ok(())
        });
        picked?.take_from(&items)
    }))
}

fn overlap(call: &Call) -> Result<ScalarKernel> {
    let item = item_type(call.arg_type(0)).clone();
    Ok(Box::new(move |args, rows| {
        let mut lists = [Lists::of(&args[0]), Lists::of(&args[1])];
        let keys = Keys::new(&Lists::share_items(&mut lists)?, &item)?;
        let mut second = KeySet::default();
        rows::collect(rows, valid_rows(args, rows), |row| {
            let (left, right) = (lists[0].range(row), lists[1].range(row));
            second.reset(&keys, right.clone());
            if left.clone().map(|at| keys.get(at)).any(|key| key != Key::Null && second.number_of(key).is_some()) {
                return Ok(Some(true));
            }
            Ok((left.is_empty() || right.is_empty() || !(keys.has_null(left) || keys.has_null(right))).then_some(false))
        })
    }))
}
