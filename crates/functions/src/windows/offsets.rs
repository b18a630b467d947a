//! Window functions that take a value from another row.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{is_not_null, take};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Style, WindowKernel, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value};

use super::{require_positive, runs};
use crate::{cast, coercion, mismatch};

const SHIFT: Function = Function {
    params: &[
        param("input", Accepts::Any),
        param("offset", Accepts::Int).constant().or(|| Expr::of(1)),
        param("default", Accepts::Any).or(|| Expr::null(DataType::Null)),
    ],
    coerce: Some(default_as_input),
    nulls: Nulls::With(|_, args| args[0].nullable() || args[2].nullable()),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["lag"],
        doc: "The value `offset` rows before this one in the partition, or `default` if there is no such row.",
        examples: &[("lag(x, 1, 0) OVER (ORDER BY x) FROM VALUES (7) t(x)", "0")],
        kernel: Kernel::Window(|call| Ok(shift(call, -1))),
        ..SHIFT
    },
    Function {
        names: &["lead"],
        doc: "The value `offset` rows after this one in the partition, or `default` if there is no such row.",
        examples: &[("lead(x) OVER (ORDER BY x) FROM VALUES (7) t(x)", "NULL")],
        kernel: Kernel::Window(|call| Ok(shift(call, 1))),
        ..SHIFT
    },
    Function {
        names: &["nth_value"],
        params: &[
            param("input", Accepts::Any),
            param("offset", Accepts::Int).constant(),
            param("ignoreNulls", Accepts::Boolean).constant().optional(),
        ],
        coerce: Some(|callee, args| require_positive(callee, args, 1, "offset")),
        nulls: Nulls::Maybe,
        notation: Notation::With(|call, args, style| {
            let args = args[..args.len().min(2)].join(", ");
            match style {
                Style::Plan => format!("nth_value({args}, {})", ignores_nulls(call, 2)),
                Style::Name => {
                    format!("nth_value({args}){}", if ignores_nulls(call, 2) { " ignore nulls" } else { "" })
                }
            }
        }),
        doc: "The value in row number `offset` of the frame, counting from 1, or NULL if the frame is shorter.",
        examples: &[("nth_value(x, 1) OVER (ORDER BY x) FROM VALUES (7) t(x)", "7")],
        kernel: Kernel::Window(|call| Ok(nth_value(call))),
        ..Function::DEFAULT
    },
];

fn default_as_input(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (input, default) = (args[0].data_type().clone(), args[2].data_type());
    let is_castable = input.is_numeric() && default.is_numeric();
    if !is_castable && coercion::wider_type(&input, default, &callee.settings).is_none() {
        return Err(mismatch::unexpected_type(callee, &args, 2, input.quoted()));
    }
    if *default != DataType::Null {
        args[2] = cast::implicit(args[2].clone(), &input, &callee.settings);
    }
    Ok(args)
}

fn ignores_nulls(call: &Call, flag: usize) -> bool {
    call.ignore_nulls.unwrap_or(call.literal(flag) == Some(&Value::Boolean(true)))
}

/// The rows that an offset counts: all of them, or those whose value is not NULL.
enum Counted {
    All,
    Valid { rows: Vec<u32>, before: Vec<u32> },
}

impl Counted {
    fn new(values: &ArrayRef, ignores_nulls: bool) -> Self {
        let Some(nulls) = values.nulls().filter(|_| ignores_nulls) else { return Self::All };
        let before =
            nulls.iter().chain([false]).scan(0, |seen, valid| Some(std::mem::replace(seen, *seen + u32::from(valid))));
        Self::Valid { rows: nulls.inner().set_indices_u32().collect(), before: before.collect() }
    }

    /// The counted row that has `skip` others between it and the start of `within`, or its end if `backwards`.
    fn nth(&self, within: Range<u32>, skip: u32, backwards: bool) -> Option<u32> {
        let nth =
            |mut range: Range<u32>| if backwards { range.nth_back(skip as usize) } else { range.nth(skip as usize) };
        match self {
            Self::All => nth(within),
            Self::Valid { rows, before } => {
                Some(rows[nth(before[within.start as usize]..before[within.end as usize])? as usize])
            }
        }
    }
}

fn shift(call: &Call, direction: i64) -> WindowKernel {
    let offset = call.literal(1).and_then(Value::as_i64).unwrap_or(0) * direction;
    let (ignores_nulls, has_default) = (call.ignore_nulls == Some(true), call.literal(2) != Some(&Value::Null));
    Box::new(move |window| {
        let (values, skip) = (&window.args[0], (offset.unsigned_abs() as u32).saturating_sub(1));
        let counted = &Counted::new(values, ignores_nulls);
        let sources = runs(window.partitions).flat_map(|partition| {
            partition.clone().map(move |row| match offset {
                0 => Some(row),
                1.. => counted.nth(row + 1..partition.end, skip, false),
                _ => counted.nth(partition.start..row, skip, true),
            })
        });
        let sources: UInt32Array = sources.collect();
        let shifted = take(values, &sources, None)?;
        Ok(if has_default { zip(&is_not_null(&sources)?, &shifted, &window.args[2])? } else { shifted })
    })
}

fn nth_value(call: &Call) -> WindowKernel {
    let (skip, ignores_nulls) =
        (call.literal(1).and_then(Value::as_i64).unwrap_or(1) as u32 - 1, ignores_nulls(call, 2));
    Box::new(move |window| {
        let counted = Counted::new(&window.args[0], ignores_nulls);
        let sources: UInt32Array =
            (window.frames)()?.into_iter().map(|frame| counted.nth(frame, skip, false)).collect();
        Ok(take(&window.args[0], &sources, None)?)
    })
}
