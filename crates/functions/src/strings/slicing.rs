//! Functions whose result is a part of their input.

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, ScalarKernel, Style, param};
use firesteel_plan::{Call, Collation, Expr, Function, Result, fail};

use super::collation::{Collator, collation_of, searchable};
use super::kernels::{Units, slices};
use super::{STRING_OR_BINARY, is_binary};
use crate::{bind, rows};

const TRIM: Function = Function {
    params: &[param("trimStr", Accepts::String), param("str", Accepts::String).optional()],
    coerce: Some(searchable),
    notation: Notation::With(print_trim),
    kernel: Kernel::Scalar(trim_kernel),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["substring", "substr"],
        params: &[
            param("str", STRING_OR_BINARY),
            param("pos", Accepts::Int),
            param("len", Accepts::Int).or(|| Expr::of(i32::MAX)),
        ],
        doc: "At most `len` characters or bytes from `pos`, which counts from 1, or from the end if it is negative.",
        examples: &[
            ("substring('Spark SQL', 5)", "k SQL"),
            ("substring('abc', -5, 3)", "a"),
            ("substr('ünïcödé is longer than a view', 3, 20)", "ïcödé is longer than"),
            ("substring(x'6162', 2, 1)", "b"),
        ],
        kernel: Kernel::Scalar(|call| {
            if !is_binary(&call.args[0]) {
                return slices::<i32, i32>(|text, position, length| Ok(Some(substring(text, position, length))));
            }
            rows::write(|out: &mut Vec<u8>, bytes: &[u8], position: i32, length: i32| {
                out.extend_from_slice(substring(bytes, position, length));
                Ok(())
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["left"],
        params: &[param("str", STRING_OR_BINARY), param("len", Accepts::Int)],
        doc: "The first `len` characters or bytes of `str`.",
        examples: &[("left('Spark SQL', 3)", "Spa"), ("left('a', -1)", "")],
        kernel: Kernel::Rewrite(|callee, args| {
            bind::call("substring", [args[0].clone(), Expr::of(1), args[1].clone()], &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["right"],
        params: &[param("str", Accepts::String), param("len", Accepts::Int)],
        nulls: Nulls::PropagateOrNull,
        doc: "The last `len` characters of `str`.",
        examples: &[("right('Spark SQL', 3)", "SQL"), ("right('a', -1)", "")],
        kernel: Kernel::Scalar(|_| {
            slices::<i32, Option<i32>>(|text, length, _| {
                Ok(Some(if length > 0 { substring(text, -length, i32::MAX) } else { "" }))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["trim"],
        doc: "Removes spaces, or the characters of `trimStr` if there are two arguments, from both ends of `str`.",
        examples: &[("trim('  a b ')", "a b"), ("trim(BOTH 'xy' FROM 'yxTomxx')", "Tom")],
        ..TRIM
    },
    Function {
        names: &["ltrim"],
        doc: "Like `trim`, for the start of `str` only.",
        examples: &[("ltrim('  a ')", "a "), ("trim(LEADING 'x' FROM 'Xax' COLLATE utf8_lcase)", "ax")],
        ..TRIM
    },
    Function {
        names: &["rtrim"],
        doc: "Like `trim`, for the end of `str` only.",
        examples: &[("rtrim(' a  ')", " a"), ("rtrim('x', 'xax')", "xa")],
        ..TRIM
    },
    Function {
        names: &["btrim"],
        params: &[param("str", Accepts::String), param("trimStr", Accepts::String).optional()],
        doc: "Removes spaces, or the characters of `trimStr`, from both ends of `str`.",
        examples: &[("btrim('xyxtrimyyx', 'xy')", "trim")],
        kernel: Kernel::Rewrite(|callee, args| {
            bind::call("trim", args.iter().rev().cloned().collect::<Vec<_>>(), &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["substring_index"],
        params: &[param("str", Accepts::String), param("delim", Accepts::String), param("count", Accepts::Int)],
        coerce: Some(searchable),
        doc: "What precedes the `count`th `delim` in `str`, or, if `count` is negative, follows that one from the end.",
        examples: &[("substring_index('a.b.c', '.', 2)", "a.b"), ("substring_index('aaaa', 'aa', -2)", "a")],
        kernel: Kernel::Scalar(|call| {
            let collator = Collator::of(call)?;
            slices::<&str, i32>(move |text, delimiter, count| {
                Ok(Some(substring_index(&collator, text, collator.significant(delimiter), count)))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["split_part"],
        params: &[param("str", Accepts::String), param("delimiter", Accepts::String), param("partNum", Accepts::Int)],
        coerce: Some(|callee, args| {
            if collation_of(&args[0]) == Collation::INDETERMINATE { Ok(args) } else { searchable(callee, args) }
        }),
        nulls: Nulls::PropagateOrNull,
        doc: "Splits `str` at each `delimiter` and takes a part, counting from 1, or from the end if negative.",
        examples: &[("split_part('11.12.13', '.', -1)", "13"), ("split_part('11.12.13', '.', 5)", "")],
        kernel: Kernel::Scalar(split_part),
        ..Function::DEFAULT
    },
];

#[inline]
pub fn substring<T: Units + ?Sized>(whole: &T, position: i32, length: i32) -> &T {
    let start = match i64::from(position) {
        position @ ..0 => whole.units() as i64 + position,
        position => (position - 1).max(0),
    };
    let length = i64::from(length) + start.min(0);
    whole.after_units(start.max(0) as usize).first_units(length.max(0) as usize)
}

fn substring_index<'a>(collator: &Collator, text: &'a str, delimiter: &str, count: i32) -> &'a str {
    let n = count.unsigned_abs() as usize;
    if delimiter.is_empty() || count == 0 {
        ""
    } else if count > 0 {
        collator.find_nth(text, delimiter, 0, n).map_or(text, |found| &text[..found.start])
    } else {
        collator.find_nth_before(text, delimiter, text.len(), n).map_or(text, |found| &text[found.end..])
    }
}

fn split_part(call: &Call) -> Result<ScalarKernel> {
    let collator = Collator::of(call)?;
    slices::<&str, i32>(move |text, delimiter, number| {
        let parts = || collator.split(text, collator.significant(delimiter));
        let index = match number {
            0 => fail!(Runtime, "INVALID_INDEX_OF_ZERO", "There is no part 0. The first is 1, and the last is -1."),
            1.. => Some(number as usize - 1),
            _ => parts().count().checked_sub(number.unsigned_abs() as usize),
        };
        Ok(Some(index.and_then(|index| parts().nth(index)).unwrap_or("")))
    })
}

fn print_trim(call: &Call, args: &[String], style: Style) -> String {
    let side = match call.name {
        "ltrim" => "LEADING",
        "rtrim" => "TRAILING",
        _ => "BOTH",
    };
    match (args, style) {
        ([characters, text], Style::Name) => format!("TRIM({side} {characters} FROM {text})"),
        ([characters, text], Style::Plan) => format!("{}({text}, Some({characters}))", call.name),
        (_, Style::Name) => format!("{}({})", call.name, args.join(", ")),
        (_, Style::Plan) => format!("{}({}, None)", call.name, args.join(", ")),
    }
}

/// The ends of a string that are trimmed.
#[derive(Clone, Copy)]
struct Ends {
    start: bool,
    end: bool,
}

impl Ends {
    #[inline]
    fn trim(self, text: &str, is_trimmed: impl Fn(char) -> bool) -> &str {
        let text = if self.start { text.trim_start_matches(&is_trimmed) } else { text };
        if self.end { text.trim_end_matches(&is_trimmed) } else { text }
    }
}

fn trim_kernel(call: &Call) -> Result<ScalarKernel> {
    let (ends, collator) = (Ends { start: call.name != "rtrim", end: call.name != "ltrim" }, Collator::of(call)?);
    if call.args.len() == 1 {
        return slices::<Option<i32>, Option<i32>>(move |text, _, _| Ok(Some(ends.trim(text, |c| c == ' '))));
    }
    if collator.is_plain() {
        let mut kernel =
            slices::<&str, Option<i32>>(move |text, set, _| Ok(Some(ends.trim(text, |c| set.contains(c)))))?;
        return Ok(Box::new(move |args, rows| kernel(&[args[1].clone(), args[0].clone()], rows)));
    }
    rows::write(move |out: &mut String, set: &str, text: &str| {
        // Spaces that the collation ignores neither stop the trimming nor go with it.
        let (body, spaces) =
            text.split_at(if set.contains(' ') { text.len() } else { collator.significant(text).len() });
        out.push_str(trim_collated(&collator, body, set, ends));
        out.push_str(spaces);
        Ok(())
    })
}

fn trim_collated<'a>(collator: &Collator, mut text: &'a str, set: &str, ends: Ends) -> &'a str {
    let members = || set.split_inclusive(|_| true);
    while ends.start
        && let Some(length) = members().filter_map(|member| collator.match_prefix(text, member)).max()
    {
        text = &text[length..];
    }
    while ends.end
        && let Some(start) = members().filter_map(|member| collator.match_suffix(text, member)).min()
    {
        text = &text[..start];
    }
    text
}
