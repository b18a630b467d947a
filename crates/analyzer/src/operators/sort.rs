//! ORDER BY and SORT BY.

use firesteel_plan::{Column, Expr, Named, Node, Plan, Result, SortKey, fail};
use firesteel_syntax::{Kind, Term};
use itertools::Itertools;

use crate::Analyzer;
use crate::checks::{check_orderable, check_row_wise, check_subqueries};
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::{check_no_grouping, is_star, split_direction};

impl Analyzer<'_> {
    pub(super) fn sort(&mut self, terms: &[Term], global: bool, input: &Resolved) -> Result<Resolved> {
        let scope = Scope { without_sql_functions: Some("Sort"), ..Scope::reaching_below(input) };
        let positions = self.sort_positions(terms, &scope, input)?;
        let (mut exprs, mut directions) = (Vec::new(), Vec::new());
        for term in terms {
            let (key, direction) = split_direction(term);
            let keys =
                self.sort_exprs(key, terms.len() == 1, &scope, &positions).map_err(|error| error.at(key.span()))?;
            directions.extend(keys.iter().map(|_| direction));
            exprs.extend(keys);
        }
        let plan = self.keyed("Sort", &mut exprs, &scope, input)?;
        let keys = exprs.into_iter().zip(directions).map(|(expr, direction)| SortKey { expr, direction }).collect();
        Ok(input.passing(input.trimming(plan.then(Node::Sort { keys, global }))))
    }

    /// The columns that positions count. A legacy setting adds those that the other keys bring in.
    fn sort_positions(&mut self, terms: &[Term], scope: &Scope, input: &Resolved) -> Result<Plan> {
        let is_position = |term: &Term| matches!(split_direction(term).0.kind(), Kind::Ordinal(_));
        if self.settings().flag("spark.sql.prioritizeOrdinalResolutionInSort.enabled", true)
            || !terms.iter().any(is_position)
        {
            return Ok(input.plan.clone());
        }
        self.terms(terms, scope)?;
        let needs = scope.needs.borrow().clone();
        let plan = self.supply(scope, &input.plan);
        scope.needs.replace(needs);
        plan
    }

    fn sort_exprs(&mut self, key: &Term, is_only: bool, scope: &Scope, positions: &Plan) -> Result<Vec<Expr>> {
        let output = positions.output();
        let exprs = match key.kind() {
            Kind::Ordinal(position) if self.settings().flag("spark.sql.orderByOrdinal", true) => {
                let found = usize::try_from(*position).ok().and_then(|position| output.get(position.checked_sub(1)?));
                let Some(column) = found else {
                    fail!(
                        Analysis,
                        "ORDER_BY_POS_OUT_OF_RANGE",
                        "ORDER BY {index} is not a position in a select list of {size} items.",
                        index = position,
                        size = output.len()
                    );
                };
                vec![column.expr()]
            }
            _ if is_only && self.is_all(std::slice::from_ref(key), scope) => {
                output.iter().map(Column::expr).collect_vec()
            }
            _ if is_star(key) => self.terms(std::slice::from_ref(key), scope)?,
            _ => vec![self.term(key, scope)?],
        };
        exprs.iter().try_for_each(check_orderable)?;
        Ok(exprs)
    }

    /// The input of an operator that arranges rows by `keys`, which it may evaluate more than once.
    pub(super) fn keyed(&self, operator: &str, keys: &mut [Expr], scope: &Scope, input: &Resolved) -> Result<Plan> {
        let plan = self.widen_aggregation(input, scope, keys)?;
        let mut drawn = Vec::new();
        for key in keys {
            check_no_grouping(key)?;
            check_row_wise(operator, key)?;
            check_subqueries(operator, key, false)?;
            if !key.is_deterministic() {
                let item = key.alias("_nondeterministic");
                *key = item.column.expr();
                drawn.push(item);
            }
        }
        if drawn.is_empty() {
            return Ok(plan);
        }
        Ok(plan.project(plan.output().iter().map(Named::from).chain(drawn).collect()))
    }
}
