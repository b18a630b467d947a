//! An aggregation, kept in parts so that HAVING and ORDER BY can add to what it computes.

use firesteel_plan::expr::{ColumnMap, ColumnSet, Features};
use firesteel_plan::{Column, ColumnId, Error, Expr, Named, Op, Plan, Result, error};
use foldhash::{HashMap, HashSet};

use super::grouping_sets::Expansion;
use super::project::SelectList;
use crate::Analyzer;
use crate::checks::{check_row_wise, is_window, missing_attribute};
use crate::equivalence::equivalent;
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::{is_grouping_call, misplaced_grouping};

#[derive(Clone)]
pub struct Aggregation {
    /// Whose names the terms were resolved against.
    pub input: Resolved,
    /// The rows to group: `input` with what the terms need, beneath the grouping sets' expansion.
    pub(super) source: Plan,
    pub(super) keys: Keys,
    pub(super) expansion: Option<Expansion>,
    /// As written, over `source`.
    pub(super) list: SelectList,
    /// Over `source` too.
    pub(super) having: Option<Expr>,
    /// Spark refuses aggregates in ORDER BY once a projection lies above the aggregation.
    pub(super) is_covered: bool,
}

#[derive(Clone)]
pub(super) struct Keys {
    pub all: Vec<Expr>,
    exact: HashSet<Expr>,
    /// The keys that could be written another way, by the least column that they read.
    compound: HashMap<Option<ColumnId>, Vec<Expr>>,
}

fn least_column(expr: &Expr) -> Option<ColumnId> {
    expr.columns().iter().map(|column| column.id).min()
}

impl Keys {
    pub fn new(all: Vec<Expr>) -> Self {
        let mut compound = HashMap::<_, Vec<Expr>>::default();
        for key in all.iter().filter(|key| !matches!(key.op(), Op::Column(_) | Op::Literal(_))) {
            compound.entry(least_column(key)).or_default().push(key.clone());
        }
        Self { exact: all.iter().cloned().collect(), compound, all }
    }

    /// The key that `expr` is, perhaps written another way.
    pub fn matching<'e>(&'e self, expr: &'e Expr) -> Option<&'e Expr> {
        if self.exact.contains(expr) {
            return Some(expr);
        }
        if self.compound.is_empty() {
            return None;
        }
        self.compound.get(&least_column(expr))?.iter().find(|key| equivalent(key, expr))
    }
}

