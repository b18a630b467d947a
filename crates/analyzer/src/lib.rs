//! Turns the unresolved tree into a typed plan, in one pass from the leaves up.

mod environment;

pub use environment::{
    Definition, Environment, Origin, Relation, Returns, Routine, SchemaMode, SqlFunction, SqlParam, View,
};
use firesteel_plan::{Column, Error, Expr, Library, Plan, Result, Settings};
use firesteel_syntax::{Query, Term};

/// Analyzes one statement.
pub struct Analyzer<'a>(std::marker::PhantomData<&'a ()>);

impl<'a> Analyzer<'a> {
    pub fn new(_library: &'a dyn Library, _environment: &'a dyn Environment, _settings: &Settings) -> Self {
        Self(std::marker::PhantomData)
    }

    pub fn query(&mut self, _query: &Query) -> Result<Plan> {
        Err(Error::not_built("queries"))
    }

    /// Resolves an expression against `columns`. It may use variables and subqueries.
    pub fn expr(&mut self, _term: &Term, _columns: &[Column]) -> Result<Expr> {
        Err(Error::not_built("expressions"))
    }

    /// The text that the argument of `IDENTIFIER()` stands for.
    pub fn identifier(&mut self, _term: &Term) -> Result<String> {
        Err(Error::not_built("IDENTIFIER"))
    }

    /// Checks a function that is being created. The plan's output is the function's result.
    pub fn function_body(&mut self, _function: &SqlFunction) -> Result<Plan> {
        Err(Error::not_built("SQL functions"))
    }
}
