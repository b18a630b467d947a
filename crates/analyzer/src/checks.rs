//! Which kinds of expression may appear in which operator.

use firesteel_plan::expr::{Features, SubqueryKind};
use firesteel_plan::function::Kernel;
use firesteel_plan::logical::JoinType;
use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Error, Expr, Op, Result, error, fail};
use itertools::Itertools;

/// A `DATATYPE_MISMATCH` in the expression printed as `sql`.
pub fn mismatch(kind: &str, sql: impl std::fmt::Display, problem: impl std::fmt::Display) -> Error {
    error!(Analysis, &format!("DATATYPE_MISMATCH.{kind}"), "{sqlExpr} is not well typed: {problem}.", sqlExpr = sql)
}

/// An `UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY`.
pub fn unsupported_subquery(kind: &str, problem: impl std::fmt::Display) -> Error {
    error!(Analysis, &format!("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.{kind}"), "Unsupported subquery: {problem}.")
}

pub fn is_generator(expr: &Expr) -> bool {
    match expr.op() {
        Op::Call(callee) => matches!(callee.function.kernel, Kernel::Generator(_)),
        Op::Python(function) => function.is_generator(),
        _ => false,
    }
}

pub fn is_window(expr: &Expr) -> bool {
    matches!(expr.op(), Op::Window(_))
}

/// The outermost aggregate calls, other than the functions of windows.
pub fn aggregates_in(expr: &Expr) -> Vec<&Expr> {
    let (mut found, mut windowed) = (Vec::new(), None::<&Expr>);
    expr.visit(&mut |expr| {
        if expr.is_aggregate() && !windowed.take().is_some_and(|call| call.is(expr)) {
            found.push(expr);
            return false;
        }
        windowed = expr.args().first().filter(|_| is_window(expr));
        expr.has(Features::AGGREGATE)
    });
    found
}

/// Whether the join of more rows of this input is the union of the joins of each part. That fails for a side that is
/// padded with NULLs or only tested.
pub fn drives_join(join_type: &JoinType, input: usize) -> bool {
    match join_type {
        JoinType::Inner | JoinType::Cross => true,
        JoinType::RightOuter => input == 1,
        JoinType::FullOuter => false,
        _ => input == 0,
    }
}

pub fn quoted_list<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> String {
    exprs.into_iter().map(Expr::quoted).join(", ")
}

/// Refuses aggregates, windows and generators.
pub fn check_row_wise(operator: &str, expr: &Expr) -> Result<()> {
    if expr.has(Features::GENERATOR) {
        return Err(misplaced_generator(operator));
    }
    if !expr.has(Features::AGGREGATE | Features::WINDOW) {
        return Ok(());
    }
    fail!(
        Analysis,
        "UNSUPPORTED_EXPR_FOR_OPERATOR",
        "{operator} cannot compute aggregates or windows, such as [{invalidExprSqls}].",
        operator = operator,
        invalidExprSqls = quoted_list(expr.find(&|part| part.is_aggregate() || is_window(part)))
    );
}

pub fn check_no_window(clause: &str, condition: &Expr) -> Result<()> {
    if condition.has(Features::WINDOW) {
        fail!(
            Analysis,
            "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE",
            "A {clauseName} clause cannot use a window function.",
            clauseName = clause
        );
    }
    Ok(())
}

/// Refuses correlated scalar subqueries, and IN and EXISTS subqueries too unless `allows_predicates`.
pub fn check_subqueries(operator: &str, expr: &Expr, allows_predicates: bool) -> Result<()> {
    if !expr.has(Features::SUBQUERY) {
        return Ok(());
    }
    let refused = |part: &Expr| {
        part.as_subquery().is_some_and(|(subquery, ..)| match subquery.kind {
            SubqueryKind::Scalar => !subquery.params.is_empty(),
            _ => !allows_predicates,
        })
    };
    let (kind, what) = match expr.find(&refused).and_then(Expr::as_subquery) {
        None => return Ok(()),
        Some((subquery, ..)) if subquery.kind == SubqueryKind::Scalar => {
            ("UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY", "a correlated scalar subquery")
        }
        Some(_) => ("UNSUPPORTED_IN_EXISTS_SUBQUERY", "an IN or EXISTS subquery"),
    };
    Err(unsupported_subquery(kind, format_args!("{operator} cannot hold {what}")).with("treeNode", operator))
}

pub fn check_orderable(key: &Expr) -> Result<()> {
    if key.data_type().is_orderable() {
        return Ok(());
    }
    let data_type = key.data_type().quoted();
    let error = mismatch("INVALID_ORDERING_TYPE", key.quoted(), format_args!("values of {data_type} have no order"));
    Err(error.with("functionName", "`sortorder`").with("dataType", data_type))
}

/// Refuses a column whose values DISTINCT, INTERSECT and EXCEPT cannot compare.
pub fn check_comparable(name: &str, data_type: &DataType) -> Result<()> {
    let kind = if data_type.any(&|part| matches!(part, DataType::Map(..))) {
        "MAP"
    } else if data_type.any(&|part| *part == DataType::Variant) {
        "VARIANT"
    } else {
        return Ok(());
    };
    fail!(
        Analysis,
        &format!("UNSUPPORTED_FEATURE.SET_OPERATION_ON_{kind}_TYPE"),
        "Rows cannot be compared, because column {colName} is of type {dataType}.",
        colName = quote(name),
        dataType = data_type.quoted()
    );
}

pub fn nested_aggregate() -> Error {
    error!(
        Analysis,
        "NESTED_AGGREGATE_FUNCTION",
        "An aggregate cannot be an argument of another; compute the inner one in a subquery."
    )
}

pub fn nondeterministic(expr: &Expr) -> Error {
    error!(
        Analysis,
        "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
        "This operator needs deterministic expressions, unlike {sqlExprs}.",
        sqlExprs = expr.quoted()
    )
}

pub fn nested_generator(expr: &Expr) -> Error {
    error!(
        Analysis,
        "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
        "A generator cannot be part of a larger expression: {expression}.",
        expression = expr.quoted()
    )
}

/// For a column that resolved, but does not exist where it would be read.
pub fn missing_attribute(column: &Expr) -> Error {
    error!(
        Analysis,
        "MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT",
        "{missingAttributes} is not available at this stage of the aggregation.",
        missingAttributes = column.quoted()
    )
}

pub fn misplaced_generator(operator: &str) -> Error {
    error!(
        Analysis,
        "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT",
        "A generator belongs in a select list, not in {plan}.",
        plan = operator
    )
}
