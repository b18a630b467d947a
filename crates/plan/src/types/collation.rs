//! The names of collations, and what a name says about how strings compare.

use std::sync::LazyLock;

use crate::{Result, error};

/// A collation's canonical name, such as `UNICODE_CI` or `de_CI_AI_RTRIM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Collation(pub &'static str);

/// How a collation compares, apart from trailing spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollationFamily {
    /// By bytes.
    Binary,
    /// By the bytes of the lower-case form.
    Lowercase,
    /// By the Unicode collation algorithm.
    Icu,
}

/// The locales that have rules of their own, as `language[_Script][_COUNTRY]`.
const LOCALES: &str = "UNICODE af am ar ar_SAU as az be bg blo bn bo br bs bs_Cyrl ca ceb chr cs cy da de de_AUT dsb dz \
    ee el en en_USA eo es et fa fa_AFG ff ff_Adlm fi fil fo fr fr_CAN fy ga gl gu ha haw he he_ISR hi hr hsb hu hy id \
    id_IDN ig is it ja ka kk kk_Arab kl km kn ko kok ku ky lb lij lkt ln lo lt lv mk ml mn mr ms mt my nb nb_NOR ne nl \
    nn no nso om or pa pa_Guru pa_Guru_IND pl ps pt ro ru sa se si sk sl smn sq sr sr_Cyrl sr_Cyrl_BIH sr_Cyrl_MNE \
    sr_Cyrl_SRB sr_Latn sr_Latn_BIH sr_Latn_SRB st sv sw ta te th tk tn to tr ug uk ur uz vi wae wo xh yi yo zh \
    zh_Hans zh_Hans_CHN zh_Hans_SGP zh_Hant zh_Hant_HKG zh_Hant_MAC zh_Hant_TWN zu";

const UTF8_NAMES: [&str; 4] = ["UTF8_BINARY", "UTF8_LCASE", "UTF8_BINARY_RTRIM", "UTF8_LCASE_RTRIM"];

static ICU_NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let suffixes = ["", "_AI", "_AI_RTRIM", "_CI", "_CI_AI", "_CI_AI_RTRIM", "_CI_RTRIM", "_RTRIM"];
    LOCALES.split(' ').flat_map(|locale| suffixes.map(|suffix| format!("{locale}{suffix}"))).collect()
});

impl Collation {
    pub const BINARY: Self = Self("UTF8_BINARY");
    /// What mixing two implicit collations gives. Such strings cannot be compared or stored.
    pub const INDETERMINATE: Self = Self("null");

    /// Every collation, in the order in which Spark lists them.
    pub fn all() -> impl Iterator<Item = Self> {
        let icu = std::iter::once(()).flat_map(|()| ICU_NAMES.iter().map(String::as_str));
        UTF8_NAMES.into_iter().chain(icu).map(Self)
    }

    /// Takes a name in any case, with its specifiers in any order, and perhaps qualified by `system.builtin.`.
    pub fn parse(name: &str) -> Result<Self> {
        let upper = name.to_ascii_uppercase();
        let wanted = sort_specifiers(upper.strip_prefix("SYSTEM.BUILTIN.").unwrap_or(&upper));
        Self::all().find(|known| known.0.eq_ignore_ascii_case(&wanted)).ok_or_else(|| {
            let shared = |known: &Self| {
                let prefix = known.0.bytes().zip(name.bytes()).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
                (std::cmp::Reverse(prefix), known.0.len())
            };
            error!(
                Spark,
                "COLLATION_INVALID_NAME",
                "There is no collation {collationName}. Did you mean {proposals}?",
                collationName = name.rsplit('.').next().unwrap_or(name),
                proposals = Self::all().min_by_key(shared).unwrap_or(Self::BINARY).0
            )
        })
    }

    pub fn family(self) -> CollationFamily {
        match self.base() {
            "UTF8_BINARY" | "null" => CollationFamily::Binary,
            "UTF8_LCASE" => CollationFamily::Lowercase,
            _ => CollationFamily::Icu,
        }
    }

    /// The name without specifiers: `UTF8_LCASE`, `UNICODE`, `sr_Cyrl_SRB`.
    pub fn base(self) -> &'static str {
        ["_RTRIM", "_AI", "_CI"].iter().fold(self.0, |name, suffix| name.strip_suffix(suffix).unwrap_or(name))
    }

    pub fn ignores_case(self) -> bool {
        self.has_specifier("CI") || self.family() == CollationFamily::Lowercase
    }

    pub fn ignores_accents(self) -> bool {
        self.has_specifier("AI")
    }

    pub fn ignores_trailing_spaces(self) -> bool {
        self.has_specifier("RTRIM")
    }

    fn has_specifier(self, specifier: &str) -> bool {
        self.0.split('_').any(|part| part == specifier)
    }
}

/// Puts the specifiers of an upper-case name in canonical order, and drops the default ones.
fn sort_specifiers(name: &str) -> String {
    let (mut base, mut chosen) = (name, [None; 3]);
    while let Some((rest, specifier)) = base.rsplit_once('_').filter(|_| !name.starts_with("UTF8_")) {
        let (slot, canonical) = match specifier {
            "CS" => (0, ""),
            "CI" => (0, "_CI"),
            "AS" => (1, ""),
            "AI" => (1, "_AI"),
            "RTRIM" => (2, "_RTRIM"),
            _ => break,
        };
        if chosen[slot].replace(canonical).is_some() {
            return name.to_owned();
        }
        base = rest;
    }
    std::iter::once(base).chain(chosen.into_iter().flatten()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_canonical() {
        for (written, canonical) in [
            ("utf8_lcase_rtrim", "UTF8_LCASE_RTRIM"),
            ("unicode_cs_as", "UNICODE"),
            ("SR_cyrl_srb_ai_ci_rtrim", "sr_Cyrl_SRB_CI_AI_RTRIM"),
            ("system.builtin.en_usa_rtrim_ci", "en_USA_CI_RTRIM"),
        ] {
            assert_eq!(Collation::parse(written).unwrap().0, canonical);
        }
        for invalid in ["unicode_ci_cs", "utf8_binary_ci", "de_xx", "unicode_rtrim_rtrim", "null", ""] {
            assert_eq!(Collation::parse(invalid).unwrap_err().condition, "COLLATION_INVALID_NAME");
        }
    }
}
