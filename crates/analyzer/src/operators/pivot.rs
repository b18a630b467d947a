//! PIVOT: a column for each value of a key.

use firesteel_plan::expr::{ColumnSet, Comparison, Direction};
use firesteel_plan::{Callee, DataType, Expr, Named, Node, Op, Plan, Result, fail};
use firesteel_syntax::tree::Pivot;
use firesteel_syntax::{Kind, Term};
use itertools::Itertools;

use super::project::SelectList;
use crate::Analyzer;
use crate::resolved::Resolved;
use crate::scope::Scope;

const DEFAULT_MAX_VALUES: u64 = 10_000;

/// A constant of the key's type, and the name of its column.
type PivotValue = (Expr, String);

impl Analyzer<'_> {
    pub(super) fn pivot(&mut self, pivot: &Pivot, input: &Resolved) -> Result<Resolved> {
        let scope = Scope::over(input);
        let key = self.term(&pivot.column, &scope)?;
        let aggregates = self.select_list(&pivot.aggregates, &scope)?.items;
        let groups = match &pivot.grouping {
            Some(terms) => self.select_list(terms, &scope)?.items,
            None => {
                let exprs = aggregates.iter().map(|item| &item.expr).chain([&key]);
                let used: ColumnSet = exprs.flat_map(Expr::columns).map(|column| column.id).collect();
                input.list().into_iter().filter(|item| !used.contains(&item.column.id)).collect()
            }
        };
        check_pivot(&key, &aggregates)?;
        let source = input.sealed(self.supply(&scope, &input.plan)?);
        let values = match &pivot.values[..] {
            [] => self.distinct_values(&key, &source.plan)?,
            terms => terms.iter().map(|term| self.pivot_value(term, &key, &scope)).try_collect()?,
        };
        let is_simple = |item: &Named| item.column.data_type.is_numeric() || item.column.data_type == DataType::Boolean;
        let plan = match aggregates.iter().all(is_simple) {
            true => self.pivot_in_two_steps(groups, &key, &values, &aggregates, &source)?,
            false => {
                let cell = |condition: &Expr, item: &Named| Ok(filtered(&item.expr, condition));
                self.spread(groups, &key, &values, &aggregates, &source, &cell)?
            }
        };
        Ok(input.sealed(plan))
    }

    /// Aggregates by the key too, and then spreads the few results. A combination without rows is NULL.
    fn pivot_in_two_steps(
        &mut self,
        groups: Vec<Named>,
        key: &Expr,
        values: &[PivotValue],
        aggregates: &[Named],
        source: &Resolved,
    ) -> Result<Plan> {
        let key = key.alias("__pivot_col");
        let keys = groups.iter().chain([&key]).map(|item| item.expr.clone()).collect();
        let items = groups.iter().chain([&key]).chain(aggregates).cloned().collect();
        let list = SelectList { items, ..SelectList::default() };
        let cells = self.finish_aggregation(keys, None, list, &Scope::default(), source)?;
        let (library, settings) = (self.library, self.settings().clone());
        let cell = |condition: &Expr, item: &Named| {
            Ok(filtered(&library.call("first", vec![item.column.expr()], &settings)?, condition))
        };
        let groups = groups.iter().map(|item| Named::from(&item.column)).collect();
        self.spread(groups, &key.column.expr(), values, aggregates, &cells, &cell)
    }

    /// Groups `source`, with a `cell` for each value and aggregate.
    fn spread(
        &mut self,
        mut items: Vec<Named>,
        key: &Expr,
        values: &[PivotValue],
        aggregates: &[Named],
        source: &Resolved,
        cell: &dyn Fn(&Expr, &Named) -> Result<Expr>,
    ) -> Result<Plan> {
        let keys = items.iter().map(|item| item.expr.clone()).collect();
        for ((value, name), item) in values.iter().cartesian_product(aggregates) {
            let name = if aggregates.len() == 1 { name.clone() } else { format!("{name}_{}", item.column.name) };
            items.push(cell(&key.compare(Comparison::NullSafeEqual, value), item)?.alias(name));
        }
        let list = SelectList { items, ..SelectList::default() };
        Ok(self.finish_aggregation(keys, None, list, &Scope::default(), source)?.plan.clone())
    }

    fn pivot_value(&mut self, term: &Term, key: &Expr, scope: &Scope) -> Result<PivotValue> {
        let value = self.term(term, scope)?;
        if !value.is_constant() {
            fail!(
                Analysis,
                "NON_LITERAL_PIVOT_VALUES",
                "A pivot value must be a constant, and {expression} is not.",
                expression = value.quoted()
            );
        }
        let Ok(cast) = self.cast(value.clone(), &key.data_type().as_nullable(), None) else {
            fail!(
                Analysis,
                "PIVOT_VALUE_DATA_TYPE_MISMATCH",
                "The pivot value {value} is of type {valueType}, but the column is of type {pivotType}.",
                value = value.quoted(),
                valueType = value.data_type().to_string(),
                pivotType = key.data_type().to_string()
            );
        };
        let name = if let Kind::Alias(alias) = term.kind() { alias.name.to_string() } else { self.value_name(value)? };
        Ok((Expr::literal(self.evaluate(&cast)?, key.data_type().clone()), name))
    }

    fn value_name(&self, value: Expr) -> Result<String> {
        Ok(self.evaluate(&self.cast(value, &DataType::STRING, None)?)?.as_str().unwrap_or("null").to_owned())
    }

    fn distinct_values(&self, key: &Expr, source: &Plan) -> Result<Vec<PivotValue>> {
        let limit = self.settings().number("spark.sql.pivotMaxValues").unwrap_or(DEFAULT_MAX_VALUES);
        let item = key.alias("value");
        let keys = vec![item.column.expr().sorted(Direction::ASCENDING)];
        let sorted = source.project(vec![item]).then(Node::Distinct).then(Node::Sort { keys, global: true });
        let rows = self.environment.collect(&sorted.limit(limit + 1))?;
        if rows.rows as u64 > limit {
            fail!(
                Analysis,
                "_LEGACY_ERROR_TEMP_1324",
                "The pivot column has more than {limit} values. List them, or raise spark.sql.pivotMaxValues."
            );
        }
        let values = (0..rows.rows).flat_map(|row| rows.row(sorted.output(), row));
        let literals = values.map(|value| Expr::literal(value, key.data_type().clone()));
        literals.map(|value| Ok((value.clone(), self.value_name(value)?))).collect()
    }
}

