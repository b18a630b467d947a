//! Checks and coerces a call's arguments, and types the call.

use firesteel_plan::{Callee, Error, Expr, Library, Result, Settings};

use crate::Builtins;

/// Binds a built-in function by name.
pub fn call(name: &str, args: impl Into<Vec<Expr>>, settings: &Settings) -> Result<Expr> {
    Builtins.call(name, args.into(), settings)
}

pub fn bind(callee: Callee, _args: Vec<Expr>) -> Result<Expr> {
    Err(Error::not_built(callee.name))
}

pub fn arrange(callee: &Callee, _positional: Vec<Expr>, _named: Vec<(String, Expr)>) -> Result<Vec<Expr>> {
    Err(Error::not_built(callee.name))
}
