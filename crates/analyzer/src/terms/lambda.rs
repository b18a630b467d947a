//! The arguments of functions that take lambdas.

use firesteel_plan::expr::Features;
use firesteel_plan::function::Accepts;
use firesteel_plan::settings::CASE_SENSITIVE;
use firesteel_plan::text::quote;
use firesteel_plan::{Callee, Column, DataType, Error, Expr, Result, error, fail};
use firesteel_syntax::{Ident, Kind, Term};
use itertools::Itertools;

use crate::Analyzer;
use crate::checks::unsupported_subquery;
use crate::scope::Scope;

pub fn misplaced(place: &str) -> Error {
    error!(
        Analysis,
        "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
        "A lambda was given to {class}, which takes none.",
        class = place
    )
}

impl Analyzer<'_> {
    /// Resolves the other arguments first, since the types of a lambda's parameters follow from theirs.
    pub(super) fn higher_order_arguments(
        &mut self,
        callee: &Callee,
        args: &[Term],
        scope: &Scope,
    ) -> Result<Vec<Expr>> {
        let params = callee.function.params;
        let takes_lambda = |at: usize| params.get(at).is_some_and(|param| matches!(param.accepts, Accepts::Lambda));
        let mut resolved = Vec::new();
        for (at, arg) in args.iter().enumerate() {
            if at < params.len() && !takes_lambda(at) && matches!(arg.kind(), Kind::Lambda(_)) {
                fail!(
                    Analysis,
                    "INVALID_LAMBDA_FUNCTION_CALL.PARAMETER_DOES_NOT_ACCEPT_LAMBDA_FUNCTION",
                    "A lambda was given where a value is expected."
                );
            }
            resolved.push(match arg.kind() {
                _ if takes_lambda(at) => None,
                // Binding reports the surplus argument.
                Kind::Lambda(_) => Some(Expr::null(DataType::Null)),
                _ => Some(self.term(arg, scope)?),
            });
        }
        for (at, arg) in args.iter().enumerate().filter(|(at, _)| takes_lambda(*at)) {
            let Some(params_of) = callee.function.lambda else { break };
            resolved[at] = Some(self.lambda(
                arg,
                &|args, position, arity| params_of(callee, args, position, arity),
                &resolved,
                at,
                scope,
            )?);
        }
        let resolved = resolved.into_iter().flatten().collect_vec();
        if resolved.iter().any(|arg| arg.has(Features::SUBQUERY)) {
            return Err(unsupported_subquery("HIGHER_ORDER_FUNCTION", "a function with a lambda cannot hold one"));
        }
        Ok(resolved)
    }

    /// A plain expression in a lambda's place is a lambda that ignores its parameters.
    fn lambda(
        &mut self,
        term: &Term,
        params_of: &impl Fn(&[Option<Expr>], usize, usize) -> Result<Vec<(DataType, bool)>>,
        args: &[Option<Expr>],
        position: usize,
        scope: &Scope,
    ) -> Result<Expr> {
        let (Kind::Lambda(names), [body]) = term.parts() else {
            let types = params_of(args, position, 1)
                .or_else(|error| (2..=3).find_map(|arity| params_of(args, position, arity).ok()).ok_or(error))?;
            let params = types.into_iter().map(|(data_type, nullable)| Column::fresh("col", data_type, nullable));
            return Ok(Expr::lambda(params.collect(), self.term(term, scope)?));
        };
        let types = params_of(args, position, names.len())?;
        self.check_lambda_params(names, types.len())?;
        let params = names
            .iter()
            .zip(types)
            .map(|(name, (data_type, nullable))| Column::fresh(name.clone(), data_type, nullable));
        let params = params.collect_vec();
        let mut inner = scope.clone();
        inner.lambda_params.extend(params.iter().cloned());
        Ok(Expr::lambda(params, self.term(body, &inner)?))
    }

    fn check_lambda_params(&self, names: &[Ident], expected: usize) -> Result<()> {
        if names.len() != expected {
            fail!(
                Analysis,
                "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
                "The lambda has {expectedNumArgs} parameters, but is called with {actualNumArgs}.",
                expectedNumArgs = names.len(),
                actualNumArgs = expected
            );
        }
        if names.iter().enumerate().any(|(at, a)| names[..at].iter().any(|b| self.settings().same_name(a, b))) {
            fail!(
                Analysis,
                "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
                "The lambda's parameters {args} repeat a name, as {caseSensitiveConfig} is set.",
                caseSensitiveConfig = format!("\"{CASE_SENSITIVE}\""),
                args = names.iter().map(|name| quote(name)).join(", ")
            );
        }
        Ok(())
    }
}
