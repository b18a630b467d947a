//! Numbers as Java prints them.

use std::fmt::Write;

pub fn write_double(out: &mut String, value: f64) {
    match unusual_digits(value, value.abs().next_down(), f64::MANTISSA_DIGITS, f64::MIN_POSITIVE) {
        Some(digits) => lay_out(out, value, &digits),
        None => lay_out(out, value, ryu::Buffer::new().format(value.abs())),
    }
}

pub fn write_float(out: &mut String, value: f32) {
    match unusual_digits(value.into(), value.abs().next_down().into(), f32::MANTISSA_DIGITS, f32::MIN_POSITIVE.into()) {
        Some(digits) => lay_out(out, value.into(), &digits),
        None => lay_out(out, value.into(), ryu::Buffer::new().format(value.abs())),
    }
}

/// The digits of the values for which Java 17 may not show the fewest that read back. `below` is the next smaller
/// magnitude.
fn unusual_digits(value: f64, below: f64, significant_bits: u32, least_normal: f64) -> Option<String> {
    let magnitude = value.abs();
    let is_power_of_two = magnitude.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    match magnitude as u64 {
        _ if magnitude == 0.0 || !magnitude.is_finite() => None,
        0 if magnitude < least_normal || (is_power_of_two && magnitude < 1e-3) => {
            Some(digit_by_digit(magnitude, magnitude - below))
        }
        whole if whole < 1 << significant_bits => None,
        whole if whole < 1 << 63 => {
            // All the digits, but for those that are worth less than a quarter of the gap between values.
            let quarter_gap = (1u64 << (whole.ilog2() - significant_bits)) / 2;
            let unit = 10u64.pow(quarter_gap.checked_ilog10().unwrap_or(0));
            Some(((whole + unit / 2) / unit * unit).to_string())
        }
        _ => Some(digit_by_digit(magnitude, magnitude - below)),
    }
}

/// At least two digits, and more until they are within half of `gap`, on either side.
fn digit_by_digit(magnitude: f64, gap: f64) -> String {
    const DIGITS: u32 = 36;
    let expand = |number: f64| {
        let text = format!("{number:.0$e}", DIGITS as usize - 1).replace('.', "");
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        (digits.parse::<u128>().unwrap_or(0), exponent.parse::<i32>().unwrap_or(0))
    };
    let ((digits, exponent), (gap, gap_exponent)) = (expand(magnitude), expand(gap));
    let margin = gap / 10u128.pow((exponent - gap_exponent) as u32) / 2;
    let mut units = (0..DIGITS - 1).rev().map(|dropped| 10u128.pow(dropped));
    let unit = units.find(|unit| digits % unit < margin || digits % unit + margin > *unit).unwrap_or(1);
    let is_up = (2 * (digits % unit), digits / unit % 2) > (unit, 0);
    format!("{}e{}", (digits / unit + u128::from(is_up)) * unit, exponent + 1 - DIGITS as i32)
}

/// `shortest` reads back as the magnitude of `value`.
fn lay_out(out: &mut String, value: f64, shortest: &str) {
    if value.is_nan() {
        return out.push_str("NaN");
    }
    if value.is_sign_negative() {
        out.push('-');
    }
    if value.is_infinite() {
        return out.push_str("Infinity");
    }
    if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        return out.push_str(shortest);
    }
    let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_start_matches('0');
    let leading_zeros = digits.len() - significant.len();
    let exponent = exponent.parse().unwrap_or(0) + whole.len() as i32 - leading_zeros as i32 - 1;
    let (first, rest) = significant.trim_end_matches('0').split_at(1);
    _ = write!(out, "{first}.{}E{exponent}", if rest.is_empty() { "0" } else { rest });
}

/// Plain notation, except below 1E-6.
pub fn write_java_decimal(out: &mut String, unscaled: i128, scale: u8) {
    let later_digits = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8;
    match i32::from(later_digits) - i32::from(scale) {
        -6.. => write_decimal(out, unscaled, scale),
        exponent => {
            write_decimal(out, unscaled, later_digits);
            _ = write!(out, "E{exponent}");
        }
    }
}

/// Plain notation, with exactly `scale` digits after the point.
pub fn write_decimal(out: &mut String, unscaled: i128, scale: u8) {
    if unscaled < 0 {
        out.push('-');
    }
    _ = write!(out, "{:01$}", unscaled.unsigned_abs(), usize::from(scale) + 1);
    if scale > 0 {
        out.insert(out.len() - usize::from(scale), '.');
    }
}
