//! Turns subqueries into joins. Only uncorrelated scalar ones remain.
//!
//! The innermost go first, and to each the outer references of the subqueries around it are plain constants. A
//! subquery's correlated conditions are moved into the join where they can be (`lift`). Any other subquery is
//! computed once for each distinct value of its parameters (`domain`).

mod domain;
mod lateral;
mod legacy;
mod lift;

use std::sync::Arc;

use firesteel_plan::expr::{ColumnMap, Comparison, Features, Subquery, SubqueryKind};
use firesteel_plan::logical::{Join, JoinType};
use firesteel_plan::{Column, ColumnId, DataType, Expr, Node, Op, Plan, Result, Tree, fail};
use foldhash::HashMap;

use crate::Optimizer;
use crate::aggregates::{Steps, value_of_no_rows};
use crate::plans::{extended, filtered, is_inner, join_conjuncts, max_rows, selected};
use crate::predicates::is_null_literal;
use crate::rules::ctes::with_definitions;

pub(crate) fn rewrite(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if !plan.has(Features::SUBQUERY) {
        return Ok(plan.clone());
    }
    plan.try_rewrite_up(&mut |node| rewrite_node(node, optimizer).map(Some))
}

/// Whether `expr` holds a subquery that the executor cannot run as it is.
fn needs_rewriting(expr: &Expr) -> bool {
    let cannot_stay = |expr: &Expr| {
        expr.as_subquery().is_some_and(|(subquery, ..)| {
            subquery.kind != SubqueryKind::Scalar || !subquery.params.is_empty() || lone_value(&subquery.plan).is_some()
        })
    };
    expr.has(Features::SUBQUERY) && expr.find(&cannot_stay).is_some()
}

/// The expression of a subquery that reads no table, unless it must be evaluated just once.
fn lone_value(plan: &Plan) -> Option<&Expr> {
    let (Node::Project(list), [input]) = plan.parts() else { return None };
    let may_repeat = plan.has(Features::OUTER) || !plan.has(Features::NONDETERMINISTIC | Features::PYTHON);
    list.first().filter(|_| may_repeat && matches!(input.node(), Node::OneRow)).map(|item| &item.expr)
}

fn rewrite_node(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if !plan.has(Features::SUBQUERY) || !plan.node().exprs().into_iter().any(needs_rewriting) {
        return Ok(plan.clone());
    }
    let result = match plan.parts() {
        (Node::Filter(condition), [input]) => rewrite_filter(condition, input, optimizer)?,
        (Node::Join(join), [left, right]) => rewrite_join(join, [left, right], optimizer)?,
        (Node::LateralJoin { subquery, join_type, condition }, [input]) => {
            Outer::extend(input, optimizer, |outer| lateral::join(outer, subquery, join_type, condition.as_ref()))?
        }
        (Node::Aggregate { grouping, list }, [input]) => {
            let steps = Steps::of(grouping, list);
            let grouped = steps.grouped(input);
            rewrite_node(&rewrite_over_input(&grouped, optimizer)?.project(steps.results), optimizer)?
        }
        _ => rewrite_over_input(plan, optimizer)?,
    };
    Ok(selected(&result, plan.output()))
}

fn rewrite_over_input(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    Outer::extend(&plan.inputs()[0], optimizer, |outer| {
        let node = plan.try_map_exprs(&mut |expr| outer.replace_subqueries(expr))?;
        Ok(node.with_inputs(vec![outer.plan.clone()]))
    })
}

fn rewrite_filter(condition: &Expr, input: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    let (with_subqueries, plain): (Vec<Expr>, _) = condition.conjuncts().into_iter().partition(needs_rewriting);
    Outer::extend(&filtered(input, plain), optimizer, |outer| {
        for term in &with_subqueries {
            let (inner, negated) = if let (Op::Not, [inner]) = term.parts() { (inner, true) } else { (term, false) };
            if is_test(inner) && needs_join(inner) {
                let inner = inner.try_map_args(&mut |arg| outer.replace_subqueries(arg))?;
                outer.join_test(&inner, if negated { JoinType::LeftAnti } else { JoinType::LeftSemi }, negated)?;
            } else {
                let condition = outer.replace_subqueries(term)?;
                outer.plan = outer.plan.filter(condition);
            }
        }
        Ok(outer.plan.clone())
    })
}

