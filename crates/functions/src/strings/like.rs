//! LIKE, and the tests for a prefix, a suffix or a substring.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, ScalarKernel, Style, param};
use firesteel_plan::text::quote_string;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value, fail};
use icu_casemap::CaseMapper;
use memchr::memmem::Finder;

use super::collation::{Collator, binary_or_lowercase, collation_of, searchable};
use super::kernels::Prepared;
use super::{STRING_OR_BINARY, all_text_or_all_bytes, is_binary};
use crate::{bind, rows};

const LIKE_PARAMS: &[Param] =
    &[param("str", Accepts::String), param("pattern", Accepts::String), param("escape", Accepts::Any).optional()];

const PART_TEST: Function = Function {
    params: &[param("left", STRING_OR_BINARY), param("right", STRING_OR_BINARY)],
    coerce: Some(|callee, args| searchable(callee, all_text_or_all_bytes(callee, args)?)),
    returns: Returns::Type(&DataType::Boolean),
    nulls: Nulls::PropagateOrNullIf(|_, args| args.iter().any(is_binary)),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["like"],
        params: LIKE_PARAMS,
        coerce: Some(check_like),
        returns: Returns::Type(&DataType::Boolean),
        notation: Notation::With(|call, args, _| match escape_of(call.args) {
            Some('\\') | None => format!("{} LIKE {}", args[0], args[1]),
            Some(escape) => format!("{} LIKE {} ESCAPE '{escape}'", args[0], args[1]),
        }),
        doc: "Whether all of `str` matches `pattern`, in which `_` is any character and `%` any run of them.",
        examples: &[
            ("like('Spark', '_park')", "true"),
            ("'special é requests' LIKE '%special%_ requests%'", "true"),
            ("'aba' LIKE 'ab%ba'", "false"),
            ("'50%' LIKE '50#%' ESCAPE '#'", "true"),
            ("'Spark' COLLATE utf8_lcase LIKE 's%K'", "true"),
        ],
        kernel: Kernel::Scalar(like),
        ..Function::DEFAULT
    },
    Function {
        names: &["ilike"],
        params: LIKE_PARAMS,
        coerce: Some(check_like),
        notation: Notation::With(|_, args, _| format!("ilike({}, {})", args[0], args[1])),
        doc: "LIKE, ignoring case.",
        examples: &[("ilike('Spark', '_PARK')", "true")],
        kernel: Kernel::Rewrite(|callee, args| {
            let lower = |arg: &Expr| bind::call("lower", [arg.clone()], &callee.settings);
            bind::call("like", [&[lower(&args[0])?, lower(&args[1])?], &args[2..]].concat(), &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["$likeall", "$likeany", "$notlikeall", "$notlikeany"],
        params: &[param("str", Accepts::String), param("pattern", Accepts::String).repeated()],
        notation: Notation::With(|call, args, style| {
            format!("{}({})", &call.name[1..], if style == Style::Plan { args } else { &args[..1] }.join(", "))
        }),
        kernel: Kernel::Rewrite(like_each),
        ..Function::DEFAULT
    },
    Function {
        names: &["startswith"],
        notation: Notation::With(|call, args, style| print_part_test("StartsWith", call, args, style)),
        doc: "Whether `left` starts with `right`.",
        examples: &[("startswith('Spark SQL', 'Spark')", "true"), ("startswith(x'6162', x'62')", "false")],
        kernel: Kernel::Scalar(|call| part_test(call, Place::Start)),
        ..PART_TEST
    },
    Function {
        names: &["endswith"],
        notation: Notation::With(|call, args, style| print_part_test("EndsWith", call, args, style)),
        doc: "Whether `left` ends with `right`.",
        examples: &[
            ("endswith('Spark SQL', 'SQL')", "true"),
            ("endswith('ba ' COLLATE utf8_binary_rtrim, 'a')", "true"),
        ],
        kernel: Kernel::Scalar(|call| part_test(call, Place::End)),
        ..PART_TEST
    },
    Function {
        names: &["contains"],
        notation: Notation::With(|call, args, style| print_part_test("Contains", call, args, style)),
        doc: "Whether `right` occurs in `left`.",
        examples: &[("contains('Spark SQL', 'k S')", "true"), ("contains('a' COLLATE unicode_ci_ai, 'á')", "true")],
        kernel: Kernel::Scalar(|call| part_test(call, Place::Anywhere)),
        ..PART_TEST
    },
];

fn print_part_test(name_in_plan: &str, call: &Call, args: &[String], style: Style) -> String {
    format!("{}({})", if style == Style::Plan { name_in_plan } else { call.name }, args.join(", "))
}

/// `None` if the escape argument is not a literal of one character.
fn escape_of(args: &[Expr]) -> Option<char> {
    args.get(2).map_or(Some('\\'), |escape| escape.as_literal()?.as_str()?.parse().ok())
}

fn check_like(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    match escape_of(&args) {
        Some('\\') => args.truncate(2),
        Some(_) => {}
        None => fail!(
            Analysis,
            "INVALID_ESCAPE_CHAR",
            "The escape must be a literal of one character, not {sqlExpr}.",
            sqlExpr = args[2].quoted()
        ),
    }
    binary_or_lowercase(callee, args)
}

fn like_each(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    let test = |pattern: &Expr| {
        let test = bind::call("like", [args[0].clone(), pattern.clone()], &callee.settings)?;
        Ok(if callee.name.starts_with("$not") { test.negated() } else { test })
    };
    let (tests, is_all) = (args[1..].iter().map(test).collect::<Result<Vec<_>>>()?, callee.name.ends_with("all"));
    Ok(if is_all { Expr::all(tests) } else { Expr::any(tests) }.unwrap_or(Expr::of(is_all)).with_nullable(true))
}

fn like(call: &Call) -> Result<ScalarKernel> {
    let escape = escape_of(call.args).unwrap_or('\\');
    let ignores_case = collation_of(&call.args[0]).ignores_case();
    // A malformed constant is left to the general path, where it fails only if a row reaches it.
    if let Some(Value::Text(pattern)) = call.literal(1)
        && !ignores_case
        && let Ok(pattern) = Pattern::parse(pattern, escape, std::convert::identity)
    {
        return Ok(pattern.into_kernel());
    }
    let patterns = Prepared::default();
    rows::map(move |text: &str, pattern: &str| {
        let fold = if ignores_case { fold_case } else { std::convert::identity };
        let pattern = patterns.get(pattern, |pattern| Pattern::parse(pattern, escape, fold))?;
        Ok(if ignores_case {
            pattern.matches(&text.chars().map(fold).collect::<String>())
        } else {
            pattern.matches(text)
        })
    })
}

fn fold_case(c: char) -> char {
    CaseMapper::new().simple_lowercase(CaseMapper::new().simple_uppercase(c))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Start,
    End,
    Anywhere,
}

fn part_test(call: &Call, place: Place) -> Result<ScalarKernel> {
    let collator = Collator::of(call)?;
    if !collator.is_plain() {
        return rows::map(move |text: &str, part: &str| {
            let (text, part) = (collator.significant(text), collator.significant(part));
            Ok(match place {
                Place::Start => collator.match_prefix(text, part).is_some(),
                Place::End => collator.match_suffix(text, part).is_some(),
                Place::Anywhere => collator.find(text, part, 0).is_some(),
            })
        });
    }
    if let Some(Value::Text(part)) = call.literal(1) {
        let wanted = [Place::Start, Place::Anywhere, Place::End].map(|at| if at == place { part } else { "" });
        return Ok(Pattern::new(wanted.map(|text| Segment(vec![text.to_owned()])).into()).into_kernel());
    }
    rows::map(move |bytes: &[u8], part: &[u8]| {
        Ok(match place {
            Place::Start => bytes.starts_with(part),
            Place::End => bytes.ends_with(part),
            Place::Anywhere => memchr::memmem::find(bytes, part).is_some(),
        })
    })
}

/// A part of a pattern that has no `%`: literals, with a `_` between each two.
struct Segment(Vec<String>);

impl Segment {
    fn is_empty(&self) -> bool {
        matches!(&self.0[..], [only] if only.is_empty())
    }

    #[inline]
    fn strip_from_start<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.0[1..].iter().try_fold(text.strip_prefix(&self.0[0])?, |rest, literal| {
            rest.strip_prefix(|_| true)?.strip_prefix(literal)
        })
    }

    #[inline]
    fn strip_from_end<'a>(&self, text: &'a str) -> Option<&'a str> {
        let (last, others) = self.0.split_last()?;
        others
            .iter()
            .try_rfold(text.strip_suffix(last)?, |rest, literal| rest.strip_suffix(|_| true)?.strip_suffix(literal))
    }

    /// What follows the first occurrence. `finder` looks for the first literal.
    #[inline]
    fn skip_past<'a>(&self, finder: &Finder, mut text: &'a str) -> Option<&'a str> {
        if let [only] = &self.0[..] {
            return text.get(finder.find(text.as_bytes())? + only.len()..);
        }
        loop {
            text = &text[finder.find(text.as_bytes())?..];
            match self.strip_from_start(text) {
                None => text = text.strip_prefix(|_| true)?,
                rest => return rest,
            }
        }
    }
}

