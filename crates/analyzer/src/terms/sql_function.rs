//! Inlines functions that were defined in SQL.

use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Features, SubqueryKind};
use firesteel_plan::logical::JoinType;
use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{Column, Expr, Field, Named, Node, Op, Plan, Result, error, fail};
use firesteel_syntax::tree::command::FunctionBody;
use firesteel_syntax::{Kind, Query, Step, Term, parse_expression, parse_function_body, parse_query};
use itertools::Itertools;

use super::call::not_scalar;
use super::subquery::Correlated;
use super::{check_arity, is_star, renamed};
use crate::checks::nested_generator;
use crate::names::{Attribute, Names};
use crate::scope::Scope;
use crate::{Analyzer, Returns, SqlFunction};

impl Analyzer<'_> {
    /// Checks a function that is being created. The plan's output is the function's result.
    pub fn function_body(&mut self, function: &SqlFunction) -> Result<Plan> {
        let params = params_of(function);
        match function.returns {
            Returns::Scalar(_) => {
                let body = self.scalar_body(function, &params)?;
                if body.has(Features::AGGREGATE | Features::WINDOW | Features::GENERATOR) {
                    fail!(
                        Analysis,
                        "USER_DEFINED_FUNCTIONS.CANNOT_CONTAIN_COMPLEX_FUNCTIONS",
                        "A scalar function cannot aggregate, use a window or generate rows, as {queryText} does.",
                        queryText = function.definition.text
                    );
                }
                Ok(Plan::leaf(Node::OneRow).project(vec![self.derived(body)]))
            }
            Returns::Table(_) => Ok(self.table_body(function, &params)?.1),
        }
    }

    pub(super) fn sql_scalar_call(&mut self, function: &SqlFunction, args: &[Term], scope: &Scope) -> Result<Expr> {
        let name = &function.definition.name;
        if let Returns::Table(_) = function.returns {
            return Err(not_scalar(name));
        }
        let (written, args) = (args, self.sql_arguments(function, args, scope)?);
        if let Some(operator) = scope.without_sql_functions {
            fail!(
                Analysis,
                "UNSUPPORTED_SQL_UDF_USAGE",
                "{nodeName} cannot call the SQL function {functionName}; select its result under an alias first.",
                nodeName = operator,
                functionName = name.join(".")
            );
        }
        if let Some(generator) = args.iter().find(|arg| arg.has(Features::GENERATOR)) {
            return Err(nested_generator(generator));
        }
        if args.iter().flat_map(Expr::columns).any(|column| scope.lambda_params.contains(column)) {
            fail!(
                Analysis,
                "UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_SQL_UDF",
                "A lambda cannot pass its parameters to the SQL function {funcName}.",
                funcName = quote_parts(name)
            );
        }
        let is_named = written.iter().any(|arg| matches!(arg.kind(), Kind::NamedArgument(_)) || is_star(arg));
        let label = self.call_label(&name.join("."), if is_named { &args } else { &args[..written.len()] });
        let (params, args) = self.bind_params(function, args)?;
        let body = self.scalar_body(function, &params)?;
        let mut values = ColumnMap::default();
        for (param, value) in params.iter().zip(args) {
            let mut uses = 0;
            body.visit(&mut |part| {
                uses += usize::from(part.as_column() == Some(param));
                true
            });
            // Every use of a parameter must see the same draw of `rand()`.
            let is_shared = uses > 1 && !value.is_deterministic() && !value.has(Features::AGGREGATE | Features::WINDOW);
            values.insert(param.id, if is_shared { scope.hoist(&value, &param.name) } else { value });
        }
        Ok(self.labelled(&body.substitute(&values), label))
    }

    pub(crate) fn sql_table_call(&mut self, function: &SqlFunction, args: &[Term], scope: &Scope) -> Result<Plan> {
        if let Returns::Scalar(_) = function.returns {
            fail!(
                Analysis,
                "NOT_A_TABLE_FUNCTION",
                "{functionName} returns a value, so it does not belong in a FROM clause.",
                functionName = quote_parts(&function.definition.name)
            );
        }
        let args = self.sql_arguments(function, args, scope)?;
        let (params, args) = self.bind_params(function, args)?;
        let values: ColumnMap<Expr> = params.iter().map(|param| param.id).zip(args).collect();
        let (subquery, plan) = self.table_body(function, &params)?;
        if values.values().all(|value| !value.has(Features::NONDETERMINISTIC | Features::SUBQUERY)) {
            let value_of =
                &mut |part: &Expr| if let Op::Outer(it) = part.op() { values.get(&it.id).cloned() } else { None };
            return Ok(plan.rewrite_up(&mut |plan| Some(plan.map_exprs(&mut |expr| expr.replace(value_of)))));
        }
        let list = params.iter().map(|param| Named { expr: values[&param.id].clone(), column: param.clone() });
        let subquery = subquery.into_expr(SubqueryKind::Lateral, plan.clone(), Vec::new());
        let join = Node::LateralJoin { subquery, join_type: JoinType::Inner, condition: None };
        Ok(Plan::leaf(Node::OneRow).project(list.collect()).then(join).select(plan.output()))
    }

    /// The parameters, as nullable as their values, and the arguments cast to their types.
    fn bind_params(&self, function: &SqlFunction, args: Vec<Expr>) -> Result<(Vec<Column>, Vec<Expr>)> {
        let bound = params_of(function).into_iter().zip(args).map(|(param, arg)| {
            let value = self.cast_to_field(arg, &param)?;
            Ok((param.with_nullable(value.nullable()), value))
        });
        bound.collect()
    }

    /// One argument for each parameter, in their order.
    fn sql_arguments(&mut self, function: &SqlFunction, args: &[Term], scope: &Scope) -> Result<Vec<Expr>> {
        let (name, params) = (function.definition.name.join("."), &function.params);
        let (positional, named) = self.arguments(&name, args, scope)?;
        let required = if named.is_empty() { params.iter().filter(|it| it.default.is_none()).count() } else { 0 };
        check_arity(&name, positional.len(), required..=params.len())?;
        let (routine, given) = (quote_parts(&function.definition.name), positional.len());
        let mut slots = positional.into_iter().map(Some).pad_using(params.len(), |_| None).collect_vec();
        for (keyword, value) in named {
            let Some(at) = params.iter().position(|param| self.settings().same_name(&param.field.name, &keyword))
            else {
                fail!(
                    Analysis,
                    "UNRECOGNIZED_PARAMETER_NAME",
                    "{routineName} has no parameter {argumentName}, only [{proposal}].",
                    routineName = routine,
                    argumentName = quote(&keyword),
                    proposal = params.iter().map(|param| quote(&param.field.name)).join(" ")
                );
            };
            if slots[at].replace(value).is_some() {
                let kind = if at < given { "BOTH_POSITIONAL_AND_NAMED" } else { "DOUBLE_NAMED_ARGUMENT_REFERENCE" };
                fail!(
                    Analysis,
                    &format!("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.{kind}"),
                    "The call of {routineName} gives {parameterName} twice.",
                    routineName = routine,
                    parameterName = quote(&keyword)
                );
            }
        }
        let filled =
            slots.into_iter().zip(params).enumerate().map(|(index, (slot, param))| match (slot, &param.default) {
                (Some(value), _) => Ok(value),
                (None, Some(text)) => self.within(&function.definition, |analyzer| {
                    let term = analyzer.parse(|context| parse_expression(text, context))?;
                    analyzer.expr(&term, &[])
                }),
                (None, None) => Err(error!(
                    Analysis,
                    "REQUIRED_PARAMETER_NOT_FOUND",
                    "The call of {routineName} lacks {parameterName}, its parameter at index {index}.",
                    routineName = routine,
                    parameterName = quote(&param.field.name),
                    index = index
                )),
            });
        filled.collect()
    }

    /// An expression over `params`.
    fn scalar_body(&mut self, function: &SqlFunction, params: &[Column]) -> Result<Expr> {
        self.within_function(function, |analyzer| {
            let term = match analyzer.parse(|context| parse_function_body(&function.definition.text, context))? {
                FunctionBody::Expression(term) => term,
                FunctionBody::Query(query) => as_term(query),
            };
            let body = analyzer.term(&term, &param_scope(function, params))?;
            match &function.returns {
                Returns::Scalar(Some(to)) => analyzer.cast_to_field(body, &Field::new("", to.clone(), true)),
                _ => Ok(body),
            }
        })
    }

    /// The query, in which `params` are outer columns, and its plan with the declared columns.
    fn table_body(&mut self, function: &SqlFunction, params: &[Column]) -> Result<(Correlated, Plan)> {
        self.within_function(function, |analyzer| {
            let query = analyzer.parse(|context| parse_query(&function.definition.text, context))?;
            let subquery = analyzer.correlated(&query, &param_scope(function, params))?;
            let plan = subquery.body.plan.clone();
            let Returns::Table(Some(fields)) = &function.returns else { return Ok((subquery, plan)) };
            if fields.len() != plan.output().len() {
                fail!(
                    Analysis,
                    "USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH",
                    "{name} declares {returnParamSize} columns, but its query has {outputSize}.",
                    name = quote_parts(&function.definition.name),
                    returnParamSize = fields.len(),
                    outputSize = plan.output().len()
                );
            }
            let list =
                plan.output().iter().zip(fields).map(|(column, field)| {
                    Ok(renamed(analyzer.cast_to_field(column.expr(), field)?, field.name.clone()))
                });
            Ok((subquery, plan.project(list.collect::<Result<_>>()?)))
        })
    }

    fn within_function<T>(
        &mut self,
        function: &SqlFunction,
        analyze: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let name = &function.definition.name;
        if let Some(path) = self.cycle_through(name) {
            fail!(Analysis, "CYCLIC_FUNCTION_REFERENCE", "A function cannot call itself: {path}.", path = path);
        }
        self.within(&function.definition, analyze)
    }

    fn cast_to_field(&self, value: Expr, field: &Field) -> Result<Expr> {
        if *value.data_type() == field.data_type { Ok(value) } else { self.cast(value, &field.data_type, None) }
    }
}

fn params_of(function: &SqlFunction) -> Vec<Column> {
    let column = |field: &Field| Column::fresh(field.name.clone(), field.data_type.without_char(), true);
    function.params.iter().map(|param| column(&param.field)).collect()
}

/// A parameter may be qualified by the function's own name.
fn param_scope(function: &SqlFunction, params: &[Column]) -> Scope {
    let qualifier = function.definition.name.last().map(|name| Arc::from([name.clone()]));
    let attributes = params.iter().map(|param| Attribute { qualifier: qualifier.clone(), ..Attribute::new(param) });
    Scope::of_names(Names::new(attributes.collect(), Vec::new()))
}

/// `SELECT x` is just `x`, whose subqueries can then reach the parameters.
fn as_term(query: Query) -> Term {
    match query.parts() {
        (Step::Project(list), [input]) if list.len() == 1 && matches!(input.step(), Step::OneRow) => list[0].clone(),
        _ => Term::leaf(Kind::Subquery(SubqueryKind::Scalar, query)),
    }
}
