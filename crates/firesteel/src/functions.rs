//! Expressions for the Rust `DataFrame`. Any built-in function can be reached through [`call`] or [`expr`].

use firesteel_plan::value::SqlValue;
use firesteel_plan::{Result, Settings};
use firesteel_session::attribute_name;
use firesteel_syntax::{Term, parse_named_expression};

/// A column, or with dots a field of one. Text that is not such a name is taken whole, as the name of a column.
pub fn col(name: &str) -> Term {
    if name == "*" { Term::star() } else { Term::attribute(attribute_name(name).unwrap_or_else(|_| vec![name.into()])) }
}

pub fn lit(value: impl SqlValue) -> Term {
    Term::literal(value)
}

/// An expression in SQL.
pub fn expr(sql: &str) -> Result<Term> {
    parse_named_expression(sql, &Settings::default()).map_err(|error| error.in_sql(sql))
}

pub fn call(function: &str, args: impl IntoIterator<Item = Term>) -> Term {
    Term::call(function, args.into_iter().collect())
}

macro_rules! aggregates {
    ($($name:ident)*) => {$(
        pub fn $name(value: Term) -> Term {
            call(stringify!($name), [value])
        }
    )*};
}

aggregates!(avg count max min sum);
