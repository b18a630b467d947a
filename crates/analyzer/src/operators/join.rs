//! Joins: with a condition, by column names, and lateral.

use firesteel_plan::expr::{ColumnSet, Features, SubqueryKind};
use firesteel_plan::logical::JoinType;
use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Expr, Node, Plan, Result, deep, fail};
use firesteel_syntax::tree::JoinCriteria;
use firesteel_syntax::{Ident, Query, Term};
use itertools::Itertools;

use crate::Analyzer;
use crate::checks::{check_row_wise, check_subqueries, nondeterministic, unsupported_subquery};
use crate::names::{Access, Attribute, Names};
use crate::resolved::Resolved;
use crate::scope::{Need, Scope};

impl Analyzer<'_> {
    pub(super) fn join(
        &mut self,
        left: &Query,
        right: &Query,
        join_type: &JoinType,
        criteria: &JoinCriteria,
    ) -> Result<Resolved> {
        let (left, right) = (self.operator(left)?, self.operator(right)?);
        let term = match criteria {
            JoinCriteria::None => None,
            JoinCriteria::On(term) => Some(term),
            JoinCriteria::Using(names) => return self.join_using(&left, &right, join_type, names),
            JoinCriteria::Natural => {
                let names = left.plan.output().iter().map(|column| &column.name);
                let shared = names.filter(|name| !right.names.called(name, self.settings()).is_empty());
                return self.join_using(&left, &right, join_type, &shared.unique().cloned().collect_vec());
            }
        };
        let (condition, [left_plan, right_plan]) = self.join_condition(term, &left, &right)?;
        if let Some(condition) = &condition {
            check_plain_condition(condition, &left_plan, &right_plan)?;
        }
        Ok(Resolved::trimmed(
            left_plan.join(&right_plan, join_type.clone(), condition),
            joined(&left, &right, join_type),
        ))
    }

    /// The condition, and both inputs with the hidden columns that it uses.
    fn join_condition(
        &mut self,
        term: Option<&Term>,
        left: &Resolved,
        right: &Resolved,
    ) -> Result<(Option<Expr>, [Plan; 2])> {
        let mut plans = [left.plan.clone(), right.plan.clone()];
        let Some(term) = term else { return Ok((None, plans)) };
        let inputs = vec![left.clone(), right.clone()];
        let scope =
            Scope { inputs, hosts_outer_aggregates: true, ..Scope::of_names(joined(left, right, &JoinType::Inner)) };
        let condition = self.term(term, &scope)?;
        if *condition.data_type() != DataType::Boolean {
            fail!(
                Analysis,
                "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE",
                "The join condition {joinCondition} is of type {conditionType}, not BOOLEAN.",
                joinCondition = condition.quoted(),
                conditionType = condition.data_type().quoted()
            );
        }
        check_row_wise("Join", &condition)?;
        for need in scope.needs.take() {
            let Need::Hidden(column) = need else { return Err(nondeterministic(&condition)) };
            plans = plans.map(|plan| self.expose(&plan, &column).unwrap_or(plan));
        }
        Ok((Some(condition), plans))
    }

    /// Each key appears once, first. The inputs' own keys stay reachable through their table names.
    fn join_using(
        &mut self,
        left: &Resolved,
        right: &Resolved,
        join_type: &JoinType,
        names: &[Ident],
    ) -> Result<Resolved> {
        let (left_keys, right_keys) = (self.using_keys(left, names, "left")?, self.using_keys(right, names, "right")?);
        let pairs = left_keys.iter().zip(&right_keys);
        let conditions: Vec<Expr> =
            pairs.clone().map(|(a, b)| self.equal(a.expr.clone(), b.expr.clone())).try_collect()?;
        let plan = left.plan.join(&right.plan, join_type.clone(), Expr::all(conditions));
        let all = joined(left, right, join_type);
        let padded = |key: &Attribute| all.visible_by_id(key.column.id).cloned();
        let (mut list, mut visible, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
        for (a, b) in pairs.map(|(a, b)| (padded(a), padded(b))) {
            let (shown, others) = match (join_type, a, b) {
                (JoinType::FullOuter, Some(a), Some(b)) => {
                    let item = self.call("coalesce", [a.expr.clone(), b.expr.clone()])?.alias(a.column.name.clone());
                    visible.push(Attribute::new(&item.column));
                    list.push(item);
                    (None, [Some(a), Some(b)])
                }
                (JoinType::RightOuter, a, b) => (b, [a, None]),
                (_, a, b) => (a, [b, None]),
            };
            list.extend(shown.iter().map(Attribute::named));
            visible.extend(shown);
            hidden.extend(others.into_iter().flatten().map(|key| Attribute { access: Access::Qualified, ..key }));
        }
        let keys: ColumnSet = left_keys.iter().chain(&right_keys).map(|key| key.column.id).collect();
        let rest = all.visible.iter().filter(|attribute| !keys.contains(&attribute.column.id));
        list.extend(rest.clone().map(Attribute::named));
        visible.extend(rest.cloned());
        hidden.extend(all.hidden.iter().cloned());
        Ok(Resolved::new(plan.project(list), Names::new(visible, hidden)))
    }

    fn equal(&mut self, left: Expr, right: Expr) -> Result<Expr> {
        self.term(&Term::operator("=", vec![left.into(), right.into()]), &Scope::default())
    }

    fn using_keys(&self, input: &Resolved, names: &[Ident], side: &str) -> Result<Vec<Attribute>> {
        let key = |name: &Ident| match input.names.called(name, self.settings()).first() {
            Some(key) => Ok((*key).clone()),
            None => fail!(
                Analysis,
                "UNRESOLVED_USING_COLUMN_FOR_JOIN",
                "The {side} side of the join has no column {colName}, only [{suggestion}].",
                side = side,
                colName = quote(name),
                suggestion = input.plan.output().iter().map(|column| quote(&column.name)).sorted().join(", ")
            ),
        };
        names.iter().map(key).collect()
    }

    pub(super) fn lateral_join(
        &mut self,
        left: &Query,
        right: &Query,
        join_type: &JoinType,
        condition: Option<&Term>,
    ) -> Result<Resolved> {
        let left = self.operator(left)?;
        let scope = Scope::over(&left);
        let subquery = self.correlated(right, &scope)?;
        let right = subquery.body.clone();
        let (condition, [left_plan, right_plan]) = self.join_condition(condition, &left, &right)?;
        if right_plan.has(Features::NONDETERMINISTIC)
            && !is_python_table_function(&right_plan)
            && !has_one_row_at_most(&left_plan)
        {
            let problem = "a lateral subquery must be deterministic if the left side may have several rows";
            return Err(unsupported_subquery("NON_DETERMINISTIC_LATERAL_SUBQUERIES", problem));
        }
        if let Some(condition) = condition.as_ref().filter(|condition| !condition.is_deterministic()) {
            let problem = "the condition of a lateral join must be deterministic";
            let error = unsupported_subquery("LATERAL_JOIN_CONDITION_NON_DETERMINISTIC", problem);
            return Err(error.with("condition", condition.quoted()));
        }
        let subquery = subquery.into_expr(SubqueryKind::Lateral, right_plan, Vec::new());
        let node = Node::LateralJoin { subquery, join_type: join_type.clone(), condition };
        let mut names = joined(&left, &right, join_type);
        names.hidden.truncate(left.names.hidden.len());
        Ok(Resolved::trimmed(self.supply(&scope, &left_plan)?.then(node), names))
    }
}

