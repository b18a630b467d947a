//! `from_`, `to_` and `schema_of_` for JSON, CSV and XML, on the code that reads and writes such files.

use arrow::array::{Array, ArrayRef, AsArray};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, Style, param};
use firesteel_plan::sources::Options;
use firesteel_plan::text::quote_string;
use firesteel_plan::{Call, Callee, DataType, Error, Expr, Field, Function, Result, Settings, Value, error, fail};
use itertools::Itertools;

use crate::records::csv::{CsvInference, CsvOptions, CsvParser, CsvWriter, column_names};
use crate::records::json::{JsonInference, JsonOptions, JsonParser, JsonWriter};
use crate::records::xml::{XmlInference, XmlOptions, XmlParser, XmlWriter};
use crate::records::{Malformed, ParseMode, RecordParser};
use crate::rows::{self, Buffer};
use crate::strings::kernels::Arg;
use crate::strings::{ONLY_STRING, PLAIN_STRING};
use crate::{eval, mismatch};

const TEXT: Param = param("text", ONLY_STRING);
const OPTIONS: Param = param("options", Accepts::Any).optional();

const FROM: Function = Function {
    params: &[TEXT, param("schema", Accepts::Schema), OPTIONS],
    coerce: Some(check_from),
    returns: Returns::With(|_, args| Ok(args[1].data_type().as_nullable())),
    nulls: Nulls::With(|callee, args| args[0].nullable() || callee.name != "from_csv"),
    notation: Notation::With(print),
    ..Function::DEFAULT
};

const TO: Function = Function {
    params: &[param("expr", Accepts::Any), OPTIONS],
    coerce: Some(check_to),
    returns: PLAIN_STRING,
    nulls: Nulls::PropagateOrNull,
    ..FROM
};

