//! What an expression does with its arguments.

use std::sync::Arc;

use super::{Column, ColumnId, Direction, Expr};
use crate::python::PythonFunction;
use crate::{Callee, Plan, Settings, Value};

/// The forms that rules and scans reason about have a variant. Everything else is a `Call`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Column(Column),
    /// One of the [`Subquery::params`] of the nearest enclosing subquery.
    Outer(Column),
    Literal(Value),
    /// `[input]`, to the expression's type.
    Cast(Cast),
    /// Two or more conditions.
    And,
    /// Two or more conditions.
    Or,
    Not,
    /// `[left, right]`, of one type.
    Compare(Comparison),
    IsNull,
    IsNotNull,
    /// `[value, candidates...]`, of one type.
    In,
    /// `[when, then, when, then, ..., else?]`.
    Case,
    /// `[struct]`, and the position of the field.
    GetField(usize),
    /// `[body]`, in which the parameters appear as `Column`s.
    Lambda(Arc<[Column]>),
    /// A scalar, aggregate, window or generator function. See [`Callee`] for the arguments.
    Call(Arc<Callee>),
    /// `[call, partition keys..., order keys...]`.
    Window(Arc<WindowSpec>),
    /// `[values tested by IN..., one value for each parameter...]`.
    Subquery(Arc<Subquery>),
    /// In a physical plan, the value of one of the operator's [`crate::PhysicalPlan::subqueries`].
    SubqueryResult(ColumnId),
    Python(Arc<PythonFunction>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cast {
    pub mode: CastMode,
    /// Written by the user. Only such casts show in column names.
    pub explicit: bool,
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastMode {
    /// A value that does not fit is an error.
    Ansi,
    /// It wraps or becomes NULL.
    Legacy,
    /// It becomes NULL.
    Try,
}

impl CastMode {
    pub fn of(settings: &Settings) -> Self {
        if settings.ansi() { Self::Ansi } else { Self::Legacy }
    }
}

/// `a <> b` is `NOT (a = b)`, as in Spark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NullSafeEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        ["=", "<=>", "<", "<=", ">", ">="][self as usize]
    }

    /// The comparison that gives the same answer with its sides exchanged.
    pub fn flipped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowSpec {
    pub partition_keys: usize,
    /// One for each order key.
    pub order: Vec<Direction>,
    pub frame: Frame,
    /// For adding a RANGE offset to the order key.
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// RANGE rather than ROWS.
    pub by_range: bool,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    UnboundedPreceding,
    CurrentRow,
    /// A constant, negated for PRECEDING. It is an INT in a ROWS frame.
    Offset(Expr),
    UnboundedFollowing,
}

/// A plan used as a value. Like a function, it sees the outer query only through its parameters, so a rule may
/// rewrite the arguments without looking inside.
#[derive(Clone, Debug)]
pub struct Subquery {
    pub id: ColumnId,
    pub kind: SubqueryKind,
    pub plan: Plan,
    /// Empty unless correlated. A parameter that is bound to a plain column may share its id.
    pub params: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubqueryKind {
    Scalar,
    Exists,
    In,
    /// Only in [`crate::Node::LateralJoin`].
    Lateral,
}

impl PartialEq for Subquery {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.plan.is(&other.plan)
    }
}

impl Eq for Subquery {}

impl std::hash::Hash for Subquery {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}
