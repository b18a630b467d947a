//! Taking aggregates apart and building their calls.

use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Features};
use firesteel_plan::{Callee, DataType, Expr, Named, Op, Plan, Result, Value};
use foldhash::HashMap;

use crate::Optimizer;
use crate::plans::{assigned, named};

/// An aggregate as its three steps.
pub(crate) struct Steps {
    pub keys: Vec<Named>,
    /// Each once.
    pub calls: Vec<Named>,
    /// Over the columns of `keys` and `calls`.
    pub results: Vec<Named>,
}

impl Steps {
    pub fn of(grouping: &[Expr], list: &[Named]) -> Self {
        let keys: Vec<Named> = grouping.iter().map(|key| named(key, "_groupingexpression")).collect();
        // A constant key must not stand in for an argument that has to be a literal.
        let computed = keys.iter().filter(|key| key.is_alias() && !key.expr.is_constant());
        let mut known: HashMap<Expr, Expr> = computed.map(|key| (key.expr.clone(), key.column.expr())).collect();
        let mut calls = Vec::new();
        let mut result = |item: &Named| {
            item.with_expr(item.expr.replace(&mut |expr| {
                if expr.is_aggregate() && !known.contains_key(expr) {
                    let call = if expr.is(&item.expr) { item.clone() } else { expr.alias(function_name(expr)) };
                    known.insert(expr.clone(), call.column.expr());
                    calls.push(call);
                }
                known.get(expr).cloned()
            }))
        };
        let results = list.iter().map(&mut result).collect();
        Self { keys, calls, results }
    }

    /// An aggregate of `input` that gives the keys and the calls.
    pub fn grouped(&self, input: &Plan) -> Plan {
        let grouping = self.keys.iter().map(|key| key.expr.clone()).collect();
        input.aggregate(grouping, [self.keys.as_slice(), &self.calls].concat())
    }
}

/// An aggregate with no keys would give a row for no input.
pub(crate) fn at_least_one(keys: Vec<Expr>) -> Vec<Expr> {
    if keys.is_empty() { vec![Expr::of(1)] } else { keys }
}

pub(crate) fn function_name(call: &Expr) -> &'static str {
    call.as_call().map_or("udf", |call| call.function.name())
}

/// The aggregate calls in a select list.
pub(crate) fn calls_in(list: &[Named]) -> Vec<&Expr> {
    let mut calls = Vec::new();
    for item in list {
        item.expr.visit(&mut |expr| {
            calls.extend(expr.is_aggregate().then_some(expr));
            !expr.is_aggregate() && expr.has(Features::AGGREGATE)
        });
    }
    calls
}

pub(crate) fn is_distinct(call: &Expr) -> bool {
    call.as_call().is_some_and(|call| call.distinct)
}

/// Whether a repeated value leaves the result as it is.
pub(crate) fn ignores_duplicates(call: &Expr) -> bool {
    matches!(function_name(call), "min" | "max" | "bool_and" | "bool_or" | "bit_and" | "bit_or" | "collect_set")
}

/// Whether the order of the rows changes the result by no more than rounding.
pub(crate) fn ignores_order(call: &Expr) -> bool {
    const FAMILIES: &[&str] = &["bool_", "bit_", "std", "var", "covar_", "regr_", "count", "try_sum", "try_avg"];
    let name = function_name(call);
    call.is_deterministic()
        && (matches!(name, "min" | "max" | "sum" | "avg" | "corr" | "median" | "approx_count_distinct")
            || FAMILIES.iter().any(|family| name.starts_with(family)))
}

/// The same function over other arguments, without DISTINCT and with `filter` as its only condition.
pub(crate) fn rebuilt(call: &Expr, mut args: Vec<Expr>, filter: Option<Expr>) -> Expr {
    let Op::Call(callee) = call.op() else { return call.with_args(args) };
    let callee = Callee { distinct: false, has_filter: filter.is_some(), ..Callee::clone(callee) };
    args.extend(filter);
    Expr::new(Op::Call(Arc::new(callee)), args, call.data_type().clone(), call.nullable())
}

