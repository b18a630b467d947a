//! Functions of Java regular expressions.

mod engine;
mod replace;
mod split;
mod syntax;

use std::cell::Ref;

pub use engine::JavaRegex;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, Style, param};
use firesteel_plan::text::{quote, quote_string};
use firesteel_plan::{Call, DataType, Expr, Function, Result, Value, error, fail};

use super::ONLY_STRING;
use super::collation::{binary_or_lowercase, collation_of};
use super::kernels::{Arg, Prepared, Units, slices, string_lists};
use crate::{bind, eval, mismatch, rows};

const STR: Param = param("str", Accepts::String);
const REGEXP: Param = param("regexp", Accepts::String);
const GROUP: Param = param("idx", Accepts::Int).or(|| Expr::of(1));

const MATCHING: Function = Function { params: &[STR, REGEXP], coerce: Some(binary_or_lowercase), ..Function::DEFAULT };

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["rlike", "regexp", "regexp_like"],
        returns: Returns::Type(&DataType::Boolean),
        notation: Notation::With(|call, args, style| {
            format!(
                "{}({})",
                if style == Style::Plan { "RLIKE".to_owned() } else { call.name.to_uppercase() },
                args.join(", ")
            )
        }),
        doc: "Whether `regexp` matches somewhere in `str`.",
        examples: &[
            (r"rlike('1a 2b', '\\d+b$')", "true"),
            (r"'a\n' RLIKE '^a$'", "true"),
            (r"'é' RLIKE '\\w|(?i)É'", "false"),
            (r"'abab' RLIKE '^(?<pair>[a-z&&[^c]]{2})\\k<pair>(?!x)'", "true"),
        ],
        kernel: Kernel::Scalar(|call| {
            let patterns = Patterns::of(call);
            rows::map(move |text: &str, pattern: &str| patterns.get(pattern)?.is_match(text))
        }),
        ..MATCHING
    },
    Function {
        names: &["regexp_extract"],
        params: &[STR, REGEXP, GROUP],
        doc: "Group `idx` of the first match of `regexp` in `str`, or an empty string if there is none.",
        examples: &[(r"regexp_extract('100-200', '(\\d+)-(\\d+)', 2)", "200"), ("regexp_extract('a', 'b', 2)", "")],
        kernel: Kernel::Scalar(|call| {
            let patterns = Patterns::of(call);
            slices::<&str, i32>(move |text, pattern, group| {
                let regex = patterns.get(pattern)?;
                Ok(Some(&text[regex.first(text, patterns.group(&regex, text, group)?)?.unwrap_or_default()]))
            })
        }),
        ..MATCHING
    },
    Function {
        names: &["regexp_extract_all"],
        params: &[STR, REGEXP, GROUP],
        returns: Returns::With(|_, args| Ok(DataType::array(args[0].data_type().clone(), true))),
        doc: "Group `idx` of each match of `regexp` in `str`.",
        examples: &[(r"regexp_extract_all('100-200, 300-400', '(\\d+)-(\\d+)')", "[100, 300]")],
        kernel: Kernel::Scalar(extract_all),
        ..MATCHING
    },
    Function {
        names: &["regexp_substr"],
        nulls: Nulls::PropagateOrNull,
        doc: "The first match of `regexp` in `str`, or NULL if there is none or it is empty.",
        examples: &[(r"regexp_substr('1a 14m', '\\d{2}.')", "14m"), ("regexp_substr('a', 'b*')", "NULL")],
        kernel: Kernel::Scalar(|call| {
            let patterns = Patterns { function: "regexp_extract", ..Patterns::of(call) };
            slices::<&str, Option<i32>>(move |text, pattern, _| {
                Ok(patterns.get(pattern)?.first(text, 0)?.filter(|found| !found.is_empty()).map(|found| &text[found]))
            })
        }),
        ..MATCHING
    },
    Function {
        names: &["regexp_count"],
        returns: Returns::Type(&DataType::Int),
        doc: "The number of matches of `regexp` in `str`.",
        examples: &[(r"regexp_count('1a 2b 14m', '\\d+')", "3"), ("regexp_count('aaa', '')", "4")],
        kernel: Kernel::Scalar(|call| {
            let patterns = Patterns { function: "regexp_extract_all", ..Patterns::of(call) };
            rows::map(move |text: &str, pattern: &str| {
                let mut count = 0;
                patterns.get(pattern)?.for_each(text, 0, 0, |_| {
                    count += 1;
                    Ok(true)
                })?;
                Ok::<i32, _>(count)
            })
        }),
        ..MATCHING
    },
    Function {
        names: &["regexp_instr"],
        params: &[STR, REGEXP, GROUP.or(|| Expr::of(0))],
        returns: Returns::Type(&DataType::Int),
        doc: "Where the first match of `regexp` starts in `str`, from 1, or 0 if there is none. `idx` has no effect.",
        examples: &[("regexp_instr('a😀b', 'b')", "3")],
        kernel: Kernel::Scalar(|call| {
            let patterns = Patterns::of(call);
            rows::map(move |text: &str, pattern: &str, _group: i32| {
                Ok(patterns.get(pattern)?.first(text, 0)?.map_or(0, |found| text[..found.start].units() as i32 + 1))
            })
        }),
        ..MATCHING
    },
    Function {
        names: &["regexp_replace"],
        params: &[
            STR,
            REGEXP,
            param("rep", Accepts::String),
            param("position", Accepts::Int).or(|| Expr::of(1)).constant(),
        ],
        coerce: Some(|callee, args| match eval::constant(&args[3])? {
            Some(Value::Int(position @ ..1)) => {
                Err(mismatch::out_of_range(callee, &args, "position", "(0, 2147483647]", position))
            }
            _ => binary_or_lowercase(callee, args),
        }),
        doc: "Replaces each match of `regexp` from `position` on by `rep`, in which `$1` or `${name}` is a group.",
        examples: &[
            (r"regexp_replace('100-200', '(\\d+)-(\\d+)', '$2-$10')", "200-1000"),
            ("regexp_replace('abc', 'b*', '-')", "-a--c-"),
            ("regexp_replace('aXa', '^a', 'x', 3)", "aXx"),
        ],
        kernel: Kernel::Scalar(replace::kernel),
        ..Function::DEFAULT
    },
    Function {
        names: &["split"],
        params: &[STR, param("regex", Accepts::String), param("limit", Accepts::Int).or(|| Expr::of(-1))],
        returns: Returns::With(|_, args| Ok(DataType::array(args[0].data_type().clone(), false))),
        doc: "The parts of `str` between matches of `regex`; at most `limit` parts if that is positive.",
        examples: &[
            ("split('oneAtwoBthreeC', '[ABC]')", "[one, two, three, ]"),
            ("split('hello', '', 3)", "[h, e, llo]"),
        ],
        kernel: Kernel::Scalar(split::kernel),
        ..MATCHING
    },
    Function {
        names: &["str_to_map"],
        params: &[
            param("text", ONLY_STRING),
            param("pairDelim", ONLY_STRING).or(|| Expr::of(",")),
            param("keyValueDelim", ONLY_STRING).or(|| Expr::of(":")),
        ],
        coerce: Some(super::collation::searchable),
        doc: "A map from `text`, which one regular expression cuts into pairs, and another into keys and values.",
        examples: &[("str_to_map('a:1:2,b')", "{a -> 1:2, b -> null}")],
        kernel: Kernel::Rewrite(|callee, args| {
            bind::call("map_from_entries", [bind::call("$split_pairs", args, &callee.settings)?], &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$split_pairs"],
        params: &[STR, REGEXP, REGEXP],
        returns: Returns::With(|_, args| {
            let text = args[0].data_type();
            Ok(DataType::array(DataType::map(text.clone(), text.clone(), true).child_types().remove(0), false))
        }),
        kernel: Kernel::Scalar(split::pairs_kernel),
        ..Function::DEFAULT
    },
];

/// The expressions that one call has compiled.
struct Patterns {
    /// As errors name it.
    function: &'static str,
    ignore_case: bool,
    compiled: Prepared<JavaRegex>,
}

impl Patterns {
    fn of(call: &Call) -> Self {
        Self {
            function: call.name,
            ignore_case: collation_of(&call.args[0]).ignores_case(),
            compiled: Prepared::default(),
        }
    }

    #[inline]
    fn get(&self, pattern: &str) -> Result<Ref<'_, JavaRegex>> {
        self.compiled.get(pattern, |pattern| {
            JavaRegex::new(pattern, self.ignore_case)?.ok_or_else(|| {
                error!(
                    Runtime,
                    "INVALID_PARAMETER_VALUE.PATTERN",
                    "The {parameter} of {functionName} is not a valid regular expression: {value}.",
                    parameter = "`regexp`",
                    functionName = quote(self.function),
                    value = quote_string(pattern),
                )
            })
        })
    }

    /// Checks the number of a group. A wrong one is an error only if `regex` matches.
    fn group(&self, regex: &JavaRegex, text: &str, group: i32) -> Result<usize> {
        match usize::try_from(group) {
            Ok(group) if group <= regex.group_count() => Ok(group),
            _ if !regex.is_match(text)? => Ok(0),
            _ => fail!(
                Runtime,
                "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
                "The {parameter} of {functionName} is {groupIndex}, but the groups go from 0 to {groupCount}.",
                parameter = "`idx`",
                functionName = quote(self.function),
                groupIndex = group,
                groupCount = regex.group_count(),
            ),
        }
    }
}

fn extract_all(call: &Call) -> Result<ScalarKernel> {
    let patterns = Patterns::of(call);
    Ok(Box::new(move |args, rows| {
        let (texts, sources, numbers) =
            (Arg::<&str>::new(args, 0), Arg::<&str>::new(args, 1), Arg::<i32>::new(args, 2));
        string_lists(args, rows, |items, row| {
            let (text, regex) = (texts.at(row), patterns.get(sources.at(row))?);
            let group = patterns.group(&regex, text, numbers.at(row))?;
            regex.for_each(text, 0, group, |groups| {
                items.append_value(&text[groups[group].clone().unwrap_or_default()]);
                Ok(true)
            })?;
            Ok(true)
        })
    }))
}