/// Whether this very node is EXISTS or IN.
fn is_test(expr: &Expr) -> bool {
    expr.as_subquery().is_some_and(|(subquery, ..)| matches!(subquery.kind, SubqueryKind::Exists | SubqueryKind::In))
}

/// Whether a test has a different answer for each row, and is not about a literal NULL.
fn needs_join(test: &Expr) -> bool {
    match test.as_subquery() {
        Some((subquery, [], _)) => subquery.plan.has(Features::OUTER),
        Some((_, [tested], _)) => !is_null_literal(tested),
        _ => true,
    }
}

/// Each subquery in an outer join's condition is joined to the input that it reads.
fn rewrite_join(join: &Join, inputs: [&Plan; 2], optimizer: &Optimizer) -> Result<Plan> {
    let joined = |condition, inputs| Plan::new(Node::Join(Join { condition, ..join.clone() }), inputs);
    let mut inputs = inputs.map(Plan::clone).to_vec();
    if is_inner(&join.join_type) {
        let (above, on): (Vec<Expr>, Vec<Expr>) = join_conjuncts(join).into_iter().partition(needs_rewriting);
        return rewrite_node(&filtered(&joined(Expr::all(on), inputs), above), optimizer);
    }
    let condition = join
        .condition
        .as_ref()
        .map(|condition| join_to_sides(&legacy::three_valued(condition, optimizer.settings), &mut inputs, optimizer));
    Ok(joined(condition.transpose()?, inputs))
}

fn join_to_sides(expr: &Expr, inputs: &mut [Plan], optimizer: &Optimizer) -> Result<Expr> {
    if !needs_rewriting(expr) {
        return Ok(expr.clone());
    }
    if let Some(input) = inputs.iter_mut().find(|input| expr.reads_only(&input.output_set())) {
        let value = expr.alias("subquery");
        let column = value.column.expr();
        *input = rewrite_node(&extended(input, [value]), optimizer)?;
        return Ok(column);
    }
    if expr.as_subquery().is_some() {
        fail!(
            Analysis,
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
            "A subquery in an outer join's condition may read only one of the inputs: {subqueryExpression}.",
            subqueryExpression = expr.quoted()
        );
    }
    expr.try_map_args(&mut |arg| join_to_sides(arg, inputs, optimizer))
}

/// The values that a subquery's parameters take.
struct Bindings<'a> {
    params: &'a [Column],
    values: &'a [Expr],
}

impl Bindings<'_> {
    fn apply(&self, expr: &Expr) -> Expr {
        let values: ColumnMap<&Expr> = self.params.iter().map(|param| param.id).zip(self.values).collect();
        expr.replace(&mut |part| match part.op() {
            Op::Outer(param) => values.get(&param.id).copied().cloned(),
            _ => (!part.has(Features::OUTER)).then(|| part.clone()),
        })
    }
}

/// The rows that subqueries are evaluated for, as joins are added to them.
struct Outer<'a> {
    optimizer: &'a Optimizer<'a>,
    /// Before any join.
    rows: Plan,
    plan: Plan,
    values: HashMap<Expr, Expr>,
    rereads_rows: bool,
}

impl<'a> Outer<'a> {
    fn extend(input: &Plan, optimizer: &'a Optimizer, build: impl Fn(&mut Self) -> Result<Plan>) -> Result<Plan> {
        let over = |rows: &Plan| Self {
            optimizer,
            rows: rows.clone(),
            plan: rows.clone(),
            values: HashMap::default(),
            rereads_rows: false,
        };
        let mut outer = over(input);
        let result = build(&mut outer)?;
        if !outer.rereads_rows || !must_be_kept(input) {
            return Ok(result);
        }
        let id = ColumnId::fresh();
        let kept = Plan::leaf(Node::CteRef { id, output: input.output().to_vec() });
        Ok(with_definitions(vec![input.with_fresh_ids().then(Node::CteDef(id))], build(&mut over(&kept))?))
    }

