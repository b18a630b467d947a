//! Variants from and to JSON text.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Call, DataType, Error, Result, TimeZone, deep, error, text};

use super::builder::{Builder, Variants};
use super::reader::{Atom, Shape, Variant, digit_count};
use crate::records::Problem;
use crate::records::json::{Invalid, Lexer, Syntax, Token, write_string};
use crate::strings::kernels::{Arg, check_size};

pub const ALLOW_DUPLICATE_KEYS: &str = "spark.sql.variant.allowDuplicateKeys";

pub fn parse_kernel(call: &Call) -> Result<ScalarKernel> {
    let (is_try, allows_duplicate_keys) =
        (call.name == "try_parse_json", call.settings.flag(ALLOW_DUPLICATE_KEYS, false));
    Ok(Box::new(move |args, rows| {
        let texts = Arg::<Option<&str>>::new(args, 0);
        Variants::collect(rows, |out, row| {
            let Some(text) = texts.at(row) else { return Ok(false) };
            let mut lexer = Lexer::new(text, Syntax::default());
            out.allows_duplicate_keys = allows_duplicate_keys;
            match out.next_json(&mut lexer) {
                Ok(()) => Ok(true),
                Err(_) if is_try => Ok(false),
                Err(error) if error.condition == "VARIANT_SIZE_LIMIT" => Err(error),
                Err(_) => Err(Problem::Syntax(lexer.position()).into_error(text)),
            }
        })
    }))
}

fn not_json(Invalid(at): Invalid) -> Error {
    error!(Runtime, "", "The text is not JSON at byte {position}.", position = at + 1)
}

impl Builder {
    /// Writes the lexer's next value.
    pub fn next_json(&mut self, lexer: &mut Lexer) -> Result<()> {
        match lexer.value().map_err(not_json)? {
            Token::Null => self.null(),
            Token::Boolean(value) => self.atom(Atom::Boolean(value)),
            Token::Text(text) => self.atom(Atom::Text(&text)),
            Token::Integer(number) | Token::Real(number) => {
                self.atom(exact_number(number).unwrap_or_else(|| Atom::Double(number.parse().unwrap_or(f64::NAN))));
            }
            Token::Array => self.array(|out| {
                while lexer.next_item().map_err(not_json)? {
                    out.element().next_json(lexer)?;
                }
                Ok(())
            })?,
            Token::Object => self.object(|out| {
                while let Some(key) = lexer.next_key().map_err(not_json)? {
                    out.field(&key).next_json(lexer)?;
                }
                Ok(())
            })?,
        }
        Ok(())
    }
}

impl Atom<'_> {
    /// The boolean or number that a field of a text format spells, if any.
    pub fn guess(text: &str) -> Option<Self> {
        let written_out = || {
            text.parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .and_then(|number| exact_number(&number.to_string()))
        };
        text.to_ascii_lowercase().parse().ok().map(Atom::Boolean).or_else(|| exact_number(text)).or_else(written_out)
    }
}

/// An integer or a decimal, if `text` is one with no exponent and at most 38 digits.
fn exact_number(text: &str) -> Option<Atom<'static>> {
    if let Ok(integer) = text.parse() {
        return Some(Atom::Long(integer));
    }
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut digits = whole.chars().chain(fraction.chars()).map(|c| c.to_digit(10));
    let first = i128::from(digits.next()??);
    let magnitude = digits.try_fold(first, |number, digit| number.checked_mul(10)?.checked_add(digit?.into()))?;
    let fits = fraction.len().max(digit_count(magnitude).into()) <= DataType::MAX_PRECISION.into();
    fits.then_some(Atom::Decimal(
        if unsigned.len() < text.len() { -magnitude } else { magnitude },
        fraction.len() as u8,
    ))
}

impl Variant<'_> {
    pub fn write_json(self, out: &mut String, zone: &TimeZone) -> Result<()> {
        check_size(out.len())?;
        match self.shape()? {
            Shape::Null => out.push_str("null"),
            Shape::Atom(atom) => write_atom(out, atom, zone),
            shape @ (Shape::Array(container) | Shape::Object(container)) => {
                let is_object = matches!(shape, Shape::Object(_));
                out.push(if is_object { '{' } else { '[' });
                for index in 0..container.count {
                    out.extend((index > 0).then_some(','));
                    if is_object {
                        write_string(out, container.key(index)?);
                        out.push(':');
                    }
                    deep(|| container.item(index)?.write_json(out, zone))?;
                }
                out.push(if is_object { '}' } else { ']' });
            }
        }
        Ok(())
    }
}

fn write_atom(out: &mut String, atom: Atom, zone: &TimeZone) {
    let (value, data_type) = match atom {
        Atom::Text(text) => return write_string(out, text),
        Atom::Long(number) => return out.push_str(itoa::Buffer::new().format(number)),
        Atom::Bytes(bytes) => return write_string(out, &BASE64.encode(bytes)),
        _ => atom.to_value(),
    };
    let is_bare =
        (data_type.is_numeric() || data_type == DataType::Boolean) && value.as_f64().is_none_or(f64::is_finite);
    out.extend((!is_bare).then_some('"'));
    text::write_atom(out, &value, &data_type, zone);
    if let Atom::Timestamp(micros) = atom {
        let minutes = zone.offset_at(micros) / 60;
        _ = write!(out, "{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
    }
    out.extend((!is_bare).then_some('"'));
}
