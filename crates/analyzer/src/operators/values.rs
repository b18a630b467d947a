//! Inline tables.

use firesteel_plan::expr::Features;
use firesteel_plan::text::quote;
use firesteel_plan::{Batch, Column, DataType, Expr, LocalRelation, Named, Node, Plan, Result, Value, error, fail};
use firesteel_syntax::{Ident, Term};
use itertools::Itertools;

use crate::Analyzer;
use crate::checks::unsupported_subquery;
use crate::resolved::Resolved;
use crate::scope::Scope;

impl Analyzer<'_> {
    pub(super) fn values(&mut self, names: &[Ident], rows: &[Vec<Term>]) -> Result<Resolved> {
        let scope = Scope::default();
        let rows: Vec<Vec<Expr>> = rows.iter().map(|row| self.terms(row, &scope)).try_collect()?;
        if let Some((at, row)) = rows.iter().find_position(|row| row.len() != names.len()) {
            fail!(
                Analysis,
                "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
                "Row {rowIndex} of VALUES has {actualNumCols} values, not {expectedNumCols}.",
                rowIndex = at,
                actualNumCols = row.len(),
                expectedNumCols = names.len()
            );
        }
        rows.iter().flatten().try_for_each(|value| self.check_constant(value))?;
        let output: Vec<Column> =
            names.iter().enumerate().map(|(at, name)| self.values_column(name, at, &rows)).try_collect()?;
        let typed = |row: Vec<Expr>| row.into_iter().zip(&output).map(|(value, to)| self.coerce(value, &to.data_type));
        let rows: Vec<Vec<Expr>> = rows.into_iter().map(|row| typed(row).collect()).try_collect()?;
        if rows.iter().flatten().any(|value| value.has(Features::PER_QUERY)) {
            return Ok(Resolved::leaf(union_of_rows(rows, &output)));
        }
        let rows: Vec<Vec<Value>> =
            rows.iter().map(|row| row.iter().map(|value| self.inline_value(value)).collect()).try_collect()?;
        let data = Batch::from_rows(&output, &rows);
        Ok(Resolved::leaf(LocalRelation::new(output, data).into()))
    }

    fn values_column(&self, name: &Ident, at: usize, rows: &[Vec<Expr>]) -> Result<Column> {
        let types = rows.iter().map(|row| row[at].data_type()).dedup().collect_vec();
        let Some(data_type) = self.common_type_without_text(&types) else {
            fail!(
                Analysis,
                "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
                "The values of column {colName} have no common type.",
                colName = quote(name)
            );
        };
        Ok(Column::fresh(name.clone(), data_type, rows.iter().any(|row| row[at].nullable())))
    }

    /// As in a UNION, except that text does not mix with other types.
    pub(super) fn common_type_without_text(&self, types: &[&DataType]) -> Option<DataType> {
        let is_text = types.iter().filter(|data_type| ***data_type != DataType::Null).map(|it| it.is_string());
        self.library.common_type(types, self.settings()).filter(|_| is_text.clone().all_equal())
    }

    fn inline_value(&self, value: &Expr) -> Result<Value> {
        self.evaluate(value).map_err(|cause| {
            error!(
                Analysis,
                "INVALID_INLINE_TABLE.FAILED_SQL_EXPRESSION_EVALUATION",
                "{sqlExpr} in VALUES failed: {cause}",
                sqlExpr = value.quoted()
            )
        })
    }

    fn check_constant(&self, value: &Expr) -> Result<()> {
        if value.has(Features::SUBQUERY) {
            return Err(unsupported_subquery("SCALAR_SUBQUERY_IN_VALUES", "VALUES cannot hold one"));
        }
        if !value.is_constant() {
            fail!(
                Analysis,
                "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
                "VALUES takes only constants, and {expr} is not one.",
                expr = format!("\"{}\"", self.name_of(value))
            );
        }
        Ok(())
    }
}

/// For rows such as `(current_date())`, which are computed anew for each run of the query.
fn union_of_rows(rows: Vec<Vec<Expr>>, output: &[Column]) -> Plan {
    let plans = rows.into_iter().map(|row| {
        let list = row.into_iter().zip(output).map(|(expr, column)| Named { expr, column: column.with_fresh_id() });
        Plan::leaf(Node::OneRow).project(list.collect())
    });
    plans.exactly_one().unwrap_or_else(|plans| Plan::new(Node::Union, plans.collect()))
}
