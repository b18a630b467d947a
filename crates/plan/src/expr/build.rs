//! Constructors for the forms that need no coercion. Arguments must already have the right types.

use std::sync::Arc;

use super::{Column, Comparison, Direction, Expr, Named, Op, SortKey};
use crate::value::SqlValue;
use crate::{DataType, Value};

impl Expr {
    pub fn literal(value: Value, data_type: DataType) -> Self {
        let nullable = value.is_null();
        Self::new(Op::Literal(value), Vec::new(), data_type, nullable)
    }

    pub fn of<T: SqlValue>(value: T) -> Self {
        Self::literal(value.into(), T::DATA_TYPE)
    }

    pub fn null(data_type: DataType) -> Self {
        Self::literal(Value::Null, data_type)
    }

    pub fn outer(param: &Column) -> Self {
        Self::new(Op::Outer(param.clone()), Vec::new(), param.data_type.clone(), param.nullable)
    }

    /// AND, OR, NOT, a comparison, a NULL test or IN.
    pub fn predicate(op: Op, args: Vec<Expr>) -> Self {
        let nullable = structural_nullability(&op, &args).unwrap_or(true);
        Self::new(op, args, DataType::Boolean, nullable)
    }

    /// The flat conjunction of `conditions`, or `None` if there are none.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Option<Self> {
        Self::connect(Op::And, conditions)
    }

    /// The flat disjunction of `conditions`, or `None` if there are none.
    pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Option<Self> {
        Self::connect(Op::Or, conditions)
    }

    fn connect(op: Op, conditions: impl IntoIterator<Item = Expr>) -> Option<Self> {
        let mut terms: Vec<Expr> = conditions.into_iter().flat_map(|condition| condition.terms(&op)).collect();
        if terms.len() > 1 { Some(Self::predicate(op, terms)) } else { terms.pop() }
    }

    pub fn and(&self, other: &Expr) -> Self {
        Self::predicate(Op::And, [self.conjuncts(), other.conjuncts()].concat())
    }

    pub fn or(&self, other: &Expr) -> Self {
        Self::predicate(Op::Or, [self.disjuncts(), other.disjuncts()].concat())
    }

    pub fn negated(&self) -> Self {
        Self::predicate(Op::Not, vec![self.clone()])
    }

    pub fn compare(&self, comparison: Comparison, other: &Expr) -> Self {
        Self::predicate(Op::Compare(comparison), vec![self.clone(), other.clone()])
    }

    pub fn is_null(&self) -> Self {
        Self::predicate(Op::IsNull, vec![self.clone()])
    }

    pub fn is_not_null(&self) -> Self {
        Self::predicate(Op::IsNotNull, vec![self.clone()])
    }

    /// `args` are `[when, then, ..., else?]`, and the result has the type of the first `then`.
    pub fn case(args: Vec<Expr>) -> Self {
        let (data_type, nullable) = (args[1].data_type().clone(), structural_nullability(&Op::Case, &args));
        Self::new(Op::Case, args, data_type, nullable.unwrap_or(true))
    }

    /// `None` unless this is a struct with such a field.
    pub fn field(&self, position: usize) -> Option<Self> {
        let DataType::Struct(fields) = self.data_type() else { return None };
        let field = fields.get(position)?;
        let nullable = self.nullable() || field.nullable;
        Some(Self::new(Op::GetField(position), vec![self.clone()], field.data_type.clone(), nullable))
    }

    pub fn lambda(params: Vec<Column>, body: Expr) -> Self {
        let (data_type, nullable) = (body.data_type().clone(), body.nullable());
        Self::new(Op::Lambda(params.into()), vec![body], data_type, nullable)
    }

    /// Names this as a new column.
    pub fn alias(&self, name: impl Into<Arc<str>>) -> Named {
        Named { expr: self.clone(), column: Column::fresh(name, self.data_type().clone(), self.nullable()) }
    }

    pub fn sorted(&self, direction: Direction) -> SortKey {
        SortKey { expr: self.clone(), direction }
    }

    /// The same operation and type over other arguments. Nullability follows them, erring towards nullable.
    pub fn with_args(&self, args: Vec<Expr>) -> Self {
        let nullable = structural_nullability(self.op(), &args).unwrap_or_else(|| {
            let loosened = args.iter().zip(self.args()).any(|(new, old)| new.nullable() && !old.nullable());
            self.nullable() || loosened
        });
        Self::new(self.op().clone(), args, self.data_type().clone(), nullable)
    }

    pub fn with_nullable(&self, nullable: bool) -> Self {
        match self.op() {
            Op::Column(column) => column.with_nullable(nullable).expr(),
            op => Self::new(op.clone(), self.args().to_vec(), self.data_type().clone(), nullable),
        }
    }
}

/// Nullability where it depends on nothing but the arguments.
fn structural_nullability(op: &Op, args: &[Expr]) -> Option<bool> {
    match op {
        Op::IsNull | Op::IsNotNull | Op::Compare(Comparison::NullSafeEqual) => Some(false),
        Op::And | Op::Or | Op::Not | Op::Compare(_) | Op::In | Op::Lambda(_) => Some(args.iter().any(Expr::nullable)),
        Op::Case => {
            for branch in args.chunks(2) {
                match branch {
                    [_, then] if then.nullable() => return Some(true),
                    [when, _] if when.as_literal() == Some(&Value::Boolean(true)) => return Some(false),
                    [otherwise] => return Some(otherwise.nullable()),
                    _ => {}
                }
            }
            Some(true)
        }
        Op::Call(callee) if callee.function.nulls.is_never() => Some(false),
        _ => None,
    }
}
