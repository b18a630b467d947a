//! What the names in one operator's terms can refer to.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::logical::Generate;
use firesteel_plan::{Column, Expr, Named, Node, Plan, Result, Settings};
use foldhash::HashMap;

use crate::Analyzer;
use crate::names::Names;
use crate::operators::project_windows;
use crate::resolved::Resolved;

#[derive(Clone, Default)]
pub struct Scope {
    pub names: Arc<Names>,
    pub inputs: Vec<Resolved>,
    /// Whether names also reach the columns that operators beneath have dropped.
    pub reaches_below: bool,
    pub grouped: Option<Grouped>,
    pub aliases: Arc<Aliases>,
    /// Innermost last.
    pub lambda_params: Vec<Column>,
    pub in_aggregate: bool,
    /// In WHERE and ON, an aggregate of outer columns belongs to the outer query.
    pub hosts_outer_aggregates: bool,
    /// The operator's name, if it is one in which Spark refuses SQL functions.
    pub without_sql_functions: Option<&'static str>,
    pub needs: Rc<RefCell<Vec<Need>>>,
}

/// In HAVING and ORDER BY, the input of the aggregation.
#[derive(Clone)]
pub struct Grouped {
    pub source: Arc<Names>,
    /// The columns of `source` that win over an output column of the same name.
    pub preferred: Arc<ColumnSet>,
}

/// What an operator's input must be given before its terms can be evaluated.
#[derive(Clone)]
pub enum Need {
    Hidden(Column),
    Value(Named),
    /// A value too, which an aggregation merges with those of neighbouring rows.
    Session(Named),
    Rows(Generate),
    Condition(Expr),
}

/// The items of a select list that later items, or GROUP BY, can name.
#[derive(Clone, Default)]
pub struct Aliases {
    by_name: HashMap<String, Vec<Named>>,
    /// GROUP BY takes the first of equal names, and stands for the item's expression rather than its column.
    pub is_for_grouping: bool,
}

impl Aliases {
    pub fn add(&mut self, item: &Named) {
        self.by_name.entry(item.column.name.to_lowercase()).or_default().push(item.clone());
    }

    pub fn called(&self, name: &str, settings: &Settings) -> Vec<&Named> {
        let candidates = self.by_name.get(&name.to_lowercase()).into_iter().flatten();
        candidates.filter(|item| settings.same_name(&item.column.name, name)).collect()
    }
}

impl Scope {
    pub fn of_names(names: Names) -> Self {
        Self { names: names.into(), ..Self::default() }
    }

    pub fn over(input: &Resolved) -> Self {
        Self { names: input.names.clone(), inputs: vec![input.clone()], ..Self::default() }
    }

    /// For a sort or a filter, which may use columns and aggregates that are not in its input.
    pub fn reaching_below(input: &Resolved) -> Self {
        let grouped = input
            .aggregation
            .as_ref()
            .map(|aggregation| Grouped { source: aggregation.input.names.clone(), preferred: Arc::default() });
        Self { reaches_below: grouped.is_none(), grouped, ..Self::over(input) }
    }

    pub fn need(&self, need: Need) {
        self.needs.borrow_mut().push(need);
    }

    /// Has `value` computed once for each input row, beneath the operator.
    pub fn hoist(&self, value: &Expr, name: &str) -> Expr {
        let item = value.alias(name);
        let reference = item.column.expr();
        self.need(Need::Value(item));
        reference
    }
}

impl Analyzer<'_> {
    /// Adds to `input` what the terms resolved in `scope` need.
    pub(crate) fn supply(&self, scope: &Scope, input: &Plan) -> Result<Plan> {
        self.supply_grouped(scope, input, &[])
    }

    /// The same, for an aggregation by `keys`.
    pub(crate) fn supply_grouped(&self, scope: &Scope, input: &Plan, keys: &[Expr]) -> Result<Plan> {
        let appended =
            |plan: &Plan, item| project_windows(plan, plan.output().iter().map(Named::from).chain([item]).collect());
        scope.needs.take().into_iter().try_fold(input.clone(), |plan, need| {
            Ok(match need {
                Need::Hidden(column) => self
                    .expose(&plan, &column)
                    .ok_or_else(|| scope.names.unresolved(std::slice::from_ref(&column.name)))?,
                Need::Session(item) if keys.contains(&item.column.expr()) => {
                    let own = item.expr.alias("session");
                    let others: Vec<Expr> = keys.iter().filter(|key| **key != item.column.expr()).cloned().collect();
                    let merged = item.with_expr(self.merged_session(&own.column.expr(), &others)?);
                    appended(&appended(&plan, own), merged)
                }
                Need::Value(item) | Need::Session(item) => appended(&plan, item),
                Need::Rows(generate) => plan.then(Node::Generate(generate)),
                Need::Condition(condition) => plan.filter(condition),
            })
        })
    }
}
