//! A number as decimal digits, for formats that round it and lay it out.

use std::fmt::Write;

/// The magnitude `0.digits` times ten to the `point`, with no zero at either end of `digits`.
pub struct Digits {
    digits: String,
    point: i32,
    /// The double that `digits` only approximates.
    source: Option<f64>,
}

impl Digits {
    pub fn of_decimal(unscaled: i128, scale: u8) -> Self {
        let digits = itoa::Buffer::new().format(unscaled.unsigned_abs()).to_owned();
        let point = digits.len() as i32 - i32::from(scale);
        Self { digits, point, source: None }.trimmed()
    }

    /// The fewest digits that identify a finite `value`.
    pub fn of_double(value: f64) -> Self {
        let mut digits = String::with_capacity(24);
        _ = write!(digits, "{:e}", value.abs());
        let split = digits.find('e').unwrap_or(digits.len());
        let point = digits[split..].trim_start_matches('e').parse().unwrap_or(0) + 1;
        digits.truncate(split);
        digits.retain(|c| c != '.');
        Self { digits, point, source: Some(value.abs()) }.trimmed()
    }

    fn trimmed(mut self) -> Self {
        self.digits.truncate(self.digits.trim_end_matches('0').len());
        self
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// How many digits there are before the point; zero or less for a number below one.
    pub fn whole_digits(&self) -> i32 {
        if self.is_zero() { 0 } else { self.point }
    }

    /// How many digits there are after the point.
    pub fn fraction_digits(&self) -> i32 {
        (self.digits.len() as i32 - self.whole_digits()).max(0)
    }

    /// The digit that stands for ten to the `power`.
    pub fn digit(&self, power: i32) -> char {
        let index = usize::try_from(self.point - 1 - power).ok();
        index.and_then(|index| self.digits.as_bytes().get(index)).map_or('0', |digit| char::from(*digit))
    }

    /// Multiplies by ten to the `power`.
    pub fn shifted(self, power: i32) -> Self {
        Self { point: self.point + power, ..self }
    }

    pub fn rounded_half_up(self, fraction_digits: i32) -> Self {
        let is_up = self.digit(-fraction_digits - 1) >= '5';
        self.cut(fraction_digits, is_up)
    }

    /// What looks like a tie in a double is settled by the double's exact value.
    pub fn rounded_half_even(self, fraction_digits: i32) -> Self {
        if self.fraction_digits() != fraction_digits + 1 || self.digit(-fraction_digits - 1) != '5' {
            return self.rounded_half_up(fraction_digits);
        }
        let exact = self.source.map(|value| format!("{value:.60e}").replace('.', ""));
        let exact = exact.as_deref().and_then(|exact| exact.split('e').next()).map(|exact| exact.trim_end_matches('0'));
        let is_odd = self.digit(-fraction_digits) as u8 % 2 == 1;
        let is_up = exact.filter(|exact| *exact != self.digits).map_or(is_odd, |exact| exact > &self.digits[..]);
        self.cut(fraction_digits, is_up)
    }

    fn cut(mut self, fraction_digits: i32, is_up: bool) -> Self {
        self.digits.truncate((self.point + fraction_digits).max(0) as usize);
        if is_up {
            self.digits.truncate(self.digits.trim_end_matches('9').len());
            let last = self.digits.pop();
            self.digits.push(last.map_or('1', |last| char::from(last as u8 + 1)));
            self.point += i32::from(last.is_none());
        }
        self.trimmed()
    }

    /// Writes at least `least` digits before the point, with a comma between groups if `group` is not zero.
    pub fn write_whole(&self, out: &mut String, least: i32, group: i32) {
        for power in (0..self.whole_digits().max(least)).rev() {
            out.push(self.digit(power));
            out.extend((group > 0 && power > 0 && power % group == 0).then_some(','));
        }
    }

    /// Writes the point and `count` digits, or nothing if `count` is zero.
    pub fn write_fraction(&self, out: &mut String, count: i32) {
        out.extend((count > 0).then_some('.'));
        out.extend((1..=count).map(|place| self.digit(-place)));
    }
}
