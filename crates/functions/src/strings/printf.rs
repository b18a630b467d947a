//! `format_string`, which follows Java's `Formatter` and shows dates and times as the numbers that store them.

use std::fmt::Write;

use firesteel_plan::function::{Accepts, Kernel, Nulls, ScalarKernel, param};
use firesteel_plan::text::{literal_in_plan, quote_string};
use firesteel_plan::{Call, DataType, Error, Function, Result, TimeZone, Value, error, fail};
use itertools::Itertools;

use super::kernels::{Arg, Prepared, Units, check_size};
use super::numbers::Digits;
use crate::rows::{Buffer, valid_rows};

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["format_string", "printf"],
    params: &[param("strfmt", Accepts::String), param("obj", Accepts::Any).repeated()],
    coerce: Some(|callee, args| {
        if args[0].as_literal().and_then(Value::as_str).is_some_and(|format| format.contains("%0$")) {
            fail!(
                Analysis,
                "INVALID_PARAMETER_VALUE.ZERO_INDEX",
                "The {parameter} of {functionName} refers to argument 0, but the first is %1$.",
                parameter = "`strfmt`",
                functionName = crate::mismatch::function_name(callee),
            );
        }
        Ok(args)
    }),
    nulls: Nulls::With(|_, args| args[0].nullable()),
    doc: "Writes the arguments by a format of Java's `Formatter`.",
    examples: &[
        ("format_string('%-4s|%2$05d|%<,d|%s', 'a', 1234)", "a   |01234|1,234|1234"),
        (
            "printf('%5.2f %e %g %X %(d', 1.005D, 12345.678D, 0.00001234D, -1Y, -1)",
            " 1.01 1.234568e+04 1.23400e-05 FF (1)",
        ),
    ],
    kernel: Kernel::Scalar(kernel),
    ..Function::DEFAULT
}];

enum Piece {
    Text(String),
    /// With the position of its argument.
    Value(Specifier, usize),
}

struct Specifier {
    source: String,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

fn kernel(call: &Call) -> Result<ScalarKernel> {
    let types: Vec<_> = call.args[1..].iter().map(|arg| arg.data_type().clone()).collect();
    let (formats, zone) = (Prepared::default(), call.settings.time_zone().clone());
    Ok(Box::new(move |args, rows| {
        let sources = Arg::<&str>::new(args, 0);
        String::collect(rows, valid_rows(&args[..1], rows), &mut |out, row| {
            for piece in &*formats.get(sources.at(row), |format| parse(format, types.len()))? {
                match piece {
                    Piece::Text(text) => out.push_str(text),
                    Piece::Value(specifier, at) => {
                        let value = Value::from_array(&args[at + 1].array, args[at + 1].index(row), &types[*at]);
                        specifier.write(out, &value, &types[*at], &zone)?;
                    }
                }
                check_size(out.len())?;
            }
            Ok(true)
        })
    }))
}

fn invalid(specifier: &str, reason: impl std::fmt::Display) -> Error {
    error!(
        IllegalArgument,
        "",
        "The format specifier {specifier} {reason}.",
        specifier = quote_string(specifier),
        reason = reason
    )
}

fn take_while<'a>(rest: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !test(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn parse(mut rest: &str, arguments: usize) -> Result<Vec<Piece>> {
    let (mut pieces, mut unnumbered, mut last) = (Vec::new(), 0.., None);
    loop {
        pieces.push(Piece::Text(take_while(&mut rest, |c| c != '%').to_owned()));
        if rest.is_empty() {
            return Ok(pieces);
        }
        let (specifier, number) = Specifier::parse(&mut rest)?;
        if let '%' | 'n' = specifier.conversion {
            let mut text = if specifier.conversion == 'n' { "\n" } else { "%" }.to_owned();
            specifier.justify(&mut text, 0);
            pieces.push(Piece::Text(text));
            continue;
        }
        if !specifier.has('<') {
            last = number.map_or_else(|| unnumbered.next(), |number| number.checked_sub(1));
        }
        let position =
            last.filter(|at| *at < arguments).ok_or_else(|| invalid(&specifier.source, "has no argument"))?;
        pieces.push(Piece::Value(specifier, position));
    }
}

