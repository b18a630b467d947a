//! Splitting at the matches of a regular expression.

use std::sync::Arc;

use arrow::array::{AsArray, StringViewBuilder};
use firesteel_plan::batch::{list_array, struct_array};
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Call, Result};

use super::{JavaRegex, Patterns};
use crate::strings::kernels::{Arg, string_lists};

pub fn kernel(call: &Call) -> Result<ScalarKernel> {
    let patterns = Patterns::of(call);
    Ok(Box::new(move |args, rows| {
        let (texts, delimiters, limits) =
            (Arg::<&str>::new(args, 0), Arg::<&str>::new(args, 1), Arg::<i32>::new(args, 2));
        string_lists(args, rows, |items, row| {
            let limit = if limits.at(row) > 0 { limits.at(row) as usize } else { usize::MAX };
            split(&patterns, texts.at(row), delimiters.at(row), limit, |part| {
                items.append_value(part);
                Ok(())
            })?;
            Ok(true)
        })
    }))
}

/// The entries of `str_to_map`.
pub fn pairs_kernel(call: &Call) -> Result<ScalarKernel> {
    let (between_pairs, within_pair) = (Patterns::of(call), Patterns::of(call));
    Ok(Box::new(move |args, rows| {
        let [texts, pair_delimiters, key_delimiters] = [0, 1, 2].map(|position| Arg::<&str>::new(args, position));
        let mut values = StringViewBuilder::new();
        let keys = string_lists(args, rows, |keys, row| {
            split(&between_pairs, texts.at(row), pair_delimiters.at(row), usize::MAX, |pair| {
                let (mut key, mut value) = (None, None);
                split(&within_pair, pair, key_delimiters.at(row), 2, |part| {
                    *if key.is_none() { &mut key } else { &mut value } = Some(part);
                    Ok(())
                })?;
                keys.append_option(key);
                values.append_option(value);
                Ok(())
            })?;
            Ok(true)
        })?;
        let (_, offsets, keys, nulls) = keys.as_list::<i32>().clone().into_parts();
        let count = keys.len();
        Ok(list_array(offsets, struct_array(vec![keys, Arc::new(values.finish())], None, count), nulls))
    }))
}

/// Visits at least one part, and at most `limit`.
fn split<'a>(
    patterns: &Patterns,
    text: &'a str,
    delimiter: &str,
    limit: usize,
    mut visit: impl FnMut(&'a str) -> Result<()>,
) -> Result<()> {
    let regex =
        patterns.compiled.get(delimiter, |pattern| JavaRegex::or_illegal_argument(pattern, patterns.ignore_case))?;
    let (mut start, mut parts) = (0, 1);
    regex.for_each(text, 0, 0, |groups| {
        let found = groups[0].clone().unwrap_or_default();
        // An empty match makes no empty first part, and an empty delimiter makes no empty last part either.
        if parts < limit && found.end > 0 && !(delimiter.is_empty() && found.end == text.len()) {
            visit(&text[start..found.start])?;
            (start, parts) = (found.end, parts + 1);
        }
        Ok(parts < limit)
    })?;
    visit(&text[start..])
}
