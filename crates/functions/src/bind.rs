//! Checks and coerces a call's arguments, and types the call.

use firesteel_plan::expr::Features;
use firesteel_plan::function::{Accepts, Kernel, Nulls, Param, Presence, Returns};
use firesteel_plan::limits::check_type;
use firesteel_plan::text::quote;
use firesteel_plan::{Callee, Collation, DataType, Error, Expr, Library, Op, Result, Settings, error, fail};
use itertools::Itertools;

use crate::{Builtins, cast, coercion, mismatch};

const TAKE_NULL_TREATMENT: &[&str] = &[
    "first",
    "first_value",
    "last",
    "last_value",
    "any_value",
    "lead",
    "lag",
    "nth_value",
    "collect_list",
    "array_agg",
    "collect_set",
    "collect_union",
];

const TAKE_WITHIN_GROUP: &[&str] = &["listagg", "string_agg", "mode", "percentile_cont", "percentile_disc"];

/// The starts of the names of the functions that Spark lets one call with `name => value`.
const TAKE_NAMED_ARGUMENTS: &[&str] = &[
    "count_min_sketch",
    "counter_diff",
    "explode",
    "inline",
    "mask",
    "posexplode",
    "try_variant_set",
    "tuple_sketch_agg",
    "tuple_union",
    "variant_explode",
    "variant_set",
    "variant_strip_nulls",
];

/// Binds a built-in function by name.
pub fn call(name: &str, args: impl Into<Vec<Expr>>, settings: &Settings) -> Result<Expr> {
    Builtins.call(name, args.into(), settings)
}

pub fn bind(callee: Callee, mut args: Vec<Expr>) -> Result<Expr> {
    let function = callee.function;
    check_modifiers(&callee)?;
    let filter = if callee.has_filter { args.pop() } else { None };
    filter.iter().try_for_each(check_filter)?;
    if let Some(replacement) = function.overload.map(|overload| overload(&callee, &args)).transpose()?.flatten() {
        return Ok(with_filter(replacement, filter));
    }
    let order = args.split_off(args.len().saturating_sub(callee.order.len()));
    let mut args = accept_all(&callee, with_defaults(&callee, args)?)?;
    args.extend(order);
    if let Some(coerce) = function.coerce {
        args = coerce(&callee, args)?;
    }
    let (data_type, nullable) = match function.kernel {
        Kernel::Becomes(replace) => return replace(&callee, &args),
        Kernel::Rewrite(rewrite) => {
            let meaning = rewrite(&callee, &args)?;
            (meaning.data_type().clone(), meaning.nullable())
        }
        _ => (result_type(&callee, &args)?, is_nullable(&callee, &args)),
    };
    check_type(&data_type)?;
    args.extend(filter);
    Ok(Expr::new(Op::Call(callee.into()), args, data_type, nullable))
}

fn with_filter(aggregate: Expr, filter: Option<Expr>) -> Expr {
    let (Op::Call(callee), Some(filter)) = (aggregate.op(), filter) else { return aggregate };
    let callee = Callee { has_filter: true, ..Callee::clone(callee) };
    let args = [aggregate.args(), &[filter]].concat();
    Expr::new(Op::Call(callee.into()), args, aggregate.data_type().clone(), aggregate.nullable())
}

fn check_modifiers(callee: &Callee) -> Result<()> {
    let is_aggregate = matches!(callee.function.kernel, Kernel::Aggregate(_));
    let syntax = if !callee.order.is_empty() && !TAKE_WITHIN_GROUP.contains(&callee.name) {
        "WITHIN GROUP (ORDER BY ...)"
    } else if callee.distinct && !is_aggregate {
        "DISTINCT"
    } else if callee.has_filter && !is_aggregate {
        "FILTER CLAUSE"
    } else if callee.ignore_nulls == Some(true) && !TAKE_NULL_TREATMENT.contains(&callee.name) {
        "IGNORE NULLS"
    } else {
        return Ok(());
    };
    fail!(
        Analysis,
        "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
        "The function {prettyName} cannot be called with {syntax}.",
        prettyName = mismatch::function_name(callee),
        syntax = syntax,
    )
}

