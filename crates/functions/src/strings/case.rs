//! Functions of the case and class of characters.

use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, ScalarKernel, param};
use firesteel_plan::types::CollationFamily;
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, Value};
use icu_casemap::CaseMapper;
use icu_locale_core::LanguageIdentifier;
use icu_properties::CodePointMapData;
use icu_properties::props::GeneralCategory;

use super::ONLY_STRING;
use super::collation::{collation_of, determinate};
use crate::{eval, mismatch, rows};

const CASE_MAPPING: Function =
    Function { params: &[param("str", Accepts::String)], coerce: Some(determinate), ..Function::DEFAULT };

const fn mask_param(name: &'static str, default: fn() -> Expr) -> Param {
    param(name, ONLY_STRING).or(default).constant()
}

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["upper", "ucase"],
        doc: "`str` in upper case.",
        examples: &[("upper('SparkSql')", "SPARKSQL"), ("ucase('straße')", "STRASSE")],
        kernel: Kernel::Scalar(|_| change_case(str::make_ascii_uppercase, str::to_uppercase)),
        ..CASE_MAPPING
    },
    Function {
        names: &["lower", "lcase"],
        doc: "`str` in lower case.",
        examples: &[("lower('SparkSql')", "sparksql"), ("lcase('ΑΣ')", "ας")],
        kernel: Kernel::Scalar(|_| change_case(str::make_ascii_lowercase, str::to_lowercase)),
        ..CASE_MAPPING
    },
    Function {
        names: &["initcap"],
        doc: "`str` with the first letter of each word in title case, and the others in lower case.",
        examples: &[
            ("initcap('sPark x-y ßa ΑΣ')", "Spark X-y Ssa Ας"),
            ("initcap(\"o'neil x-y\" COLLATE unicode)", "O'neil X-Y"),
        ],
        kernel: Kernel::Scalar(initcap),
        ..CASE_MAPPING
    },
    Function {
        names: &["mask"],
        params: &[
            param("str", ONLY_STRING),
            mask_param("upperChar", || Expr::of("X")),
            mask_param("lowerChar", || Expr::of("x")),
            mask_param("digitChar", || Expr::of("n")),
            mask_param("otherChar", || Expr::null(DataType::STRING)),
        ],
        coerce: Some(check_mask),
        nulls: Nulls::Maybe,
        doc: "Hides `str` by replacing each character by the one given for its class. NULL keeps that class.",
        examples: &[
            ("mask('AbCD123-@$#')", "XxXXnnn-@$#"),
            ("mask('AbCD123-@$#', NULL, 'q', 'd', 'o')", "AqCDdddoooo"),
        ],
        kernel: Kernel::Scalar(mask),
        ..Function::DEFAULT
    },
];

fn change_case(in_ascii: impl Fn(&mut str) + Send + 'static, in_unicode: fn(&str) -> String) -> Result<ScalarKernel> {
    rows::write(move |out: &mut String, text: &str| {
        if text.is_ascii() {
            out.push_str(text);
            in_ascii(out);
        } else {
            *out = in_unicode(text);
        }
        Ok(())
    })
}

fn initcap(call: &Call) -> Result<ScalarKernel> {
    let splits_at_punctuation = collation_of(&call.args[0]).family() != CollationFamily::Binary;
    rows::write(move |out: &mut String, text: &str| {
        if splits_at_punctuation {
            words(text).for_each(|word| write_title(out, word));
        } else {
            text.split_inclusive(' ').for_each(|word| write_title(out, word));
        }
        Ok(())
    })
}

/// Cuts `text` after each character that is not part of a word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |c: char| {
        let joins = std::mem::replace(&mut previous, c).is_alphabetic() && matches!(c, '\'' | '’' | '.');
        !(c.is_alphanumeric() || c == '_' || joins || category(c) == GeneralCategory::NonspacingMark)
    })
}

fn write_title(out: &mut String, word: &str) {
    let (start, root) = (out.len(), LanguageIdentifier::UNKNOWN);
    if word.is_ascii() {
        out.push_str(word);
        out[start..].make_ascii_lowercase();
        out[start..=start].make_ascii_uppercase();
    } else if let Some(first) = word.chars().next() {
        let (mapper, initial) = (CaseMapper::new(), &word[..first.len_utf8()]);
        out.push_str(&mapper.titlecase_segment_with_only_case_data_to_string(initial, &root, Default::default()));
        // The whole word is lowered, because a sigma's form depends on what precedes it.
        out.extend(word.to_lowercase().chars().skip(first.to_lowercase().len()));
    }
}

pub fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

fn check_mask(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    for (arg, param) in args.iter().zip(callee.function.params).skip(1) {
        if matches!(eval::constant(arg)?, Some(Value::Text(text)) if text.chars().count() != 1) {
            return Err(mismatch!(
                callee,
                &args,
                "INPUT_SIZE_NOT_ONE",
                "{exprName} must be one character.",
                exprName = param.name
            ));
        }
    }
    Ok(args)
}

fn mask(call: &Call) -> Result<ScalarKernel> {
    let [upper, lower, digit, other] = [1, 2, 3, 4].map(|at| call.literal(at)?.as_str()?.chars().next());
    rows::write(move |out: &mut String, text: &str| {
        for c in text.chars() {
            let replacement = match c {
                _ if c.is_uppercase() => upper,
                _ if c.is_lowercase() => lower,
                _ if c.is_numeric() && category(c) == GeneralCategory::DecimalNumber => digit,
                _ => other,
            };
            out.push(replacement.unwrap_or(c));
        }
        Ok(())
    })
}
