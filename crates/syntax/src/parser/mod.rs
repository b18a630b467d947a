//! A recursive-descent parser. It never backtracks: where Spark's grammar is ambiguous, it looks ahead.

mod alter;
mod call;
mod cursor;
mod expression;
mod interval;
mod literal;
mod modify;
mod names;
mod pipe;
mod query;
mod relation;
mod routine;
mod script;
mod show;
mod statement;
mod table;
mod types;
mod window;

use cursor::Parser;
use firesteel_plan::{DataType, Field, Result, Settings, error};

use crate::tree::command::FunctionBody;
use crate::{Name, Query, Statement, Term};

/// How deep parentheses, calls, subqueries and script blocks may nest; types may nest 100 deep. Chains of operators do not count.
pub const MAX_DEPTH: usize = 2000;

/// The collation of string literals and of a plain STRING. Views and functions with a DEFAULT COLLATION set it.
pub const DEFAULT_COLLATION: &str = "spark.firesteel.defaultCollation";

/// The values of `:name` and `?` markers.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    pub named: Vec<(String, Term)>,
    pub positional: Vec<Term>,
}

/// Gives the text that a constant expression evaluates to.
pub type EvaluateText<'a> = &'a dyn Fn(&Term) -> Result<String>;

/// What parsing depends on besides the text. `&Settings` converts into one.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub parameters: Option<&'a Parameters>,
    /// Computes the argument of an `IDENTIFIER()` that is not a literal.
    pub identifier: Option<EvaluateText<'a>>,
}

impl<'a> From<&'a Settings> for Context<'a> {
    fn from(settings: &'a Settings) -> Self {
        Self { settings, parameters: None, identifier: None }
    }
}

/// Applies `rule` to the whole of `sql`.
fn parse<'a, T>(sql: &'a str, context: Context<'a>, rule: impl FnOnce(&mut Parser<'a>) -> Result<T>) -> Result<T> {
    let mut parser = Parser::new(sql, context)?;
    if parser.at_end() {
        return Err(error!(Parse, "PARSE_EMPTY_STATEMENT", "The statement is empty."));
    }
    let parsed = rule(&mut parser).and_then(|parsed| parser.expect_end().map(|()| parsed));
    parsed.map_err(|error| error.at(parser.previous().span()).in_sql(sql))
}

pub fn parse_statement<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<Statement> {
    parse(sql, context.into(), |parser| {
        let statement = if parser.at_script() { Statement::Script(parser.script()?) } else { parser.statement()? };
        while parser.eat(";") {}
        Ok(statement)
    })
}

pub fn parse_query<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<Query> {
    parse(sql, context.into(), Parser::query)
}

pub fn parse_expression<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<Term> {
    parse(sql, context.into(), Parser::expression)
}

/// An expression that may have an alias.
pub fn parse_named_expression<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<Term> {
    parse(sql, context.into(), Parser::named_expression)
}

/// What follows a SQL function's RETURN.
pub fn parse_function_body<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<FunctionBody> {
    parse(sql, context.into(), Parser::function_body)
}

pub fn parse_data_type<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<DataType> {
    parse(sql, context.into(), Parser::data_type)
}

/// Columns in DDL, as in `a INT NOT NULL, b STRING`, or a STRUCT type.
pub fn parse_schema<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<Vec<Field>> {
    parse(sql, context.into(), Parser::schema)
}

/// A dotted name.
pub fn parse_name<'a>(sql: &'a str, context: impl Into<Context<'a>>) -> Result<Name> {
    parse(sql, context.into(), Parser::name)
}