    /// `expr`, over the columns of joins that this adds.
    fn replace_subqueries(&mut self, expr: &Expr) -> Result<Expr> {
        if !needs_rewriting(expr) {
            return Ok(expr.clone());
        }
        if let Some(value) = self.values.get(expr) {
            return Ok(value.clone());
        }
        let (inner, negated) = match expr.parts() {
            (Op::Not, [inner]) if is_test(inner) => (inner, true),
            _ => (expr, false),
        };
        let inner = inner.try_map_args(&mut |arg| self.replace_subqueries(arg))?;
        let value = match inner.as_subquery() {
            None => return Ok(inner),
            Some((subquery, _, values)) if subquery.kind == SubqueryKind::Scalar => {
                self.scalar(&subquery.plan, &Bindings { params: &subquery.params, values })?
            }
            Some(_) => self.test(&inner, negated)?,
        };
        self.values.insert(expr.clone(), value.clone());
        Ok(value)
    }

    /// The value of EXISTS or IN. As in Spark, it is false where SQL says unknown, unless a literal NULL is tested.
    fn test(&mut self, test: &Expr, negated: bool) -> Result<Expr> {
        let exists = match test.as_subquery() {
            Some((subquery, [], _)) if !subquery.plan.has(Features::OUTER) => {
                uncorrelated(subquery.plan.project(vec![Expr::of(1).alias("col")]).limit(1)).is_not_null()
            }
            Some((_, [tested], _)) if is_null_literal(tested) && legacy::null_is_in_empty(self.optimizer.settings) => {
                Expr::null(DataType::Boolean)
            }
            Some((subquery, [tested], values)) if is_null_literal(tested) => {
                let op = Op::Subquery(Arc::new(Subquery { kind: SubqueryKind::Exists, ..subquery.clone() }));
                let any = self.test(&Expr::new(op, values.to_vec(), DataType::Boolean, false), false)?;
                Expr::case(vec![any, Expr::null(DataType::Boolean), Expr::of(false)])
            }
            _ => {
                let exists = Column::fresh("exists", DataType::Boolean, false);
                self.join_test(test, JoinType::Existence(exists.clone()), negated)?;
                exists.expr()
            }
        };
        Ok(if negated { exists.negated() } else { exists })
    }

    /// With `negated`, a comparison that is unknown counts as a match, since it keeps NOT IN from being true.
    fn join_test(&mut self, test: &Expr, join_type: JoinType, negated: bool) -> Result<()> {
        let Some((subquery, tested, values)) = test.as_subquery() else { return Ok(()) };
        let mut plan = legacy::tested_plan(subquery.plan.with_fresh_ids(), self.optimizer.settings);
        if tested.is_empty() {
            plan = without_effect_on_existence(&plan);
        }

        let tested: Vec<Expr> = tested.iter().map(|value| self.computed_once(value)).collect();
        let matches = tested.iter().zip(plan.output()).map(|(value, column)| {
            let equal = value.compare(Comparison::Equal, &column.expr());
            if negated && equal.nullable() { equal.or(&equal.is_null()) } else { equal }
        });
        let matches: Vec<Expr> = matches.collect();
        let (right, conditions) = self.decorrelate(&plan, &Bindings { params: &subquery.params, values })?;
        self.plan = self.plan.join(&right, join_type, Expr::all([matches, conditions].concat()));
        Ok(())
    }

    /// A join would evaluate `value` for each pair of rows.
    fn computed_once(&mut self, value: &Expr) -> Expr {
        if !value.has(Features::NONDETERMINISTIC | Features::PYTHON) {
            return value.clone();
        }
        let named = value.alias("tested");
        let column = named.column.expr();
        self.plan = extended(&self.plan, [named]);
        column
    }

