//! Where variables live: in the session, or in the blocks of a running script.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_plan::{DataType, Expr, Value};
use firesteel_syntax::Ident;
use parking_lot::RwLock;

use super::session_name;
use crate::SparkSession;

#[derive(Clone)]
pub struct Variable {
    pub data_type: DataType,
    pub value: Value,
    /// The text of its DEFAULT expression.
    pub default: Option<String>,
}

impl Variable {
    pub fn expr(&self) -> Expr {
        Expr::literal(self.value.clone(), self.data_type.without_char())
    }
}

/// The variables of one block of a script.
pub struct Locals {
    label: Option<Ident>,
    pub variables: RwLock<BTreeMap<String, Variable>>,
    outer: Option<Arc<Locals>>,
}

/// Where a variable is kept, and its key there.
pub enum Slot<'a> {
    Session(String),
    Local(&'a Locals, String),
}

impl PartialEq for Slot<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Session(a), Self::Session(b)) => a == b,
            (Self::Local(block, a), Self::Local(other, b)) => std::ptr::eq(*block, *other) && a == b,
            _ => false,
        }
    }
}

impl SparkSession {
    /// A handle that sees a new block's variables in front of this one's.
    pub(crate) fn in_block(&self, label: Option<Ident>, variables: BTreeMap<String, Variable>) -> Self {
        let locals = Locals { label, variables: variables.into(), outer: self.locals.clone() };
        Self { locals: Some(Arc::new(locals)), ..self.clone() }
    }

    /// The slot of a variable that exists.
    pub(crate) fn find_slot(&self, name: &[Ident], sees_locals: bool) -> Option<Slot<'_>> {
        let (last, qualifier) = name.split_last()?;
        let key = self.fold(last);
        let mut blocks =
            std::iter::successors(self.locals.as_deref().filter(|_| sees_locals), |block| block.outer.as_deref());
        let is_named = |block: &Locals| match qualifier {
            [] => true,
            [label] => block.label.as_deref() == Some(&label.to_lowercase()),
            _ => false,
        };
        if let Some(block) = blocks.find(|block| is_named(block) && block.variables.read().contains_key(&key)) {
            return Some(Slot::Local(block, key));
        }
        session_name(name)?;
        self.state.names.read().variables.contains_key(&key).then_some(Slot::Session(key))
    }

    pub(crate) fn with_slot<T>(&self, slot: &Slot, work: impl FnOnce(&mut BTreeMap<String, Variable>, &str) -> T) -> T {
        match slot {
            Slot::Session(key) => work(&mut self.state.names.write().variables, key),
            Slot::Local(block, key) => work(&mut block.variables.write(), key),
        }
    }

    pub(crate) fn find_variable(&self, name: &[Ident], sees_locals: bool) -> Option<Variable> {
        self.with_slot(&self.find_slot(name, sees_locals)?, |variables, key| variables.get(key).cloned())
    }
}
