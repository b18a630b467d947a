//! Single values as the text formats read and write them.

use arrow::array::{Array, AsArray};
use arrow::datatypes::{Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type};
use firesteel_plan::calendar::CivilDate;
use firesteel_plan::sources::{OptionValues, Options};
use firesteel_plan::text::{self, TimestampParts};
use firesteel_plan::types::Layout;
use firesteel_plan::{DataType, Error, Result, Settings, TimeZone, Value};
use num_traits::Float;

use super::Builder;
use crate::cast::{BinaryStyle, parse_float};
use crate::datetime::DatetimeFormat;
use crate::decimal::{self, DecimalText, Rounding};
use crate::formats::variant::Atom;

/// Appends the value of a row that is not NULL.
pub type ValueWriter<'a> = Box<dyn Fn(&mut String, usize) + 'a>;

/// The options on dates and times. Without a pattern, a value is read as a cast reads it.
#[derive(Clone, Debug)]
pub struct Scalars {
    pub zone: TimeZone,
    pub binary: BinaryStyle,
    date: Option<DatetimeFormat>,
    timestamp: Option<DatetimeFormat>,
    local_timestamp: Option<DatetimeFormat>,
    time: Option<DatetimeFormat>,
    /// Whether text that does not fit its pattern is read as a cast reads it.
    falls_back: bool,
    prefers_local: bool,
    infers_times: bool,
}

impl Scalars {
    pub fn for_reading(options: &Options, settings: &Settings) -> Result<Self> {
        let zoned =
            |name| options.text(name).map(|pattern| Ok(DatetimeFormat::for_parsing(pattern, settings)?.in_files()));
        let local = |name| options.text(name).map(|pattern| DatetimeFormat::without_policy(pattern, true));
        let formats = [zoned("dateFormat"), zoned("timestampFormat"), local("timestampNTZFormat"), local("timeFormat")];
        Self::new(formats, options, settings)
    }

    pub fn for_writing(options: &Options, settings: &Settings) -> Result<Self> {
        let zoned = |pattern| Ok(DatetimeFormat::for_printing(pattern, settings)?.in_files());
        let local = |pattern| DatetimeFormat::without_policy(pattern, false);
        let formats = [
            options.text("dateFormat").map(zoned),
            options.text("timestampFormat").or(Some("yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX")).map(zoned),
            options.text("timestampNTZFormat").or(Some("yyyy-MM-dd'T'HH:mm:ss.SSS")).map(local),
            options.text("timeFormat").map(local),
        ];
        Self::new(formats, options, settings)
    }

    fn new(formats: [Option<Result<DatetimeFormat>>; 4], options: &Options, settings: &Settings) -> Result<Self> {
        if let Some(locale) =
            options.text("locale").filter(|tag| !["en-us", "en", "en_us"].contains(&&*tag.to_lowercase()))
        {
            return Err(Error::not_built(format_args!("{locale} as the option locale")));
        }
        let [date, timestamp, local_timestamp, time] = formats.map(Option::transpose);
        let is_legacy = settings.is("spark.sql.legacy.timeParserPolicy", "LEGACY");
        Ok(Self {
            zone: options.text("timeZone").map_or_else(|| Ok(settings.time_zone().clone()), TimeZone::parse)?,
            binary: BinaryStyle::of(settings),
            date: date?,
            timestamp: timestamp?,
            local_timestamp: local_timestamp?,
            time: time?,
            falls_back: options.flag("enableDateTimeParsingFallback", is_legacy)?,
            infers_times: settings.flag("spark.sql.timeType.enabled", false),
            prefers_local: settings.timestamp_type() == DataType::TimestampNtz,
        })
    }

    pub fn has_date_pattern(&self) -> bool {
        self.date.is_some()
    }