    fn scalar(&mut self, plan: &Plan, bindings: &Bindings) -> Result<Expr> {
        if let Some(value) = lone_value(plan) {
            return Ok(bindings.apply(value));
        }
        if !plan.has(Features::OUTER) {
            return Ok(uncorrelated(plan.clone()));
        }
        let plan = plan.with_fresh_ids();
        if let (Node::Aggregate { grouping, list }, [input]) = plan.parts()
            && legacy::always_has_row(grouping, self.optimizer.settings)
        {
            let steps = Steps::of(&[], list);
            if let Some((grouped, conditions)) = lift::into_grouping(&[], &steps.calls, input) {
                return self.aggregated(&steps, &grouped, &conditions, bindings);
            }
        }
        let (right, conditions) = self.decorrelate(&plan, bindings)?;
        let is_single = max_rows(&plan).is_some_and(|rows| rows <= 1);
        let join_type = if is_single { JoinType::LeftOuter } else { JoinType::LeftSingle };
        self.plan = self.plan.join(&right, join_type, Expr::all(conditions));
        Ok(plan.output()[0].with_nullable(true).expr())
    }

    /// An outer row that matches no group gets each call's value over no rows: 0 for `count`, not NULL.
    fn aggregated(&mut self, steps: &Steps, grouped: &Plan, conditions: &[Expr], bindings: &Bindings) -> Result<Expr> {
        let condition = Expr::all(conditions.iter().map(|condition| bindings.apply(condition)));
        let matched = Expr::of(true).alias("alwaysTrue");
        let is_unmatched = matched.column.with_nullable(true).expr().is_null();
        self.plan = self.plan.join(&extended(grouped, [matched]), JoinType::LeftOuter, condition);
        let mut values = ColumnMap::default();
        for call in &steps.calls {
            let (padded, empty) =
                (call.column.with_nullable(true).expr(), value_of_no_rows(&call.expr, self.optimizer)?);
            let value = if is_null_literal(&empty) {
                padded
            } else {
                self.optimizer.call("if", vec![is_unmatched.clone(), empty, padded])?
            };
            values.insert(call.column.id, value);
        }
        Ok(bindings.apply(&steps.results[0].expr.substitute(&values)))
    }

    /// An uncorrelated plan that has `plan`'s columns among its own, and the conditions under which one of its
    /// rows is a row of `plan` for an outer row.
    fn decorrelate(&mut self, plan: &Plan, bindings: &Bindings) -> Result<(Plan, Vec<Expr>)> {
        if let Some((plan, conditions)) = lift::lift(plan) {
            return Ok((plan, conditions.iter().map(|condition| bindings.apply(condition)).collect()));
        }
        self.rereads_rows = true;
        domain::evaluate_for_each(plan, &self.rows, bindings, self.optimizer)
    }
}

fn uncorrelated(plan: Plan) -> Expr {
    let data_type = plan.output()[0].data_type.clone();
    let subquery = Subquery { id: ColumnId::fresh(), kind: SubqueryKind::Scalar, plan, params: Vec::new() };
    Expr::new(Op::Subquery(Arc::new(subquery)), Vec::new(), data_type, true)
}

/// Strips the operators that give a row whenever they get one.
fn without_effect_on_existence(mut plan: &Plan) -> Plan {
    loop {
        match plan.parts() {
            (Node::Project(_) | Node::Sort { .. } | Node::GlobalLimit(1..) | Node::LocalLimit(1..), [input]) => {
                plan = input
            }
            (Node::Aggregate { grouping, .. }, [input]) if !grouping.is_empty() => plan = input,
            (Node::Aggregate { .. }, _) => return Plan::leaf(Node::OneRow),
            _ => return plan.clone(),
        }
    }
}

/// Whether a second run of `plan` could give other rows, and it is possible to keep those of the first.
fn must_be_kept(plan: &Plan) -> bool {
    let has = |test: fn(&Node) -> bool| plan.walk().iter().any(|node| test(node.node()));
    let may_vary =
        |node: &Node| matches!(node, Node::GlobalLimit(_) | Node::Offset(_) | Node::Window(_) | Node::Aggregate { .. });
    let is_repeated = plan.has(Features::OUTER) || has(|node| matches!(node, Node::UnionLoopRef { .. }));
    !is_repeated && (plan.has(Features::NONDETERMINISTIC) || has(may_vary))
}
