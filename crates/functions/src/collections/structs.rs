//! Builds structs, and reads a field from an array of them.

use std::sync::Arc;

use firesteel_plan::batch::struct_array;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, param};
use firesteel_plan::{Callee, DataType, Expr, Field, Fields, Function, Op, Result, Value};
use itertools::Itertools;

use super::maps::field_of_items;
use super::typing::{ARRAY, any, holds_null, item_type};
use crate::bind::call;
use crate::{eval, mismatch};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["named_struct", "$struct"],
        params: &[any("name_or_value").repeated()],
        returns: Returns::With(struct_type),
        nulls: Nulls::Never,
        doc: "A struct of field names, which are constants, and values, given in turn.",
        examples: &[("named_struct('a', 1, 'b', 'x').b", "x")],
        kernel: Kernel::Scalar(|_| {
            Ok(Box::new(|args, rows| {
                let fields = args.iter().skip(1).step_by(2).map(|value| value.to_array(rows)).collect::<Result<_>>()?;
                Ok(struct_array(fields, None, rows))
            }))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["struct"],
        params: &[any("value").repeated()],
        doc: "A struct of the arguments. A field has the name of its column or alias, or else `col1`, `col2` and so on.",
        examples: &[("struct(1, 'x')", "{1, x}")],
        kernel: Kernel::Becomes(|callee, args| {
            let pairs =
                args.iter().enumerate().flat_map(|(at, value)| [Expr::of(&*default_name(value, at)), value.clone()]);
            call("$struct", pairs.collect_vec(), &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$get_array_field"],
        params: &[ARRAY, param("position", Accepts::Int).constant()],
        returns: Returns::With(|callee, args| {
            let field =
                array_field(args).ok_or_else(|| mismatch::unexpected_type(callee, args, 0, "\"ARRAY<STRUCT>\""))?;
            Ok(DataType::array(field.data_type.clone(), field.nullable || holds_null(&args[0])))
        }),
        notation: Notation::With(|call, args, _| {
            format!("{}.{}", args[0], array_field(call.args).map_or("", |field| &field.name))
        }),
        kernel: Kernel::Scalar(|call| field_of_items(call.literal(1).and_then(Value::as_i64).unwrap_or(0) as usize)),
        ..Function::DEFAULT
    },
];

fn fields(data_type: &DataType) -> Option<&Fields> {
    if let DataType::Struct(fields) = data_type { Some(fields) } else { None }
}

fn array_field(args: &[Expr]) -> Option<&Field> {
    fields(item_type(args[0].data_type()))?.get(args[1].as_literal()?.as_i64()? as usize)
}

/// The name of the column or field that `expr` reads.
pub fn natural_name(expr: &Expr) -> Option<Arc<str>> {
    match expr.parts() {
        (Op::Column(column) | Op::Outer(column), _) => Some(column.name.clone()),
        (Op::GetField(position), [input]) => Some(fields(input.data_type())?[*position].name.clone()),
        _ => Some(array_field(expr.args_of("$get_array_field")?)?.name.clone()),
    }
}

fn default_name(value: &Expr, position: usize) -> Arc<str> {
    natural_name(value).unwrap_or_else(|| format!("col{}", position + 1).into())
}

fn struct_type(callee: &Callee, args: &[Expr]) -> Result<DataType> {
    if args.len() % 2 == 1 {
        return Err(mismatch::wrong_count(callee, "2n (n > 0)", args.len()));
    }
    let listed = |names: &[&Expr]| format!("[{}]", names.iter().map(|name| name.quoted()).format(", "));
    let unfit =
        args.iter().step_by(2).filter(|name| !(name.is_constant() && name.data_type().is_string())).collect_vec();
    if !unfit.is_empty() {
        return Err(mismatch!(
            callee,
            args,
            "CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
            "field names must be constant strings, and these are not: {inputExprs}.",
            inputExprs = listed(&unfit)
        ));
    }
    let field = |(name, value): (&Expr, &Expr)| match eval::constant(name)? {
        Some(Value::Text(name)) => {
            let metadata = value.as_column().and_then(|column| column.metadata.clone());
            Ok(Field { metadata, ..Field::new(name, value.data_type().clone(), value.nullable()) })
        }
        _ => Err(mismatch::unexpected_null(callee, args, &listed(&[name]))),
    };
    Ok(DataType::Struct(args.iter().tuples().map(field).collect::<Result<_>>()?))
}
