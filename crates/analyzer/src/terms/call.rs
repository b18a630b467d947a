//! Calls of built-in, SQL and Python functions.

use std::sync::Arc;

use firesteel_plan::expr::Features;
use firesteel_plan::function::{Kernel, Volatility};
use firesteel_plan::python::PythonFunction;
use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{Callee, Error, Expr, Op, Result, error, fail};
use firesteel_syntax::tree::{CallParts, FunctionCall};
use firesteel_syntax::{Ident, Kind, Term};

use super::is_grouping_call;
use crate::checks::{aggregates_in, nested_aggregate, nested_generator};
use crate::scope::Scope;
use crate::{Analyzer, Routine};

/// Positional arguments, and then `name => value` ones.
pub type Arguments = (Vec<Expr>, Vec<(String, Expr)>);

impl Analyzer<'_> {
    /// `is_windowed` says that the call has an OVER clause.
    pub(super) fn function_call(&mut self, term: &Term, scope: &Scope, is_windowed: bool) -> Result<Expr> {
        let Some((call, args, order, filter)) = term.as_call() else {
            let Kind::Python(function) = term.kind() else { return self.term(term, scope) };
            return self.python_call(function, term.args(), scope, is_windowed);
        };
        if let Some(name) = builtin_name(&call.name) {
            if let Some(expr) = self.special_call(&name, call, args, scope)? {
                check_plain(call, &name)?;
                return Ok(expr);
            }
            if let Some(callee) =
                self.library.find(&name, self.settings()).filter(|_| call.is_operator || !name.starts_with('$'))
            {
                return self.builtin_call(callee, (call, args, order, filter), scope, is_windowed);
            }
        }
        let routine = self.environment.function(&call.name, &self.context.origin)?;
        let routine = routine.ok_or_else(|| match builtin_name(&call.name).as_deref() {
            Some("range" | "sql_keywords" | "collations") => not_scalar(&call.name),
            _ => self.unresolved_routine(&call.name),
        })?;
        check_plain(call, &call.name.join("."))?;
        match routine {
            Routine::Sql(function) => self.sql_scalar_call(&function, args, scope),
            Routine::Python(function) => self.python_call(&function, args, scope, is_windowed),
        }
    }

    fn builtin_call(
        &mut self,
        mut callee: Callee,
        (call, args, order, filter): CallParts,
        scope: &Scope,
        is_windowed: bool,
    ) -> Result<Expr> {
        check_over_clause(&callee, is_windowed)?;
        let aggregates = matches!(callee.function.kernel, Kernel::Aggregate(_)) && !is_windowed;
        let inside = aggregates.then(|| Scope { in_aggregate: true, ..scope.clone() });
        let scope = inside.as_ref().unwrap_or(scope);
        let mut args = self.builtin_arguments(&callee, call, args, scope)?;
        if let Some(generator) = args.iter().find(|arg| arg.has(Features::GENERATOR)) {
            return Err(nested_generator(generator));
        }
        self.read_schema_arguments(&callee, &mut args)?;
        let unseeded = lacks_seed(&callee, &args).then(|| self.call_label(callee.function.name(), &args));
        args.extend(unseeded.iter().map(|_| Expr::of(fastrand::i64(..))));
        (callee.distinct, callee.ignore_nulls, callee.has_filter) = (call.distinct, call.ignore_nulls, call.has_filter);
        for key in order {
            let key = self.sort_key(key, scope)?;
            callee.order.push(key.direction);
            args.push(key.expr);
        }
        args.extend(filter.map(|condition| self.term(condition, scope)).transpose()?);
        let bound = self.library.bind(callee, args)?;
        match unseeded {
            Some(label) => Ok(self.labelled(&bound, label)),
            None if aggregates => self.aggregate_call(bound, scope),
            None => self.pad_comparison(bound),
        }
    }

    fn builtin_arguments(
        &mut self,
        callee: &Callee,
        call: &FunctionCall,
        args: &[Term],
        scope: &Scope,
    ) -> Result<Vec<Expr>> {
        if callee.function.lambda.is_some() {
            return self.higher_order_arguments(callee, args, scope);
        }
        if args.iter().any(|arg| matches!(arg.kind(), Kind::Lambda(_))) {
            return Err(super::lambda::misplaced(callee.name));
        }
        if call.is_operator && callee.name != "in" {
            return args.iter().map(|arg| self.term(arg, scope)).collect();
        }
        if let ("count", [only], false) = (callee.name, args, call.distinct)
            && let Kind::Star(star) = only.kind()
        {
            if star.target.is_empty() && star.except.is_empty() {
                return Ok(vec![Expr::of(1)]);
            }
            let is_table = scope.names.visible.iter().any(|it| it.is_qualified_by(&star.target, self.settings()));
            if is_table && !star.target.is_empty() {
                fail!(
                    Analysis,
                    "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT",
                    "count({tableName}.*) is ambiguous about NULLs: write count(*), or list the columns.",
                    tableName = quote_parts(&star.target)
                );
            }
        }
        match self.arguments(callee.name, args, scope)? {
            (positional, named) if named.is_empty() => Ok(positional),
            (positional, named) => self.library.arrange(callee, positional, named),
        }
    }

    pub(crate) fn arguments(&mut self, function: &str, args: &[Term], scope: &Scope) -> Result<Arguments> {
        let is_named = |arg: &Term| matches!(arg.kind(), Kind::NamedArgument(_));
        let (positional, rest) = args.split_at(args.iter().position(is_named).unwrap_or(args.len()));
        let (positional, mut named) = (self.terms(positional, scope)?, Vec::<(String, Expr)>::new());
        for arg in rest {
            let (Kind::NamedArgument(name), [value]) = arg.parts() else {
                fail!(
                    Analysis,
                    "UNEXPECTED_POSITIONAL_ARGUMENT",
                    "In the call of {routineName}, a positional argument follows the named argument {parameterName}.",
                    routineName = quote(function),
                    parameterName = quote(named.last().map_or("", |(name, _)| name))
                );
            };
            named.push((name.to_string(), self.term(value, scope)?));
        }
        Ok((positional, named))
    }

    fn python_call(
        &mut self,
        function: &Arc<PythonFunction>,
        args: &[Term],
        scope: &Scope,
        is_windowed: bool,
    ) -> Result<Expr> {
        let aggregates = function.is_aggregate() && !is_windowed;
        let scope = Scope { in_aggregate: scope.in_aggregate || aggregates, ..scope.clone() };
        let (mut args, named) = self.arguments(&function.name, args, &scope)?;
        let mut function = function.clone();
        if !named.is_empty() {
            let keywords = args.iter().map(|_| None).chain(named.iter().map(|(name, _)| Some(name.clone())));
            Arc::make_mut(&mut function).keywords = keywords.collect();
            args.extend(named.into_iter().map(|(_, value)| value));
        }
        let data_type = function.return_type.without_char();
        let call = Expr::new(Op::Python(function), args, data_type, true);
        if aggregates { self.aggregate_call(call, &scope) } else { Ok(call) }
    }

    fn aggregate_call(&mut self, call: Expr, scope: &Scope) -> Result<Expr> {
        for arg in call.args().iter().filter(|_| call.is_aggregate()) {
            if !aggregates_in(arg).into_iter().all(is_grouping_call) {
                return Err(nested_aggregate());
            }
            if arg.has(Features::WINDOW) {
                fail!(
                    Analysis,
                    "_LEGACY_ERROR_TEMP_1031",
                    "A window function cannot be an argument of an aggregate; compute it in a subquery."
                );
            }
            if !arg.is_deterministic() {
                fail!(
                    Analysis,
                    "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
                    "An aggregate's arguments must be deterministic, unlike those of {sqlExpr}.",
                    sqlExpr = call.quoted()
                );
            }
        }
        self.place_aggregate(call, scope)
    }

    pub(crate) fn unresolved_routine(&self, name: &[Ident]) -> Error {
        let own = quote_parts(&[self.environment.current_catalog(), self.context.origin.database.clone()]);
        error!(
            Analysis,
            "UNRESOLVED_ROUTINE",
            "There is no function {routineName} in {searchPath}.",
            routineName = quote_parts(name),
            searchPath = format!("[`system`.`builtin`, `system`.`session`, {own}]")
        )
    }
}