    /// Pushes the value that `text` spells. If it spells none of this type, pushes nothing and returns false.
    #[inline]
    pub fn parse(&self, text: &str, data_type: &DataType, column: &mut Builder) -> Result<bool> {
        let integer: Option<i128> = match data_type {
            DataType::String(_) | DataType::Char(..) | DataType::Varchar(..) | DataType::Binary => {
                column.push_text(text);
                return Ok(true);
            }
            DataType::Variant => {
                let date = || self.looks_like_date(text).then(|| self.parse_date(text).ok()?.map(Atom::Date)).flatten();
                let timestamp = || self.parse_timestamp(text, false).ok()?.map(Atom::Timestamp);
                let atom = Atom::guess(text).or_else(date).or_else(timestamp).unwrap_or(Atom::Text(text));
                return column
                    .push_variant(|out| {
                        out.atom(atom);
                        Ok(())
                    })
                    .map(|()| true);
            }
            DataType::Byte => text.parse::<i8>().ok().map(Into::into),
            DataType::Short => text.parse::<i16>().ok().map(Into::into),
            DataType::Int => text.parse::<i32>().ok().map(Into::into),
            DataType::Long => text.parse::<i64>().ok().map(Into::into),
            DataType::Float => {
                return Ok(parse_real::<f32>(text).map(|value| column.push_real(value.into())).is_some());
            }
            DataType::Double => return Ok(parse_real(text).map(|value| column.push_real(value)).is_some()),
            DataType::Decimal(precision, scale) => parse_decimal(text, *precision, *scale),
            DataType::Boolean => parse_boolean(text).map(Into::into),
            DataType::Date => self.parse_date(text)?.map(Into::into),
            DataType::Timestamp => self.parse_timestamp(text, self.falls_back)?.map(Into::into),
            DataType::TimestampNtz => self.parse_local_timestamp(text)?.map(Into::into),
            DataType::Time(precision) => {
                let nanos =
                    self.time.as_ref().map_or_else(|| Ok(text::parse_time(text)), |time| time.parse_time(text))?;
                nanos.map(|nanos| (nanos - nanos % 10i64.pow(9u32.saturating_sub((*precision).into()))).into())
            }
            DataType::YearMonth(first, last) | DataType::DayTime(first, last) => {
                text::parse_interval(text, *first, *last).ok().map(Into::into)
            }
            DataType::CalendarInterval => {
                let Ok(text::CalendarInterval { months, days, micros }) = text::parse_calendar_interval(text) else {
                    return Ok(false);
                };
                column.push_value(&Value::Interval { months, days, micros });
                return Ok(true);
            }
            _ => None,
        };
        Ok(integer.map(|value| column.push_integer(value)).is_some())
    }

    fn parse_date(&self, text: &str) -> Result<Option<i32>> {
        let lenient = || iso_date(text).or_else(|| text::parse_date(text));
        let Some(format) = &self.date else { return Ok(lenient()) };
        Ok(format.parse_date(text)?.or_else(|| lenient().filter(|_| self.falls_back)))
    }

    fn parse_timestamp(&self, text: &str, falls_back: bool) -> Result<Option<i64>> {
        let lenient = || text::parse_timestamp(text, &self.zone);
        let Some(format) = &self.timestamp else { return Ok(lenient()) };
        Ok(format.parse_timestamp(text, &self.zone)?.or_else(|| lenient().filter(|_| falls_back)))
    }

    /// Text that names a zone is no local timestamp.
    fn parse_local_timestamp(&self, text: &str) -> Result<Option<i64>> {
        Ok(match &self.local_timestamp {
            Some(format) => format.parse(text)?.filter(|parsed| !parsed.has_zone()).and_then(|parsed| parsed.local()),
            None => TimestampParts::parse(text).filter(|parts| parts.zone.is_none()).and_then(|parts| parts.local()),
        })
    }

    /// Stricter than parsing: without a pattern, only `yyyy-MM-dd` counts.
    pub fn looks_like_date(&self, text: &str) -> bool {
        self.date.as_ref().map_or_else(|| iso_date(text), |format| format.parse_date(text).ok().flatten()).is_some()
    }

    /// TIME, if that type is enabled and `text` is a time of day.
    pub fn time_type(&self, text: &str) -> Option<DataType> {
        let parse =
            || self.time.as_ref().map_or_else(|| text::parse_time(text), |time| time.parse_time(text).ok().flatten());
        self.infers_times.then(parse).flatten().map(|_| DataType::Time(6))
    }

    /// The kind of timestamp that `text` is, if it is one.
    pub fn timestamp_type(&self, text: &str) -> Option<DataType> {
        if self.prefers_local && matches!(self.parse_local_timestamp(text), Ok(Some(_))) {
            return Some(DataType::TimestampNtz);
        }
        self.parse_timestamp(text, false).ok().flatten().map(|_| DataType::Timestamp)
    }

