//! The type that fits all the values seen so far.

use std::collections::BTreeMap;

use firesteel_plan::{DataType, Field, deep};

/// The narrowest of the inferable flat types that holds both; STRING if there is no other.
pub fn merge_atoms(a: &DataType, b: &DataType) -> DataType {
    use DataType::{Date, Decimal, Double, Int, Long, Null, Timestamp, TimestampNtz};
    let digits = |data_type: &DataType| match *data_type {
        Int => Some((10, 0)),
        Long => Some((20, 0)),
        Decimal(precision, scale) => Some((precision - scale, scale)),
        _ => None,
    };
    match (a, b) {
        _ if a == b => a.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Int, Long) | (Long, Int) => Long,
        (Double, other) | (other, Double) if other.is_numeric() => Double,
        (Timestamp, Date | TimestampNtz) | (Date | TimestampNtz, Timestamp) => Timestamp,
        (TimestampNtz, Date) | (Date, TimestampNtz) => TimestampNtz,
        _ => match digits(a).zip(digits(b)).map(|(a, b)| (a.0.max(b.0), a.1.max(b.1))) {
            Some((whole, scale)) if whole + scale <= DataType::MAX_PRECISION => Decimal(whole + scale, scale),
            Some(_) => Double,
            None => DataType::STRING,
        },
    }
}

/// A nested type that is being inferred. Fields are in the order of their names.
#[derive(Clone, Debug)]
pub enum Inferred {
    Atom(DataType),
    Array(Box<Inferred>),
    Struct(BTreeMap<String, Inferred>),
}

impl Default for Inferred {
    fn default() -> Self {
        Self::Atom(DataType::Null)
    }
}

impl Inferred {
    /// What has no other common type is a STRING.
    pub fn merge(&mut self, other: Self) {
        self.merge_by(other, &|a, b| match (a, b) {
            (Self::Atom(a), Self::Atom(b)) => Self::Atom(merge_atoms(&a, &b)),
            _ => Self::Atom(DataType::STRING),
        });
    }

    /// `widen` merges two atoms, or two parts of different kinds.
    pub fn merge_by(&mut self, other: Self, widen: &dyn Fn(Self, Self) -> Self) {
        match (&mut *self, other) {
            (_, Self::Atom(DataType::Null)) => {}
            (Self::Atom(DataType::Null), other) => *self = other,
            (Self::Array(a), Self::Array(b)) => deep(|| a.merge_by(*b, widen)),
            (Self::Struct(a), Self::Struct(b)) => {
                b.into_iter().for_each(|(name, field)| deep(|| a.entry(name).or_default().merge_by(field, widen)));
            }
            (_, other) => *self = widen(std::mem::take(self), other),
        }
    }

    /// `None` for a struct without fields. What was only ever NULL is a STRING, or with `drops_nulls` nothing.
    pub fn data_type(&self, drops_nulls: bool) -> Option<DataType> {
        let part = |part: &Self| deep(|| part.data_type(drops_nulls));
        match self {
            Self::Atom(DataType::Null) => (!drops_nulls).then_some(DataType::STRING),
            Self::Atom(data_type) => Some(data_type.clone()),
            Self::Array(element) => Some(DataType::array(part(element)?, true)),
            Self::Struct(fields) => {
                let fields =
                    fields.iter().filter_map(|(name, field)| Some(Field::new(name.as_str(), part(field)?, true)));
                Some(fields.collect::<Vec<_>>()).filter(|fields| !fields.is_empty()).map(DataType::structure)
            }
        }
    }
}