/// The name in lower case, unless its qualifier rules out a built-in function.
pub fn builtin_name(name: &[Ident]) -> Option<String> {
    let (last, qualifier) = name.split_last()?;
    let mut expected = ["builtin", "system"].into_iter();
    let fits = qualifier.iter().rev().all(|part| expected.next().is_some_and(|it| part.eq_ignore_ascii_case(it)));
    fits.then(|| last.to_lowercase())
}

pub fn not_scalar(name: &[Ident]) -> Error {
    error!(
        Analysis,
        "NOT_A_SCALAR_FUNCTION",
        "{functionName} returns a table, so it belongs in a FROM clause.",
        functionName = quote_parts(name)
    )
}

/// A call without a seed gets one now, so that every evaluation of the plan agrees.
fn lacks_seed(callee: &Callee, args: &[Expr]) -> bool {
    callee.function.volatility == Volatility::Nondeterministic
        && callee.function.params.get(args.len()).is_some_and(|param| param.name == "seed")
}

fn unsupported_syntax(function: &str, syntax: &str) -> Error {
    error!(
        Analysis,
        "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
        "{prettyName} cannot be called with {syntax}.",
        prettyName = quote(function),
        syntax = syntax
    )
}

/// Refuses every modifier of an aggregate or window call.
fn check_plain(call: &FunctionCall, function: &str) -> Result<()> {
    let used = [
        (call.distinct, "DISTINCT"),
        (call.has_filter, "FILTER CLAUSE"),
        (call.ignore_nulls == Some(true), "IGNORE NULLS"),
        (call.within_group > 0, "WITHIN GROUP (ORDER BY ...)"),
    ];
    used.iter().find(|(is_used, _)| *is_used).map_or(Ok(()), |(_, syntax)| Err(unsupported_syntax(function, syntax)))
}

fn check_over_clause(callee: &Callee, is_windowed: bool) -> Result<()> {
    if matches!(callee.function.kernel, Kernel::Window(_)) && !is_windowed {
        fail!(
            Analysis,
            "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
            "{funcName} is a window function, and needs an OVER clause.",
            funcName = quote(callee.name)
        );
    }
    Ok(())
}