fn check_filter(condition: &Expr) -> Result<()> {
    let window = condition.find(&|part| matches!(part.op(), Op::Window(_)));
    let (subclass, problem, culprit) = if !condition.is_deterministic() {
        ("NON_DETERMINISTIC", "is not deterministic", None)
    } else if *condition.data_type() != DataType::Boolean {
        ("NOT_BOOLEAN", "is not a BOOLEAN", None)
    } else if condition.has(Features::AGGREGATE) {
        ("CONTAINS_AGGREGATE", "holds an aggregate", condition.find(&Expr::is_aggregate).map(|at| ("aggExpr", at)))
    } else if let Some(window) = window {
        ("CONTAINS_WINDOW_FUNCTION", "holds a window function", Some(("windowExpr", window)))
    } else {
        return Ok(());
    };
    let error = error!(
        Analysis,
        &format!("INVALID_AGGREGATE_FILTER.{subclass}"),
        "The FILTER condition {filterExpr} {problem}.",
        filterExpr = condition.quoted(),
    );
    Err(culprit.into_iter().fold(error, |error, (name, part)| error.with(name, part.quoted())))
}

/// Checks the number of arguments, and adds the defaults of the parameters that follow them.
fn with_defaults(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let params = callee.function.params;
    let least = params.iter().filter(|param| matches!(param.presence, Presence::Required)).count();
    let is_variadic = params.iter().any(|param| matches!(param.presence, Presence::Repeated));
    if args.len() < least && takes_named_arguments(callee) {
        return Err(missing_parameter(callee, args.len()));
    }
    if args.len() < least || (args.len() > params.len() && !is_variadic) {
        let expected = match params.len() {
            _ if is_variadic => format!("> {}", least - 1),
            most if most == least => most.to_string(),
            most => format!("[{}]", (least..=most).format(", ")),
        };
        return Err(mismatch::wrong_count(callee, expected, args.len()));
    }
    let defaults = params.iter().skip(args.len()).map_while(|param| match param.presence {
        Presence::Default(default) => Some(default()),
        _ => None,
    });
    args.extend(defaults);
    Ok(args)
}

/// The parameter that each argument is for.
fn params_of(callee: &Callee) -> impl Iterator<Item = &'static Param> {
    let params = callee.function.params;
    params.iter().chain(params.last().filter(|last| matches!(last.presence, Presence::Repeated)).into_iter().cycle())
}

fn accept_all(callee: &Callee, written: Vec<Expr>) -> Result<Vec<Expr>> {
    let mut args = Vec::with_capacity(written.len());
    for (position, (arg, param)) in written.iter().zip(params_of(callee)).enumerate() {
        let accepted = match (arg.op(), param.accepts) {
            (Op::Lambda(_), _) | (_, Accepts::Any | Accepts::Lambda) => Some(arg.data_type().clone()),
            _ => coercion::accepted_type(arg.data_type(), &param.accepts, &callee.settings),
        };
        let Some(accepted) = accepted else {
            return Err(mismatch::unexpected_type(callee, &written, position, mismatch::describe(&param.accepts)));
        };
        args.push(cast::implicit(arg.clone(), &accepted, &callee.settings));
    }
    if let Some((position, param)) =
        params_of(callee).take(args.len()).enumerate().find(|(at, param)| param.constant && !args[*at].is_constant())
    {
        return Err(mismatch::not_constant(callee, &args, position, param.name));
    }
    unify_string_params(callee, args)
}

fn takes_strings(accepts: &Accepts) -> bool {
    match accepts {
        Accepts::String => true,
        Accepts::ArrayOf(inner) | Accepts::Exactly(inner) => takes_strings(inner),
        Accepts::OneOf(choices) => choices.iter().any(takes_strings),
        _ => false,
    }
}

fn unify_string_params(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    if !args.iter().any(|arg| coercion::is_collated(arg.data_type())) || !crate::strings::unifies_collations(callee) {
        return Ok(args);
    }
    let positions: Vec<usize> = params_of(callee).take(args.len()).positions(|p| takes_strings(&p.accepts)).collect();
    let strings = positions.iter().map(|at| args[*at].clone()).collect();
    for (position, unified) in positions.iter().zip(coercion::unify_collations(strings, &callee.settings)?) {
        args[*position] = unified;
    }
    Ok(args)
}

