//! How many rows a plan gives, and how many distinct values its columns have. Estimates never change a result.

mod joins;
mod selectivity;
mod tables;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Features};
use firesteel_plan::{Column, Expr, Named, Node, Plan, Result, Tree, deep};
use foldhash::HashMap;
use itertools::Itertools;
pub(crate) use joins::{key_selectivity, matched_share, surviving_share};

use crate::Optimizer;

use crate::rules::expressions::casts::widened;

/// For rows that nothing is known of.
const UNKNOWN_ROWS: f64 = 1000.0;
/// Rows that a generator makes from one.
const GENERATED_ROWS: f64 = 4.0;

#[derive(Clone, Default)]
pub(crate) struct Estimate {
    pub rows: f64,
    pub columns: ColumnMap<Values>,
}

/// The values of one column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Values {
    pub distinct: f64,
    /// The distinct values before any filter or join.
    pub domain: f64,
    /// The rows of the table that it comes from.
    pub table_rows: f64,
    /// The least and greatest stored value in that table.
    pub range: Option<(f64, f64)>,
    pub null_share: f64,
}

impl Values {
    fn spread(distinct: f64, table_rows: f64) -> Self {
        let distinct = distinct.max(1.0);
        Self { distinct, domain: distinct, table_rows, range: None, null_share: 0.0 }
    }
}

impl Estimate {
    fn of_rows(rows: f64) -> Self {
        Self { rows, columns: ColumnMap::default() }
    }

    /// What is known of an expression that has about the values of one column.
    fn known(&self, expr: &Expr) -> Option<Values> {
        if let Some(column) = widened(expr).filter(|_| expr.data_type().is_integral()).unwrap_or(expr).as_column() {
            return self.columns.get(&column.id).copied();
        }
        match expr.columns().as_slice() {
            [] if expr.is_constant() => Some(Values::spread(1.0, 1.0)),
            [column] if !expr.has(Features::AGGREGATE) => {
                let values = self.columns.get(&column.id)?;
                let coarseness = if expr.args_of("year").is_some() { 365.0 } else { 1.0 };
                let (distinct, domain) = ((values.distinct / coarseness).ceil(), (values.domain / coarseness).ceil());
                Some(Values { distinct, domain, range: None, ..*values })
            }
            _ => None,
        }
    }

    /// Takes every value to be distinct if nothing is known.
    pub fn values(&self, expr: &Expr) -> Values {
        self.known(expr).unwrap_or_else(|| Values::spread(self.rows, self.rows))
    }

    /// How many combinations of `keys` there are.
    pub fn groups(&self, keys: &[Expr]) -> f64 {
        // Columns of one table have no more combinations than it has rows.
        let by_table = keys.iter().map(|key| self.values(key)).into_group_map_by(|values| values.table_rows.to_bits());
        let of_table = |columns: &Vec<Values>| {
            let most = columns.iter().map(|values| values.distinct).fold(1.0, f64::max);
            let is_key = most * 2.0 > columns[0].table_rows;
            if is_key {
                most
            } else {
                columns.iter().map(|values| values.distinct).product::<f64>().min(columns[0].table_rows)
            }
        };
        let possible: f64 = by_table.values().map(of_table).product();
        possible.min(self.rows).max(1.0)
    }

    /// The estimate after a random choice of rows leaves `share` of them.
    fn thinned(&self, share: f64) -> Self {
        let mut thinned = Self { rows: self.rows * share, columns: self.columns.clone() };
        for values in thinned.columns.values_mut().filter(|_| share < 1.0) {
            let copies = (self.rows / values.distinct).max(1.0);
            values.distinct = (values.distinct * (1.0 - (1.0 - share).powf(copies))).max(1.0);
        }
        thinned
    }

    fn at_most(&self, rows: f64) -> Self {
        self.thinned((rows / self.rows).min(1.0))
    }

    fn projected(&self, list: &[Named], rows: f64) -> Self {
        let known = |item: &Named| Some((item.column.id, self.known(&item.expr)?));
        let columns = list.iter().filter(|_| !self.columns.is_empty()).filter_map(known);
        Self {
            rows,
            columns: columns
                .map(|(id, values)| (id, Values { distinct: values.distinct.min(rows.max(1.0)), ..values }))
                .collect(),
        }
    }

