//! Casts to STRING, and the text that `show()` prints.

use std::fmt::Write;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use firesteel_plan::expr::CastMode;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::text::{write_decimal, write_double, write_float, write_java_decimal};
use firesteel_plan::{DataType, Function, Result, deep};
use itertools::Itertools;

use super::BinaryStyle;
use super::Conversion;
use super::nested::{visible_fields, visible_items};
use crate::rows::{self, Buffer, Unscaled};
use crate::vectorized::with_native;

/// Whether a cast of bytes that are not UTF-8 puts U+FFFD in their place. Spark would keep them.
const REPLACE_INVALID_UTF8: &str = "spark.firesteel.replaceInvalidUtf8";

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["$pretty_string"],
    params: &[param("value", Accepts::Any)],
    returns: Returns::Type(&DataType::STRING),
    nulls: Nulls::Never,
    notation: Notation::CallAs("toprettystring"),
    kernel: Kernel::Scalar(|call| {
        let mut print = Printer::pretty(call.arg_type(0), &call.settings).kernel()?;
        let mut fill =
            rows::write(|out: &mut String, text: Option<&str>| Ok(out.write_str(text.unwrap_or("NULL")).ok()))?;
        Ok(Box::new(move |args, rows| match print(args, rows)? {
            texts if texts.null_count() == 0 => Ok(texts),
            texts => fill(&[texts.into()], rows),
        }))
    }),
    ..Function::DEFAULT
}];

pub fn kernel(cast: &Conversion) -> Result<ScalarKernel> {
    let is_legacy = cast.settings.flag("spark.sql.legacy.castComplexTypesToString.enabled", false);
    let (braces, null) = if is_legacy { (['[', ']'], "") } else { (['{', '}'], "null") };
    Printer { cast: cast.clone(), is_pretty: false, braces, null }.kernel()
}

#[derive(Clone)]
struct Printer {
    cast: Conversion,
    is_pretty: bool,
    /// Around a struct or a map.
    braces: [char; 2],
    /// For a NULL inside a nested value.
    null: &'static str,
}

impl Printer {
    fn pretty(from: &DataType, settings: &firesteel_plan::Settings) -> Self {
        let cast = Conversion::new(from, &DataType::STRING, &settings.with_ansi(true));
        Self { cast, is_pretty: true, braces: ['{', '}'], null: "NULL" }
    }

    fn child(&self, from: &DataType) -> Result<ScalarKernel> {
        deep(|| Self { cast: self.cast.between(from, &DataType::STRING), ..self.clone() }.kernel())
    }

    fn kernel(self) -> Result<ScalarKernel> {
        let from = self.cast.from.clone();
        match &from {
            DataType::Boolean => rows::write(|out: &mut String, value: bool| Ok(write!(out, "{value}").ok())),
            DataType::Float => rows::write(|out: &mut String, value: f32| {
                write_float(out, value);
                Ok(())
            }),
            DataType::Double => rows::write(|out: &mut String, value: f64| {
                write_double(out, value);
                Ok(())
            }),
            &DataType::Decimal(_, scale) => {
                let write = if self.cast.mode == CastMode::Legacy { write_java_decimal } else { write_decimal };
                rows::write(move |out: &mut String, value: Unscaled| {
                    write(out, value.0, scale);
                    Ok(())
                })
            }
            DataType::Binary => self.binary(),
            DataType::Array(element, _) => self.list(&[element], ['[', ']']),
            DataType::Map(key, value, _) => self.list(&[key, value], self.braces),
            DataType::Struct(_) | DataType::Geometry(_) | DataType::Geography(_) => self.structure(),
            DataType::Variant if self.is_pretty => {
                let settings = self.cast.settings;
                crate::eval::kernel_of(&from, |variant| crate::bind::call("to_json", [variant], &settings))
            }
            _ if from.is_integral() => with_native!(from, A in integers => rows::write(|out: &mut String, value: A| {
                Ok(out.write_str(itoa::Buffer::new().format(value)).ok())
            })),
            _ => self.cast.kernel(),
        }
    }

    fn binary(&self) -> Result<ScalarKernel> {
        let style = if self.is_pretty { BinaryStyle::of(&self.cast.settings) } else { BinaryStyle::Utf8 };
        let refuses_invalid = !self.is_pretty && !self.cast.settings.flag(REPLACE_INVALID_UTF8, false);
        rows::write(move |out: &mut String, bytes: &[u8]| {
            if refuses_invalid && simdutf8::basic::from_utf8(bytes).is_err() {
                firesteel_plan::fail!(
                    Unsupported,
                    "NOT_IMPLEMENTED",
                    "A STRING cannot hold invalid UTF-8 in Firesteel. Use `make_valid_utf8`, or turn on {setting}.",
                    setting = REPLACE_INVALID_UTF8,
                );
            }
            style.write(out, bytes);
            Ok(())
        })
    }

    /// An array, whose elements have one part, or a map, whose entries have two.
    fn list(&self, parts: &[&DataType], [open, close]: [char; 2]) -> Result<ScalarKernel> {
        let mut kernels: Vec<_> = parts.iter().map(|part| self.child(part)).try_collect()?;
        let null = self.null;
        Ok(Box::new(move |args, rows| {
            let array = args[0].to_array(rows)?;
            let (offsets, items) = visible_items(array.as_list())?;
            let parts = if kernels.len() == 1 { vec![items] } else { items.as_struct().columns().to_vec() };
            let texts = print_all(&mut kernels, parts)?;
            String::collect(rows, array.nulls().cloned(), &mut |out, row| {
                out.push(open);
                for at in offsets[row] as usize..offsets[row + 1] as usize {
                    push_item(out, if at > offsets[row] as usize { "," } else { "" }, &texts[0], at, null);
                    texts.get(1).inspect(|values| push_item(out, " ->", values, at, null));
                }
                out.push(close);
                Ok(true)
            })
        }))
    }

    fn structure(&self) -> Result<ScalarKernel> {
        let mut kernels: Vec<_> = self.cast.from.child_types().iter().map(|field| self.child(field)).try_collect()?;
        let ([open, close], null) = (self.braces, self.null);
        Ok(Box::new(move |args, rows| {
            let array = args[0].to_array(rows)?;
            let texts = print_all(&mut kernels, visible_fields(&array)?)?;
            String::collect(rows, array.nulls().cloned(), &mut |out, row| {
                out.push(open);
                for (position, field) in texts.iter().enumerate() {
                    push_item(out, if position > 0 { "," } else { "" }, field, row, null);
                }
                out.push(close);
                Ok(true)
            })
        }))
    }
}

fn print_all(kernels: &mut [ScalarKernel], arrays: Vec<ArrayRef>) -> Result<Vec<StringViewArray>> {
    let print = |(kernel, array): (&mut ScalarKernel, ArrayRef)| {
        Ok(kernel(&[array.clone().into()], array.len())?.as_string_view().clone())
    };
    deep(|| kernels.iter_mut().zip(arrays).map(print).collect())
}

fn push_item(out: &mut String, separator: &str, texts: &StringViewArray, at: usize, null: &str) {
    out.push_str(separator);
    if !separator.is_empty() && (texts.is_valid(at) || !null.is_empty()) {
        out.push(' ');
    }
    out.push_str(if texts.is_valid(at) { texts.value(at) } else { null });
}
