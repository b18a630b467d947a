//! VARIANT: values that carry their own structure.

mod builder;
mod cast;
mod edit;
mod json;
mod path;
mod reader;
mod schema;
mod shredded;

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, StringViewArray};
pub use builder::Builder;
use builder::Variants;
pub use cast::variant_cast_kernel;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, param};
use firesteel_plan::text::quote;
use firesteel_plan::{Batch, Call, Callee, DataType, Error, Expr, Field, Function, Result, Vector, error};
pub use json::ALLOW_DUPLICATE_KEYS;
pub use reader::{Atom, Shape, Variant};
pub use shredded::unshred;

use crate::cast::rules::is_variant_content;
use crate::rows::{self, Cell};
use crate::strings::ONLY_STRING;
use crate::strings::kernels::{Arg, Prepared};
use crate::{bind, mismatch};

pub static EDITING: &[Function] = edit::FUNCTIONS;
pub static SCHEMAS: &[Function] = schema::FUNCTIONS;

const VARIANT: Param = param("v", Accepts::Variant);

const PARSE: Function = Function {
    params: &[param("jsonStr", ONLY_STRING)],
    returns: Returns::Type(&DataType::Variant),
    kernel: Kernel::Scalar(json::parse_kernel),
    ..Function::DEFAULT
};

