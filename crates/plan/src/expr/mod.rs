//! Resolved expressions: immutable, shared, and always typed.

mod build;
mod column;
mod op;
mod walk;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

pub use column::{Column, ColumnId, ColumnMap, ColumnSet, Direction, Named, SortKey};
pub use op::{Bound, Cast, CastMode, Comparison, Frame, Op, Subquery, SubqueryKind, WindowSpec};

use crate::function::{Kernel, Volatility};
use crate::{Call, DataType, Value, deep};

/// Equality is structural, with columns compared by id, and ignores nullability.
#[derive(Clone)]
pub struct Expr(Arc<ExprNode>);

struct ExprNode {
    op: Op,
    args: Vec<Expr>,
    data_type: DataType,
    nullable: bool,
    features: Features,
    hash: u64,
}

/// What occurs somewhere in an expression or a plan, so that a rule can skip what cannot concern it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u16);

impl Features {
    pub const NONE: Self = Self(0);
    pub const COLUMN: Self = Self(1);
    pub const OUTER: Self = Self(1 << 1);
    pub const SUBQUERY: Self = Self(1 << 2);
    /// An aggregate call that is not itself a window's function.
    pub const AGGREGATE: Self = Self(1 << 3);
    pub const WINDOW: Self = Self(1 << 4);
    pub const GENERATOR: Self = Self(1 << 5);
    pub const NONDETERMINISTIC: Self = Self(1 << 6);
    pub const PYTHON: Self = Self(1 << 7);
    /// A call of a [`Kernel::Rewrite`] function.
    pub const REWRITE: Self = Self(1 << 8);
    /// A call such as `current_date()`, constant only within one run of a query.
    pub const PER_QUERY: Self = Self(1 << 9);

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl std::ops::BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

fn features_of(op: &Op, args: &[Expr]) -> Features {
    let union = |args: &[Expr]| args.iter().fold(Features::NONE, |all, arg| all | arg.features());
    let own = match op {
        Op::Column(_) => Features::COLUMN,
        Op::Outer(_) => Features::OUTER,
        Op::SubqueryResult(_) => Features::SUBQUERY,
        Op::Subquery(subquery) => {
            let inherited = (Features::NONDETERMINISTIC | Features::PER_QUERY).0;
            Features::SUBQUERY | Features(subquery.plan.features().0 & inherited)
        }
        Op::Window(_) => {
            let call = args[0].features().without(Features::AGGREGATE) | union(args[0].args());
            return Features::WINDOW | call | union(&args[1..]);
        }
        Op::Python(function) => {
            let aggregate = if function.is_aggregate() { Features::AGGREGATE } else { Features::NONE };
            let volatile = if function.deterministic { Features::NONE } else { Features::NONDETERMINISTIC };
            let generator = if function.is_generator() { Features::GENERATOR } else { Features::NONE };
            Features::PYTHON | aggregate | volatile | generator
        }
        Op::Call(callee) => {
            let kind = match callee.function.kernel {
                Kernel::Aggregate(_) => Features::AGGREGATE,
                Kernel::Generator(_) => Features::GENERATOR,
                Kernel::Window(_) => Features::WINDOW,
                Kernel::Rewrite(_) => Features::REWRITE,
                _ => Features::NONE,
            };
            match callee.function.volatility {
                Volatility::Pure => kind,
                Volatility::PerQuery => kind | Features::PER_QUERY,
                Volatility::Nondeterministic => kind | Features::NONDETERMINISTIC,
            }
        }
        _ => Features::NONE,
    };
    own | union(args)
}

impl Expr {
    /// Checks nothing: `args` must already have the types that `op` needs. [`crate::Library`] builds checked ones.
    pub fn new(op: Op, args: Vec<Expr>, data_type: DataType, nullable: bool) -> Self {
        let hash = foldhash::fast::FixedState::default().hash_one((&op, &args));
        Self(Arc::new(ExprNode { features: features_of(&op, &args), op, args, data_type, nullable, hash }))
    }

    pub fn op(&self) -> &Op {
        &self.0.op
    }

    pub fn args(&self) -> &[Expr] {
        &self.0.args
    }

    /// For matching: `let (Op::Not, [inner]) = expr.parts()`.
    pub fn parts(&self) -> (&Op, &[Expr]) {
        (self.op(), self.args())
    }

    pub fn data_type(&self) -> &DataType {
        &self.0.data_type
    }

    pub fn nullable(&self) -> bool {
        self.0.nullable
    }

    pub fn features(&self) -> Features {
        self.0.features
    }

    pub fn has(&self, features: Features) -> bool {
        self.0.features.intersects(features)
    }

    /// Whether both are the very same node.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Identifies this very node for as long as it lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    pub fn is_deterministic(&self) -> bool {
        !self.has(Features::NONDETERMINISTIC)
    }

    /// Whether it can be evaluated without any row: Spark's `foldable`.
    pub fn is_constant(&self) -> bool {
        self.features().without(Features::REWRITE | Features::PER_QUERY) == Features::NONE
    }

    pub fn as_column(&self) -> Option<&Column> {
        if let Op::Column(column) = self.op() { Some(column) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Op::Literal(value) = self.op() { Some(value) } else { None }
    }

    pub fn as_call(&self) -> Option<Call<'_>> {
        let Op::Call(callee) = self.op() else { return None };
        let args = &self.args()[..self.args().len() - usize::from(callee.has_filter)];
        Some(Call { callee, args, data_type: self.data_type() })
    }

    /// The arguments, if this is a call of the function whose first name is `name`.
    pub fn args_of(&self, name: &str) -> Option<&[Expr]> {
        self.as_call().filter(|call| call.function.name() == name).map(|call| call.args)
    }

    /// Whether this very node is an aggregate call.
    pub fn is_aggregate(&self) -> bool {
        match self.op() {
            Op::Call(callee) => matches!(callee.function.kernel, Kernel::Aggregate(_)),
            Op::Python(function) => function.is_aggregate(),
            _ => false,
        }
    }

    /// The condition of an aggregate call's FILTER clause.
    pub fn aggregate_filter(&self) -> Option<&Expr> {
        self.as_call().filter(|call| call.has_filter).and(self.args().last())
    }

    /// The specification, call, partition keys and order keys of a window expression.
    pub fn as_window(&self) -> Option<(&WindowSpec, &Expr, &[Expr], Vec<SortKey>)> {
        let (Op::Window(spec), [call, keys @ ..]) = self.parts() else { return None };
        let (partition, order) = keys.split_at(spec.partition_keys);
        let order = order.iter().zip(&spec.order).map(|(expr, direction)| expr.sorted(*direction));
        Some((spec, call, partition, order.collect()))
    }

    /// The subquery, the values that IN tests, and the values of the subquery's parameters.
    pub fn as_subquery(&self) -> Option<(&Subquery, &[Expr], &[Expr])> {
        let Op::Subquery(subquery) = self.op() else { return None };
        let (tested, bound) = self.args().split_at(self.args().len() - subquery.params.len());
        Some((subquery, tested, bound))
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.is(other)
            || (self.0.hash == other.0.hash
                && self.op() == other.op()
                && self.data_type() == other.data_type()
                && deep(|| self.args() == other.args()))
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Drop for ExprNode {
    fn drop(&mut self) {
        if !self.args.is_empty() {
            deep(|| self.args.clear());
        }
    }
}
