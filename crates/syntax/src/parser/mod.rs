//! The parser's entry points.

use firesteel_plan::{DataType, Error, Field, Result, Settings};

use crate::{Name, Query, Statement, Term};

/// The values of `:name` and `?` markers.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    pub named: Vec<(String, Term)>,
    pub positional: Vec<Term>,
}

/// What parsing depends on besides the text. `&Settings` converts into one.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub parameters: Option<&'a Parameters>,
    /// Computes the argument of an `IDENTIFIER()` that is not a literal.
    pub identifier: Option<&'a dyn Fn(&Term) -> Result<String>>,
}

impl<'a> From<&'a Settings> for Context<'a> {
    fn from(settings: &'a Settings) -> Self {
        Self { settings, parameters: None, identifier: None }
    }
}

pub fn parse_statement<'a>(_sql: &'a str, _context: impl Into<Context<'a>>) -> Result<Statement> {
    Err(Error::not_built("SQL text"))
}

pub fn parse_query<'a>(_sql: &'a str, _context: impl Into<Context<'a>>) -> Result<Query> {
    Err(Error::not_built("SQL text"))
}

pub fn parse_expression<'a>(_sql: &'a str, _context: impl Into<Context<'a>>) -> Result<Term> {
    Err(Error::not_built("SQL text"))
}

pub fn parse_named_expression<'a>(_sql: &'a str, _context: impl Into<Context<'a>>) -> Result<Term> {
    Err(Error::not_built("SQL text"))
}

pub fn parse_data_type<'a>(_sql: &'a str, _context: impl Into<Context<'a>>) -> Result<DataType> {
    Err(Error::not_built("SQL text"))
}

pub fn parse_schema<'a>(_sql: &'a str, _context: impl Into<Context<'a>>) -> Result<Vec<Field>> {
    Err(Error::not_built("SQL text"))
}

pub fn parse_name<'a>(_sql: &'a str, _context: impl Into<Context<'a>>) -> Result<Name> {
    Err(Error::not_built("SQL text"))
}
