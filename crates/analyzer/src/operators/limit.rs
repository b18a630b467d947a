//! LIMIT, OFFSET and `tail`.

use firesteel_plan::{DataType, Node, Plan, Result, error, fail};
use firesteel_syntax::Term;

use crate::Analyzer;
use crate::resolved::Resolved;
use crate::scope::Scope;

impl Analyzer<'_> {
    /// Puts the operator called `name` above `input`, with the number of rows that `term` gives.
    pub(super) fn row_count(
        &mut self,
        name: &str,
        term: &Term,
        node: fn(u64) -> Node,
        input: &Resolved,
    ) -> Result<Resolved> {
        let expr = self.term(term, &Scope { without_sql_functions: Some("Limit"), ..Scope::over(input) })?;
        let invalid = |kind: &str, problem: &str| {
            error!(
                Analysis,
                &format!("INVALID_LIMIT_LIKE_EXPRESSION.{kind}"),
                "The {name} {expr} {problem}.",
                name = name,
                expr = expr.quoted()
            )
        };
        if !expr.is_constant() {
            return Err(invalid("IS_UNFOLDABLE", "is not constant"));
        }
        if *expr.data_type() != DataType::Int {
            return Err(invalid("DATA_TYPE", "is not an INT").with("dataType", expr.data_type().quoted()));
        }
        let rows = self.evaluate(&expr)?.as_i64().ok_or_else(|| invalid("IS_NULL", "is NULL"))?;
        let rows = u64::try_from(rows).map_err(|_| invalid("IS_NEGATIVE", "is negative").with("v", rows))?;
        Ok(input.passing(check_total(input.plan.then(node(rows)))?))
    }
}

/// Spark counts the skipped and the kept rows together in an INT.
fn check_total(plan: Plan) -> Result<Plan> {
    if let (Node::LocalLimit(limit), Node::Offset(offset)) = (plan.node(), plan.inputs()[0].node())
        && i32::try_from(limit + offset).is_err()
    {
        fail!(
            Analysis,
            "SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT",
            "LIMIT {limit} and OFFSET {offset} add up to more than an INT holds.",
            limit = limit,
            offset = offset
        );
    }
    Ok(plan)
}