impl Specifier {
    /// Reads `%[number$][flags][width][.precision]conversion`.
    fn parse(rest: &mut &str) -> Result<(Self, Option<usize>)> {
        let (start, digits) = (*rest, |rest: &mut &str| take_while(rest, |c| c.is_ascii_digit()).parse().ok());
        let mut numbered = &start[1..];
        let number = digits(&mut numbered).filter(|_| numbered.starts_with('$'));
        *rest = if number.is_some() { &numbered[1..] } else { &start[1..] };
        let flags = take_while(rest, |c| "-#+ 0,(<".contains(c)).to_owned();
        let width = digits(rest).unwrap_or(0);
        let precision = if take_while(rest, |c| c == '.').is_empty() { None } else { digits(rest) };
        let conversion = rest.chars().next().ok_or_else(|| invalid(start, "is incomplete"))?;
        *rest = &rest[conversion.len_utf8()..];
        let specifier =
            Self { source: start[..start.len() - rest.len()].to_owned(), flags, width, precision, conversion };
        specifier.check().map(|()| (specifier, number))
    }

    fn check(&self) -> Result<()> {
        check_size(self.width.max(self.precision.unwrap_or(0)))?;
        let (flags, takes_precision) = match self.conversion {
            's' | 'S' | 'b' | 'B' => ("-<", true),
            'c' | 'C' | '%' | 'n' => ("-<", false),
            'd' => ("-<+ 0,(", false),
            'o' | 'x' | 'X' => ("-<#0", false),
            'e' | 'E' => ("-<#+ 0(", true),
            'f' => ("-<#+ 0,(", true),
            'g' | 'G' => ("-<+ 0,(", true),
            't' | 'T' | 'h' | 'H' | 'a' | 'A' => {
                return Err(Error::not_built(format_args!("the format specifier {}", self.source)));
            }
            _ => return Err(invalid(&self.source, "has an unknown conversion")),
        };
        let conflicts =
            (self.has('-') && self.has('0')) || (self.has('+') && self.has(' ')) || !self.flags.chars().all_unique();
        let lacks_width = self.width == 0 && (self.has('-') || self.has('0'));
        if conflicts
            || lacks_width
            || !self.flags.chars().all(|flag| flags.contains(flag))
            || (self.precision.is_some() && !takes_precision)
        {
            return Err(invalid(&self.source, "has flags, a width or a precision that do not go together"));
        }
        Ok(())
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn write(&self, out: &mut String, value: &Value, data_type: &DataType, zone: &TimeZone) -> Result<()> {
        let start = out.len();
        let integer = value.as_i64().filter(|_| !matches!(value, Value::Decimal(_)));
        let mismatch = || invalid(&self.source, format_args!("cannot show a {}", data_type.quoted()));
        match self.conversion.to_ascii_lowercase() {
            'b' => self.write_text(out, if value.as_bool().unwrap_or(!value.is_null()) { "true" } else { "false" }),
            _ if value.is_null() => self.write_text(out, "null"),
            's' => match value {
                Value::Text(text) => self.write_text(out, text),
                _ => self.write_text(out, &java_text(value, data_type, zone)),
            },
            'c' => {
                let code =
                    integer.filter(|_| !matches!(value, Value::Long(_))).and_then(|code| u32::try_from(code).ok());
                out.push(code.and_then(char::from_u32).ok_or_else(mismatch)?);
            }
            'd' => {
                let integer = integer.ok_or_else(mismatch)?;
                self.write_signed(out, integer < 0, |out| {
                    self.write_fixed(out, Digits::of_decimal(integer.into(), 0), 0)
                });
            }
            'o' | 'x' => self.write_bits(out, integer.ok_or_else(mismatch)?, value),
            _ if data_type.is_floating() => self.write_real(out, value.as_f64().unwrap_or_default()),
            _ => return Err(mismatch()),
        }
        if self.conversion.is_uppercase() {
            let upper = out.split_off(start).to_uppercase();
            out.push_str(&upper);
        }
        self.justify(out, start);
        Ok(())
    }

    /// Pads what was written from `start` to the width, which Java counts in UTF-16 units.
    fn justify(&self, out: &mut String, start: usize) {
        if let Some(missing @ 1..) = self.width.checked_sub(out[start..].encode_utf16().count()) {
            out.insert_str(if self.has('-') { out.len() } else { start }, &" ".repeat(missing));
        }
    }

    fn write_text(&self, out: &mut String, text: &str) {
        out.push_str(text.first_units(self.precision.unwrap_or(usize::MAX)));
    }

    fn write_bits(&self, out: &mut String, integer: i64, value: &Value) {
        let bits = match value {
            Value::Byte(_) => u64::from(integer as u8),
            Value::Short(_) => u64::from(integer as u16),
            Value::Int(_) => u64::from(integer as u32),
            _ => integer as u64,
        };
        let prefix = if !self.has('#') {
            ""
        } else if self.conversion == 'o' {
            "0"
        } else {
            "0x"
        };
        let digits = if self.conversion == 'o' { format!("{bits:o}") } else { format!("{bits:x}") };
        let zeros = if self.has('0') { self.width.saturating_sub(prefix.len() + digits.len()) } else { 0 };
        out.extend([prefix, &"0".repeat(zeros), &digits]);
    }

    fn write_signed(&self, out: &mut String, is_negative: bool, write_magnitude: impl FnOnce(&mut String)) {
        let (start, in_brackets) = (out.len(), is_negative && self.has('('));
        let sign = if is_negative {
            Some(if in_brackets { '(' } else { '-' })
        } else {
            self.flags.chars().find(|flag| "+ ".contains(*flag))
        };
        out.extend(sign);
        let magnitude = out.len();
        write_magnitude(out);
        out.extend(in_brackets.then_some(')'));
        if self.has('0') && out[magnitude..].starts_with(|c: char| c.is_ascii_digit()) {
            out.insert_str(magnitude, &"0".repeat(self.width.saturating_sub(out.len() - start)));
        }
    }

    fn write_real(&self, out: &mut String, value: f64) {
        if value.is_nan() {
            return out.push_str("NaN");
        }
        let precision = self.precision.unwrap_or(6) as i32;
        self.write_signed(out, value.is_sign_negative(), |out| match self.conversion.to_ascii_lowercase() {
            _ if value.is_infinite() => out.push_str("Infinity"),
            'f' => self.write_fixed(out, Digits::of_double(value), precision),
            'e' => self.write_scientific(out, value, precision),
            _ => {
                let fraction = precision.max(1) - 1;
                match scientific(value, fraction).1 {
                    exponent if (-4..=fraction).contains(&exponent) => {
                        self.write_fixed(out, Digits::of_double(value), fraction - exponent)
                    }
                    _ => self.write_scientific(out, value, fraction),
                }
            }
        });
    }

    fn write_fixed(&self, out: &mut String, digits: Digits, fraction: i32) {
        let digits = digits.rounded_half_up(fraction);
        digits.write_whole(out, 1, if self.has(',') { 3 } else { 0 });
        digits.write_fraction(out, fraction);
        out.extend((fraction == 0 && self.has('#')).then_some('.'));
    }

    fn write_scientific(&self, out: &mut String, value: f64, fraction: i32) {
        let (mantissa, exponent) = scientific(value, fraction);
        self.write_fixed(out, mantissa, fraction);
        _ = write!(out, "e{exponent:+03}");
    }
}

/// A mantissa with one digit before the point and `fraction` after it, and its exponent.
fn scientific(value: f64, fraction: i32) -> (Digits, i32) {
    let digits = Digits::of_double(value);
    let place = fraction + 1 - digits.whole_digits();
    let rounded = digits.rounded_half_up(place);
    let exponent = if rounded.is_zero() { 0 } else { rounded.whole_digits() - 1 };
    (rounded.shifted(-exponent), exponent)
}

/// How Spark's internal value prints itself.
fn java_text(value: &Value, data_type: &DataType, zone: &TimeZone) -> String {
    let stored = data_type.transform(&|part| match part {
        DataType::Date | DataType::Timestamp | DataType::TimestampNtz | DataType::Time(_) => DataType::Long,
        DataType::YearMonth(..) | DataType::DayTime(..) => DataType::Long,
        other => other,
    });
    let text = literal_in_plan(value, &stored, zone);
    if matches!(data_type, DataType::Map(..)) { text["map(".len()..text.len() - 1].to_owned() } else { text }
}