/// Matches in time linear in the text if there is no `_`, since the earliest place for each segment is the best.
struct Pattern {
    start: Option<Segment>,
    middle: Vec<(Segment, Finder<'static>)>,
    end: Option<Segment>,
    has_percent: bool,
}

impl Pattern {
    fn parse(pattern: &str, escape: char, fold: fn(char) -> char) -> Result<Self> {
        let (mut segments, mut literals, mut literal) = (Vec::new(), Vec::new(), String::new());
        let mut chars = pattern.chars();
        while let Some(c) = chars.next() {
            if c == escape {
                literal.push(fold(escaped(chars.next(), escape, pattern)?));
            } else if c == '_' || c == '%' {
                literals.push(std::mem::take(&mut literal));
                segments.extend((c == '%').then(|| Segment(std::mem::take(&mut literals))));
            } else {
                literal.push(fold(c));
            }
        }
        literals.push(literal);
        segments.push(Segment(literals));
        Ok(Self::new(segments))
    }

    /// There is a `%` between each two segments.
    fn new(mut segments: Vec<Segment>) -> Self {
        let has_percent = segments.len() > 1;
        let end = if has_percent { segments.pop() } else { None }.filter(|end| !end.is_empty());
        let mut segments = segments.into_iter();
        let start = segments.next().filter(|start| !start.is_empty());
        let middle = segments.filter(|segment| !segment.is_empty()).map(|segment| {
            let finder = Finder::new(&segment.0[0]).into_owned();
            (segment, finder)
        });
        Self { start, middle: middle.collect(), end, has_percent }
    }

