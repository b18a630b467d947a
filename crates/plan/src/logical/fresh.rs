//! Copies of a plan under new ids, for a second use of it.

use std::sync::Arc;

use super::{Node, Plan, UnionLoop};
use crate::expr::{ColumnMap, Subquery};
use crate::{Column, ColumnId, Expr, Op, deep};

impl Plan {
    /// The same plan with a new id for every column and CTE that it defines. Outputs correspond by position.
    pub fn with_fresh_ids(&self) -> Plan {
        Renumbering::default().plan(self)
    }
}

#[derive(Default)]
struct Renumbering {
    ids: ColumnMap<ColumnId>,
    /// The parameters of the subquery being copied.
    params: ColumnMap<ColumnId>,
}

impl Renumbering {
    fn declare(&mut self, id: &mut ColumnId) {
        *id = *self.ids.entry(*id).or_insert_with(ColumnId::fresh);
    }

    fn plan(&mut self, plan: &Plan) -> Plan {
        if let Node::UnionLoop(UnionLoop { id, .. }) | Node::CteDef(id) = plan.node() {
            self.declare(&mut id.clone());
        }
        let inputs = deep(|| plan.inputs().iter().map(|input| self.plan(input)).collect());
        let mut node = plan.node().map_exprs(&mut |expr| self.expr(expr));
        for column in node.declared_columns_mut() {
            self.declare(&mut column.id);
        }
        if let Node::UnionLoop(UnionLoop { id, .. })
        | Node::CteDef(id)
        | Node::CteRef { id, .. }
        | Node::UnionLoopRef { id, .. } = &mut node
        {
            *id = *self.ids.get(id).unwrap_or(id);
        }
        Plan::new(node, inputs)
    }

    fn expr(&mut self, expr: &Expr) -> Expr {
        let renamed = |column: &Column, id: &ColumnId| Column { id: *id, field: column.field.clone() };
        expr.rewrite_up(&mut |expr| match expr.op() {
            Op::Column(column) => Some(renamed(column, self.ids.get(&column.id)?).expr()),
            Op::Outer(param) => Some(Expr::outer(&renamed(param, self.params.get(&param.id)?))),
            Op::Subquery(subquery) => {
                let params = subquery.params.iter().map(|param| {
                    self.ids.get(&param.id).map_or_else(|| param.with_fresh_id(), |id| renamed(param, id))
                });
                let params: Vec<Column> = params.collect();
                let inner = subquery.params.iter().zip(&params).map(|(old, new)| (old.id, new.id)).collect();
                let enclosing = std::mem::replace(&mut self.params, inner);
                let plan = self.plan(&subquery.plan);
                self.params = enclosing;
                let op = Op::Subquery(Arc::new(Subquery { id: ColumnId::fresh(), kind: subquery.kind, plan, params }));
                Some(Expr::new(op, expr.args().to_vec(), expr.data_type().clone(), expr.nullable()))
            }
            _ => None,
        })
    }
}
