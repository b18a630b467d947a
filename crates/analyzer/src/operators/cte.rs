//! WITH clauses.

use std::rc::Rc;

use firesteel_plan::expr::Features;
use firesteel_plan::logical::CteId;
use firesteel_plan::text::quote;
use firesteel_plan::{Column, Error, Node, Plan, Result, fail};
use firesteel_syntax::tree::Cte;
use firesteel_syntax::{Ident, Query};

use super::recursion::{Recursion, without_row_limit};
use crate::Analyzer;
use crate::resolved::Resolved;
use crate::terms::Enclosing;

const POLICY: &str = "spark.sql.legacy.ctePrecedencePolicy";

pub struct VisibleCte {
    name: Ident,
    pub(super) id: CteId,
    pub(super) state: CteState,
    /// The context's nesting at its WITH.
    nesting: usize,
    /// Whose columns it may be correlated with.
    enclosing: Option<*const Enclosing>,
    is_used: bool,
    /// Whether a use lies beneath LIMIT ALL.
    is_unlimited: bool,
}

pub(super) enum CteState {
    Defined(Resolved),
    /// Its own query is being analyzed.
    Recursing(Recursion),
}

impl VisibleCte {
    /// Outer columns have a meaning only in place, so a correlated CTE has no `CteDef` but is copied to each use.
    fn definition(&self) -> Option<Plan> {
        let CteState::Defined(resolved) = &self.state else { return None };
        let plan = if self.is_unlimited { without_row_limit(&resolved.plan) } else { resolved.plan.clone() };
        (!plan.has(Features::OUTER)).then(|| plan.then(Node::CteDef(self.id)))
    }
}

impl Analyzer<'_> {
    pub(super) fn with(&mut self, ctes: &[Cte], recursive: bool, body: &Query) -> Result<Resolved> {
        let outside = self.context.ctes.len();
        let body = self.define_ctes(ctes, recursive).and_then(|()| self.operator(body));
        let mut plans: Vec<Plan> = self.context.ctes.drain(outside..).filter_map(|cte| cte.definition()).collect();
        let body = body?;
        if plans.is_empty() {
            return Ok(body);
        }
        plans.push(body.plan.clone());
        Ok(body.passing(Plan::new(Node::WithCte, plans)))
    }

    /// Analyzes a subquery in an expression, or the query of a CTE.
    pub(crate) fn nested(&mut self, query: &Query) -> Result<Resolved> {
        self.context.nesting += 1;
        let resolved = self.operator(query);
        self.context.nesting -= 1;
        resolved
    }

    fn define_ctes(&mut self, ctes: &[Cte], recursive: bool) -> Result<()> {
        if !self.settings().is(POLICY, "LEGACY") {
            return ctes.iter().try_for_each(|cte| self.define_cte(cte, recursive));
        }
        if recursive {
            fail!(Analysis, "RECURSIVE_CTE_IN_LEGACY_MODE", "WITH RECURSIVE cannot be used while {POLICY} is LEGACY.");
        }
        // The definitions of a nested WITH did not see the CTEs around it.
        let outer = self.context.ctes.partition_point(|cte| cte.nesting < self.context.nesting);
        let hidden: Vec<VisibleCte> = self.context.ctes.drain(..outer).collect();
        let defined = ctes.iter().try_for_each(|cte| self.define_cte(cte, false));
        self.context.ctes.splice(..0, hidden);
        defined
    }

    fn define_cte(&mut self, cte: &Cte, recursive: bool) -> Result<()> {
        let nesting = self.context.nesting;
        let is_outer =
            |(_, other): (usize, &VisibleCte)| other.nesting < nesting && matches!(other.state, CteState::Defined(_));
        if self.settings().is(POLICY, "EXCEPTION") && self.ctes_named(&cte.name).any(is_outer) {
            fail!(
                Analysis,
                "AMBIGUOUS_ALIAS_IN_NESTED_CTE",
                "{name} is defined by both an inner and an outer WITH. Set {config} to choose between them.",
                name = quote(&cte.name),
                config = format!("\"{POLICY}\"")
            );
        }
        let enclosing = self.context.enclosing.as_ref().map(Rc::as_ptr);
        let (id, position) = (CteId::fresh(), self.context.ctes.len());
        let visible = |state| VisibleCte {
            name: cte.name.clone(),
            id,
            state,
            nesting,
            enclosing,
            is_used: false,
            is_unlimited: false,
        };
        self.context.ctes.extend(recursive.then(|| visible(CteState::Recursing(Recursion::new(cte)))));
        let resolved = self.nested(&cte.query)?.without_repeats();
        self.context.ctes.truncate(position);
        self.context.ctes.push(visible(CteState::Defined(resolved)));
        Ok(())
    }

    /// With their positions, innermost first.
    fn ctes_named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = (usize, &'s VisibleCte)> {
        self.context.ctes.iter().enumerate().rev().filter(move |(_, cte)| self.settings().same_name(&cte.name, name))
    }

    /// The innermost definition wins, or under the legacy policy the least nested one.
    pub(super) fn cte_reference(&mut self, name: &Ident) -> Result<Option<Resolved>> {
        let is_legacy = self.settings().is(POLICY, "LEGACY");
        let found = self.ctes_named(name).min_by_key(|(_, cte)| is_legacy.then_some(cte.nesting));
        let Some((position, _)) = found else { return Ok(None) };
        let VisibleCte { id, state, enclosing, is_used, .. } = &mut self.context.ctes[position];
        let resolved = match state {
            CteState::Recursing(recursion) => recursion.reference(*id)?,
            CteState::Defined(definition) if definition.plan.has(Features::OUTER) => {
                if *enclosing != self.context.enclosing.as_ref().map(Rc::as_ptr) {
                    return Err(Error::not_built("a correlated CTE that a further subquery uses"));
                }
                definition.replaced(definition.plan.with_fresh_ids())
            }
            CteState::Defined(definition) => {
                let own_ids = if std::mem::replace(is_used, true) { Column::with_fresh_id } else { Column::clone };
                let output = definition.plan.output().iter().map(own_ids).collect();
                definition.replaced(Plan::leaf(Node::CteRef { id: *id, output }))
            }
        };
        Ok(Some(resolved.aliased(std::slice::from_ref(name))))
    }

    /// LIMIT ALL lifts the limit on the rows of the recursive CTEs beneath it.
    pub(super) fn limit_all(&mut self, plan: &Plan) -> Plan {
        without_row_limit(plan).rewrite_up(&mut |plan| {
            let Node::CteRef { id, .. } = plan.node() else { return None };
            self.context.ctes.iter_mut().find(|cte| cte.id == *id)?.is_unlimited = true;
            None
        })
    }
}
