//! Numbers as Java prints them.

use std::fmt::Write;

pub fn write_double(out: &mut String, value: f64) {
    write_shortest(out, value, ryu::Buffer::new().format(value.abs()));
}

pub fn write_float(out: &mut String, value: f32) {
    write_shortest(out, value.into(), ryu::Buffer::new().format(value.abs()));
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
