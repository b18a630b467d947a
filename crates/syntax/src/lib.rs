//! Spark SQL's lexer and parser, and the unresolved tree that SQL, Spark Connect and the Rust API all build.
//!
//! It knows no table, column or function: names are only text here.

mod keywords;
mod lexer;
mod parser;
mod print;
#[cfg(test)]
mod tests;
pub mod tree;

pub use keywords::keywords;
pub use lexer::split_statements;
pub use parser::{
    Context, DEFAULT_COLLATION, MAX_DEPTH, Parameters, parse_data_type, parse_expression, parse_function_body,
    parse_name, parse_named_expression, parse_query, parse_schema, parse_statement,
};
pub use tree::{Command, Ident, Kind, Name, Query, Statement, Step, Term};
