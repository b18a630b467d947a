//! Builds and reshapes arrays, without comparing their elements.

use arrow::array::{Array, ArrayRef, AsArray, new_empty_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Int32Type;
use firesteel_plan::batch::struct_array;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Field, Function, Result, Vector, fail};

use super::access::{index_of_zero, with_int_index};
use super::lists::{Lists, NULL, Picked, check_size, gather};
use super::structs::natural_name;
use super::typing::{ARRAY, any, any_nullable, holds_null, item_type, match_item, require_array, type_when_empty};
use crate::notation::in_plans;
use crate::rows::{Buffer, valid_rows};
use crate::strings::kernels::check_size as check_text_size;
use crate::{coercion, mismatch};

const ADD_ELEMENT: Function = Function {
    params: &[any("array"), any("element")],
    coerce: Some(|callee, args| require_array(callee, &args, 0).and_then(|()| match_item(callee, args))),
    returns: Returns::With(|_, args| Ok(DataType::array(item_type(args[0].data_type()).clone(), true))),
    nulls: Nulls::With(|_, args| any_nullable(&args[..args.len() - 1])),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["array"],
        params: &[any("expr").repeated()],
        coerce: Some(coercion::widen_all),
        returns: Returns::With(|callee, args| {
            let element = args.first().map_or_else(|| type_when_empty(callee), |first| first.data_type().clone());
            Ok(DataType::array(element, any_nullable(args)))
        }),
        nulls: Nulls::Never,
        doc: "An array of the arguments.",
        examples: &[("array(1, 2.5, NULL)", "[1.0, 2.5, null]")],
        kernel: Kernel::Scalar(|call| {
            let element = item_type(call.data_type).clone();
            Ok(Box::new(move |args, rows| join_lists(args.iter().map(Lists::singles), &element, rows, None)))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$concat_arrays"],
        params: &[any("array").repeated()],
        coerce: Some(coercion::widen_all),
        returns: Returns::With(|_, args| {
            Ok(DataType::array(item_type(args[0].data_type()).clone(), args.iter().any(holds_null)))
        }),
        notation: Notation::CallAs("concat"),
        kernel: Kernel::Scalar(concatenate),
        ..Function::DEFAULT
    },
    Function {
        names: &["$reverse_array"],
        params: &[ARRAY],
        notation: Notation::CallAs("reverse"),
        kernel: Kernel::Scalar(|_| {
            rearrange(|_, lists, row, out| {
                out.extend(lists.range(row).rev());
                Ok(())
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_append"],
        doc: "The array with one more element at its end.",
        examples: &[("array_append(array(1, 2), NULL)", "[1, 2, null]")],
        kernel: Kernel::Scalar(|call| add_element(call, false)),
        ..ADD_ELEMENT
    },
    Function {
        names: &["array_prepend"],
        doc: "The array with one more element at its start.",
        examples: &[("array_prepend(array(1, 2), 0)", "[0, 1, 2]")],
        kernel: Kernel::Scalar(|call| add_element(call, true)),
        ..ADD_ELEMENT
    },
    Function {
        names: &["array_insert"],
        params: &[any("x"), any("pos"), any("val")],
        coerce: Some(|callee, args| {
            require_array(callee, &args, 0).and_then(|()| match_item(callee, with_int_index(callee, args)?))
        }),
        doc: "Puts `val` at `pos`, which counts from 1, or from -1 at the end. NULLs fill any gap.",
        examples: &[
            ("array_insert(array(1, 2), 4, 9)", "[1, 2, null, 9]"),
            ("array_insert(array(1, 3), -2, 2)", "[1, 2, 3]"),
        ],
        kernel: Kernel::Scalar(insert),
        ..ADD_ELEMENT
    },
    Function {
        names: &["array_compact"],
        params: &[ARRAY],
        returns: Returns::With(|_, args| Ok(DataType::array(item_type(args[0].data_type()).clone(), false))),
        doc: "The array without its NULLs.",
        examples: &[("array_compact(array(1, NULL, 2))", "[1, 2]")],
        kernel: Kernel::Scalar(|_| {
            rearrange(|_, lists, row, out| {
                let nulls = lists.items.nulls();
                out.extend(lists.range(row).filter(|at| nulls.is_none_or(|nulls| nulls.is_valid(*at as usize))));
                Ok(())
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_repeat"],
        params: &[any("element"), param("count", Accepts::Exactly(&Accepts::Int))],
        returns: Returns::With(|_, args| Ok(DataType::array(args[0].data_type().clone(), args[0].nullable()))),
        nulls: Nulls::With(|_, args| args[1].nullable()),
        doc: "An array of `count` copies of `element`.",
        examples: &[("array_repeat('a', 2)", "[a, a]"), ("array_repeat('a', -1)", "[]")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(repeat))),
        ..Function::DEFAULT
    },
    Function {
        names: &["slice"],
        params: &[ARRAY, param("start", Accepts::Int), param("length", Accepts::Int)],
        doc: "At most `length` elements from `start`, which counts from 1, or from -1 at the end.",
        examples: &[("slice(array(1, 2, 3), -2, 5)", "[2, 3]"), ("slice(array(1, 2, 3), -5, 3)", "[]")],
        kernel: Kernel::Scalar(|_| rearrange(slice)),
        ..Function::DEFAULT
    },
    Function {
        names: &["flatten"],
        params: &[any("arrayOfArrays")],
        returns: Returns::With(|callee, args| match args[0].data_type() {
            DataType::Array(inner, _) if matches!(**inner, DataType::Array(..)) => Ok((**inner).clone()),
            _ => Err(mismatch::unexpected_type(callee, args, 0, "\"ARRAY\" of \"ARRAY\"")),
        }),
        nulls: Nulls::PropagateOrNullIf(|_, args| holds_null(&args[0])),
        doc: "Joins an array of arrays into one; NULL if any of them is.",
        examples: &[("flatten(array(array(1, 2), array(3)))", "[1, 2, 3]"), ("flatten(array(array(1), NULL))", "NULL")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(flatten))),
        ..Function::DEFAULT
    },
    Function {
        names: &["arrays_zip"],
        params: &[ARRAY.repeated()],
        returns: Returns::With(zip_type),
        doc: "An array of structs, whose n-th holds the n-th element of each array, or NULL where one is too short.",
        examples: &[("arrays_zip(array(1, 2), array('a'))", "[{1, a}, {2, null}]")],
        kernel: Kernel::Scalar(|_| {
            Ok(Box::new(|args, rows| {
                let (shape, fields) = zip(args, rows)?;
                Ok(shape.around(struct_array(fields, None, shape.positions.len())))
            }))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_join"],
        notation: in_plans!(Optional(2)),
        params: &[
            param("array", Accepts::ArrayOf(&Accepts::String)),
            param("delimiter", Accepts::String),
            param("nullReplacement", Accepts::String).optional(),
        ],
        returns: Returns::With(|_, args| Ok(item_type(args[0].data_type()).clone())),
        doc: "Joins the elements with `delimiter`. NULLs are left out unless there is a `nullReplacement`.",
        examples: &[
            ("array_join(array('a', NULL, 'b'), '-')", "a-b"),
            ("array_join(array('a', NULL), '-', '?')", "a-?"),
        ],
        kernel: Kernel::Scalar(|_| Ok(Box::new(join_text))),
        ..Function::DEFAULT
    },
];

#[inline]
fn int_at(arg: &Vector, row: usize) -> i32 {
    arg.array.as_primitive::<Int32Type>().value(arg.index(row))
}

/// For each valid row, the items of all `parts`, one after another.
pub fn join_lists(
    parts: impl IntoIterator<Item = Lists>,
    item: &DataType,
    rows: usize,
    valid: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let mut parts: Vec<Lists> = parts.into_iter().collect();
    let items = if parts.is_empty() { new_empty_array(&item.to_arrow()) } else { Lists::share_items(&mut parts)? };
    let picked = Picked::build(rows, valid, |row, out| {
        parts.iter().for_each(|part| out.extend(part.range(row)));
        Ok(())
    });
    picked?.take_from(&items)
}

/// Joins arrays, or the entries of maps.
pub fn concatenate(call: &Call) -> Result<ScalarKernel> {
    let item = call.data_type.child_types().swap_remove(0);
    Ok(Box::new(move |args, rows| join_lists(args.iter().map(Lists::of), &item, rows, valid_rows(args, rows))))
}

/// A kernel that picks among the elements of its first argument, and is NULL if any argument is.
fn rearrange(
    pick: impl Fn(&[Vector], &Lists, usize, &mut Vec<u32>) -> Result<()> + Send + 'static,
) -> Result<ScalarKernel> {
    Ok(Box::new(move |args, rows| {
        let lists = Lists::of(&args[0]);
        Picked::build(rows, valid_rows(args, rows), |row, out| pick(args, &lists, row, out))?.take_from(&lists.items)
    }))
}

fn add_element(call: &Call, at_start: bool) -> Result<ScalarKernel> {
    let item = item_type(call.data_type).clone();
    Ok(Box::new(move |args, rows| {
        let mut parts = [Lists::of(&args[0]), Lists::singles(&args[1])];
        parts.rotate_left(at_start.into());
        join_lists(parts, &item, rows, valid_rows(&args[..1], rows))
    }))
}

fn insert(call: &Call) -> Result<ScalarKernel> {
    let minus_one_is_last = !call.settings.flag("spark.sql.legacy.negativeIndexInArrayInsert", false);
    Ok(Box::new(move |args, rows| {
        let mut parts = [Lists::of(&args[0]), Lists::singles(&args[2])];
        let items = Lists::share_items(&mut parts)?;
        let picked = Picked::build(rows, valid_rows(&args[..2], rows), |row, out| {
            let (old, length) = (parts[0].range(row), parts[0].range(row).len() as i128);
            let offset = match i128::from(int_at(&args[1], row)) {
                0 => return Err(index_of_zero()),
                position @ 1.. => position - 1,
                position => length + position + i128::from(minus_one_is_last),
            };
            let (gap_before, gap_after) = ((offset - length).max(0), (-offset).max(0));
            check_size("array_insert", None, out.len(), length + gap_before + gap_after + 1)?;
            let split = old.start + offset.clamp(0, length) as u32;
            out.extend((old.start..split).chain(std::iter::repeat_n(NULL, gap_before as usize)));
            out.extend(parts[1].range(row).chain(std::iter::repeat_n(NULL, gap_after as usize)).chain(split..old.end));
            Ok(())
        });
        picked?.take_from(&items)
    }))
}

fn repeat(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let picked = Picked::build(rows, valid_rows(&args[1..], rows), |row, out| {
        let count = check_size("array_repeat", Some("count"), out.len(), int_at(&args[1], row).into())?;
        // Copies of a string share its bytes here, but not once they are printed or sent.
        if let Some(texts) = args[0].array.as_string_view_opt() {
            check_text_size(count * texts.value(args[0].index(row)).len())?;
        }
        out.extend(std::iter::repeat_n(args[0].index(row) as u32, count));
        Ok(())
    });
    picked?.take_from(&args[0].array)
}

fn slice(args: &[Vector], lists: &Lists, row: usize, out: &mut Vec<u32>) -> Result<()> {
    let (range, start, length) = (lists.range(row), int_at(&args[1], row), int_at(&args[2], row));
    if start == 0 {
        fail!(
            Runtime,
            "INVALID_PARAMETER_VALUE.START",
            "The {parameter} of {functionName} cannot be 0: the first element is at 1.",
            parameter = "`start`",
            functionName = "`slice`"
        );
    }
    if length < 0 {
        fail!(
            Runtime,
            "INVALID_PARAMETER_VALUE.LENGTH",
            "The {parameter} of {functionName} cannot be negative, and is {length}.",
            parameter = "`length`",
            functionName = "`slice`",
            length = length
        );
    }
    if let Ok(skipped) = usize::try_from(if start < 0 { range.len() as i32 + start } else { start - 1 }) {
        out.extend(range.skip(skipped).take(length as usize));
    }
    Ok(())
}

fn flatten(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let outer = Lists::of(&args[0]);
    let inner = Lists::of(&outer.items.clone().into());
    let picked = Picked::build(rows, valid_rows(args, rows), |row, out| {
        outer.range(row).for_each(|at| out.extend(inner.range(at as usize)));
        Ok(!outer.range(row).any(|at| inner.is_null(at as usize)))
    });
    picked?.take_from(&inner.items)
}

fn zip_type(_: &Callee, args: &[Expr]) -> Result<DataType> {
    let field = |(at, array): (usize, &Expr)| {
        let name = natural_name(array).unwrap_or_else(|| at.to_string().into());
        Field::new(name, item_type(array.data_type()).clone(), true)
    };
    Ok(DataType::array(DataType::structure(args.iter().enumerate().map(field)), false))
}

/// Lists as long as the longest of `arrays` in each row, and the elements of each array padded to that shape.
pub fn zip(arrays: &[Vector], rows: usize) -> Result<(Picked<()>, Vec<ArrayRef>)> {
    let lists: Vec<Lists> = arrays.iter().map(Lists::of).collect();
    let shape = Picked::build(rows, valid_rows(arrays, rows), |row, out| {
        out.resize(out.len() + lists.iter().map(|list| list.range(row).len()).max().unwrap_or(0), ());
        Ok(())
    })?;
    let padded = |list: &Lists| {
        let mut positions = Vec::with_capacity(shape.positions.len());
        for row in 0..rows {
            positions.extend(list.range(row));
            positions.resize(shape.range(row).end, NULL);
        }
        gather(&list.items, &positions)
    };
    let fields = lists.iter().map(padded).collect::<Result<_>>()?;
    Ok((shape, fields))
}

fn join_text(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let lists = Lists::of(&args[0]);
    let texts = lists.items.as_string_view();
    String::collect(rows, valid_rows(args, rows), &mut |out, row| {
        let text_of = |position: usize| args.get(position).map(|arg| arg.array.as_string_view().value(arg.index(row)));
        let (delimiter, replacement) = (text_of(1).unwrap_or(""), text_of(2));
        let element = |at: u32| if texts.is_valid(at as usize) { Some(texts.value(at as usize)) } else { replacement };
        for (count, text) in lists.range(row).filter_map(element).enumerate() {
            check_text_size(out.len() + delimiter.len() + text.len())?;
            out.push_str(if count == 0 { "" } else { delimiter });
            out.push_str(text);
        }
        Ok(true)
    })
}
