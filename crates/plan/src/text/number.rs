//! Numbers as Java prints them.

use std::fmt::Write;

pub fn write_double(out: &mut String, value: f64) {
    match large_whole_number(value, f64::MANTISSA_DIGITS) {
        Some(digits) => write_shortest(out, value, &digits),
        None => write_shortest(out, value, ryu::Buffer::new().format(value.abs())),
    }
}

pub fn write_float(out: &mut String, value: f32) {
    match large_whole_number(value.into(), f32::MANTISSA_DIGITS) {
        Some(digits) => write_shortest(out, value.into(), &digits),
        None => write_shortest(out, value.into(), ryu::Buffer::new().format(value.abs())),
    }
}

/// Between the last exact whole number and 2^63, Java 17 shows more digits than it needs: all but those that are
/// worth less than a quarter of the gap between values.
fn large_whole_number(value: f64, significant_bits: u32) -> Option<String> {
    let magnitude =
        Some(value.abs() as u64).filter(|magnitude| (1 << significant_bits..1 << 63).contains(magnitude))?;
    let quarter_gap = (1u64 << (magnitude.ilog2() - significant_bits)) / 2;
    let unit = 10u64.pow(quarter_gap.checked_ilog10().unwrap_or(0));
    Some(((magnitude + unit / 2) / unit * unit).to_string())
}

/// Lays out `shortest`, the shortest text that reads back as the magnitude of `value`.
fn write_shortest(out: &mut String, value: f64, shortest: &str) {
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
    // Java shows at least two digits, and picks the closest two. Only for the smallest values are they not "d.0".
    match shortest {
        "5e-324" => return out.push_str("4.9E-324"),
        "1e-45" if value.abs() != 1e-45 => return out.push_str("1.4E-45"),
        _ => {}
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
