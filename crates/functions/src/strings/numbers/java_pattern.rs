//! The patterns of Java's `DecimalFormat`, such as `#,##0.00;(#)`, in the US locale.

use std::fmt::Write;

use super::Digits;

/// Java shows no more digits than this after the point of a double.
const MAX_FRACTION_DIGITS: i32 = 340;

#[derive(Default)]
pub struct JavaPattern {
    positive: Affixes,
    negative: Affixes,
    /// The power of ten by which `%` or `‰` multiplies.
    shift: i32,
    least_whole: i32,
    most_whole: i32,
    least_fraction: i32,
    most_fraction: i32,
    group: i32,
    always_shows_point: bool,
    exponent_digits: Option<usize>,
}

#[derive(Default, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
}

impl JavaPattern {
    /// `#,##0.00` with as many zeros as `decimals`.
    pub fn with_decimals(decimals: i32) -> Self {
        let (negative, decimals) =
            (Affixes { prefix: "-".into(), suffix: String::new() }, decimals.min(MAX_FRACTION_DIGITS));
        Self {
            negative,
            least_whole: 1,
            least_fraction: decimals,
            most_fraction: decimals,
            group: 3,
            ..Self::default()
        }
    }

    pub fn parse(pattern: &str) -> Option<Self> {
        if pattern.is_empty() {
            return Some(Self::with_decimals(0));
        }
        let (mut parsed, mut rest) = (Self::default(), pattern);
        parsed.positive = parsed.read_subpattern(&mut rest)?;
        let negative = match rest.strip_prefix(';') {
            Some(mut rest) if !rest.is_empty() => Some(Self::default().read_subpattern(&mut rest)?),
            _ => None,
        };
        parsed.negative = negative.filter(|negative| *negative != parsed.positive).unwrap_or_else(|| Affixes {
            prefix: format!("-{}", parsed.positive.prefix),
            suffix: parsed.positive.suffix.clone(),
        });
        Some(parsed)
    }

    fn read_subpattern(&mut self, rest: &mut &str) -> Option<Affixes> {
        let prefix = self.read_affix(rest)?;
        let (number, after) = rest.split_at(rest.find(|c| !"#0,.".contains(c)).unwrap_or(rest.len()));
        self.read_number(number)?;
        *rest = after;
        if let Some(exponent) = after.strip_prefix('E') {
            *rest = exponent.trim_start_matches('0');
            self.exponent_digits = Some(Some(exponent.len() - rest.len()).filter(|zeros| *zeros > 0)?);
        }
        let suffix = self.read_affix(rest)?;
        (rest.is_empty() || rest.starts_with(';')).then_some(Affixes { prefix, suffix })
    }

    fn read_affix(&mut self, rest: &mut &str) -> Option<String> {
        let (mut affix, mut is_quoted) = (String::new(), false);
        while let Some(c) = rest.chars().next().filter(|c| is_quoted || !"#0,.;".contains(*c)) {
            *rest = &rest[c.len_utf8()..];
            match c {
                '\'' if rest.starts_with('\'') => *rest = &rest[1..],
                '\'' => {
                    is_quoted = !is_quoted;
                    continue;
                }
                '%' | '‰' if !is_quoted && self.shift > 0 => return None,
                '%' | '‰' if !is_quoted => self.shift = if c == '%' { 2 } else { 3 },
                _ => {}
            }
            affix.push(if c == '¤' && !is_quoted { '$' } else { c });
        }
        (!is_quoted).then_some(affix)
    }

    fn read_number(&mut self, number: &str) -> Option<()> {
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let places = whole.replace(',', "");
        if places.contains("0#") || fraction.contains("#0") || fraction.contains([',', '.']) || whole.ends_with(',') {
            return None;
        }
        self.group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len() as i32);
        (self.least_whole, self.most_whole) = (places.matches('0').count() as i32, places.len() as i32);
        (self.least_fraction, self.most_fraction) = (fraction.matches('0').count() as i32, fraction.len() as i32);
        self.always_shows_point = number.starts_with('.') || number.ends_with('.');
        // With a point and no zero, the `#` next to the point counts as one.
        if number.contains('.') && !number.contains('0') {
            *if places.is_empty() { &mut self.least_fraction } else { &mut self.least_whole } = 1;
        }
        Some(())
    }

    pub fn write_double(&self, out: &mut String, value: f64) {
        if value.is_nan() {
            return out.push_str("NaN");
        }
        let value = value * 10f64.powi(self.shift);
        self.write(out, value.is_sign_negative(), value.is_finite().then(|| Digits::of_double(value)));
    }

    pub fn write_decimal(&self, out: &mut String, unscaled: i128, scale: u8) {
        self.write(out, unscaled < 0, Some(Digits::of_decimal(unscaled, scale).shifted(self.shift)));
    }

    fn write(&self, out: &mut String, is_negative: bool, finite: Option<Digits>) {
        let affixes = if is_negative { &self.negative } else { &self.positive };
        out.push_str(&affixes.prefix);
        match (finite, self.exponent_digits) {
            (None, _) => out.push('∞'),
            (Some(digits), None) => self.write_plain(out, &digits.rounded_half_even(self.most_fraction), self.group),
            (Some(digits), Some(exponent_digits)) => self.write_scientific(out, digits, exponent_digits),
        }
        out.push_str(&affixes.suffix);
    }

    fn write_plain(&self, out: &mut String, digits: &Digits, group: i32) {
        let fraction = digits.fraction_digits().max(self.least_fraction);
        digits.write_whole(out, self.least_whole.max(i32::from(fraction == 0)), group);
        digits.write_fraction(out, fraction);
        out.extend((fraction == 0 && self.always_shows_point).then_some('.'));
    }

    fn write_scientific(&self, out: &mut String, digits: Digits, exponent_digits: usize) {
        let magnitude = digits.whole_digits();
        let digits =
            digits.shifted(-magnitude).rounded_half_even(self.most_whole + self.most_fraction).shifted(magnitude);
        let exponent = match self.most_whole {
            _ if digits.is_zero() => 0,
            step @ 2.. if step > self.least_whole => (digits.whole_digits() - 1).div_euclid(step) * step,
            _ => digits.whole_digits() - self.least_whole,
        };
        self.write_plain(out, &digits.shifted(-exponent), 0);
        _ = write!(out, "E{}{:0exponent_digits$}", if exponent < 0 { "-" } else { "" }, exponent.abs());
    }
}
