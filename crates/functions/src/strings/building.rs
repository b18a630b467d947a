//! Functions that put strings together.

use arrow::array::{Array, ArrayRef, AsArray};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value, Vector, fail};
use itertools::Itertools;

use super::kernels::{Arg, Units, check_size};
use super::slicing::substring;
use super::{PLAIN_STRING, STRING_OR_BINARY, all_text_or_all_bytes, is_binary};
use crate::rows::{self, Buffer, valid_rows};
use crate::{bind, cast, coercion, mismatch};

type Body = fn(&[Vector], usize) -> Result<ArrayRef>;

/// Picks the form of a kernel that writes the call's type.
fn text_or_bytes(call: &Call, text: Body, bytes: Body) -> Result<ScalarKernel> {
    Ok(Box::new(if *call.data_type == DataType::Binary { bytes } else { text }))
}

const PAD: Function = Function {
    params: &[param("str", STRING_OR_BINARY), param("len", Accepts::Int), param("pad", STRING_OR_BINARY).optional()],
    coerce: Some(coerce_pad),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["concat", "||"],
        params: &[param("col", Accepts::Any).repeated()],
        overload: Some(|callee, args| for_arrays("$concat_arrays", callee, args)),
        coerce: Some(coerce_concat),
        returns: Returns::With(|_, args| Ok(args.first().map_or(DataType::STRING, |arg| arg.data_type().clone()))),
        notation: Notation::CallAs("concat"),
        doc: "Joins strings, binaries or arrays end to end.",
        examples: &[("concat('a', 1, true)", "a1true"), ("'a' || NULL", "NULL"), ("concat()", "")],
        kernel: Kernel::Scalar(|call| text_or_bytes(call, concat::<str>, concat::<[u8]>)),
        ..Function::DEFAULT
    },
    Function {
        names: &["concat_ws"],
        params: &[
            param("sep", Accepts::String),
            param("str", Accepts::OneOf(&[Accepts::ArrayOf(&Accepts::String), Accepts::String])).repeated(),
        ],
        nulls: Nulls::With(|_, args| args[0].nullable()),
        doc: "Joins strings and the elements of arrays with `sep` between them, skipping NULLs.",
        examples: &[("concat_ws('-', 'a', NULL, array('b', NULL), 1)", "a-b-1"), ("concat_ws(NULL, 'a')", "NULL")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(concat_ws))),
        ..Function::DEFAULT
    },
    Function {
        names: &["elt"],
        params: &[param("n", Accepts::Int), param("input1", Accepts::Any), param("input", Accepts::Any).repeated()],
        coerce: Some(|callee, args| {
            let choices = as_text_or_bytes(callee, &args[1..], "spark.sql.function.eltOutputAsString")?;
            let args = [&args[..1], &choices].concat();
            match choices.iter().position(|choice| !is_text_or_bytes(choice)) {
                Some(at) => Err(mismatch::unexpected_type(callee, &args, at + 1, "\"STRING\" or \"BINARY\"")),
                None => Ok(args),
            }
        }),
        returns: Returns::TypeOfArg(1),
        nulls: Nulls::Maybe,
        doc: "The `n`th of the inputs, counting from 1.",
        examples: &[("elt(2, 'scala', 'java')", "java")],
        kernel: Kernel::Scalar(|call| {
            let (is_bytes, ansi) = (is_binary(&call.args[1]), call.settings.ansi());
            Ok(Box::new(
                move |args, rows| if is_bytes { elt::<[u8]>(args, rows, ansi) } else { elt::<str>(args, rows, ansi) },
            ))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["repeat"],
        params: &[param("str", Accepts::String), param("n", Accepts::Int)],
        doc: "Joins `n` copies of `str`.",
        examples: &[("repeat('ab', 3)", "ababab"), ("repeat('ab', -1)", "")],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut String, text: &str, n: i32| repeat(out, text, n.max(0) as usize))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["space"],
        params: &[param("n", Accepts::Int)],
        returns: PLAIN_STRING,
        doc: "A string of `n` spaces.",
        examples: &[("concat(space(2), '1')", "  1")],
        kernel: Kernel::Scalar(|_| rows::write(|out: &mut String, n: i32| repeat(out, " ", n.max(0) as usize))),
        ..Function::DEFAULT
    },
    Function {
        names: &["lpad"],
        doc: "Cuts `str` to `len` characters or bytes, or puts copies of `pad` before it to reach that length.",
        examples: &[("lpad('hi', 5, 'é?')", "é?éhi"), ("lpad('hi', 1)", "h"), ("hex(lpad(x'aa', 2))", "00AA")],
        kernel: Kernel::Scalar(|call| text_or_bytes(call, pad::<str, true>, pad::<[u8], true>)),
        ..PAD
    },
    Function {
        names: &["rpad"],
        doc: "Cuts `str` to `len` characters or bytes, or puts copies of `pad` after it to reach that length.",
        examples: &[("rpad('hi', 5, '?!')", "hi?!?"), ("rpad('hi', 5, '')", "hi")],
        kernel: Kernel::Scalar(|call| text_or_bytes(call, pad::<str, false>, pad::<[u8], false>)),
        ..PAD
    },
    Function {
        names: &["overlay"],
        params: &[
            param("input", STRING_OR_BINARY),
            param("replace", STRING_OR_BINARY),
            param("pos", Accepts::Int),
            param("len", Accepts::Int).or(|| Expr::of(-1)),
        ],
        coerce: Some(|callee, args| {
            if is_binary(&args[0]) == is_binary(&args[1]) {
                Ok(args)
            } else {
                Err(mismatch::different_types(callee, &args, &args[..2]))
            }
        }),
        doc: "Puts `replace` in place of `len` characters or bytes from `pos`; by default, as many as it has.",
        examples: &[("overlay('Spark SQL' PLACING '_' FROM 6)", "Spark_SQL"), ("overlay('abc', 'x', 2, 0)", "axbc")],
        kernel: Kernel::Scalar(|call| text_or_bytes(call, overlay::<str>, overlay::<[u8]>)),
        ..Function::DEFAULT
    },
    Function {
        names: &["reverse"],
        params: &[param("expr", Accepts::OneOf(&[Accepts::String, Accepts::Binary, Accepts::Array]))],
        overload: Some(|callee, args| for_arrays("$reverse_array", callee, args)),
        doc: "The characters, bytes or elements of `expr` in the opposite order.",
        examples: &[("reverse('Späck')", "kcäpS"), ("reverse(x'6162')", "ba")],
        kernel: Kernel::Scalar(|call| {
            if is_binary(&call.args[0]) {
                return rows::write(|out: &mut Vec<u8>, bytes: &[u8]| {
                    out.extend(bytes.iter().rev());
                    Ok(())
                });
            }
            rows::write(|out: &mut String, text: &str| {
                out.extend(text.chars().rev());
                Ok(())
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["chr", "char"],
        params: &[param("expr", Accepts::Long)],
        returns: PLAIN_STRING,
        doc: "The character whose code is `expr` modulo 256; an empty string if `expr` is negative.",
        examples: &[("chr(321)", "A"), ("char(200)", "È"), ("chr(-1)", "")],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut String, code: i64| {
                out.extend((code >= 0).then_some(char::from(code as u8)));
                Ok(())
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["quote"],
        params: &[param("str", Accepts::String)],
        nulls: Nulls::PropagateOrNull,
        returns: PLAIN_STRING,
        doc: "`str` in single quotes, with a backslash before each single quote in it.",
        examples: &[("quote(\"Don't\")", "'Don\\'t'")],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut String, text: &str| {
                out.push('\'');
                out.extend(Itertools::intersperse(text.split('\''), "\\'"));
                out.push('\'');
                Ok(())
            })
        }),
        ..Function::DEFAULT
    },
];

fn is_array(expr: &Expr) -> bool {
    matches!(expr.data_type(), DataType::Array(..))
}

fn is_text_or_bytes(expr: &Expr) -> bool {
    expr.data_type().is_string() || is_binary(expr)
}

fn for_arrays(name: &str, callee: &Callee, args: &[Expr]) -> Result<Option<Expr>> {
    (!args.is_empty() && args.iter().all(is_array)).then(|| bind::call(name, args, &callee.settings)).transpose()
}

/// Casts to STRING what can be, unless all are BINARY and the setting `as_string` is off.
fn as_text_or_bytes(callee: &Callee, args: &[Expr], as_string: &str) -> Result<Vec<Expr>> {
    let settings = &callee.settings;
    if args.iter().all(is_binary) && !settings.flag(as_string, false) {
        return Ok(args.to_vec());
    }
    let as_text = |arg: &Expr| match coercion::accepted_type(arg.data_type(), &Accepts::String, settings) {
        Some(text) => cast::implicit(arg.clone(), &text, settings),
        None => arg.clone(),
    };
    coercion::unify_collations(args.iter().map(as_text).collect(), settings)
}

fn coerce_concat(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let args = as_text_or_bytes(callee, &args, "spark.sql.function.concatBinaryAsString")?;
    if let Some(position) = args.iter().position(|arg| !is_text_or_bytes(arg) && !is_array(arg)) {
        return Err(mismatch::unexpected_type(callee, &args, position, "(\"STRING\" or \"BINARY\" or \"ARRAY\")"));
    }
    if args.iter().any(is_array) { Err(mismatch::different_types(callee, &args, &args)) } else { Ok(args) }
}

fn coerce_pad(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let settings = &callee.settings;
    if is_binary(&args[0]) && settings.flag("spark.sql.legacy.lpadRpadAlwaysReturnString", false) {
        args[0] = cast::implicit(args[0].clone(), &DataType::STRING, settings);
    }
    if args.len() == 2 {
        let filler = if is_binary(&args[0]) { Value::Bytes([0].into()) } else { " ".into() };
        args.push(Expr::literal(filler, args[0].data_type().clone()));
    }
    all_text_or_all_bytes(callee, args)
}

fn concat<T: Units + ?Sized>(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let parts = Arg::<T::In>::rest(args, 0);
    T::Out::collect(rows, valid_rows(args, rows), &mut |out, row| {
        let mut size = 0;
        for part in parts.iter().map(|part| part.at(row)) {
            size += part.size();
            check_size(size)?;
            part.append_to(out);
        }
        Ok(true)
    })
}

fn concat_ws(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let separators = Arg::<&str>::new(args, 0);
    let sources = args[1..].iter().map(|arg| {
        let lists = arg.array.as_list_opt::<i32>();
        (arg, lists, lists.map_or(&arg.array, |lists| lists.values()).as_string_view())
    });
    let sources: Vec<_> = sources.collect();
    String::collect(rows, valid_rows(&args[..1], rows), &mut |out, row| {
        let mut separator = "";
        for (arg, lists, texts) in &sources {
            let index = arg.index(row);
            let items = match lists {
                Some(lists) if lists.is_null(index) => continue,
                Some(lists) => lists.offsets()[index] as usize..lists.offsets()[index + 1] as usize,
                None => index..index + 1,
            };
            for item in items.filter(|item| texts.is_valid(*item)) {
                out.extend([separator, texts.value(item)]);
                check_size(out.len())?;
                separator = separators.at(row);
            }
        }
        Ok(true)
    })
}

fn elt<T: Units + ?Sized>(args: &[Vector], rows: usize, ansi: bool) -> Result<ArrayRef> {
    let (numbers, choices) = (Arg::<i32>::new(args, 0), Arg::<Option<T::In>>::rest(args, 1));
    T::Out::collect(rows, valid_rows(&args[..1], rows), &mut |out, row| {
        let number = numbers.at(row);
        match choices.get((number as usize).wrapping_sub(1)) {
            Some(choice) => Ok(choice.at(row).map(|chosen| chosen.append_to(out)).is_some()),
            None if ansi => fail!(
                ArrayIndex,
                "INVALID_ARRAY_INDEX",
                "There is no input {indexValue} among the {arraySize} given.",
                indexValue = number,
                arraySize = choices.len(),
            ),
            None => Ok(false),
        }
    })
}

pub fn repeat<T: Units + ?Sized>(out: &mut T::Out, part: &T, times: usize) -> Result<()> {
    check_size(part.size().saturating_mul(times))?;
    let mut done = times.min(1);
    (0..done).for_each(|_| part.append_to(out));
    while done < times {
        let more = done.min(times - done);
        T::append_again(out, more * part.size());
        done += more;
    }
    Ok(())
}

fn pad<T: Units + ?Sized, const BEFORE: bool>(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let (values, lengths, fillers) = (Arg::<T::In>::new(args, 0), Arg::<i32>::new(args, 1), Arg::<T::In>::new(args, 2));
    T::Out::collect(rows, valid_rows(args, rows), &mut |out, row| {
        let (length, filler) = (lengths.at(row).max(0) as usize, fillers.at(row));
        let kept = values.at(row).first_units(length);
        if !BEFORE {
            kept.append_to(out);
        }
        let (missing, step) = (length - kept.units(), filler.units());
        if let Some(copies) = missing.checked_div(step) {
            repeat(out, filler, copies)?;
            filler.first_units(missing % step).append_to(out);
        }
        if BEFORE {
            kept.append_to(out);
        }
        Ok(true)
    })
}

fn overlay<T: Units + ?Sized>(args: &[Vector], rows: usize) -> Result<ArrayRef> {
    let (inputs, replacements) = (Arg::<T::In>::new(args, 0), Arg::<T::In>::new(args, 1));
    let (positions, lengths) = (Arg::<i32>::new(args, 2), Arg::<i32>::new(args, 3));
    T::Out::collect(rows, valid_rows(args, rows), &mut |out, row| {
        let (input, replacement, position) = (inputs.at(row), replacements.at(row), positions.at(row));
        let length = if lengths.at(row) < 0 { replacement.units() as i32 } else { lengths.at(row) };
        substring(input, 1, position.saturating_sub(1)).append_to(out);
        replacement.append_to(out);
        substring(input, position.saturating_add(length), i32::MAX).append_to(out);
        Ok(true)
    })
}
