//! Columns, and expressions that are given a name or a sort order.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Expr, Op};
use crate::{DataType, Field};

/// Identifies a column within the process. Names are only for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnId(pub u64);

impl ColumnId {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

pub type ColumnSet = foldhash::HashSet<ColumnId>;
pub type ColumnMap<T> = foldhash::HashMap<ColumnId, T>;

/// A field with an identity. Two columns are equal if their ids are.
#[derive(Clone, Debug)]
pub struct Column {
    pub id: ColumnId,
    pub field: Field,
}

impl Column {
    pub fn fresh(name: impl Into<Arc<str>>, data_type: DataType, nullable: bool) -> Self {
        Field::new(name, data_type, nullable).into()
    }

    pub fn with_fresh_id(&self) -> Self {
        self.field.clone().into()
    }

    pub fn with_nullable(&self, nullable: bool) -> Self {
        Self { id: self.id, field: Field { nullable, ..self.field.clone() } }
    }

    pub fn expr(&self) -> Expr {
        Expr::new(Op::Column(self.clone()), Vec::new(), self.data_type.clone(), self.nullable)
    }
}

impl From<Field> for Column {
    fn from(field: Field) -> Self {
        Self { id: ColumnId::fresh(), field }
    }
}

impl std::ops::Deref for Column {
    type Target = Field;

    fn deref(&self) -> &Field {
        &self.field
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Column {}

impl std::hash::Hash for Column {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// An item of a select list: an alias, or a column that passes through.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    pub expr: Expr,
    pub column: Column,
}

impl Named {
    pub fn is_alias(&self) -> bool {
        self.expr.as_column() != Some(&self.column)
    }

    /// The same output column, computed another way.
    pub fn with_expr(&self, expr: Expr) -> Self {
        Self { column: self.column.with_nullable(expr.nullable()), expr }
    }
}

impl From<&Column> for Named {
    fn from(column: &Column) -> Self {
        Self { expr: column.expr(), column: column.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Direction {
    pub const ASCENDING: Self = Self { descending: false, nulls_first: true };
    pub const DESCENDING: Self = Self { descending: true, nulls_first: false };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    pub expr: Expr,
    pub direction: Direction,
}
