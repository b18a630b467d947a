//! Functions that look into JSON text without a schema.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder};
use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, Returns, param};
use firesteel_plan::{Batch, DataType, Field, Function, Result, Vector};

use super::json_path;
use crate::records::json::{Invalid, Lexer, Syntax, Token};
use crate::strings::kernels::{Arg, Prepared, string_lists};
use crate::strings::{ONLY_STRING, PLAIN_STRING};
use crate::{mismatch, rows};

const JSON: Param = param("json", ONLY_STRING);

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["get_json_object"],
        params: &[JSON, param("path", ONLY_STRING)],
        returns: PLAIN_STRING,
        nulls: Nulls::PropagateOrNull,
        doc: "What a path of `.name`, `['name']`, `[0]` and `[*]` after `$` selects in `json`, as text.",
        examples: &[
            (r#"get_json_object('{"a": {"b": "x"}}', '$.a.b')"#, "x"),
            (r#"get_json_object('{"a": [{"b": 1.50}, {"b": [2]}]}', '$.a[*].b')"#, "[1.5,[2]]"),
        ],
        kernel: Kernel::Scalar(|_| {
            let paths = Prepared::default();
            rows::write(move |out: &mut String, json: &str, path: &str| {
                let steps = paths.get(path, |path| Ok(json_path::parse(path)))?;
                Ok(steps.as_ref().is_some_and(|steps| json_path::select(out, lexer(json), steps).unwrap_or(false)))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["json_tuple"],
        params: &[param("json", Accepts::Any), param("p1", Accepts::Any), param("p", Accepts::Any).repeated()],
        coerce: Some(|callee, args| {
            if args.iter().all(|arg| arg.data_type().is_string()) {
                return Ok(args);
            }
            Err(mismatch!(
                callee,
                &args,
                "NON_STRING_TYPE",
                "each argument of {funcName} must be a string.",
                funcName = "`json_tuple`"
            ))
        }),
        returns: Returns::With(|_, args| {
            Ok(DataType::structure(
                (0..args.len() - 1).map(|at| Field::new(format!("c{at}"), args[0].data_type().clone(), true)),
            ))
        }),
        nulls: Nulls::Never,
        doc: "One row with the named fields of a JSON object, as text.",
        examples: &[(r#"json_tuple('{"a": {"x": 1}}', 'a')"#, r#"{"x":1}"#)],
        kernel: Kernel::Generator(|_| Ok(Box::new(json_tuple))),
        ..Function::DEFAULT
    },
    Function {
        names: &["json_array_length"],
        params: &[JSON],
        returns: Returns::Type(&DataType::Int),
        nulls: Nulls::PropagateOrNull,
        doc: "The number of elements in a JSON array; NULL for any other text.",
        examples: &[("json_array_length('[1, [2, 3]]')", "2"), ("json_array_length('[1,')", "NULL")],
        kernel: Kernel::Scalar(|_| rows::map(|json: &str| Ok(array_length(json).ok()))),
        ..Function::DEFAULT
    },
    Function {
        names: &["json_object_keys"],
        params: &[JSON],
        returns: Returns::With(|_, _| Ok(DataType::array(DataType::STRING, true))),
        nulls: Nulls::PropagateOrNull,
        doc: "The keys of a JSON object; NULL for any other text.",
        examples: &[(r#"json_object_keys('{"b": {"c": 1}, "a": 2}')"#, "[b, a]")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(object_keys))),
        ..Function::DEFAULT
    },
];

/// With the extensions that Hive allows.
fn lexer(json: &str) -> Lexer<'_> {
    Lexer::new(json, Syntax { single_quotes: true, control_characters: true, ..Syntax::default() })
}

/// A lexer inside the container that `json` must be.
fn opened<'a>(json: &'a str, container: &Token) -> Result<Lexer<'a>, Invalid> {
    let mut lexer = lexer(json);
    if lexer.value()? == *container { Ok(lexer) } else { Err(Invalid(0)) }
}

fn array_length(json: &str) -> Result<i32, Invalid> {
    let (mut lexer, mut length) = (opened(json, &Token::Array)?, 0);
    while lexer.next_item()? {
        lexer.skip_value()?;
        length += 1;
    }
    Ok(length)
}

/// `read` must consume each field's value.
fn each_field<'a>(
    json: &'a str,
    mut read: impl FnMut(Cow<'a, str>, &mut Lexer<'a>) -> Result<(), Invalid>,
) -> Result<(), Invalid> {
    let mut lexer = opened(json, &Token::Object)?;
    while let Some(key) = lexer.next_key()? {
        read(key, &mut lexer)?;
    }
    Ok(())
}

fn object_keys(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let (texts, mut keys) = (Arg::<&str>::new(args, 0), Vec::new());
    string_lists(args, rows, |items, row| {
        keys.clear();
        let is_object = each_field(texts.at(row), |key, lexer| lexer.skip_value().map(|()| keys.push(key))).is_ok();
        items.extend(keys.iter().filter(|_| is_object).map(Some));
        Ok(is_object)
    })
}

fn json_tuple(args: &[Vector], rows: usize) -> Result<(Batch, Vec<u32>)> {
    let (texts, names) = (Arg::<Option<&str>>::new(args, 0), Arg::<Option<&str>>::rest(args, 1));
    let mut columns: Vec<_> = names.iter().map(|_| StringViewBuilder::with_capacity(rows)).collect();
    let (mut found, mut values) = (vec![None; names.len()], String::new());
    for row in 0..rows {
        values.clear();
        let outcome = each_field(texts.at(row).unwrap_or(""), |key, lexer| {
            let (is_wanted, start) = (|name: &Arg<Option<&str>>| name.at(row) == Some(&key), values.len());
            match lexer.value()? {
                token if token == Token::Null || !names.iter().any(is_wanted) => return lexer.skip(&token),
                Token::Text(text) => values.push_str(&text),
                token => lexer.copy(&token, &mut values)?,
            }
            found
                .iter_mut()
                .zip(&names)
                .filter(|(_, name)| is_wanted(name))
                .for_each(|(slot, _)| *slot = Some(start..values.len()));
            Ok(())
        });
        for (column, slot) in columns.iter_mut().zip(&mut found) {
            column.append_option(slot.take().filter(|_| outcome.is_ok()).map(|range| &values[range]));
        }
    }
    let columns = columns.iter_mut().map(|column| Arc::new(column.finish()) as ArrayRef).collect();
    Ok((Batch::new(columns, rows), (0..rows as u32).collect()))
}
