//! Numbers to and from formatted text.

mod digits;
mod java_pattern;
mod template;

use arrow::array::AsArray;
use arrow::datatypes::Int32Type;
pub use digits::Digits;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::quote_string;
use firesteel_plan::types::Layout;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value, error, fail};
use java_pattern::JavaPattern;
use template::Template;

use super::PLAIN_STRING;
use super::kernels::{Arg, Prepared};
use crate::rows::{self, Buffer, Cell, Unscaled};
use crate::{bind, eval, mismatch};

const TO_NUMBER: Function = Function {
    params: &[param("expr", Accepts::String), param("fmt", Accepts::String).constant()],
    returns: Returns::With(|_, args| {
        template_of(&args[1])?.map_or(Ok(DataType::Decimal(10, 0)), |template| template.data_type())
    }),
    kernel: Kernel::Scalar(to_number),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["to_number"],
        doc: "Reads a decimal by `fmt`, made of `0`, `9`, `.` or `D`, `,` or `G`, `$`, `S`, `MI` and `PR`.",
        examples: &[
            ("to_number('$12,454.8', '$99,999.99')", "12454.80"),
            ("to_number('<00,454.8>', '00,000.9PR')", "-454.8"),
        ],
        ..TO_NUMBER
    },
    Function {
        names: &["try_to_number"],
        nulls: Nulls::PropagateOrNull,
        doc: "Like `to_number`, but NULL if `expr` does not fit `fmt`.",
        examples: &[("try_to_number('1-', '9MI')", "-1"), ("try_to_number('1', '00')", "NULL")],
        ..TO_NUMBER
    },
    Function {
        names: &["to_char", "to_varchar"],
        params: &[param("expr", Accepts::Decimal), param("format", Accepts::String).constant()],
        overload: Some(to_char_of_other_types),
        returns: Returns::With(|_, args| template_of(&args[1]).map(|_| DataType::STRING)),
        notation: Notation::CallAs("to_char"),
        doc: "Writes a number by a format of `to_number`, a date or time by a pattern, or a binary as `hex`, `base64` or `utf-8`.",
        examples: &[
            ("to_char(-12454.8, '99G999D9S')", "12,454.8-"),
            ("to_char(-1, '999PR')", "  <1>"),
            ("to_char(1.55, '9.9')", "#.#"),
            ("to_char(x'61', 'base64')", "YQ=="),
        ],
        kernel: Kernel::Scalar(|call| {
            let (template, scale) = (template_of(&call.args[1])?, scale_of(call.arg_type(0)));
            rows::write(move |out: &mut String, number: Unscaled| {
                Ok(template.as_ref().map(|template| template.write(out, number.0, scale)))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["format_number"],
        params: &[
            param("expr1", Accepts::Exactly(&Accepts::Numeric)),
            param("expr2", Accepts::Exactly(&Accepts::OneOf(&[Accepts::Int, Accepts::String]))),
        ],
        returns: PLAIN_STRING,
        nulls: Nulls::PropagateOrNull,
        doc: "Writes `expr1` with thousands separators and `expr2` decimals, or by a pattern of Java's `DecimalFormat`.",
        examples: &[
            ("format_number(1234.565, 2)", "1,234.56"),
            ("format_number(1234.565D, 2)", "1,234.57"),
            ("format_number(12345.678, '0.00E0')", "1.23E4"),
            ("format_number(-5, '$#,##0.00;(#)')", "(5.00)"),
        ],
        kernel: Kernel::Scalar(format_number),
        ..Function::DEFAULT
    },
];

fn scale_of(data_type: &DataType) -> u8 {
    if let DataType::Decimal(_, scale) = data_type { *scale } else { 0 }
}

/// `None` if the format is NULL.
fn template_of(format: &Expr) -> Result<Option<Template>> {
    eval::constant(format)?.as_ref().and_then(Value::as_str).map(Template::parse).transpose()
}

fn to_number(call: &Call) -> Result<ScalarKernel> {
    let (template, is_try) = (template_of(&call.args[1])?, call.name == "try_to_number");
    let read = move |text: &str, format: &str| match template.as_ref().and_then(|template| template.read(text)) {
        None if !is_try => fail!(
            IllegalArgument,
            "INVALID_FORMAT.MISMATCH_INPUT",
            "The {inputType} value {input} does not fit the format {format}.",
            inputType = "\"STRING\"",
            input = text,
            format = format.to_uppercase(),
        ),
        number => Ok(number),
    };
    if call.data_type.layout() == Layout::I128 {
        return rows::map(read);
    }
    rows::map(move |text: &str, format: &str| Ok(read(text, format)?.map(|number| number as i64)))
}

fn to_char_of_other_types(callee: &Callee, args: &[Expr]) -> Result<Option<Expr>> {
    let [value, format] = args else { return Ok(None) };
    let (name, args) = match value.data_type() {
        DataType::Date | DataType::Timestamp | DataType::TimestampNtz | DataType::Time(_) => ("date_format", args),
        DataType::Binary => match &*binary_format(callee, format)? {
            "utf-8" => ("decode", args),
            "hex" => ("hex", &args[..1]),
            _ => ("base64", &args[..1]),
        },
        _ => return Ok(None),
    };
    bind::call(name, args, &callee.settings).map(Some)
}

fn binary_format(callee: &Callee, format: &Expr) -> Result<String> {
    let function = mismatch::function_name(callee);
    let Some(Value::Text(written)) = eval::constant(format)? else {
        fail!(
            Analysis,
            "NON_FOLDABLE_ARGUMENT",
            "The {paramName} of {funcName} must be a constant string, not this {paramType}.",
            paramName = "`format`",
            funcName = function,
            paramType = format.data_type().quoted(),
        );
    };
    Some(written.to_lowercase()).filter(|name| ["base64", "hex", "utf-8"].contains(&&**name)).ok_or_else(|| {
        error!(
            Analysis,
            "INVALID_PARAMETER_VALUE.BINARY_FORMAT",
            "For a binary, the {parameter} of {functionName} is 'base64', 'hex' or 'utf-8', not {invalidFormat}.",
            parameter = "`format`",
            functionName = function,
            invalidFormat = quote_string(&written),
        )
    })
}

fn format_number(call: &Call) -> Result<ScalarKernel> {
    let (data_type, has_pattern, patterns) =
        (call.arg_type(0).clone(), call.arg_type(1).is_string(), Prepared::default());
    let parse = |pattern: &str| {
        JavaPattern::parse(pattern).ok_or_else(|| {
            error!(IllegalArgument, "", "The number pattern {pattern} is malformed.", pattern = quote_string(pattern))
        })
    };
    Ok(Box::new(move |args, rows| {
        let (numbers, formats) = (Arg::<Cell>::new(args, 0), Arg::<Cell>::new(args, 1));
        let write = |out: &mut String, pattern: &JavaPattern, Cell(array, index): Cell| {
            let number = Value::from_array(array, index, &data_type);
            match number.as_i128() {
                Some(unscaled) => pattern.write_decimal(out, unscaled, scale_of(&data_type)),
                None => pattern.write_double(out, number.as_f64().unwrap_or_default()),
            }
        };
        String::collect(rows, rows::valid_rows(args, rows), &mut |out, row| {
            let Cell(format, index) = formats.at(row);
            if has_pattern {
                write(out, &*patterns.get(format.as_string_view().value(index), parse)?, numbers.at(row));
                return Ok(true);
            }
            let decimals = format.as_primitive::<Int32Type>().value(index);
            Ok((decimals >= 0).then(|| write(out, &JavaPattern::with_decimals(decimals), numbers.at(row))).is_some())
        })
    }))
}