impl Analyzer<'_> {
    /// `sets` holds, for each grouping set, the positions of its keys.
    pub(super) fn finish_aggregation(
        &mut self,
        keys: Vec<Expr>,
        sets: Option<Vec<Vec<usize>>>,
        list: SelectList,
        scope: &Scope,
        input: &Resolved,
    ) -> Result<Resolved> {
        let mut aggregation = Aggregation {
            input: input.clone(),
            source: self.supply_grouped(scope, &input.plan, &keys)?,
            expansion: sets.map(|sets| self.expansion(&keys, sets)).transpose()?,
            keys: Keys::new(keys),
            is_covered: list.has(Features::WINDOW),
            list: SelectList::default(),
            having: None,
        };
        let own = list.own_columns();
        aggregation.list = list
            .try_map(&mut |expr| self.per_group(&aggregation, expr, &own, &|column| aggregation.ungrouped(column)))?;
        Ok(input.aggregated(self.build_aggregation(&aggregation), aggregation))
    }

    /// Rewrites `expr` so that outside aggregate calls it reads only grouping keys, each written exactly as the
    /// `Aggregate` operator has it, and the columns in `allowed`. Any other column is given to `stray`.
    pub(super) fn per_group(
        &self,
        aggregation: &Aggregation,
        expr: &Expr,
        allowed: &ColumnSet,
        stray: &dyn Fn(&Expr) -> Error,
    ) -> Result<Expr> {
        let recurse = &mut |part: &Expr| self.per_group(aggregation, part, allowed, stray);
        if is_grouping_call(expr) {
            return self.with_grouping_values(aggregation, expr);
        }
        if expr.is_aggregate() {
            return self.aggregate_over_source(aggregation, expr, allowed);
        }
        if let Some(key) = aggregation.keys.matching(expr) {
            return Ok(aggregation.expansion.as_ref().map_or_else(|| key.clone(), |it| it.column_of(key, expr)));
        }
        match expr.parts() {
            (Op::Column(column), _) if !allowed.contains(&column.id) => Err(stray(expr)),
            (Op::Lambda(params), _) => {
                let allowed = allowed.iter().copied().chain(params.iter().map(|param| param.id)).collect();
                expr.try_map_args(&mut |body| self.per_group(aggregation, body, &allowed, stray))
            }
            (Op::Window(_), [call, keys @ ..]) => {
                let call = call.try_map_args(recurse);
                Ok(expr.with_args([call].into_iter().chain(keys.iter().map(recurse)).collect::<Result<_>>()?))
            }
            _ => expr.try_map_args(recurse),
        }
    }

    /// An aggregate call reads the rows before they are grouped, so it cannot use the columns in `later`.
    fn aggregate_over_source(&self, aggregation: &Aggregation, call: &Expr, later: &ColumnSet) -> Result<Expr> {
        let is_missing = |column: &&Column| later.contains(&column.id) && !aggregation.source.output().contains(column);
        if let Some(column) = call.columns().into_iter().find(is_missing) {
            return Err(missing_attribute(&column.expr()));
        }
        self.with_grouping_values(aggregation, call)
    }

    fn with_grouping_values(&self, aggregation: &Aggregation, expr: &Expr) -> Result<Expr> {
        if is_grouping_call(expr) {
            let expansion = aggregation.expansion.as_ref().ok_or_else(misplaced_grouping)?;
            return self.grouping_value(expr, &aggregation.keys, expansion);
        }
        if !expr.has(Features::AGGREGATE) {
            return Ok(expr.clone());
        }
        expr.try_map_args(&mut |arg| self.with_grouping_values(aggregation, arg))
    }

    pub(super) fn build_aggregation(&self, aggregation: &Aggregation) -> Plan {
        let Aggregation { source, list, having, .. } = aggregation;
        let (source, keys) = match &aggregation.expansion {
            Some(expansion) => expansion.build(source),
            None => (source.clone(), aggregation.keys.all.clone()),
        };
        let is_plain = list.is_plain();
        let mut computed = Computed::new(self, &keys, if is_plain { list.items.clone() } else { Vec::new() });
        let upper = (!is_plain).then(|| list.map(&mut |expr| computed.reference(expr)));
        let condition = having.as_ref().map(|condition| computed.reference(condition));
        let items = computed.items;
        let has_extras = items.len() > list.items.len();
        let plan = source.aggregate(keys.clone(), items);
        let plan = condition.into_iter().fold(plan, |plan, condition| plan.filter(condition));
        match upper {
            Some(upper) => upper.build(&plan),
            None if has_extras => plan.select(list.items.iter().map(|item| &item.column)),
            None => plan,
        }
    }

    /// Rewrites `exprs`, which may aggregate and use keys that are not selected, over a wider aggregation.
    pub(super) fn widen_aggregation(&self, input: &Resolved, scope: &Scope, exprs: &mut [Expr]) -> Result<Plan> {
        let Some(aggregation) = &input.aggregation else { return self.supply(scope, &input.plan) };
        let output = input.plan.output_set();
        if exprs.iter().all(|expr| !expr.has(Features::AGGREGATE) && expr.reads_only(&output)) {
            return self.supply(scope, &input.plan);
        }
        let mut wider = Aggregation { source: self.supply(scope, &aggregation.source)?, ..(**aggregation).clone() };
        let unresolved = |column: &Expr| self.out_of_reach(column, input);
        let keys = aggregation.grouping();
        let mut computed = Computed::new(self, &keys, aggregation.list.items.clone());
        if aggregation.is_covered {
            aggregation.check_reachable(exprs, &output, &unresolved)?;
        }
        for expr in exprs {
            *expr = computed.reference(&self.per_group(aggregation, expr, &output, &unresolved)?);
        }
        wider.list.items = computed.items;
        Ok(self.build_aggregation(&wider))
    }

    /// The error for a column of the aggregation's input that a clause above it cannot use.
    pub(super) fn out_of_reach(&self, column: &Expr, aggregated: &Resolved) -> Error {
        let name = [self.name_of(column).into()];
        aggregated.names.find(&name, self.settings()).err().unwrap_or_else(|| aggregated.names.unresolved(&name))
    }
}

