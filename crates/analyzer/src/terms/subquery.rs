//! Scalar, IN, EXISTS and lateral subqueries.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Features, Subquery, SubqueryKind};
use firesteel_plan::{Column, ColumnId, DataType, Error, Expr, Op, Plan, Result, fail};
use firesteel_syntax::{Query, Term};
use itertools::Itertools;

use super::correlation::{check_correlation, outer_columns};
use super::legacy;
use crate::Analyzer;
use crate::checks::{check_orderable, mismatch, quoted_list, unsupported_subquery};
use crate::resolved::Resolved;
use crate::scope::Scope;

/// The operator that holds the subquery being analyzed. As in Spark, only the nearest one is visible.
pub struct Enclosing {
    pub scope: Scope,
    /// The parameters that stand for aggregates of outer columns.
    aggregates: RefCell<ColumnMap<Expr>>,
}

/// An analyzed subquery, and the value of each of its parameters.
pub struct Correlated {
    pub body: Resolved,
    pub params: Vec<Column>,
    pub values: Vec<Expr>,
}

impl Correlated {
    /// `plan` is the body, perhaps with casts on top.
    pub fn into_expr(self, kind: SubqueryKind, plan: Plan, tested: Vec<Expr>) -> Expr {
        let (data_type, nullable) = match kind {
            SubqueryKind::Scalar => (plan.output()[0].data_type.clone(), true),
            SubqueryKind::In => {
                (DataType::Boolean, tested.iter().any(Expr::nullable) || plan.output().iter().any(|it| it.nullable))
            }
            SubqueryKind::Exists | SubqueryKind::Lateral => (DataType::Boolean, false),
        };
        let subquery = Subquery { id: ColumnId::fresh(), kind, plan, params: self.params };
        Expr::new(Op::Subquery(Arc::new(subquery)), [tested, self.values].concat(), data_type, nullable)
    }
}

pub fn misplaced_table() -> Error {
    unsupported_subquery("UNSUPPORTED_TABLE_ARGUMENT", "this function takes no TABLE argument")
}

impl Analyzer<'_> {
    pub(super) fn subquery(
        &mut self,
        kind: SubqueryKind,
        query: &Query,
        tested: &[Term],
        scope: &Scope,
    ) -> Result<Expr> {
        let tested = self.terms(tested, scope)?;
        let subquery = self.correlated(query, scope)?;
        let plan = legacy::apply(kind, &subquery.body.plan, self.settings())?;
        match (kind, plan.output().len()) {
            (SubqueryKind::In, _) => {
                let types = self.in_subquery_types(&tested, plan.output())?;
                let tested = tested.into_iter().zip(&types).map(|(value, to)| self.coerce(value, to)).try_collect()?;
                Ok(subquery.into_expr(kind, self.coerce_output(&plan, &types)?, tested))
            }
            (SubqueryKind::Scalar, number @ (0 | 2..)) => fail!(
                Analysis,
                "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
                "A subquery that is used as a value must have one column, not {number}.",
                number = number
            ),
            _ => {
                let name = if kind == SubqueryKind::Scalar { "scalarsubquery" } else { "exists" };
                let label = format!("{name}({})", outer_columns(&plan).iter().map(|column| &column.name).join(", "));
                Ok(self.labelled(&subquery.into_expr(kind, plan, tested), label))
            }
        }
    }

    /// Analyzes a query that may use the columns of `scope`.
    pub(crate) fn correlated(&mut self, query: &Query, scope: &Scope) -> Result<Correlated> {
        let scope = Scope { reaches_below: false, ..scope.clone() };
        let enclosing = Rc::new(Enclosing { scope, aggregates: RefCell::default() });
        let outside = self.context.enclosing.replace(enclosing.clone());
        let body = self.nested(query);
        self.context.enclosing = outside;
        let body = body?;
        check_correlation(&body.plan)?;
        let params = outer_columns(&body.plan).into_iter().unique().cloned().collect_vec();
        let aggregates = enclosing.aggregates.take();
        let values = params.iter().map(|param| aggregates.get(&param.id).cloned().unwrap_or_else(|| param.expr()));
        Ok(Correlated { body, values: values.collect(), params })
    }

    /// In a condition, an aggregate of outer columns alone is computed by the outer query.
    pub(super) fn place_aggregate(&mut self, call: Expr, scope: &Scope) -> Result<Expr> {
        let Some(enclosing) = self.context.enclosing.as_ref().filter(|_| call.has(Features::OUTER)) else {
            return Ok(call);
        };
        if !call.columns().is_empty() {
            let problem = format_args!("{} mixes outer columns with the subquery's own", call.quoted());
            let error = unsupported_subquery("AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES", problem);
            return Err(error.with("function", call.quoted()));
        }
        if !scope.hosts_outer_aggregates {
            return Ok(call);
        }
        let value =
            call.replace(&mut |part| if let Op::Outer(column) = part.op() { Some(column.expr()) } else { None });
        let param = self.derived(value.clone()).column;
        enclosing.aggregates.borrow_mut().insert(param.id, value);
        Ok(Expr::outer(&param))
    }

    fn in_subquery_types(&self, tested: &[Expr], columns: &[Column]) -> Result<Vec<DataType>> {
        let sql = || format!("\"({} IN (listquery()))\"", tested.iter().map(|value| self.name_of(value)).join(", "));
        let selected = columns.iter().map(Column::expr).collect_vec();
        if tested.len() != columns.len() {
            let (left, right) = (tested.len(), columns.len());
            let problem = format_args!("{left} values are tested against {right} columns");
            let error = mismatch("IN_SUBQUERY_LENGTH_MISMATCH", sql(), problem);
            let error = error.with("leftColumns", quoted_list(tested)).with("rightColumns", quoted_list(&selected));
            return Err(error.with("leftLength", left).with("rightLength", right));
        }
        let common = tested.iter().zip(columns).map(|(value, column)| {
            let common = self.common_type_by_position(&[value.data_type(), &column.data_type]).ok_or_else(|| {
                let problem =
                    format_args!("{} is tested against {}", value.data_type().quoted(), column.data_type.quoted());
                let types = |exprs: &[Expr]| exprs.iter().map(|expr| expr.data_type().quoted()).join(", ");
                mismatch("IN_SUBQUERY_DATA_TYPE_MISMATCH", sql(), problem)
                    .with("mismatchedColumns", format_args!("({}, {})", value.quoted(), column.name))
                    .with("leftType", types(tested))
                    .with("rightType", types(&selected))
            })?;
            check_orderable(value)?;
            Ok(common)
        });
        common.collect()
    }
}
