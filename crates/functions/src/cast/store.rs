//! Store assignment: what happens to a value on its way into a column.

use arrow::array::{Array, ArrayRef, AsArray};
use firesteel_plan::expr::{Cast, CastMode};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, param};
use firesteel_plan::text::quote;
use firesteel_plan::types::Layout;
use firesteel_plan::{Batch, DataType, Error, Expr, Field, Function, Result, Settings, Value, error, fail};

use super::nested::visible_items;
use super::{Conversion, rules};
use crate::{bind, eval};

const POLICY: &str = "spark.sql.storeAssignmentPolicy";

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["$checked_insert"],
        params: &[param("cast", Accepts::Any), param("column", Accepts::String)],
        notation: Notation::With(|_, args, _| args[0].clone()),
        kernel: Kernel::Lazy(|call, scope| {
            let mut cast = eval::compile(&call.args[0], scope)?;
            let column = quote(call.literal(1).and_then(Value::as_str).unwrap_or_default());
            let from = call.args[0].args().first().unwrap_or(&call.args[0]).data_type().clone();
            let overflow = overflow_in_insert(&from, call.data_type, &column);
            let is_overflow =
                |error: &Error| error.condition == "CAST_OVERFLOW" || error.condition.starts_with("NUMERIC_VALUE");
            Ok(Box::new(move |batch: &Batch| {
                cast.run(batch).map_err(|e| if is_overflow(&e) { overflow.clone() } else { e })
            }))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$fit_chars"],
        params: &[param("value", Accepts::Any), param("declared", Accepts::Any)],
        nulls: Nulls::With(|_, args| args[0].nullable()),
        notation: Notation::With(|_, args, _| format!("check_length({})", args[0])),
        kernel: Kernel::Scalar(|call| Conversion::new(call.arg_type(0), call.arg_type(1), &call.settings).kernel()),
        ..Function::DEFAULT
    },
    Function {
        names: &["$assert_not_null"],
        params: &[param("value", Accepts::Any), param("column", Accepts::String), param("nullable", Accepts::Boolean)],
        notation: Notation::With(|_, args, _| format!("assertnotnull({})", args[0])),
        kernel: Kernel::Scalar(|call| {
            let name = call.literal(1).and_then(Value::as_str).unwrap_or_default();
            let column = Field::new(name, call.data_type.clone(), call.literal(2) == Some(&true.into()));
            Ok(Box::new(move |args, rows| {
                let array = args[0].to_array(rows)?;
                check_nulls(&array, &column.data_type, column.nullable, &column.name)?;
                Ok(array)
            }))
        }),
        ..Function::DEFAULT
    },
];

/// Converts a value to be stored in `column`, by the store assignment policy and the column's constraints.
pub fn assign(input: Expr, column: &Field, settings: &Settings) -> Result<Expr> {
    let (from, to) = (input.data_type().clone(), column.data_type.without_char());
    let is_legacy = settings.is(POLICY, "LEGACY");
    let is_safe = if settings.is(POLICY, "STRICT") { rules::is_lossless } else { rules::stores_safely };
    if !is_legacy && !is_safe(&from, &to.as_nullable()) {
        fail!(
            Analysis,
            "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
            "A value of type {srcType} cannot safely be stored in {colName}, which is {targetType}.",
            colName = quote(&column.name),
            srcType = from.quoted(),
            targetType = to.quoted(),
        );
    }
    let (name, mut value) = (Expr::of(&*column.name), input);
    let may_break_constraint = (value.nullable() && !column.nullable) || (from != to && to != to.as_nullable());
    if from != to {
        let mode = if is_legacy { CastMode::Legacy } else { CastMode::Ansi };
        value = super::checked(value, &to.as_nullable(), Cast { mode, explicit: false, settings: settings.clone() })?;
        let is_exact_number = |part: &DataType| part.is_numeric() && !part.is_floating();
        if !is_legacy && to.any(&is_exact_number) && !rules::is_lossless(&from, value.data_type()) {
            value = bind::call("$checked_insert", [value, name.clone()], settings)?;
        }
    }
    if to != column.data_type && !settings.flag("spark.sql.legacy.charVarcharAsString", false) {
        value = bind::call("$fit_chars", [value, Expr::null(column.data_type.clone())], settings)?;
    }
    if may_break_constraint {
        let check = bind::call("$assert_not_null", [value, name, Expr::of(column.nullable)], settings)?;
        value = Expr::new(check.op().clone(), check.args().to_vec(), to, column.nullable);
    }
    Ok(value)
}

fn overflow_in_insert(from: &DataType, to: &DataType, column: &str) -> Error {
    error!(
        Arithmetic,
        "CAST_OVERFLOW_IN_TABLE_INSERT",
        "A {sourceType} value does not fit in {columnName}, which is {targetType}. `try_cast` gives NULL for it.",
        sourceType = from.quoted(),
        targetType = to.quoted(),
        columnName = column,
    )
}

fn check_nulls(array: &ArrayRef, data_type: &DataType, nullable: bool, path: &str) -> Result<()> {
    if !nullable && array.null_count() > 0 {
        fail!(Runtime, "NOT_NULL_ASSERT_VIOLATION", "{walkedTypePath} cannot hold NULL.", walkedTypePath = path);
    }
    if let DataType::Struct(fields) = data_type {
        let present = arrow::compute::filter(array, &arrow::compute::is_not_null(array)?)?;
        for (values, field) in present.as_struct().columns().iter().zip(fields.iter()) {
            check_nulls(values, &field.data_type, field.nullable, &format!("{path}.{}", field.name))?;
        }
    } else if data_type.layout() == Layout::List {
        let nullable = matches!(data_type, DataType::Array(_, true));
        check_nulls(&visible_items(array.as_list())?.1, &data_type.child_types()[0], nullable, path)?;
    }
    Ok(())
}