    /// The writer of a column that is not nested.
    pub fn writer<'a>(&'a self, array: &'a dyn Array, data_type: &'a DataType) -> ValueWriter<'a> {
        let int = move |row| array.as_primitive::<Int32Type>().value(row);
        let long = move |row| array.as_primitive::<Int64Type>().value(row);
        match (data_type, self) {
            (DataType::Int, _) => Box::new(move |out, row| out.push_str(itoa::Buffer::new().format(int(row)))),
            (DataType::Long, _) => Box::new(move |out, row| out.push_str(itoa::Buffer::new().format(long(row)))),
            (DataType::Float, _) => {
                Box::new(|out, row| text::write_float(out, array.as_primitive::<Float32Type>().value(row)))
            }
            (DataType::Double, _) => {
                Box::new(|out, row| text::write_double(out, array.as_primitive::<Float64Type>().value(row)))
            }
            (DataType::Decimal(..=18, scale), _) => {
                Box::new(move |out, row| write_decimal(out, long(row).into(), *scale))
            }
            (DataType::Decimal(_, scale), _) => {
                Box::new(|out, row| write_decimal(out, array.as_primitive::<Decimal128Type>().value(row), *scale))
            }
            (DataType::Date, Self { date: Some(format), .. }) => {
                Box::new(move |out, row| format.write_date(out, int(row)))
            }
            (DataType::Timestamp, Self { timestamp: Some(format), .. }) => {
                Box::new(move |out, row| format.write_timestamp(out, long(row), &self.zone))
            }
            (DataType::TimestampNtz, Self { local_timestamp: Some(format), .. }) => {
                Box::new(move |out, row| format.write_local_timestamp(out, long(row)))
            }
            (DataType::TimestampNanos { zoned, .. }, _) => Box::new(move |out, row| {
                let nanos = array.as_primitive::<Decimal128Type>().value(row);
                let (format, zone) = if *zoned {
                    (&self.timestamp, &self.zone)
                } else {
                    (&self.local_timestamp, TimeZone::shared_utc())
                };
                match format {
                    Some(format) => format.write_nano_timestamp(out, nanos, zone),
                    None => text::write_atom(out, &firesteel_plan::Value::Decimal(nanos), data_type, zone),
                }
            }),
            (DataType::Time(_), Self { time: Some(format), .. }) => {
                Box::new(move |out, row| format.write_time(out, long(row)))
            }
            (DataType::Binary, _) => Box::new(|out, row| self.binary.write(out, array.as_binary_view().value(row))),
            _ if data_type.layout() == Layout::Text => {
                let texts = array.as_string_view();
                Box::new(|out, row| out.push_str(texts.value(row)))
            }
            _ => Box::new(|out, row| {
                text::write_atom(out, &Value::from_array(array, row, data_type), data_type, &self.zone)
            }),
        }
    }
}

#[inline]
fn iso_date(text: &str) -> Option<i32> {
    let &[a, b, c, d, b'-', e, f, b'-', g, h] = text.as_bytes() else { return None };
    let digits = [a, b, c, d, e, f, g, h].map(|digit| i32::from(digit.wrapping_sub(b'0')));
    let [a, b, c, d, e, f, g, h] = Some(digits).filter(|digits| digits.iter().all(|digit| *digit < 10))?;
    Some(CivilDate::new(a * 1000 + b * 100 + c * 10 + d, e * 10 + f, g * 10 + h)?.days() as i32)
}

pub fn parse_boolean(text: &str) -> Option<bool> {
    [false, true].into_iter().find(|value| text.eq_ignore_ascii_case(if *value { "true" } else { "false" }))
}

/// Java's notations, in which the special values have one spelling each.
#[inline]
pub fn parse_real<T: Float + std::str::FromStr>(text: &str) -> Option<T> {
    let is_number = || text.contains(|c: char| c.is_ascii_digit()) || text.contains("NaN") || text.contains("Infinity");
    parse_float::<T>(text).filter(|value| value.is_finite() || is_number())
}

/// Commas are taken to group digits.
#[inline]
fn parse_decimal(text: &str, precision: u8, scale: u8) -> Option<i128> {
    let scaled = |text: &str| DecimalText::parse(text)?.scaled(scale.into(), Rounding::HalfUp);
    let unscaled =
        short_decimal(text.as_bytes(), scale).or_else(|| scaled(text)).or_else(|| scaled(&text.replace(',', "")));
    unscaled.filter(|unscaled| decimal::fits(*unscaled, precision))
}

/// The usual case: at most 18 digits, and none to round off.
#[inline]
fn short_decimal(text: &[u8], scale: u8) -> Option<i128> {
    let (sign, digits) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    if digits.len() > 18 || !digits.first()?.is_ascii_digit() {
        return None;
    }
    let (mut value, mut fraction) = (0i64, None);
    for (at, byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => value = value * 10 + i64::from(byte - b'0'),
            b'.' if fraction.is_none() => fraction = Some((digits.len() - at - 1) as u8),
            _ => return None,
        }
    }
    let missing = scale.checked_sub(fraction.unwrap_or(0)).filter(|missing| *missing <= 18)?;
    Some(i128::from(sign * value) * decimal::power_of_ten(missing))
}

/// The precision and scale that Java gives to a decimal's text, if SQL has such a type.
pub fn decimal_type(text: &str) -> Option<DataType> {
    let whole_digits = DecimalText::parse(text)?.whole_digits();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let scale =
        mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64) - exponent.parse::<i64>().ok()?;
    let precision = u8::try_from((whole_digits + scale).max(scale).max(1)).ok()?;
    (precision <= DataType::MAX_PRECISION).then_some(DataType::Decimal(precision, scale.try_into().ok()?))
}

/// As Java prints it: with an exponent if more than six zeros would follow the point.
fn write_decimal(out: &mut String, unscaled: i128, scale: u8) {
    let exponent = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as i32 - i32::from(scale);
    if exponent >= -6 {
        return text::write_decimal(out, unscaled, scale);
    }
    text::write_decimal(out, unscaled, (exponent + i32::from(scale)) as u8);
    out.push('E');
    out.push_str(itoa::Buffer::new().format(exponent));
}
