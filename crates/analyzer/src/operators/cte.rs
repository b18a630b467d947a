//! WITH clauses.

use firesteel_plan::expr::Features;
use firesteel_plan::logical::CteId;
use firesteel_plan::text::quote;
use firesteel_plan::{Column, Node, Plan, Result, fail};
use firesteel_syntax::tree::Cte;
use firesteel_syntax::{Ident, Query};

use super::recursion::Recursion;
use crate::Analyzer;
use crate::resolved::Resolved;

const POLICY: &str = "spark.sql.legacy.ctePrecedencePolicy";

pub struct VisibleCte {
    name: Ident,
    pub(super) id: CteId,
    pub(super) state: CteState,
}

pub(super) enum CteState {
    Defined(Resolved),
    /// Its own query is being analyzed.
    Recursing(Recursion),
}

impl Analyzer<'_> {
    pub(super) fn with(&mut self, ctes: &[Cte], recursive: bool, body: &Query) -> Result<Resolved> {
        let outside = self.context.ctes.len();
        let resolved = self.define_ctes(ctes, recursive).and_then(|mut plans| {
            let body = self.operator(body)?;
            if plans.is_empty() {
                return Ok(body);
            }
            plans.push(body.plan.clone());
            Ok(body.passing(Plan::new(Node::WithCte, plans)))
        });
        self.context.ctes.truncate(outside);
        resolved
    }

    /// Makes the CTEs visible, and returns their `CteDef`s.
    fn define_ctes(&mut self, ctes: &[Cte], recursive: bool) -> Result<Vec<Plan>> {
        if recursive && self.settings().is(POLICY, "LEGACY") {
            fail!(Analysis, "RECURSIVE_CTE_IN_LEGACY_MODE", "WITH RECURSIVE cannot be used while {POLICY} is LEGACY.");
        }
        let mut definitions = Vec::new();
        for cte in ctes {
            if self.settings().is(POLICY, "EXCEPTION") && self.visible_cte(&cte.name).is_some() {
                fail!(
                    Analysis,
                    "AMBIGUOUS_ALIAS_IN_NESTED_CTE",
                    "{name} is defined by both an inner and an outer WITH. Set {config} to choose between them.",
                    name = quote(&cte.name),
                    config = format!("\"{POLICY}\"")
                );
            }
            let (name, id, position) = (cte.name.clone(), CteId::fresh(), self.context.ctes.len());
            if recursive {
                let state = CteState::Recursing(Recursion::new(cte));
                self.context.ctes.push(VisibleCte { name: name.clone(), id, state });
            }
            let resolved = self.operator(&cte.query)?.without_repeats();
            self.context.ctes.truncate(position);
            if !resolved.plan.has(Features::OUTER) {
                definitions.push(resolved.plan.then(Node::CteDef(id)));
            }
            self.context.ctes.push(VisibleCte { name, id, state: CteState::Defined(resolved) });
        }
        Ok(definitions)
    }

    /// The position of the innermost definition, or under the legacy policy the outermost.
    fn visible_cte(&self, name: &str) -> Option<usize> {
        let mut ctes = self.context.ctes.iter();
        let is_named = |cte: &VisibleCte| self.settings().same_name(&cte.name, name);
        if self.settings().is(POLICY, "LEGACY") { ctes.position(is_named) } else { ctes.rposition(is_named) }
    }

    pub(super) fn cte_reference(&mut self, name: &Ident) -> Result<Option<Resolved>> {
        let Some(position) = self.visible_cte(name) else { return Ok(None) };
        let VisibleCte { id, state, .. } = &mut self.context.ctes[position];
        let resolved = match state {
            CteState::Recursing(recursion) => recursion.reference(*id)?,
            // Outer columns have a meaning only in place, so a correlated CTE is copied to each use.
            CteState::Defined(definition) if definition.plan.has(Features::OUTER) => {
                definition.replaced(definition.plan.with_fresh_ids())
            }
            CteState::Defined(definition) => {
                let output = definition.plan.output().iter().map(Column::with_fresh_id).collect();
                definition.replaced(Plan::leaf(Node::CteRef { id: *id, output }))
            }
        };
        Ok(Some(resolved.aliased(std::slice::from_ref(name))))
    }
}
