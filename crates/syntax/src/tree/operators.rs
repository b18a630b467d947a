//! Operators on terms, for plans that are written in Rust.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Rem, Sub};

use firesteel_plan::expr::Direction;

use super::Term;

macro_rules! binary {
    ($($operator:ident $method:ident $symbol:literal),*) => {$(
        impl $operator for Term {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::operator($symbol, vec![self, other])
            }
        }
    )*};
}

binary!(Add add "+", Sub sub "-", Mul mul "*", Div div "/", Rem rem "%", BitAnd bitand "and", BitOr bitor "or");

impl Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        Self::operator("not", vec![self])
    }
}

macro_rules! comparisons {
    ($($method:ident $symbol:literal),*) => {$(
        pub fn $method(self, other: Self) -> Self {
            Self::operator($symbol, vec![self, other])
        }
    )*};
}

impl Term {
    comparisons!(equals "=", less_than "<", at_most "<=", greater_than ">", at_least ">=");

    pub fn descending(self) -> Self {
        self.sorted(Direction::DESCENDING)
    }
}