    fn renamed(&self, from: &[Column], to: &[Column]) -> Self {
        let columns = from.iter().zip(to).filter_map(|(from, to)| Some((to.id, *self.columns.get(&from.id)?)));
        Self { rows: self.rows, columns: columns.collect() }
    }

    /// The rows of both.
    fn absorb(&mut self, other: Self) {
        self.rows += other.rows;
        for (id, new) in other.columns {
            let values = self.columns.entry(id).or_insert(Values { distinct: 0.0, ..new });
            // Constants tell the inputs apart. Other columns are taken to draw on the same values.
            let distinct = if new.domain == 1.0 { values.distinct + 1.0 } else { values.distinct.max(new.distinct) };
            let table_rows = values.table_rows.max(new.table_rows).max(distinct);
            *values = Values { distinct, domain: values.domain.max(new.domain).max(distinct), table_rows, ..*values };
        }
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    /// By the address of a plan, which is kept alive so that no other takes the address.
    done: RefCell<HashMap<usize, (Plan, Arc<Estimate>)>>,
    definitions: RefCell<ColumnMap<Plan>>,
    /// Whether to read footers and samples.
    is_large: Cell<bool>,
}

impl Optimizer<'_> {
    /// Must see the whole plan before any part of it is estimated. Says whether the plan is large.
    pub(crate) fn prepare_estimates(&self, root: &Plan) -> Result<bool> {
        let is_large = self.is_large(root)?;
        self.estimates.is_large.set(is_large);
        for node in root.walk() {
            if let (Node::CteDef(id), [body]) = node.parts() {
                self.estimates.definitions.borrow_mut().insert(*id, body.clone());
            }
        }
        Ok(is_large)
    }

    pub(crate) fn estimate(&self, plan: &Plan) -> Arc<Estimate> {
        if let Some((_, estimate)) = self.estimates.done.borrow().get(&plan.address()) {
            return estimate.clone();
        }
        let estimate = deep(|| self.derive(plan));
        self.estimates.done.borrow_mut().insert(plan.address(), (plan.clone(), estimate.clone()));
        estimate
    }

    fn derive(&self, plan: &Plan) -> Arc<Estimate> {
        let of = |input: &Plan| self.estimate(input);
        let scaled =
            |input: &Plan, factor: f64| Estimate { rows: of(input).rows * factor, ..Estimate::clone(&of(input)) };
        Arc::new(match plan.parts() {
            (Node::OneRow, _) => Estimate::of_rows(1.0),
            (Node::Local(relation), _) => Estimate::of_rows(relation.data().rows as f64),
            (Node::Range(range), _) => tables::of_range(range),
            (Node::Relation { relation, output }, _) => tables::of_files(relation, output, self),
            (Node::CteRef { id, output }, _) => {
                let body = self.estimates.definitions.borrow().get(id).cloned();
                body.map_or(Estimate::of_rows(UNKNOWN_ROWS), |body| of(&body).renamed(body.output(), output))
            }
            (Node::Filter(condition), [input]) => {
                let mut conditions = condition.conjuncts();
                let sampled = tables::sampled_share(input, &mut conditions, self);
                of(input).filtered(&conditions).thinned(sampled)
            }
            (Node::Project(list), [input]) => of(input).projected(list, of(input).rows),
            (Node::Aggregate { grouping, list }, [input]) => of(input).projected(list, of(input).groups(grouping)),
            (Node::Join(join), [left, right]) => joins::of_join(join, &of(left), &of(right), &left.output_set()),
            (Node::Union, arms) => arms.iter().fold(Estimate::default(), |mut all, arm| {
                all.absorb(of(arm).renamed(arm.output(), plan.output()));
                all
            }),
            (Node::GlobalLimit(rows) | Node::LocalLimit(rows) | Node::Tail(rows), [input]) => {
                of(input).at_most(*rows as f64)
            }
            (Node::Sample(sample), [input]) => of(input).thinned(sample.upper - sample.lower),
            (Node::Expand(expand), [input]) => scaled(input, expand.projections.len() as f64),
            (Node::Generate(_), [input]) => scaled(input, GENERATED_ROWS),
            (Node::UnionLoop(_), _) | (_, []) => Estimate::of_rows(UNKNOWN_ROWS),
            (_, [.., last]) => return of(last),
        })
    }
}
