//! Compares and searches strings under a collation.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use firesteel_plan::types::CollationFamily;
use firesteel_plan::{Call, Collation, Error, Result, fail};
use icu_collator::CollatorBorrowed;
use icu_collator::options::{CaseLevel, CollatorOptions, Strength};
use icu_locale_core::Locale;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use itertools::Itertools;

use crate::rows::Buffer;

#[derive(Clone)]
pub struct Collator {
    rules: Rules,
    ignores_trailing_spaces: bool,
    /// If printable ASCII matches character by character, whether it does so in either case.
    ascii_ignores_case: Option<bool>,
}

#[derive(Clone)]
enum Rules {
    Binary,
    Lowercase,
    Icu(Arc<CollatorBorrowed<'static>>),
}

/// For STRINGs, BINARY values that are equal and ordered as the strings are under `collation`.
pub fn collation_keys(strings: &ArrayRef, collation: Collation) -> Result<ArrayRef> {
    let (collator, texts) = (Collator::new(collation)?, strings.as_string_view());
    Vec::collect(texts.len(), texts.nulls().cloned(), &mut |key, row| {
        collator.write_key(key, texts.value(row));
        Ok(true)
    })
}

impl Collator {
    pub fn new(collation: Collation) -> Result<Self> {
        if collation == Collation::INDETERMINATE {
            fail!(Runtime, "INDETERMINATE_COLLATION", "These strings mix collations. Choose one with COLLATE.");
        }
        let rules = match collation.family() {
            CollationFamily::Binary => Rules::Binary,
            CollationFamily::Lowercase => Rules::Lowercase,
            CollationFamily::Icu => Rules::Icu(icu_collator(collation)?.into()),
        };
        let is_untailored =
            matches!(collation.base(), "UTF8_LCASE" | "UNICODE" | "en" | "en_USA" | "de" | "fr" | "it" | "nl" | "pt");
        let ascii_ignores_case = is_untailored.then(|| collation.ignores_case());
        Ok(Self { rules, ignores_trailing_spaces: collation.ignores_trailing_spaces(), ascii_ignores_case })
    }

    /// For the collation of a call's first argument.
    pub fn of(call: &Call) -> Result<Self> {
        Self::new(super::collation_of(&call.args[0]))
    }

    /// Whether strings are equal only if their bytes are.
    pub fn is_plain(&self) -> bool {
        matches!(self.rules, Rules::Binary) && !self.ignores_trailing_spaces
    }

    /// `text` without the trailing spaces that the collation ignores. Only [`Self::equals`] drops them by itself.
    #[inline]
    pub fn significant<'a>(&self, text: &'a str) -> &'a str {
        if self.ignores_trailing_spaces { text.trim_end_matches(' ') } else { text }
    }

    fn write_key(&self, key: &mut Vec<u8>, text: &str) {
        let text = self.significant(text);
        match &self.rules {
            Rules::Binary => key.extend_from_slice(text.as_bytes()),
            Rules::Lowercase if text.is_ascii() => key.extend(text.bytes().map(|byte| byte.to_ascii_lowercase())),
            Rules::Lowercase => {
                lowercase(text).for_each(|c| key.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()))
            }
            Rules::Icu(collator) => _ = collator.write_sort_key_to(text, key),
        }
    }

    pub fn equals(&self, a: &str, b: &str) -> bool {
        let (a, b) = (self.significant(a), self.significant(b));
        match &self.rules {
            Rules::Binary => a == b,
            Rules::Lowercase => lowercase(a).eq(lowercase(b)),
            Rules::Icu(collator) => collator.compare(a, b).is_eq(),
        }
    }

    /// The length of the start of `text` that equals `needle`.
    pub fn match_prefix(&self, text: &str, needle: &str) -> Option<usize> {
        if needle.is_empty() {
            return Some(0);
        }
        match &self.rules {
            Rules::Binary => text.starts_with(needle).then_some(needle.len()),
            Rules::Lowercase => match_lowercase(text, needle),
            Rules::Icu(collator) => match_icu(collator, text, needle),
        }
    }

    /// Where the end of `text` that equals `needle` starts.
    pub fn match_suffix(&self, text: &str, needle: &str) -> Option<usize> {
        if needle.is_empty() {
            return Some(text.len());
        }
        let starts = text.char_indices().rev().take(longest_match(needle)).map(|(start, _)| start);
        starts.into_iter().find(|start| self.match_prefix(&text[*start..], needle) == Some(text.len() - start))
    }

    /// The first match that starts at or after the byte `from`, which need not start a character.
    #[inline]
    pub fn find(&self, text: &str, needle: &str, from: usize) -> Option<Range<usize>> {
        if let Rules::Binary = self.rules {
            let start = from + find_bytes(text.as_bytes().get(from..)?, needle.as_bytes())?;
            return Some(start..start + needle.len());
        }
        self.first_match(text, needle, from..=text.len())
    }

    /// The last match that starts before the byte `limit`.
    pub fn find_before(&self, text: &str, needle: &str, limit: usize) -> Option<Range<usize>> {
        self.first_match(text, needle, (0..limit).rev())
    }

    /// The `n`th match, from 1, among those that start at or after `from`. Matches may overlap.
    pub fn find_nth(&self, text: &str, needle: &str, from: usize, n: usize) -> Option<Range<usize>> {
        (1..n).try_fold(self.find(text, needle, from)?, |last, _| self.find(text, needle, last.start + 1))
    }

    /// Like [`Self::find_nth`], going backwards from `limit`.
    pub fn find_nth_before(&self, text: &str, needle: &str, limit: usize, n: usize) -> Option<Range<usize>> {
        (1..n).try_fold(self.find_before(text, needle, limit)?, |last, _| self.find_before(text, needle, last.start))
    }

    /// The parts of `text` between matches of `delimiter`; just `text` if that is empty.
    pub fn split<'a>(&self, text: &'a str, delimiter: &str) -> impl Iterator<Item = &'a str> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let start = next?;
            let found = if delimiter.is_empty() { None } else { self.find(text, delimiter, start) };
            next = found.as_ref().map(|found| found.end);
            Some(&text[start..found.map_or(text.len(), |found| found.start)])
        })
    }

    fn first_match(&self, text: &str, needle: &str, mut starts: impl Iterator<Item = usize>) -> Option<Range<usize>> {
        let is_printable = |text: &str| text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        let Some(ignores_case) = self.ascii_ignores_case.filter(|_| is_printable(needle) && is_printable(text)) else {
            return starts.find_map(|start| Some(start..start + self.match_prefix(text.get(start..)?, needle)?));
        };
        let is_match = |part: &str| if ignores_case { part.eq_ignore_ascii_case(needle) } else { part == needle };
        starts.map(|start| start..start + needle.len()).find(|range| text.get(range.clone()).is_some_and(is_match))
    }
}

