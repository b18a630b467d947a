//! Spark's keywords.

use std::sync::LazyLock;

/// All of them, in order. Those with a `*` cannot be identifiers when reserved keywords are enforced.
const KEYWORDS: &str = include_str!("keywords.txt");

/// Each keyword, and whether ANSI reserves it.
pub fn keywords() -> impl Iterator<Item = (&'static str, bool)> {
    KEYWORDS.split_whitespace().map(|word| (word.trim_end_matches('*'), word.ends_with('*')))
}

pub(crate) fn is_reserved(word: &str) -> bool {
    static RESERVED: LazyLock<Vec<&str>> =
        LazyLock::new(|| keywords().filter(|word| word.1).map(|word| word.0).collect());
    RESERVED.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}