    #[inline]
    fn matches(&self, text: &str) -> bool {
        let rest = self.start.as_ref().map_or(Some(text), |start| start.strip_from_start(text));
        let rest = rest.and_then(|rest| self.end.as_ref().map_or(Some(rest), |end| end.strip_from_end(rest)));
        rest.and_then(|rest| {
            self.middle.iter().try_fold(rest, |rest, (segment, finder)| segment.skip_past(finder, rest))
        })
        .is_some_and(|rest| self.has_percent || rest.is_empty())
    }

    /// A view holds its first four bytes, which rule out most rows without a look at the buffers.
    fn into_kernel(self) -> ScalarKernel {
        let (mut prefix, mut mask) = ([0; 4], [0; 4]);
        for (at, byte) in self.start.iter().flat_map(|start| start.0[0].bytes()).take(4).enumerate() {
            (prefix[at], mask[at]) = (byte, u8::MAX);
        }
        let (prefix, mask) = (u32::from_le_bytes(prefix), u32::from_le_bytes(mask));
        Box::new(move |args, rows| {
            let array = args[0].to_array(rows)?;
            let texts = array.as_string_view();
            let views = texts.views();
            let matches = |row: usize| (views[row] >> 32) as u32 & mask == prefix && self.matches(texts.value(row));
            Ok(Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(rows, matches), texts.nulls().cloned()))
                as ArrayRef)
        })
    }
}

fn escaped(next: Option<char>, escape: char, pattern: &str) -> Result<char> {
    match next {
        Some(c) if c == '_' || c == '%' || c == escape => Ok(c),
        Some(c) => fail!(
            Analysis,
            "INVALID_FORMAT.ESC_IN_THE_MIDDLE",
            "The pattern {format} escapes {char}, but only `_`, `%` and the escape itself can be escaped.",
            format = quote_string(pattern),
            char = quote_string(&c.to_string()),
        ),
        None => fail!(
            Analysis,
            "INVALID_FORMAT.ESC_AT_THE_END",
            "The pattern {format} ends in its escape character.",
            format = quote_string(pattern)
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_agree_with_regular_expressions() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = |letters: &[char]| -> String {
            (0..random.usize(..7)).map(|_| letters[random.usize(..letters.len())]).collect()
        };
        for _ in 0..300 {
            let pattern = word(&['a', 'é', '_', '%']);
            let regex = regex::Regex::new(&format!("^{}$", pattern.replace('_', ".").replace('%', ".*"))).unwrap();
            let compiled = Pattern::parse(&pattern, '\\', std::convert::identity).unwrap();
            for text in (0..30).map(|_| word(&['a', 'é'])) {
                assert_eq!(compiled.matches(&text), regex.is_match(&text), "{text} LIKE {pattern}");
            }
        }
    }
}
