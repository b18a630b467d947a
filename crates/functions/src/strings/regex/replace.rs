//! `regexp_replace`, with Java's syntax for replacements.

use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Call, Result, error};

use super::{JavaRegex, Patterns};
use crate::rows;
use crate::strings::kernels::{Units, check_size};

pub fn kernel(call: &Call) -> Result<ScalarKernel> {
    let patterns = Patterns::of(call);
    rows::write(move |out: &mut String, source: &str, pattern: &str, replacement: &str, position: i32| {
        let regex = patterns.get(pattern)?;
        let (kept, text) = source.split_at(source.offset(position as usize - 1));
        out.push_str(kept);
        if text.is_empty() && position > 1 {
            return Ok(());
        }
        let is_plain = !replacement.contains(['$', '\\']);
        let mut copied = 0;
        regex.for_each(text, 0, if is_plain { 0 } else { regex.group_count() }, |groups| {
            let group = |index: usize| groups[index].clone().unwrap_or_default();
            out.push_str(&text[copied..group(0).start]);
            copied = group(0).end;
            if is_plain {
                out.push_str(replacement);
            } else if expand(out, replacement, &regex, |index| &text[group(index)]).is_none() {
                return Err(error!(
                    Runtime,
                    "INVALID_REGEXP_REPLACE",
                    "Cannot replace \"{pattern}\" by \"{replacement}\" in \"{source}\" from position {position}.",
                    pattern = pattern,
                    replacement = replacement,
                    source = source,
                    position = position,
                ));
            }
            check_size(out.len()).map(|()| true)
        })?;
        out.push_str(&text[copied..]);
        Ok(())
    })
}

/// `None` if `template` ends in a backslash or names no group of `regex`.
fn expand<'a>(out: &mut String, template: &str, regex: &JavaRegex, group: impl Fn(usize) -> &'a str) -> Option<()> {
    let mut chars = template.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => out.push(chars.next()?),
            '$' => {
                let (index, rest) = group_reference(chars.as_str(), regex)?;
                out.push_str(group(index));
                chars = rest.chars();
            }
            _ => out.push(c),
        }
    }
    Some(())
}

/// Reads `{name}`, or as many digits as make the number of a group.
fn group_reference<'a>(text: &'a str, regex: &JavaRegex) -> Option<(usize, &'a str)> {
    if let Some(braced) = text.strip_prefix('{') {
        let (name, rest) = braced.split_once('}')?;
        return Some((regex.named_group(name)?, rest));
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let prefixes = (1..=digits).map_while(|length| Some((text[..length].parse().ok()?, &text[length..])));
    prefixes.take_while(|(index, _)| *index <= regex.group_count()).last()
}
