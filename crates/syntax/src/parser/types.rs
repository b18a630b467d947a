//! Data types and DDL schemas.

use firesteel_plan::settings::NANO_TIMESTAMPS;
use firesteel_plan::types::IntervalUnit::Day;
use firesteel_plan::{Collation, DataType, Error, Field, Result, error, fail};

use super::Parser;
use super::literal::too_precise;

/// What one level of a type counts towards the nesting limit. Code that walks types does not grow its stack.
const TYPE_LEVEL: usize = 20;

impl Parser<'_> {
    pub(super) fn data_type(&mut self) -> Result<DataType> {
        if !self.is_identifier(0) && !self.at("TIME") {
            return Err(self.unexpected());
        }
        let name = self.advance().text.trim_matches('`').to_uppercase();
        Ok(match name.as_str() {
            "ARRAY" | "MAP" | "STRUCT" => self.nested_by(TYPE_LEVEL, |parser| parser.nested_type(&name))?,
            "INTERVAL" => self.interval_type()?,
            "STRING" => DataType::String(self.collation_or_default()?),
            "CHAR" | "CHARACTER" => DataType::Char(self.length(&name)?, self.collation_or_default()?),
            "VARCHAR" => DataType::Varchar(self.length(&name)?, self.collation_or_default()?),
            "DECIMAL" | "DEC" | "NUMERIC" => self.decimal_type()?,
            "TIME" => self.time_type()?,
            "TIMESTAMP" | "TIMESTAMP_LTZ" | "TIMESTAMP_NTZ" => self.timestamp_type(&name)?,
            "GEOMETRY" => DataType::Geometry(self.srid(false)?),
            "GEOGRAPHY" => DataType::Geography(self.srid(true)?),
            _ => {
                let sizes = self.optional_group(Self::integer::<i64>)?;
                simple_type(&name).filter(|_| sizes.is_empty()).unwrap_or_else(|| {
                    let name = format!("\"{name}\"");
                    let error = error!(Parse, "UNSUPPORTED_DATATYPE", "There is no type {typeName}.", typeName = name);
                    self.defer(error);
                    DataType::Null
                })
            }
        })
    }

    fn nested_type(&mut self, name: &str) -> Result<DataType> {
        if name == "STRUCT" && (self.eat("<>") || self.eat("< >")) {
            return Ok(DataType::structure([]));
        }
        if !self.eat("<") {
            let condition = format!("INCOMPLETE_TYPE_DEFINITION.{name}");
            let error = error!(Parse, &condition, "{name} needs the types of its parts, in angle brackets.");
            return Err(if name == "ARRAY" { error.with("elementType", "<INT>") } else { error });
        }
        let data_type = match name {
            "ARRAY" => DataType::array(self.data_type()?, true),
            "MAP" => {
                let key = self.data_type()?;
                self.expect(",")?;
                DataType::map(key, self.data_type()?, true)
            }
            _ => DataType::structure(self.list(|parser| parser.field(true))?),
        };
        self.expect(">").map(|()| data_type)
    }

    fn field(&mut self, allows_colon: bool) -> Result<Field> {
        let name = self.new_identifier()?;
        _ = allows_colon && self.eat(":");
        let field = Field::new(name, self.data_type()?, !self.eat("NOT NULL"));
        Ok(match self.after("COMMENT", Self::string)? {
            Some(comment) => field.with_metadata("comment", comment),
            None => field,
        })
    }

    pub(super) fn fields(&mut self) -> Result<Vec<Field>> {
        self.list(|parser| parser.field(false))
    }

    pub(super) fn schema(&mut self) -> Result<Vec<Field>> {
        if (self.at("STRUCT <") || self.at("STRUCT <>"))
            && let DataType::Struct(fields) = self.data_type()?
        {
            return Ok(fields.to_vec());
        }
        self.list(|parser| parser.field(true))
    }

    pub(super) fn collation(&mut self) -> Result<Collation> {
        Collation::parse(&self.name()?.join("."))
    }

    fn collation_or_default(&mut self) -> Result<Collation> {
        Ok(self.after("COLLATE", Self::collation)?.unwrap_or(self.default_collation))
    }

    fn size(&mut self) -> Result<Option<u32>> {
        self.at("(").then(|| self.parenthesized(Self::integer)).transpose()
    }

    fn length(&mut self, name: &str) -> Result<u32> {
        self.size()?.ok_or_else(|| {
            error!(Parse, "DATATYPE_MISSING_SIZE", "{name} needs a length, as in {name}(10).")
                .with("type", format!("\"{name}\""))
        })
    }

    fn decimal_type(&mut self) -> Result<DataType> {
        let (precision, scale) = match self.optional_group(Self::integer::<u32>)?[..] {
            [] => (10, 0),
            [precision] => (precision, 0),
            [precision, scale] => (precision, scale),
            _ => return Err(self.unexpected()),
        };
        if scale > precision {
            let condition = "DECIMAL_SCALE_EXCEEDS_PRECISION";
            fail!(
                Arithmetic,
                condition,
                "The scale {scale} exceeds the precision {precision}.",
                scale = scale,
                precision = precision
            );
        }
        if precision > DataType::MAX_PRECISION.into() {
            return Err(too_precise(precision.into()));
        }
        Ok(DataType::Decimal(precision as u8, scale as u8))
    }

    fn time_type(&mut self) -> Result<DataType> {
        let precision = self.size()?.unwrap_or(6);
        self.eat("WITHOUT TIME ZONE");
        match precision {
            0..=6 => Ok(DataType::Time(precision as u8)),
            7..=9 => Err(Error::not_built("TIME with more than 6 digits after the second")),
            _ => fail!(
                Parse,
                "UNSUPPORTED_TIME_PRECISION",
                "TIME cannot have {precision} digits.",
                precision = precision
            ),
        }
    }

    fn timestamp_type(&mut self, name: &str) -> Result<DataType> {
        let precision = self.size()?.unwrap_or(6);
        let data_type = match name {
            "TIMESTAMP" if self.eat("WITHOUT TIME ZONE") => DataType::TimestampNtz,
            "TIMESTAMP" if !self.eat("WITH LOCAL TIME ZONE") => self.settings.timestamp_type(),
            "TIMESTAMP_NTZ" => DataType::TimestampNtz,
            _ => DataType::Timestamp,
        };
        match precision {
            6 => Ok(data_type),
            7..=9 if self.settings.flag(NANO_TIMESTAMPS, false) => {
                Ok(DataType::TimestampNanos { digits: precision as u8, zoned: data_type == DataType::Timestamp })
            }
            7..=9 => Err(firesteel_plan::error!(
                Spark,
                "FEATURE_NOT_ENABLED",
                "{featureName} are off. Set {configKey} to {configValue} to use them.",
                featureName = "Timestamps with nanoseconds",
                configKey = NANO_TIMESTAMPS,
                configValue = true
            )),
            _ => fail!(
                Parse,
                "INVALID_TIMESTAMP_PRECISION",
                "A timestamp cannot have {precision} digits.",
                precision = precision
            ),
        }
    }

    fn interval_type(&mut self) -> Result<DataType> {
        let Some(first) = self.interval_field() else { return Ok(DataType::CalendarInterval) };
        let last = self.after("TO", |parser| {
            let last = parser.interval_field().filter(|last| *last > first && (first < Day) == (*last < Day));
            last.ok_or_else(|| parser.unexpected())
        })?;
        let last = last.unwrap_or(first);
        Ok(if first < Day { DataType::YearMonth(first, last) } else { DataType::DayTime(first, last) })
    }

    fn srid(&mut self, is_geography: bool) -> Result<Option<i32>> {
        let srid = self.parenthesized(|parser| (!parser.eat("ANY")).then(|| parser.integer()).transpose())?;
        srid.map(|srid| firesteel_plan::types::check_srid(srid, is_geography)).transpose()
    }
}

fn simple_type(name: &str) -> Option<DataType> {
    Some(match name {
        "BOOLEAN" => DataType::Boolean,
        "TINYINT" | "BYTE" => DataType::Byte,
        "SMALLINT" | "SHORT" => DataType::Short,
        "INT" | "INTEGER" => DataType::Int,
        "BIGINT" | "LONG" => DataType::Long,
        "FLOAT" | "REAL" => DataType::Float,
        "DOUBLE" => DataType::Double,
        "DATE" => DataType::Date,
        "BINARY" => DataType::Binary,
        "VOID" => DataType::Null,
        "VARIANT" => DataType::Variant,
        _ => return None,
    })
}