/// The names of a join's output.
fn joined(left: &Resolved, right: &Resolved, join_type: &JoinType) -> Names {
    let side = |left: &[Attribute], right: &[Attribute]| {
        let columns = |attributes: &[Attribute]| attributes.iter().map(|it| it.column.clone()).collect_vec();
        let output = join_type.output(&columns(left), &columns(right));
        left.iter().chain(right).zip(&output).map(|(attribute, column)| attribute.with_column(column)).collect()
    };
    Names::new(side(&left.names.visible, &right.names.visible), side(&left.names.hidden, &right.names.hidden))
}

fn check_plain_condition(condition: &Expr, left: &Plan, right: &Plan) -> Result<()> {
    if !condition.is_deterministic() {
        return Err(nondeterministic(condition));
    }
    check_subqueries("Join", condition, true)?;
    let uses_both = |part: &Expr| {
        let reads = |side: &Plan| part.columns().iter().any(|column| side.output().contains(column));
        part.as_subquery().is_some_and(|(subquery, ..)| !subquery.params.is_empty() && reads(left) && reads(right))
    };
    match condition.find(&uses_both) {
        None => Ok(()),
        Some(_) => Err(unsupported_subquery(
            "UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
            "in a join condition, it cannot be correlated with both sides",
        )),
    }
}

fn has_one_row_at_most(plan: &Plan) -> bool {
    match plan.parts() {
        (Node::OneRow | Node::GlobalLimit(0 | 1), _) => true,
        (Node::Local(relation), _) => relation.data().rows <= 1,
        (Node::Range(range), _) => range.row_count() <= 1,
        (Node::Aggregate { grouping, .. }, _) if grouping.is_empty() => true,
        (Node::Generate(_) | Node::Expand(_) | Node::LateralJoin { .. }, _) => false,
        (_, [input]) => deep(|| has_one_row_at_most(input)),
        _ => false,
    }
}

/// These count as nondeterministic unless they say otherwise, yet Spark lets them be lateral.
fn is_python_table_function(plan: &Plan) -> bool {
    match plan.parts() {
        (Node::Generate(generate), [input]) => generate.generator.has(Features::PYTHON) && input.output().is_empty(),
        (Node::Project(_) | Node::Alias(_), [input]) => deep(|| is_python_table_function(input)),
        _ => false,
    }
}
