//! Strings, numbers, typed literals and parameter markers.

use firesteel_plan::settings::NANO_TIMESTAMPS;
use firesteel_plan::text::{self, SpecialDatetime, TimestampParts, literal_sql, now_micros, quote_string};
use firesteel_plan::{DataType, Error, Op, Result, Value, error, fail};

use super::Parser;
use crate::lexer::{TokenKind, unescape};
use crate::{Kind, Term};

impl<'a> Parser<'a> {
    /// How many tokens the parameter marker at `ahead` has; zero if there is none.
    pub(super) fn marker_length(&self, ahead: usize) -> usize {
        match self.peek(ahead).text {
            "?" => 1,
            ":" if self.is_identifier(ahead + 1) => 2,
            _ => 0,
        }
    }

    fn marker_value(&self, ahead: usize) -> Option<&'a Term> {
        let parameters = self.context.parameters?;
        match self.marker_length(ahead) {
            1 => parameters.positional.get(self.peek(ahead).link as usize),
            2 => {
                let name = self.peek(ahead + 1).text.trim_matches('`');
                parameters.named.iter().find(|(key, _)| key == name).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    pub(super) fn marker(&mut self) -> Result<Term> {
        let (start, length, value) = (self.position, self.marker_length(0), self.marker_value(0));
        self.position += length;
        let span = self.span_from(start);
        self.check_marker_kind(length == 2)?;
        let Some(value) = value else {
            let name = if length == 1 { format!("_{}", span.start) } else { self.previous().text.to_owned() };
            let error = error!(Analysis, "UNBOUND_SQL_PARAMETER", "The parameter {name} has no value.", name = name);
            return Err(error.at(span));
        };
        self.substitutions.insert(span.start, (span.end, self.parameter_sql(value)));
        Ok(value.clone())
    }

    fn check_marker_kind(&self, is_named: bool) -> Result<()> {
        if is_named && self.has_positional_markers {
            fail!(Analysis, "INVALID_QUERY_MIXED_QUERY_PARAMETERS", "A statement cannot have both `?` and `:name`.");
        }
        Ok(())
    }

    /// A parameter is a literal, or a call such as `array(1, 2)` that builds a value from literals.
    fn parameter_sql(&self, value: &Term) -> String {
        let zone = self.settings.time_zone();
        match value.kind() {
            Kind::Literal(value, data_type) => literal_sql(value, data_type, zone),
            Kind::Resolved(expr) if let Op::Literal(value) = expr.op() => literal_sql(value, expr.data_type(), zone),
            Kind::Cast { to, .. } => format!("CAST({} AS {})", self.parameter_sql(&value.args()[0]), to.sql()),
            Kind::Function(call) => {
                let args: Vec<_> = value.args().iter().map(|arg| self.parameter_sql(arg)).collect();
                format!("{}({})", text::quote_parts(&call.name), args.join(", "))
            }
            _ => "?".to_owned(),
        }
    }

    /// How many tokens make up the string at `ahead`: adjacent literals and parameters are one string.
    pub(super) fn string_length(&self, ahead: usize) -> usize {
        let mut end = ahead;
        loop {
            if self.peek(end).kind == TokenKind::Text {
                end += 1;
            } else if self.marker_value(end).and_then(Term::as_literal).and_then(Value::as_str).is_some() {
                end += self.marker_length(end);
            } else {
                return end - ahead;
            }
        }
    }

    pub(super) fn at_string(&self) -> bool {
        self.string_length(0) > 0
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let end = self.position + self.string_length(0);
        if end == self.position {
            if self.marker_length(0) > 0 && self.marker_value(0).is_none() {
                self.marker()?;
            }
            return Err(self.unexpected());
        }
        let mut value = String::new();
        while self.position < end {
            value += &self.single_string()?;
        }
        Ok(value)
    }

    /// One literal or parameter, without those that follow it.
    pub(super) fn single_string(&mut self) -> Result<String> {
        if self.peek(0).kind != TokenKind::Text {
            return Ok(self.marker()?.as_literal().and_then(Value::as_str).unwrap_or_default().to_owned());
        }
        let token = self.advance().text;
        Ok(self.string_value(token))
    }

    fn string_value(&self, token: &str) -> String {
        let is_raw = token.starts_with(['r', 'R']);
        if !is_raw && self.settings.flag("spark.sql.parser.escapedStringLiterals", false) {
            token[1..token.len() - 1].to_owned()
        } else if !is_raw && self.settings.flag("spark.sql.legacy.consecutiveStringLiterals.enabled", false) {
            let (quote, body) = (&token[..1], &token[1..token.len() - 1]);
            unescape(&format!("{quote}{}{quote}", body.replace(&quote.repeat(2), "")))
        } else {
            unescape(token)
        }
    }

    pub(super) fn string_literal(&mut self) -> Result<Term> {
        if self.string_length(0) == self.marker_length(0) {
            return self.marker();
        }
        Ok(Term::leaf(Kind::Literal(self.string()?.into(), DataType::String(self.default_collation))))
    }

    pub(super) fn integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let start = self.position;
        let value = if self.marker_length(0) > 0 {
            self.marker()?.as_literal().and_then(Value::as_i64)
        } else {
            self.advance().text.parse().ok()
        };
        value.and_then(|value| value.try_into().ok()).ok_or_else(|| {
            self.position = start;
            self.unexpected()
        })
    }

    pub(super) fn at_number(&self) -> bool {
        self.peek(usize::from(self.at("-"))).kind == TokenKind::Number
    }

    pub(super) fn number(&mut self) -> Result<Term> {
        let sign = if self.eat("-") { "-" } else { "" };
        let written = self.advance().text;
        let digits = written.trim_end_matches(char::is_alphabetic);
        let text = format!("{sign}{digits}");
        let has_exponent = digits.contains(['e', 'E']);
        match written[digits.len()..].to_ascii_uppercase().as_str() {
            "Y" => in_range(&text, text.parse().ok(), i8::MIN, i8::MAX),
            "S" => in_range(&text, text.parse().ok(), i16::MIN, i16::MAX),
            "L" => in_range(&text, text.parse().ok(), i64::MIN, i64::MAX),
            "F" => in_range(&text, text.parse().ok().filter(|value: &f32| value.is_finite()), f32::MIN, f32::MAX),
            "D" => double(&text),
            "" if has_exponent && !self.settings.flag("spark.sql.legacy.exponentLiteralAsDecimal.enabled", false) => {
                double(&text)
            }
            "" if let Ok(value) = text.parse::<i32>() => Ok(Term::literal(value)),
            "" if let Ok(value) = text.parse::<i64>() => Ok(Term::literal(value)),
            _ => decimal(&text),
        }
    }

    /// `DATE '2020-01-01'` and the like.
    pub(super) fn typed_literal(&mut self) -> Result<Term> {
        let name = self.identifier()?.to_uppercase();
        let text = self.string()?;
        let literal = match name.as_str() {
            "DATE" => {
                let special =
                    SpecialDatetime::parse(&text).map(|day| day.date(now_micros(), self.settings.time_zone()));
                special.or_else(|| text::parse_date(&text)).map(|days| (days.into(), DataType::Date))
            }
            "TIME" => {
                let data_type = DataType::Time(time_precision(&text, "TIME")?);
                text::parse_time(&text).map(|nanos| (nanos.into(), data_type))
            }
            "TIMESTAMP" => {
                let has_zone = TimestampParts::parse(&text).is_some_and(|parts| parts.zone.is_some());
                self.timestamp(&text, if has_zone { DataType::Timestamp } else { self.settings.timestamp_type() })?
            }
            "TIMESTAMP_LTZ" => self.timestamp(&text, DataType::Timestamp)?,
            "TIMESTAMP_NTZ" => self.timestamp(&text, DataType::TimestampNtz)?,
            "INTERVAL" => match text::parse_calendar_interval(&text) {
                Ok(interval) => return self.interval_of_units(interval, &text),
                Err(_) => None,
            },
            "X" => {
                hex::decode(format!("{}{text}", "0".repeat(text.len() % 2))).ok().map(|b| (b.into(), DataType::Binary))
            }
            _ => fail!(
                Parse,
                "UNSUPPORTED_TYPED_LITERAL",
                "There are no literals of type {unsupportedType}, only of {supportedTypes}.",
                unsupportedType = format!("\"{name}\""),
                supportedTypes = r#""DATE", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP", "INTERVAL", "X", "TIME""#
            ),
        };
        literal.map(|(value, data_type)| Term::leaf(Kind::Literal(value, data_type))).ok_or_else(|| {
            error!(
                Parse,
                "INVALID_TYPED_LITERAL",
                "{value} is not a valid {valueType} literal.",
                valueType = format!("\"{name}\""),
                value = quote_string(&text)
            )
        })
    }

    fn timestamp(&self, text: &str, data_type: DataType) -> Result<Option<(Value, DataType)>> {
        let digits = if self.settings.flag(NANO_TIMESTAMPS, false) { time_precision(text, "TIMESTAMP")? } else { 6 };
        if digits == 6 {
            return Ok(self.micro_timestamp(text, data_type));
        }
        let zoned = data_type == DataType::Timestamp;
        let nanos = text::parse_nano_timestamp(text, zoned.then(|| self.settings.time_zone()));
        Ok(nanos.map(|nanos| (Value::Decimal(nanos), DataType::TimestampNanos { digits, zoned })))
    }

    fn micro_timestamp(&self, text: &str, data_type: DataType) -> Option<(Value, DataType)> {
        let zone = self.settings.time_zone();
        let micros = match (SpecialDatetime::parse(text), &data_type) {
            (Some(special), DataType::Timestamp) => special.timestamp(now_micros(), zone),
            (Some(special), _) => special.local_timestamp(now_micros(), zone),
            (None, DataType::Timestamp) => text::parse_timestamp(text, zone)?,
            (None, _) => text::parse_local_timestamp(text)?,
        };
        Some((micros.into(), data_type))
    }

    /// A constant as text, or `None` for NULL.
    pub(super) fn constant_text(&mut self) -> Result<Option<String>> {
        let start = self.position;
        let constant = self.value_expression()?;
        let Kind::Literal(value, data_type) = constant.kind() else {
            self.position = start;
            return Err(self.unexpected());
        };
        let mut text = String::new();
        Ok((!value.is_null()).then(|| {
            text::write_atom(&mut text, value, data_type, self.settings.time_zone());
            text
        }))
    }
}

fn in_range<T>(text: &str, value: Option<T>, min: T, max: T) -> Result<Term>
where
    T: firesteel_plan::value::SqlValue + std::fmt::Debug,
{
    value.map(Term::literal).ok_or_else(|| {
        error!(
            Parse,
            "INVALID_NUMERIC_LITERAL_RANGE",
            "{rawStrippedQualifier} does not fit a {typeName}, which goes from {minValue} to {maxValue}.",
            rawStrippedQualifier = text,
            typeName = T::DATA_TYPE,
            minValue = format!("{min:?}"),
            maxValue = format!("{max:?}")
        )
    })
}

fn double(text: &str) -> Result<Term> {
    in_range(text, text.parse().ok().filter(|value: &f64| value.is_finite()), f64::MIN, f64::MAX)
}

fn decimal(text: &str) -> Result<Term> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let scale = fraction.len() as i64 - i64::from(exponent.parse().unwrap_or(i32::MAX));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_start_matches(['-', '0']).len().max(1) as i64;
    let precision = (significant + (-scale).max(0)).max(scale);
    if precision > DataType::MAX_PRECISION.into() {
        return Err(too_precise(precision));
    }
    let unscaled = digits.parse::<i128>().map_err(Error::internal)? * 10i128.pow((-scale).max(0) as u32);
    Ok(Term::leaf(Kind::Literal(Value::Decimal(unscaled), DataType::Decimal(precision as u8, scale.max(0) as u8))))
}

pub(super) fn too_precise(precision: i64) -> Error {
    error!(
        Arithmetic,
        "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
        "A decimal cannot have {precision} digits: the most is {maxPrecision}.",
        precision = precision,
        maxPrecision = DataType::MAX_PRECISION
    )
}

/// Six, or the number of digits after the second if there are more.
fn time_precision(time: &str, kind: &str) -> Result<u8> {
    match time.split_once('.').map_or(0, |(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count()) {
        digits @ ..=9 => Ok(digits.max(6) as u8),
        _ => Err(firesteel_plan::error!(
            Parse,
            &format!("INVALID_{kind}_LITERAL_PRECISION"),
            "{value} has more than nine digits after the second.",
            value = text::quote_string(time)
        )),
    }
}
