//! Finding and replacing literal text.

use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, ScalarKernel, param};
use firesteel_plan::{Call, DataType, Expr, Function, Result, error};

use super::collation::{Collator, determinate, searchable};
use super::kernels::{Units, check_size};
use crate::rows;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["instr"],
        params: &[
            param("str", Accepts::String),
            param("substr", Accepts::String),
            param("start", Accepts::Int).optional(),
            param("occurrence", Accepts::Int).optional(),
        ],
        coerce: Some(|callee, mut args| {
            args.extend((args.len() == 3).then(|| Expr::of(1)));
            searchable(callee, args)
        }),
        returns: Returns::Type(&DataType::Int),
        doc: "Where an occurrence of `substr` is in `str`, from 1, or 0 if nowhere. A negative `start` searches backwards.",
        examples: &[
            ("instr('éSQL', 'SQL')", "2"),
            ("instr('abcabc', 'b', 1, 2)", "5"),
            ("instr('abcabc', 'bc', -2)", "5"),
        ],
        kernel: Kernel::Scalar(instr),
        ..Function::DEFAULT
    },
    Function {
        names: &["locate", "position"],
        params: &[
            param("substr", Accepts::String),
            param("str", Accepts::String),
            param("pos", Accepts::Int).or(|| Expr::of(1)),
        ],
        coerce: Some(searchable),
        returns: Returns::Type(&DataType::Int),
        nulls: Nulls::With(|_, args| args[..2].iter().any(Expr::nullable)),
        doc: "Where `substr` first occurs in `str` at or after `pos`, from 1, or 0 if nowhere.",
        examples: &[
            ("locate('bar', 'foobarbar', 5)", "7"),
            ("position('bar' IN 'foobarbar')", "4"),
            ("locate('a', 'a', NULL)", "0"),
        ],
        kernel: Kernel::Scalar(|call| {
            let collator = Collator::of(call)?;
            rows::map(move |needle: Option<&str>, text: Option<&str>, start: Option<i32>| {
                let Some(start) = start else { return Ok(Some(0)) };
                Ok(text
                    .zip(needle)
                    .map(|(text, needle)| if start > 0 { position(&collator, text, needle, start, 1) } else { 0 }))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["find_in_set"],
        params: &[param("str", Accepts::String), param("str_array", Accepts::String)],
        coerce: Some(determinate),
        returns: Returns::Type(&DataType::Int),
        doc: "The place of `str` in the comma-separated `str_array`, from 1, or 0 if it is not there.",
        examples: &[("find_in_set('ab', 'abc,b,ab,c')", "3"), ("find_in_set('a,', 'a,')", "0")],
        kernel: Kernel::Scalar(|call| {
            let collator = Collator::of(call)?;
            rows::map(move |wanted: &str, set: &str| {
                Ok(set.split(',').position(|member| collator.equals(member, wanted)).map_or(0, |at| at as i32 + 1))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["replace"],
        params: &[
            param("str", Accepts::String),
            param("search", Accepts::String),
            param("replace", Accepts::String).or(|| Expr::of("")),
        ],
        coerce: Some(searchable),
        doc: "Replaces each occurrence of `search` in `str`.",
        examples: &[("replace('ABCabc', 'abc', 'DEF')", "ABCDEF"), ("replace('aAb' COLLATE utf8_lcase, 'a')", "b")],
        kernel: Kernel::Scalar(|call| {
            let collator = Collator::of(call)?;
            rows::write(move |out: &mut String, text: &str, search: &str, replacement: &str| {
                for (index, part) in collator.split(text, search).enumerate() {
                    out.extend([if index == 0 { "" } else { replacement }, part]);
                    check_size(out.len())?;
                }
                Ok(())
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["translate"],
        params: &[param("input", Accepts::String), param("from", Accepts::String), param("to", Accepts::String)],
        coerce: Some(searchable),
        doc: "Replaces each character of `from` by the one at its place in `to`, or drops it if there is none.",
        examples: &[
            ("translate('AaBbCc', 'abc', '12')", "A1B2C"),
            ("translate('Aé' COLLATE utf8_lcase, 'aÉ', 'é1')", "é1"),
        ],
        kernel: Kernel::Scalar(translate),
        ..Function::DEFAULT
    },
];

fn position(collator: &Collator, text: &str, needle: &str, start: i32, occurrence: usize) -> i32 {
    let (needle, distance) = (collator.significant(needle), start.unsigned_abs() as usize);
    let found = match start {
        _ if needle.is_empty() => return 1,
        0 => None,
        1.. => collator.find_nth(text, needle, text.offset(distance - 1), occurrence),
        _ => {
            collator.find_nth_before(text, needle, text.offset((text.units() + 1).saturating_sub(distance)), occurrence)
        }
    };
    found.map_or(0, |found| text[..found.start].units() as i32 + 1)
}

fn instr(call: &Call) -> Result<ScalarKernel> {
    let collator = Collator::of(call)?;
    if call.args.len() == 2 {
        return rows::map(move |text: &str, needle: &str| Ok(position(&collator, text, needle, 1, 1)));
    }
    rows::map(move |text: &str, needle: &str, start: i32, occurrence: i32| {
        if occurrence > 0 {
            return Ok(position(&collator, text, needle, start, occurrence as usize));
        }
        Err(error!(
            Runtime,
            "INVALID_PARAMETER_VALUE.OCCURRENCE",
            "The {parameter} of {functionName} must be positive, and is {actual}.",
            parameter = "`occurrence`",
            functionName = "`instr`",
            actual = occurrence,
        ))
    })
}

fn translate(call: &Call) -> Result<ScalarKernel> {
    let collator = Collator::of(call)?;
    // Spark marks a character to be dropped by NUL, so NUL cannot be a replacement.
    let replacement = |to: &str, index: usize| to.after_units(index).chars().next().filter(|c| *c != '\0');
    if collator.is_plain() {
        return rows::write(move |out: &mut String, text: &str, from: &str, to: &str| {
            let replace =
                |c| from.chars().position(|listed| listed == c).map_or(Some(c), |index| replacement(to, index));
            out.extend(text.chars().filter_map(replace));
            Ok(())
        });
    }
    rows::write(move |out: &mut String, mut text: &str, from: &str, to: &str| {
        while let Some(next) = text.chars().next() {
            let listed = from.split_inclusive(|_| true).enumerate();
            let matches = listed.filter_map(|(index, listed)| Some((collator.match_prefix(text, listed)?, index)));
            let longest = matches.min_by_key(|(length, _)| std::cmp::Reverse(*length));
            out.extend(longest.map_or(Some(next), |(_, index)| replacement(to, index)));
            text = &text[longest.map_or(next.len_utf8(), |(length, _)| length)..];
        }
        Ok(())
    })
}