/// On short strings, preparing a vectorised search costs more than it saves.
#[inline]
fn find_bytes(text: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [only] => memchr::memchr(*only, text),
        [first, ..] if text.len() < 128 => memchr::memchr_iter(*first, text).find(|at| text[*at..].starts_with(needle)),
        _ => memchr::memmem::find(text, needle),
    }
}

fn lowercase_char(c: char) -> impl Iterator<Item = char> {
    if c == 'ς' { 'σ' } else { c }.to_lowercase()
}

fn lowercase(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(lowercase_char)
}

fn match_lowercase(text: &str, needle: &str) -> Option<usize> {
    let mut wanted = lowercase(needle).peekable();
    for (at, c) in text.char_indices() {
        if !lowercase_char(c).all(|c| wanted.next() == Some(c)) {
            return None;
        }
        if wanted.peek().is_none() {
            return Some(at + c.len_utf8());
        }
    }
    None
}

/// The most characters that can equal `needle`, allowing for expansions and combining marks.
fn longest_match(needle: &str) -> usize {
    needle.len() * 3 + 4
}

/// A match does not part a letter from its combining marks.
fn match_icu(collator: &CollatorBorrowed, text: &str, needle: &str) -> Option<usize> {
    let is_mark = |c| GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(c));
    if text.starts_with(is_mark) && !needle.starts_with(is_mark) {
        return None;
    }
    let ends = text.char_indices().take(longest_match(needle)).map(|(at, c)| at + c.len_utf8());
    ends.filter(|end| !text[*end..].starts_with(is_mark)).find(|end| collator.compare(&text[..*end], needle).is_eq())
}

fn icu_collator(collation: Collation) -> Result<CollatorBorrowed<'static>> {
    // Spark names countries by three letters. Only these have rules that differ from those of their language.
    let mut tag = collation.base().split('_').enumerate().filter_map(|(position, part)| match part {
        "UNICODE" => Some("und"),
        "AFG" => Some("AF"),
        "AUT" => Some("AT"),
        "CAN" => Some("CA"),
        _ => (position == 0 || part.len() == 4).then_some(part),
    });
    let locale: Locale = tag.join("-").parse().map_err(Error::internal)?;
    let mut options = CollatorOptions::default();
    options.strength = Some(match (collation.ignores_accents(), collation.ignores_case()) {
        (true, _) => Strength::Primary,
        (false, true) => Strength::Secondary,
        (false, false) => Strength::Tertiary,
    });
    options.case_level = (collation.ignores_accents() && !collation.ignores_case()).then_some(CaseLevel::On);
    CollatorBorrowed::try_new(locale.into(), options).map_err(Error::internal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_for_ascii_agrees_with_the_rules() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word =
            |length| (0..length).map(|_| random.choice("aAcChH -".bytes()).map_or(' ', char::from)).collect::<String>();
        for fast in
            Collation::all().map(|name| Collator::new(name).unwrap()).filter(|fast| fast.ascii_ignores_case.is_some())
        {
            let slow = Collator { ascii_ignores_case: None, ..fast.clone() };
            for (text, needle) in (0..10).map(|_| (word(12), word(2))) {
                assert_eq!(fast.find(&text, &needle, 0), slow.find(&text, &needle, 0), "{needle} in {text}");
            }
        }
    }

    #[test]
    fn every_collation_has_rules() {
        for collation in Collation::all() {
            let collator = Collator::new(collation).unwrap();
            assert_eq!(collator.equals("b", "B"), collation.ignores_case(), "{}", collation.0);
            // Thai ignores all spaces and punctuation, in Spark too.
            let ignores_space = collation.ignores_trailing_spaces() || collation.0.split('_').next() == Some("th");
            assert_eq!(collator.equals("b", "b "), ignores_space, "{}", collation.0);
        }
    }
}