fn result_type(callee: &Callee, args: &[Expr]) -> Result<DataType> {
    match callee.function.returns {
        Returns::TypeOfArg(position) => Ok(args[position].data_type().clone()),
        Returns::With(compute) => compute(callee, args),
        Returns::Type(data_type) => {
            let strings = args.iter().zip(params_of(callee)).filter(|(_, param)| takes_strings(&param.accepts));
            Ok(match strings.filter_map(|(arg, _)| arg.data_type().collation()).next() {
                None | Some(Collation::BINARY) => data_type.clone(),
                Some(name) => data_type.transform(&|part| if part.is_string() { DataType::String(name) } else { part }),
            })
        }
    }
}

fn is_nullable(callee: &Callee, args: &[Expr]) -> bool {
    let any_argument = args.iter().any(Expr::nullable);
    match callee.function.nulls {
        Nulls::Propagate => any_argument,
        Nulls::PropagateOrNullUnlessAnsi => any_argument || !callee.settings.ansi(),
        Nulls::PropagateOrNullIf(test) => any_argument || test(callee, args),
        Nulls::PropagateOrNull | Nulls::Maybe => true,
        Nulls::Never => false,
        Nulls::With(test) => test(callee, args),
    }
}

/// Puts positional and `name => value` arguments in the order of the parameters.
pub fn arrange(callee: &Callee, positional: Vec<Expr>, named: Vec<(String, Expr)>) -> Result<Vec<Expr>> {
    if named.is_empty() {
        return Ok(positional);
    }
    let (params, routine) = (callee.function.params, mismatch::function_name(callee));
    if !takes_named_arguments(callee) {
        fail!(
            Analysis,
            "NAMED_PARAMETERS_NOT_SUPPORTED",
            "{functionName} takes no named arguments.",
            functionName = routine
        );
    }
    let positional_count = positional.len();
    let mut slots: Vec<Option<Expr>> = positional.into_iter().map(Some).pad_using(params.len(), |_| None).collect();
    for (name, value) in named {
        let position = position_of(callee, &name)?;
        if slots[position].replace(value).is_some() {
            let how = if position < positional_count {
                "BOTH_POSITIONAL_AND_NAMED"
            } else {
                "DOUBLE_NAMED_ARGUMENT_REFERENCE"
            };
            fail!(
                Analysis,
                &format!("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.{how}"),
                "The call of {routineName} gives {parameterName} twice.",
                routineName = routine,
                parameterName = quote(&name),
            );
        }
    }
    let given = slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let mut args = Vec::new();
    for (position, slot) in slots.into_iter().enumerate() {
        match (slot, params.get(position).map(|param| param.presence)) {
            (Some(arg), _) => args.push(arg),
            (None, Some(Presence::Default(default))) => args.push(default()),
            (None, Some(Presence::Optional | Presence::Repeated)) if position >= given => break,
            (None, _) => return Err(missing_parameter(callee, position)),
        }
    }
    Ok(args)
}

fn takes_named_arguments(callee: &Callee) -> bool {
    TAKE_NAMED_ARGUMENTS.iter().any(|start| callee.name.starts_with(start))
}

fn missing_parameter(callee: &Callee, position: usize) -> Error {
    error!(
        Analysis,
        "REQUIRED_PARAMETER_NOT_FOUND",
        "The call of {routineName} lacks {parameterName}, the parameter at index {index}.",
        routineName = mismatch::function_name(callee),
        parameterName = quote(callee.function.params[position].name),
        index = position,
    )
}

fn position_of(callee: &Callee, name: &str) -> Result<usize> {
    let params = callee.function.params;
    params.iter().position(|param| callee.settings.same_name(param.name, name)).ok_or_else(|| {
        let nearest = params.iter().sorted_by_key(|param| strsim::levenshtein(param.name, name)).take(3);
        error!(
            Analysis,
            "UNRECOGNIZED_PARAMETER_NAME",
            "{routineName} has no parameter {argumentName}. The nearest are {proposal}.",
            routineName = mismatch::function_name(callee),
            argumentName = quote(name),
            proposal = nearest.map(|param| quote(param.name)).join(" "),
        )
    })
}
