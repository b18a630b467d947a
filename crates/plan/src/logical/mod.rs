//! Resolved plans: what the analyzer produces and the optimizer rewrites.

mod fresh;
mod local;
mod node;

use std::convert::Infallible;
use std::sync::Arc;

pub use local::{LocalRelation, Row};
pub use node::{
    CteId, Expand, Generate, GroupLimit, Join, JoinHint, JoinType, Node, Partitioning, Range, Sample, UnionLoop,
};

use crate::expr::{ColumnSet, Features};
use crate::{Column, Expr, Named, deep};

/// An immutable, shared tree that knows its output.
#[derive(Clone)]
pub struct Plan(Arc<PlanNode>);

struct PlanNode {
    node: Node,
    inputs: Vec<Plan>,
    output: Arc<[Column]>,
    features: Features,
    size: usize,
}

impl Plan {
    pub fn new(node: Node, inputs: Vec<Plan>) -> Self {
        let own = node.exprs().into_iter().map(Expr::features);
        let features = own.chain(inputs.iter().map(Plan::features)).fold(Features::NONE, |all, one| all | one);
        let size = inputs.iter().fold(1, |size: usize, input| size.saturating_add(input.size()));
        Self(Arc::new(PlanNode { output: node.output(&inputs), node, inputs, features, size }))
    }

    pub fn leaf(node: Node) -> Self {
        Self::new(node, Vec::new())
    }

    /// Puts `node` on top of this plan.
    pub fn then(&self, node: Node) -> Self {
        Self::new(node, vec![self.clone()])
    }

    pub fn project(&self, list: Vec<Named>) -> Self {
        self.then(Node::Project(list))
    }

    pub fn select<'a>(&self, columns: impl IntoIterator<Item = &'a Column>) -> Self {
        self.project(columns.into_iter().map(Named::from).collect())
    }

    pub fn filter(&self, condition: Expr) -> Self {
        self.then(Node::Filter(condition))
    }

    pub fn aggregate(&self, grouping: Vec<Expr>, list: Vec<Named>) -> Self {
        self.then(Node::Aggregate { grouping, list })
    }

    pub fn limit(&self, rows: u64) -> Self {
        self.then(Node::LocalLimit(rows)).then(Node::GlobalLimit(rows))
    }

    pub fn join(&self, right: &Plan, join_type: JoinType, condition: Option<Expr>) -> Self {
        Self::new(Node::Join(Join { join_type, condition, hints: [None; 2] }), vec![self.clone(), right.clone()])
    }

    pub fn node(&self) -> &Node {
        &self.0.node
    }

    pub fn inputs(&self) -> &[Plan] {
        &self.0.inputs
    }

    /// For matching: `let (Node::Filter(condition), [input]) = plan.parts()`.
    pub fn parts(&self) -> (&Node, &[Plan]) {
        (self.node(), self.inputs())
    }

    pub fn output(&self) -> &[Column] {
        &self.0.output
    }

    pub fn output_set(&self) -> ColumnSet {
        self.output().iter().map(|column| column.id).collect()
    }

    /// Those of every expression in this node and below it.
    pub fn features(&self) -> Features {
        self.0.features
    }

    /// The operators in this tree, without those of subqueries.
    pub fn size(&self) -> usize {
        self.0.size
    }

    pub fn has(&self, features: Features) -> bool {
        self.features().intersects(features)
    }

    /// Whether both are the very same node.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Identifies this very node for as long as it lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    pub fn with_inputs(&self, inputs: Vec<Plan>) -> Self {
        let unchanged = inputs.len() == self.inputs().len() && inputs.iter().zip(self.inputs()).all(|(a, b)| a.is(b));
        if unchanged { self.clone() } else { Self::new(self.node().clone(), inputs) }
    }

    /// Rewrites each input, and returns this very node if none changed.
    pub fn try_map_inputs<E>(&self, rewrite: &mut dyn FnMut(&Plan) -> Result<Plan, E>) -> Result<Plan, E> {
        Ok(self.with_inputs(deep(|| self.inputs().iter().map(rewrite).collect::<Result<_, E>>())?))
    }

    pub fn map_inputs(&self, rewrite: &mut dyn FnMut(&Plan) -> Plan) -> Plan {
        let Ok(plan) = self.try_map_inputs::<Infallible>(&mut |input| Ok(rewrite(input)));
        plan
    }

    /// Rewrites each of this node's expressions, and returns this very node if none changed.
    pub fn try_map_exprs<E>(&self, rewrite: &mut dyn FnMut(&Expr) -> Result<Expr, E>) -> Result<Plan, E> {
        let old = self.node().exprs();
        let new = old.iter().map(|expr| rewrite(expr)).collect::<Result<Vec<_>, E>>()?;
        if new.iter().zip(old).all(|(new, old)| new.is(old)) {
            return Ok(self.clone());
        }
        let mut new = new.into_iter();
        Ok(Self::new(
            self.node().map_exprs(&mut |old| new.next().unwrap_or_else(|| old.clone())),
            self.inputs().to_vec(),
        ))
    }

    pub fn map_exprs(&self, rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Plan {
        let Ok(plan) = self.try_map_exprs::<Infallible>(&mut |expr| Ok(rewrite(expr)));
        plan
    }

    /// Applies `rule` once to each node, from the leaves up. It does not enter subqueries.
    pub fn rewrite_up(&self, rule: &mut dyn FnMut(&Plan) -> Option<Plan>) -> Plan {
        let plan = self.map_inputs(&mut |input| input.rewrite_up(rule));
        rule(&plan).unwrap_or(plan)
    }

    pub fn try_rewrite_up<E>(&self, rule: &mut dyn FnMut(&Plan) -> Result<Option<Plan>, E>) -> Result<Plan, E> {
        let plan = self.try_map_inputs(&mut |input| input.try_rewrite_up(rule))?;
        Ok(rule(&plan)?.unwrap_or(plan))
    }

    /// Applies `rule` once to each node, from the root down. It does not enter subqueries.
    pub fn rewrite_down(&self, rule: &mut dyn FnMut(&Plan) -> Option<Plan>) -> Plan {
        rule(self).unwrap_or_else(|| self.clone()).map_inputs(&mut |input| input.rewrite_down(rule))
    }

    /// The plans of the subqueries in this node's own expressions.
    pub fn subqueries(&self) -> Vec<&Plan> {
        let mut plans = Vec::new();
        for expr in self.node().exprs() {
            expr.visit(&mut |expr| {
                plans.extend(expr.as_subquery().map(|(subquery, ..)| &subquery.plan));
                expr.has(Features::SUBQUERY)
            });
        }
        plans
    }
}

impl Drop for PlanNode {
    fn drop(&mut self) {
        deep(|| self.inputs.clear());
    }
}