/// The literal that a call gives over no rows.
pub(crate) fn value_of_no_rows(call: &Expr, optimizer: &Optimizer) -> Result<Expr> {
    let value = match call.as_call() {
        Some(_) => Value::from_array(&optimizer.library.accumulator(call)?.finish(1)?, 0, call.data_type()),
        None => Value::Null,
    };
    Ok(Expr::literal(value, call.data_type().clone()))
}

/// `value`, which is NULL where the call has seen no rows, with the call's result over no rows in that case.
pub(crate) fn or_value_of_no_rows(call: &Expr, value: Expr, optimizer: &Optimizer) -> Result<Expr> {
    let empty = value_of_no_rows(call, optimizer)?;
    Ok(if empty.nullable() { value } else { Expr::case(vec![value.is_null(), empty, value]) })
}

/// Gives each of `calls`, read from the padded side of an outer join, its result over no rows.
pub(crate) fn padded_calls(calls: &[Named], optimizer: &Optimizer) -> Result<Vec<Named>> {
    let padded = |call: &Named| {
        let value = or_value_of_no_rows(&call.expr, call.column.with_nullable(true).expr(), optimizer)?;
        Ok(assigned(&call.column, value))
    };
    calls.iter().map(padded).collect()
}

/// Aggregate calls as partial calls over parts of each group, and what merges those.
pub(crate) struct InParts {
    pub parts: Vec<Named>,
    /// For each call's column, an aggregate expression over the columns of `parts`.
    pub merged: ColumnMap<Expr>,
}

impl InParts {
    /// `None` if some call cannot be computed so.
    pub fn of<'a>(calls: impl IntoIterator<Item = &'a Named>, optimizer: &Optimizer) -> Option<Self> {
        let mut split = Self { parts: Vec::new(), merged: ColumnMap::default() };
        for call in calls {
            let merged = split.merge(&call.expr, optimizer)?;
            split.merged.insert(call.column.id, merged);
        }
        Some(split)
    }

    /// The list of the aggregate that merges the parts.
    pub fn results(&self, steps: &Steps) -> Vec<Named> {
        steps.results.iter().map(|item| item.with_expr(item.expr.substitute(&self.merged))).collect()
    }

    fn merge(&mut self, expr: &Expr, optimizer: &Optimizer) -> Option<Expr> {
        let call = expr.as_call().filter(|call| !call.distinct && expr.is_deterministic())?;
        let (library, settings) = (optimizer.library, &call.settings);
        let mut over_part = |merge: &str, part: Expr| library.call(merge, vec![self.part(part)], settings).ok();
        match (call.function.name(), call.data_type) {
            (name @ ("min" | "max"), _) => over_part(name, expr.clone()),
            ("count", _) => or_value_of_no_rows(expr, over_part("sum", expr.clone())?, optimizer).ok(),
            // A part that overflowed to NULL would be skipped instead of spoiling the total.
            ("sum", DataType::Decimal(29.., _)) if !settings.ansi() => None,
            ("sum", total) => library.coerce(over_part("sum", expr.clone())?, total, settings).ok(),
            // A decimal average is left alone: dividing its parts would round differently.
            ("avg", DataType::Double) => {
                let value = library.coerce(call.args.first()?.clone(), &DataType::Double, settings).ok()?;
                let mut total = |name: &str, value: &Expr| {
                    let part = library.call(name, vec![value.clone()], settings).ok()?;
                    over_part("sum", rebuilt(&part, vec![value.clone()], expr.aggregate_filter().cloned()))
                };
                let (sum, count) = (total("sum", &value)?, total("count", &call.args[0])?);
                library.call("/", vec![sum, count], &settings.with_ansi(false)).ok()
            }
            _ => None,
        }
    }

    /// Nullable, since an outer join may come between a part and its merging.
    fn part(&mut self, call: Expr) -> Expr {
        let known = self.parts.iter().position(|part| part.expr == call).unwrap_or_else(|| {
            self.parts.push(call.alias(function_name(&call)));
            self.parts.len() - 1
        });
        self.parts[known].column.with_nullable(true).expr()
    }
}