const SCHEMA_OF: Function =
    Function { params: &[TEXT, OPTIONS], coerce: Some(check_schema_of), nulls: Nulls::Never, ..TO };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["from_json"],
        doc: "Reads JSON text as a struct, array, map or variant. The options are those of JSON files.",
        examples: &[(r#"from_json('{"a": 1, "b": "x"}', 'a INT, b DOUBLE')"#, "{1, null}")],
        kernel: Kernel::Scalar(|call| {
            parsing(JsonParser::for_values(&JsonOptions::new(&options(call)?, &call.settings)?, call.data_type)?)
        }),
        ..FROM
    },
    Function {
        names: &["from_csv"],
        doc: "Reads a CSV record as a struct. The options are those of CSV files.",
        examples: &[("from_csv('1;a', 'a INT, b STRING', map('sep', ';'))", "{1, a}")],
        kernel: Kernel::Scalar(|call| {
            let fields = fields_of(call.data_type);
            if let Some(field) = fields.iter().find(|field| field.data_type.is_nested()) {
                fail!(
                    Unsupported,
                    "UNSUPPORTED_DATATYPE",
                    "A CSV field cannot be of type {typeName}.",
                    typeName = field.data_type.quoted()
                );
            }
            parsing(CsvParser::new(
                &CsvOptions::new(&options(call)?, &call.settings)?,
                fields,
                &(0..fields.len()).collect_vec(),
            )?)
        }),
        ..FROM
    },
    Function {
        names: &["from_xml"],
        doc: "Reads an XML element as a struct or variant. `_name` is an attribute, and `_VALUE` the element's own text.",
        examples: &[(r#"from_xml('<p id="7"><a>1</a><a>2</a></p>', '_id INT, a ARRAY<INT>')"#, "{7, [1, 2]}")],
        kernel: Kernel::Scalar(|call| {
            parsing(XmlParser::new(&XmlOptions::new(&options(call)?, &call.settings)?, call.data_type)?)
        }),
        ..FROM
    },
    Function {
        names: &["to_json"],
        doc: "A struct, array, map or variant as JSON text.",
        examples: &[("to_json(named_struct('a', array(1, NULL), 'b', NULL))", r#"{"a":[1,null]}"#)],
        kernel: Kernel::Scalar(|call| {
            let (writer, data_type) = (JsonWriter::new(&options(call)?, &call.settings)?, call.arg_type(0).clone());
            writing(move |array| {
                let write = writer.values(array, &data_type)?;
                texts(array, |out, row| {
                    write(out, row);
                    Ok(())
                })
            })
        }),
        ..TO
    },
    Function {
        names: &["to_csv"],
        doc: "A struct as a CSV record.",
        examples: &[("to_csv(named_struct('a', 1, 'b', 'x,y'))", r#"1,"x,y""#)],
        kernel: Kernel::Scalar(|call| {
            let (writer, fields) =
                (CsvWriter::new(&options(call)?, &call.settings)?, fields_of(call.arg_type(0)).to_vec());
            writing(move |array| {
                let mut write = writer.records(array.as_struct().columns(), &fields);
                String::collect(array.len(), array.nulls().cloned(), &mut |out, row| {
                    write(out, row);
                    Ok(!out.is_empty())
                })
            })
        }),
        ..TO
    },
    Function {
        names: &["to_xml"],
        doc: "A struct or variant as an XML element.",
        examples: &[("to_xml(named_struct('_id', 7, 'a', 1))", "<ROW id=\"7\">\n    <a>1</a>\n</ROW>")],
        kernel: Kernel::Scalar(|call| {
            let (writer, data_type) = (XmlWriter::new(&options(call)?, &call.settings)?, call.arg_type(0).clone());
            writing(move |array| texts(array, writer.records(array, &data_type, 0)))
        }),
        ..TO
    },
    Function {
        names: &["schema_of_json"],
        doc: "The type that would be inferred for a JSON text.",
        examples: &[(r#"schema_of_json('[{"a": 0}]')"#, "ARRAY<STRUCT<a: BIGINT>>")],
        kernel: Kernel::Scalar(|call| {
            inferring(call, |text, options, settings| {
                JsonInference::type_of(&JsonOptions::new(options, settings)?, text).map_err(|at| {
                    error!(
                        Runtime,
                        "",
                        "{text} is not JSON at byte {position}.",
                        text = quote_string(text),
                        position = at.0 + 1
                    )
                })
            })
        }),
        ..SCHEMA_OF
    },
    Function {
        names: &["schema_of_csv"],
        doc: "The type that would be inferred for a CSV record.",
        examples: &[("schema_of_csv('1,abc')", "STRUCT<_c0: INT, _c1: STRING>")],
        kernel: Kernel::Scalar(|call| {
            inferring(call, |text, options, settings| {
                let mut options = CsvOptions::new(options, settings)?;
                options.has_header = false;
                let names = column_names(text, &options, settings)?;
                let mut inference = CsvInference::new(&options, names.len());
                inference.observe(text)?;
                Ok(DataType::structure(inference.fields(&names)))
            })
        }),
        ..SCHEMA_OF
    },
    Function {
        names: &["schema_of_xml"],
        doc: "The type that would be inferred for an XML element.",
        examples: &[(r#"schema_of_xml('<p><a k="x">1</a></p>')"#, "STRUCT<a: STRUCT<_VALUE: BIGINT, _k: STRING>>")],
        kernel: Kernel::Scalar(|call| {
            inferring(call, |text, options, settings| {
                let mut inference = XmlInference::new(&XmlOptions::new(options, settings)?);
                inference.observe(text)?;
                Ok(DataType::structure(inference.fields()))
            })
        }),
        ..SCHEMA_OF
    },
];

/// A column's name shows neither the schema nor the options.
fn print(call: &Call, args: &[String], style: Style) -> String {
    match (style, call.data_type) {
        (Style::Name, DataType::Map(..)) => "entries".to_owned(),
        (Style::Name, _) => format!("{}({})", call.name, args[0]),
        (Style::Plan, _) => format!("{}({})", call.name, args.join(", ")),
    }
}

fn fields_of(data_type: &DataType) -> &[Field] {
    if let DataType::Struct(fields) = data_type { fields } else { &[] }
}

fn options(call: &Call) -> Result<Options> {
    read_options(call, call.args)
}

fn read_options(callee: &Callee, args: &[Expr]) -> Result<Options> {
    let Some(map) = args.get(callee.function.params.len() - 1) else { return Ok(Options::new()) };
    let (DataType::Map(key, value, _), Some(entries)) = (map.data_type(), eval::constant(map)?) else {
        fail!(Analysis, "INVALID_OPTIONS.NON_MAP_FUNCTION", "Options must be given as a constant `map(...)`.");
    };
    if !(key.is_string() && value.is_string()) {
        fail!(
            Analysis,
            "INVALID_OPTIONS.NON_STRING_TYPE",
            "Options must map strings to strings, unlike this {mapType}.",
            mapType = map.data_type().quoted()
        );
    }
    let option = |entry: &[Value]| Some((entry[0].as_str()?.to_lowercase(), entry[1].as_str()?.to_owned()));
    Ok(entries.items().iter().map(Value::items).filter_map(option).collect())
}

fn check_from(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (schema, malformed) = (args[1].data_type(), Malformed::new(&read_options(callee, &args)?, &callee.settings));
    let has_other_keys = schema.any(&|part| matches!(part, DataType::Map(key, ..) if !key.is_string()));
    let subclass = match (callee.name, schema) {
        ("from_csv", DataType::Struct(_)) => None,
        ("from_csv", _) => fail!(
            Analysis,
            "INVALID_SCHEMA.NON_STRUCT_TYPE",
            "The schema {inputSchema} must be a struct, not {dataType}.",
            inputSchema = format!("\"{schema}\""),
            dataType = schema.quoted(),
        ),
        ("from_xml", DataType::Struct(_) | DataType::Variant) => has_other_keys.then_some("INVALID_XML_MAP_KEY_TYPE"),
        ("from_xml", _) => Some("INVALID_XML_SCHEMA"),
        _ if is_json_root(schema) => has_other_keys.then_some("INVALID_JSON_MAP_KEY_TYPE"),
        _ => Some("INVALID_JSON_SCHEMA"),
    };
    if let Some(subclass) = subclass {
        return Err(unfit_schema(callee, &args, subclass, schema));
    }
    if malformed.mode == ParseMode::DropMalformed {
        fail!(
            Analysis,
            "PARSE_MODE_UNSUPPORTED",
            "{funcName} takes the mode PERMISSIVE or FAILFAST, not {mode}.",
            funcName = mismatch::function_name(callee),
            mode = "DROPMALFORMED",
        );
    }
    malformed.position(fields_of(schema))?;
    Ok(args)
}

fn is_json_root(data_type: &DataType) -> bool {
    data_type.is_nested() || *data_type == DataType::Variant
}

fn unfit_schema(callee: &Callee, args: &[Expr], subclass: &str, schema: &DataType) -> Error {
    let condition = format!("DATATYPE_MISMATCH.{subclass}");
    let error = error!(Analysis, &condition, "a record cannot be of type {schema}.", schema = schema.quoted());
    mismatch::in_call(error, callee, args)
}

fn check_to(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    read_options(callee, &args)?;
    let data_type = args[0].data_type();
    match (callee.name, data_type) {
        (_, DataType::Null) => {
            args[0] = Expr::null(DataType::structure([]));
            Ok(args)
        }
        ("to_json", _) if is_json_root(data_type) => Ok(args),
        ("to_json", _) => Err(unfit_schema(callee, &args, "INVALID_JSON_SCHEMA", data_type)),
        ("to_xml", DataType::Struct(_) | DataType::Variant) => Ok(args),
        ("to_xml", _) => Err(mismatch::unexpected_type(callee, &args, 0, "(\"STRUCT\" or \"VARIANT\")")),
        (_, DataType::Struct(_)) if !data_type.any(&|part| *part == DataType::Variant) => Ok(args),
        _ => Err(mismatch!(
            callee,
            &args,
            "UNSUPPORTED_INPUT_TYPE",
            "{functionName} cannot write a {dataType}.",
            functionName = mismatch::function_name(callee),
            dataType = data_type.quoted(),
        )),
    }
}

fn check_schema_of(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    read_options(callee, &args)?;
    let name = callee.name.trim_start_matches("schema_of_");
    match eval::constant(&args[0])? {
        None => Err(mismatch::not_constant(callee, &args, 0, name)),
        Some(Value::Null) => Err(mismatch::unexpected_null(callee, &args, name)),
        Some(_) => Ok(args),
    }
}

fn parsing(mut parser: impl RecordParser + 'static) -> Result<ScalarKernel> {
    Ok(Box::new(move |args, rows| {
        let records = Arg::<Option<&str>>::new(args, 0);
        let outcome = (0..rows).try_for_each(|row| match records.at(row) {
            Some(record) => parser.push(record).map(drop),
            None => {
                parser.push_null();
                Ok(())
            }
        });
        let parsed = parser.finish();
        outcome.map(|()| parsed)
    }))
}

fn writing(write: impl Fn(&dyn Array) -> Result<ArrayRef> + Send + 'static) -> Result<ScalarKernel> {
    Ok(Box::new(move |args, rows| write(&args[0].to_array(rows)?)))
}

fn texts(array: &dyn Array, mut write: impl FnMut(&mut String, usize) -> Result<()>) -> Result<ArrayRef> {
    String::collect(array.len(), array.nulls().cloned(), &mut |out, row| write(out, row).map(|()| true))
}

fn inferring(call: &Call, infer: fn(&str, &Options, &Settings) -> Result<DataType>) -> Result<ScalarKernel> {
    let (options, settings) = (options(call)?, call.settings.clone());
    rows::write(move |out: &mut String, text: &str| {
        infer(text, &options, &settings).map(|data_type| out.push_str(&data_type.sql()))
    })
}
