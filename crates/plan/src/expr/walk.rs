//! Visiting and rewriting expressions. None of these enter a subquery's plan.

use std::convert::Infallible;

use super::{Column, ColumnMap, ColumnSet, Expr, Features, Op};
use crate::deep;

impl Expr {
    /// Visits nodes from the top, entering a node's arguments if `enter` returns true.
    pub fn visit<'a>(&'a self, enter: &mut dyn FnMut(&'a Expr) -> bool) {
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            if enter(expr) {
                pending.extend(expr.args().iter().rev());
            }
        }
    }

    /// The first node, from the top, that passes `test`.
    pub fn find(&self, test: &dyn Fn(&Expr) -> bool) -> Option<&Expr> {
        let mut found = None;
        self.visit(&mut |expr| {
            found = found.or_else(|| test(expr).then_some(expr));
            found.is_none()
        });
        found
    }

    /// The input columns that it reads, each once, in order of appearance. Lambda parameters are not among them.
    pub fn columns(&self) -> Vec<&Column> {
        let (mut seen, mut columns) = (ColumnSet::default(), Vec::new());
        self.visit(&mut |expr| {
            match expr.op() {
                Op::Column(column) if seen.insert(column.id) => columns.push(column),
                Op::Lambda(params) => seen.extend(params.iter().map(|param| param.id)),
                _ => {}
            }
            expr.has(Features::COLUMN)
        });
        columns
    }

    /// Whether every column that it reads is in `available`.
    pub fn reads_only(&self, available: &ColumnSet) -> bool {
        self.columns().iter().all(|column| available.contains(&column.id))
    }

    pub fn conjuncts(&self) -> Vec<Expr> {
        self.terms(&Op::And)
    }

    pub fn disjuncts(&self) -> Vec<Expr> {
        self.terms(&Op::Or)
    }

    pub(super) fn terms(&self, connective: &Op) -> Vec<Expr> {
        let mut terms = Vec::new();
        self.visit(&mut |expr| {
            let is_connective = expr.op() == connective;
            terms.extend((!is_connective).then(|| expr.clone()));
            is_connective
        });
        terms
    }

    /// Rewrites each argument, and returns this very node if none changed.
    pub fn try_map_args<E>(&self, rewrite: &mut dyn FnMut(&Expr) -> Result<Expr, E>) -> Result<Expr, E> {
        if self.args().is_empty() {
            return Ok(self.clone());
        }
        let args = deep(|| self.args().iter().map(rewrite).collect::<Result<Vec<_>, E>>())?;
        let unchanged = args.iter().zip(self.args()).all(|(new, old)| new.is(old));
        Ok(if unchanged { self.clone() } else { self.with_args(args) })
    }

    pub fn map_args(&self, rewrite: &mut dyn FnMut(&Expr) -> Expr) -> Expr {
        let Ok(expr) = self.try_map_args::<Infallible>(&mut |arg| Ok(rewrite(arg)));
        expr
    }

    /// Applies `rule` once to each node, from the leaves up.
    pub fn rewrite_up(&self, rule: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        let expr = self.map_args(&mut |arg| arg.rewrite_up(rule));
        rule(&expr).unwrap_or(expr)
    }

    /// Replaces the topmost nodes for which `rule` has a replacement, and does not look inside those.
    pub fn replace(&self, rule: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        rule(self).unwrap_or_else(|| self.map_args(&mut |arg| arg.replace(rule)))
    }

    /// Replaces columns by their definitions.
    pub fn substitute(&self, definitions: &ColumnMap<Expr>) -> Expr {
        self.replace(&mut |expr| match expr.op() {
            Op::Column(column) => definitions.get(&column.id).cloned(),
            _ => (!expr.has(Features::COLUMN)).then(|| expr.clone()),
        })
    }
}
