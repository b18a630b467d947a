//! The table functions that list what SQL has: `sql_keywords()` and `collations()`.

use firesteel_plan::types::CollationFamily;
use firesteel_plan::{Collation, LocalRelation, Result, Settings};

/// The version of ICU whose rules the collations follow, as Spark reports it.
const ICU_VERSION: &str = "78.3.0.0";

pub fn sql_keywords(settings: &Settings) -> Result<LocalRelation> {
    let enforces = settings.ansi() && settings.flag("spark.sql.ansi.enforceReservedKeywords", false);
    let rows = firesteel_syntax::keywords().map(|(keyword, is_reserved)| (keyword, is_reserved && enforces));
    LocalRelation::from_tuples(&["keyword", "reserved"], rows)
}

pub fn collations() -> Result<LocalRelation> {
    let names = ["CATALOG", "SCHEMA", "NAME", "LANGUAGE", "COUNTRY"];
    let names = [&names[..], &["ACCENT_SENSITIVITY", "CASE_SENSITIVITY", "PAD_ATTRIBUTE", "ICU_VERSION"]].concat();
    let rows = Collation::all().map(|collation| {
        let (language, country) = locale_names(collation);
        (
            "SYSTEM",
            "BUILTIN",
            collation.0,
            language,
            country,
            if collation.ignores_accents() { "ACCENT_INSENSITIVE" } else { "ACCENT_SENSITIVE" },
            if collation.ignores_case() { "CASE_INSENSITIVE" } else { "CASE_SENSITIVE" },
            if collation.ignores_trailing_spaces() { "RTRIM" } else { "NO_PAD" },
            (collation.family() == CollationFamily::Icu).then_some(ICU_VERSION),
        )
    });
    LocalRelation::from_tuples(&names, rows)
}

/// The English names of a collation's language and country.
fn locale_names(collation: Collation) -> (Option<&'static str>, Option<&'static str>) {
    let name_of = |code: &str| {
        include_str!("locale_names.txt").lines().find_map(|line| line.strip_prefix(code)?.strip_prefix(' '))
    };
    let mut parts = collation.base().split('_');
    (parts.next().and_then(name_of), parts.next_back().and_then(name_of))
}
