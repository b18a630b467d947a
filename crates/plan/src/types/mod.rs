//! Spark's data types.

mod collation;
mod json;
mod layout;
mod names;
mod srid;

use std::sync::Arc;

pub use collation::{Collation, CollationFamily};
pub use layout::{Layout, list_field, struct_fields};
pub use srid::check_srid;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    Null,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String(Collation),
    /// Only in declared schemas and cast targets; expressions see `String`.
    Char(u32, Collation),
    /// Only in declared schemas and cast targets; expressions see `String`.
    Varchar(u32, Collation),
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// A timestamp with seven to nine digits after the second; an instant if `zoned`.
    TimestampNanos {
        digits: u8,
        zoned: bool,
    },
    /// Digits after the second.
    Time(u8),
    /// First and last unit.
    YearMonth(IntervalUnit, IntervalUnit),
    /// First and last unit.
    DayTime(IntervalUnit, IntervalUnit),
    CalendarInterval,
    /// Element type, and whether an element may be NULL.
    Array(Arc<DataType>, bool),
    /// Key type, value type, and whether a value may be NULL.
    Map(Arc<DataType>, Arc<DataType>, bool),
    Struct(Fields),
    Variant,
    /// The SRID, or `None` for `ANY`.
    Geometry(Option<i32>),
    /// The SRID, or `None` for `ANY`.
    Geography(Option<i32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum IntervalUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

pub type Fields = Arc<[Field]>;

/// A field's comment, default value and the like, as in Spark's JSON schemas.
pub type Metadata = Option<Arc<serde_json::Map<String, serde_json::Value>>>;

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Arc<str>,
    pub data_type: DataType,
    pub nullable: bool,
    pub metadata: Metadata,
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, data_type: DataType, nullable: bool) -> Self {
        Self { name: name.into(), data_type, nullable, metadata: None }
    }

    pub fn metadata_text(&self, key: &str) -> Option<&str> {
        self.metadata.as_ref()?.get(key)?.as_str()
    }

    pub fn with_metadata(mut self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        Arc::make_mut(self.metadata.get_or_insert_default()).insert(key.to_owned(), value.into());
        self
    }
}

/// Metadata takes no part in equality: a comment does not make another type.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.data_type, self.nullable) == (&other.name, &other.data_type, other.nullable)
    }
}

impl Eq for Field {}

impl std::hash::Hash for Field {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.name, &self.data_type, self.nullable).hash(state);
    }
}

impl DataType {
    pub const STRING: Self = Self::String(Collation::BINARY);
    pub const YEAR_TO_MONTH: Self = Self::YearMonth(IntervalUnit::Year, IntervalUnit::Month);
    pub const DAY_TO_SECOND: Self = Self::DayTime(IntervalUnit::Day, IntervalUnit::Second);
    pub const MAX_PRECISION: u8 = 38;

    pub fn array(element: Self, contains_null: bool) -> Self {
        Self::Array(element.into(), contains_null)
    }

    pub fn map(key: Self, value: Self, value_contains_null: bool) -> Self {
        Self::Map(key.into(), value.into(), value_contains_null)
    }

    pub fn structure(fields: impl IntoIterator<Item = Field>) -> Self {
        Self::Struct(fields.into_iter().collect())
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Int | Self::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || matches!(self, Self::Decimal(..))
    }

    pub fn is_string(&self) -> bool {
        self.collation().is_some()
    }

    pub fn is_timestamp(&self) -> bool {
        matches!(self, Self::Timestamp | Self::TimestampNtz)
    }

    /// The plain timestamp type that goes with one of nanoseconds; any other type as it is.
    pub fn in_micros(&self) -> Self {
        match self {
            Self::TimestampNanos { zoned: true, .. } => Self::Timestamp,
            Self::TimestampNanos { zoned: false, .. } => Self::TimestampNtz,
            other => other.clone(),
        }
    }

    pub fn has_nanos(&self) -> bool {
        self.any(&|part| matches!(part, Self::TimestampNanos { .. }))
    }

    pub fn is_ansi_interval(&self) -> bool {
        matches!(self, Self::YearMonth(..) | Self::DayTime(..))
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Map(..) | Self::Struct(_))
    }

    /// Whether values can be compared and sorted.
    pub fn is_orderable(&self) -> bool {
        !self.any(&|part| {
            matches!(
                part,
                Self::Map(..) | Self::Variant | Self::CalendarInterval | Self::Geometry(_) | Self::Geography(_)
            )
        })
    }

    pub fn collation(&self) -> Option<Collation> {
        match self {
            Self::String(collation) | Self::Char(_, collation) | Self::Varchar(_, collation) => Some(*collation),
            _ => None,
        }
    }

    /// Whether `test` holds for this type or one nested in it.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array(element, _) => element.any(test),
                Self::Map(key, value, _) => key.any(test) || value.any(test),
                Self::Struct(fields) => fields.iter().any(|field| field.data_type.any(test)),
                _ => false,
            }
    }

    /// Rewrites this type and those nested in it, innermost first.
    pub fn transform(&self, rewrite: &dyn Fn(Self) -> Self) -> Self {
        rewrite(match self {
            Self::Array(element, nullable) => Self::array(element.transform(rewrite), *nullable),
            Self::Map(key, value, nullable) => Self::map(key.transform(rewrite), value.transform(rewrite), *nullable),
            Self::Struct(fields) => Self::structure(
                fields.iter().map(|field| Field { data_type: field.data_type.transform(rewrite), ..field.clone() }),
            ),
            other => other.clone(),
        })
    }

    /// The same type with every nested value nullable.
    pub fn as_nullable(&self) -> Self {
        self.transform(&|part| match part {
            Self::Array(element, _) => Self::Array(element, true),
            Self::Map(key, value, _) => Self::Map(key, value, true),
            Self::Struct(fields) => {
                Self::structure(fields.iter().map(|field| Field { nullable: true, ..field.clone() }))
            }
            other => other,
        })
    }

    /// The same type with CHAR and VARCHAR as STRING.
    pub fn without_char(&self) -> Self {
        self.transform(&|part| part.collation().map_or(part, Self::String))
    }

    /// Equality that ignores nested nullability and the case of field names.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(a, _), Self::Array(b, _)) => a.is_same(b),
            (Self::Map(a, x, _), Self::Map(b, y, _)) => a.is_same(b) && x.is_same(y),
            (Self::Struct(a), Self::Struct(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b.iter()).all(|(a, b)| {
                        crate::text::equals_ignoring_case(&a.name, &b.name) && a.data_type.is_same(&b.data_type)
                    })
            }
            _ => self == other,
        }
    }

    /// The bytes that Spark assumes for one value when it estimates sizes.
    pub fn default_size(&self) -> u64 {
        match self {
            Self::Null | Self::Boolean | Self::Byte => 1,
            Self::Short => 2,
            Self::Int | Self::Float | Self::Date | Self::YearMonth(..) => 4,
            Self::Decimal(19.., _) | Self::TimestampNanos { .. } | Self::CalendarInterval => 16,
            Self::Long | Self::Double | Self::Decimal(..) | Self::DayTime(..) => 8,
            Self::Timestamp | Self::TimestampNtz | Self::Time(_) => 8,
            Self::String(_) | Self::Char(..) | Self::Varchar(..) => 20,
            Self::Binary => 100,
            Self::Variant | Self::Geometry(_) | Self::Geography(_) => 2048,
            Self::Array(element, _) => element.default_size(),
            Self::Map(key, value, _) => key.default_size() + value.default_size(),
            Self::Struct(fields) => fields.iter().map(|field| field.data_type.default_size()).sum(),
        }
    }
}