impl Aggregation {
    /// The keys as the `Aggregate` operator has them.
    pub(super) fn grouping(&self) -> Vec<Expr> {
        self.expansion.as_ref().map_or_else(|| self.keys.all.clone(), Expansion::grouping)
    }

    /// What each item of the select list computes, with the aliases that it uses written out.
    pub(super) fn definitions(&self) -> ColumnMap<Expr> {
        let mut definitions = ColumnMap::default();
        for item in self.list.items.iter().filter(|item| item.is_alias()) {
            definitions.insert(item.column.id, item.expr.substitute(&definitions));
        }
        definitions
    }

    /// Through a projection, a sort reaches only the keys that are plain columns.
    fn check_reachable(&self, exprs: &[Expr], output: &ColumnSet, stray: &dyn Fn(&Expr) -> Error) -> Result<()> {
        let is_reachable = |column: &&Column| output.contains(&column.id) || self.keys.exact.contains(&column.expr());
        let exprs = exprs.iter().filter(|expr| expr.find(&is_grouping_call).is_none());
        match exprs.clone().flat_map(Expr::columns).find(|column| !is_reachable(column)) {
            Some(column) => Err(stray(&column.expr())),
            None => exprs.clone().try_for_each(|expr| check_row_wise("Sort", expr)),
        }
    }

    fn ungrouped(&self, column: &Expr) -> Error {
        if self.keys.all.is_empty() {
            return error!(
                Analysis,
                "MISSING_GROUP_BY", "A query without GROUP BY cannot select both aggregates and plain columns."
            );
        }
        error!(
            Analysis,
            "MISSING_AGGREGATION",
            "{expression} is neither grouped by nor aggregated. Add it to GROUP BY, or use {expressionAnyValue}.",
            expression = column.quoted(),
            expressionAnyValue = format!("\"any_value({})\"", column.quoted().trim_matches('"'))
        )
    }
}

/// The list of an `Aggregate` operator, which grows by what the operators above it need.
pub(super) struct Computed<'c> {
    analyzer: &'c Analyzer<'c>,
    keys: HashSet<&'c Expr>,
    pub items: Vec<Named>,
    columns: HashMap<Expr, Column>,
}

impl<'c> Computed<'c> {
    pub fn new(analyzer: &'c Analyzer<'c>, keys: &'c [Expr], items: Vec<Named>) -> Self {
        let columns = items.iter().rev().map(|item| (item.expr.clone(), item.column.clone())).collect();
        Self { analyzer, keys: keys.iter().collect(), items, columns }
    }

    /// Rewrites an expression of keys and aggregate calls as one of the operator's output.
    pub fn reference(&mut self, expr: &Expr) -> Expr {
        if expr.is_constant() {
            return expr.clone();
        }
        if let Some(column) = self.columns.get(expr) {
            return column.expr();
        }
        if is_window(expr) {
            let call = expr.args()[0].map_args(&mut |arg| self.reference(arg));
            let keys = expr.args()[1..].iter().map(|key| self.reference(key));
            return expr.with_args([call].into_iter().chain(keys).collect());
        }
        if !expr.is_aggregate() && !self.keys.contains(expr) {
            return expr.map_args(&mut |arg| self.reference(arg));
        }
        let item = expr.as_column().map_or_else(|| self.analyzer.derived(expr.clone()), Named::from);
        self.columns.insert(expr.clone(), item.column.clone());
        self.items.push(item.clone());
        item.column.expr()
    }
}