const GET: Function = Function {
    params: &[VARIANT, param("path", ONLY_STRING), param("type", Accepts::Schema).or(|| Expr::null(DataType::Variant))],
    coerce: Some(|callee, args| match args[2].data_type() {
        to if is_variant_content(to, true) => Ok(args),
        to => Err(cannot_convert(callee, &args, &DataType::Variant, to)),
    }),
    returns: Returns::With(|_, args| Ok(args[2].data_type().as_nullable())),
    nulls: Nulls::Maybe,
    notation: Notation::With(|call, args, _| format!("{}({}, {})", call.name, args[0], args[1])),
    kernel: Kernel::Scalar(get),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["parse_json"],
        doc: "The variant that a JSON text describes.",
        examples: &[(r#"parse_json('{"b": 1.10, "a": [1e2, null]}')"#, r#"{"a":[100.0,null],"b":1.1}"#)],
        ..PARSE
    },
    Function {
        names: &["try_parse_json"],
        nulls: Nulls::PropagateOrNull,
        doc: "Like `parse_json`, but NULL if the text is malformed.",
        examples: &[(r#"try_parse_json('{"a": 1, "a": 2}')"#, "NULL")],
        ..PARSE
    },
    Function {
        names: &["variant_get"],
        doc: "What is at `path` in `v`, cast to `type`; NULL if nothing is there.",
        examples: &[
            (r#"variant_get(parse_json('{"a": [1, "2"]}'), '$.a', 'array<int>')"#, "[1, 2]"),
            (r#"parse_json('{"a": [7]}'):a[0]"#, "7"),
        ],
        ..GET
    },
    Function {
        names: &["try_variant_get"],
        doc: "Like `variant_get`, but NULL where the cast fails.",
        examples: &[(r#"try_variant_get(parse_json('[1, "a"]'), '$', 'array<int>')"#, "[1, null]")],
        ..GET
    },
    Function {
        names: &["$variant_extract"],
        params: &[param("column", Accepts::Any), param("path", Accepts::String)],
        kernel: Kernel::Becomes(|callee, args| match args[0].data_type() {
            DataType::Variant => bind::call("variant_get", args, &callee.settings),
            other => Err(error!(
                Analysis,
                "COLUMN_IS_NOT_VARIANT_TYPE",
                "The `:` operator takes a variant, not a {found}.",
                found = other.quoted()
            )),
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["to_variant_object"],
        params: &[param("expr", Accepts::Any)],
        coerce: Some(|callee, args| match args[0].data_type() {
            from if from.is_nested() && is_variant_content(from, true) => Ok(args),
            from => Err(cannot_convert(callee, &args, from, &DataType::Variant)),
        }),
        returns: Returns::Type(&DataType::Variant),
        doc: "An array, map or struct as a variant, in which maps and structs are objects.",
        examples: &[("to_variant_object(array(named_struct('b', 1, 'a', map('k', 2))))", r#"[{"a":{"k":2},"b":1}]"#)],
        kernel: Kernel::Scalar(|call| Ok(cast::to_variant(call.arg_type(0).clone()))),
        ..Function::DEFAULT
    },
    Function {
        names: &["is_variant_null"],
        params: &[VARIANT],
        returns: Returns::Type(&DataType::Boolean),
        nulls: Nulls::Never,
        doc: "Whether `v` is the variant null, which SQL's NULL is not.",
        examples: &[("is_variant_null(parse_json('null'))", "true"), ("is_variant_null(NULL)", "false")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|cell: Option<Cell>| {
                let variant = cell.and_then(|Cell(array, row)| Variant::at(array, row));
                Ok(matches!(variant.map(Variant::shape).transpose()?, Some(Shape::Null)))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["is_valid_variant"],
        params: &[VARIANT],
        returns: Returns::Type(&DataType::Boolean),
        doc: "Whether the bytes of `v` are well-formed.",
        examples: &[("is_valid_variant(parse_json('[{\"a\": 0}]'))", "true")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|cell: Cell| {
                Ok(Variant::at(cell.0, cell.1).is_some_and(|variant| Builder::default().copy(variant).is_ok()))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["variant_explode", "variant_explode_outer"],
        params: &[param("input", Accepts::Variant)],
        returns: Returns::With(|_, _| {
            let columns =
                [("pos", DataType::Int, false), ("key", DataType::STRING, true), ("value", DataType::Variant, false)];
            Ok(DataType::structure(columns.map(|(name, data_type, nullable)| Field::new(name, data_type, nullable))))
        }),
        nulls: Nulls::Never,
        doc: "A row for each field or element of a variant. If there is none, the `_outer` form gives one row of NULLs.",
        examples: &[("value FROM (SELECT * FROM variant_explode(parse_json('[[1]]')))", "[1]")],
        kernel: Kernel::Generator(|_| Ok(Box::new(explode))),
        ..Function::DEFAULT
    },
];

fn cannot_convert(callee: &Callee, args: &[Expr], from: &DataType, to: &DataType) -> Error {
    mismatch!(
        callee,
        args,
        "CAST_WITHOUT_SUGGESTION",
        "there is no cast from {srcType} to {targetType}.",
        srcType = from.quoted(),
        targetType = to.quoted()
    )
}

fn get(call: &Call) -> Result<ScalarKernel> {
    let (function, to, parsed) = (call.name, call.data_type.clone(), Prepared::default());
    let mut extractor = cast::Extractor::new(&call.settings, function == "try_variant_get");
    let parse = move |path: &str| {
        path::parse(path).ok_or_else(|| {
            error!(
                Runtime,
                "INVALID_VARIANT_GET_PATH",
                "{functionName} needs a path such as `$.a[0]`, not {path}.",
                functionName = quote(function),
                path = path
            )
        })
    };
    Ok(Box::new(move |args, rows| {
        let paths = Arg::<Option<&str>>::new(args, 1);
        let found = (0..rows).map(|row| match Variant::at(&args[0].array, args[0].index(row)).zip(paths.at(row)) {
            Some((variant, path)) => path::follow(variant, &parsed.get(path, parse)?),
            None => Ok(None),
        });
        extractor.convert(&found.collect::<Result<Vec<_>>>()?, &to)
    }))
}

fn explode(args: &[Vector], rows: usize) -> Result<(Batch, Vec<u32>)> {
    let (mut positions, mut keys, mut values, mut sources) = (Vec::new(), Vec::new(), Variants::default(), Vec::new());
    for row in 0..rows {
        let shape = Variant::at(&args[0].array, args[0].index(row)).map(Variant::shape).transpose()?;
        let Some(shape @ (Shape::Array(container) | Shape::Object(container))) = shape else { continue };
        for position in 0..container.count {
            positions.push(position as i32);
            keys.push(matches!(shape, Shape::Object(_)).then(|| container.key(position)).transpose()?);
            values.append(|out| out.copy(container.item(position)?).map(|()| true))?;
            sources.push(row as u32);
        }
    }
    let columns: Vec<ArrayRef> =
        vec![Arc::new(Int32Array::from(positions)), Arc::new(StringViewArray::from(keys)), values.finish()];
    Ok((Batch::new(columns, sources.len()), sources))
}
