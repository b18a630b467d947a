//! Functions that turn one row into many.

use firesteel_plan::function::{Accepts, GeneratorKernel, Kernel, Nulls, Returns, param};
use firesteel_plan::{Batch, Call, Callee, DataType, Expr, Field, Function, Result, Value};

use super::lists::{Lists, NULL, Picked, check_size, fields_of, gather};
use super::typing::{any, holds_null, is_map, item_type};
use crate::{eval, mismatch};

const EXPLODE: Function = Function {
    params: &[any("collection")],
    returns: Returns::With(exploded_type),
    nulls: Nulls::Never,
    kernel: Kernel::Generator(|call| explode(has_position(call), is_map(&call.args[0]))),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["explode", "explode_outer"],
        doc: "A row for each element of an array (`col`) or entry of a map (`key`, `value`). For an empty or NULL \
              collection, the `_outer` form gives one row of NULLs.",
        examples: &[("explode(array(10))", "10")],
        ..EXPLODE
    },
    Function {
        names: &["posexplode", "posexplode_outer"],
        doc: "Like `explode`, with a first column `pos` that counts from 0.",
        ..EXPLODE
    },
    Function {
        names: &["inline", "inline_outer"],
        params: &[any("input")],
        returns: Returns::With(|callee, args| match args[0].data_type() {
            DataType::Array(row, holds_null) if matches!(**row, DataType::Struct(_)) => {
                Ok(if *holds_null { row.as_nullable() } else { (**row).clone() })
            }
            _ => Err(mismatch::unexpected_type(callee, args, 0, "\"ARRAY<STRUCT>\"")),
        }),
        doc: "A row for each struct of an array, with a column for each field.",
        examples: &[("inline(array(struct(1)))", "1")],
        kernel: Kernel::Generator(|_| explode(false, true)),
        ..EXPLODE
    },
    Function {
        names: &["stack"],
        params: &[param("n", Accepts::Any).optional(), any("expr").repeated()],
        coerce: Some(coerce_stack),
        returns: Returns::With(|callee, args| {
            let first_row = &args[1..=stack_shape(callee, args)?.1];
            let column = |(at, value): (usize, &Expr)| Field::new(format!("col{at}"), value.data_type().clone(), true);
            Ok(DataType::structure(first_row.iter().enumerate().map(column)))
        }),
        doc: "Lays the values out in `n` rows, and fills what is left with NULLs.",
        examples: &[("stack(1, 'a')", "a")],
        kernel: Kernel::Generator(stack),
        ..EXPLODE
    },
];

fn has_position(callee: &Callee) -> bool {
    callee.name.starts_with("pos")
}

fn exploded_type(callee: &Callee, args: &[Expr]) -> Result<DataType> {
    let item = |name, nullable| Field::new(name, item_type(args[0].data_type()).clone(), nullable);
    let columns = match args[0].data_type() {
        DataType::Array(..) => vec![item("col", holds_null(&args[0]))],
        DataType::Map(_, value, nullable) => {
            vec![item("key", false), Field::new("value", (**value).clone(), *nullable)]
        }
        _ => return Err(mismatch::unexpected_type(callee, args, 0, "(\"ARRAY\" or \"MAP\")")),
    };
    let position = has_position(callee).then(|| Field::new("pos", DataType::Int, false));
    Ok(DataType::structure(position.into_iter().chain(columns)))
}

fn explode(has_position: bool, spreads_fields: bool) -> Result<GeneratorKernel> {
    Ok(Box::new(move |args, rows| {
        let lists = Lists::of(&args[0]);
        let picked = lists.pick_all(rows)?;
        let items = gather(&lists.items, &picked.positions)?;
        let mut columns = if spreads_fields { fields_of(&items) } else { vec![items] };
        if has_position {
            columns.insert(0, picked.indices());
        }
        Ok((Batch::new(columns, picked.positions.len()), picked.parents()))
    }))
}

/// Rows and columns.
fn stack_shape(callee: &Callee, args: &[Expr]) -> Result<(usize, usize)> {
    if args.len() < 2 {
        return Err(mismatch::wrong_count(callee, "> 1", args.len()));
    }
    if *args[0].data_type() != DataType::Int {
        return Err(mismatch::unexpected_type(callee, args, 0, "\"INT\""));
    }
    let count = eval::constant(&args[0])?.ok_or_else(|| mismatch::not_constant(callee, args, 0, "n"))?;
    match count {
        Value::Int(rows @ 1..) => Ok((rows as usize, (args.len() - 1).div_ceil(rows as usize))),
        _ => Err(mismatch::out_of_range(callee, args, "`n`", "(0, 2147483647]", count.as_i64().unwrap_or(0))),
    }
}

/// A column's values must have one type, which a bare NULL takes.
fn coerce_stack(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (_, width) = stack_shape(callee, &args)?;
    for column in 0..width {
        let cells = (column + 1..args.len()).step_by(width);
        let Some(model) = cells.clone().find(|at| *args[*at].data_type() != DataType::Null) else { continue };
        let data_type = args[model].data_type().clone();
        for at in cells {
            if *args[at].data_type() == DataType::Null {
                args[at] = Expr::null(data_type.clone());
            } else if !args[at].data_type().is_same(&data_type) {
                return Err(mismatch!(
                    callee,
                    &args,
                    "STACK_COLUMN_DIFF_TYPES",
                    "column {columnIndex} has {leftType} in argument {leftParamIndex} but {rightType} in argument {rightParamIndex}.",
                    columnIndex = column,
                    leftType = data_type.quoted(),
                    leftParamIndex = column + 1,
                    rightType = args[at].data_type().quoted(),
                    rightParamIndex = at,
                ));
            }
        }
    }
    Ok(args)
}

fn stack(call: &Call) -> Result<GeneratorKernel> {
    let (height, width) = stack_shape(call, call.args)?;
    Ok(Box::new(move |args, rows| {
        let total = check_size("stack", None, 0, height as i128 * rows as i128)?;
        let column = |column: usize| {
            let mut cells: Vec<Lists> = args[column + 1..].iter().step_by(width).map(Lists::singles).collect();
            let values = Lists::share_items(&mut cells)?;
            let picked = Picked::build(rows, None, |row, out| {
                out.extend(cells.iter().map(|cell| cell.range(row).start));
                out.resize((row + 1) * height, NULL);
                Ok(())
            });
            gather(&values, &picked?.positions)
        };
        let parents = (0..rows as u32).flat_map(|row| std::iter::repeat_n(row, height)).collect();
        Ok((Batch::new((0..width).map(column).collect::<Result<_>>()?, total), parents))
    }))
}