fn check_pivot(key: &Expr, aggregates: &[Named]) -> Result<()> {
    if !key.data_type().is_orderable() {
        fail!(
            Analysis,
            "INCOMPARABLE_PIVOT_COLUMN",
            "The values of {columnName} cannot be compared, so it cannot be pivoted.",
            columnName = key.quoted()
        );
    }
    for Named { expr, .. } in aggregates {
        if expr.find(&|part| part.is_aggregate() && matches!(part.op(), Op::Python(_))).is_some() {
            fail!(Analysis, "UNSUPPORTED_FEATURE.PANDAS_UDAF_IN_PIVOT", "A pivot cannot use a Python aggregate.");
        }
        let outside = expr.replace(&mut |part| part.is_aggregate().then(|| Expr::null(DataType::Null)));
        if !outside.columns().is_empty() {
            let sql = expr.quoted();
            fail!(
                Analysis,
                "_LEGACY_ERROR_TEMP_1006",
                "A pivot needs aggregates, but {sql} uses a column outside one."
            );
        }
    }
    Ok(())
}

/// Restricts each aggregate call in `expr` to the rows that meet `condition`. `first` and `last` also skip NULLs.
fn filtered(expr: &Expr, condition: &Expr) -> Expr {
    expr.replace(&mut |part| {
        let call = part.as_call().filter(|_| part.is_aggregate())?;
        let present = ["first", "last"].contains(&call.function.name()).then(|| call.args[0].is_not_null());
        let filter = Expr::all([condition.clone()].into_iter().chain(part.aggregate_filter().cloned()).chain(present));
        let callee = Callee { has_filter: true, ..call.callee.clone() };
        let args = call.args.iter().cloned().chain(filter).collect();
        Some(Expr::new(Op::Call(callee.into()), args, part.data_type().clone(), part.nullable()))
    })
}
