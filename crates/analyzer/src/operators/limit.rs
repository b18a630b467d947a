//! LIMIT, OFFSET and `tail`.

use firesteel_plan::{DataType, Node, Plan, Result, fail};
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
        let (kind, problem) = if !expr.is_constant() {
            ("IS_UNFOLDABLE", "is not constant")
        } else if *expr.data_type() != DataType::Int {
            ("DATA_TYPE", "is not an INT")
        } else {
            match self.evaluate(&expr)?.as_i64().map(u64::try_from) {
                Some(Ok(rows)) => return Ok(input.passing(check_total(input.plan.then(node(rows)))?)),
                Some(Err(_)) => ("IS_NEGATIVE", "is negative"),
                None => ("IS_NULL", "is NULL"),
            }
        };
        fail!(
            Analysis,
            &format!("INVALID_LIMIT_LIKE_EXPRESSION.{kind}"),
            "The {name} {expr} {problem}.",
            name = name,
            expr = expr.quoted()
        );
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
