//! Unresolved expressions.

use std::convert::Infallible;
use std::sync::Arc;

use firesteel_plan::expr::{Direction, SubqueryKind};
use firesteel_plan::python::PythonFunction;
use firesteel_plan::types::Metadata;
use firesteel_plan::value::SqlValue;
use firesteel_plan::{ColumnId, DataType, Expr, Span, Value, deep};

use super::{Ident, Name, Query};

/// An immutable, shared expression whose names are not yet resolved.
#[derive(Clone, Debug)]
pub struct Term(Arc<TermNode>);

#[derive(Clone, Debug)]
struct TermNode {
    kind: Kind,
    args: Vec<Term>,
    span: Option<Span>,
}

/// What a term does with its arguments. Parameter markers, `IDENTIFIER()` and named windows never appear: the parser
/// replaces them.
#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value, DataType),
    Resolved(Expr),
    /// A column, field, lambda variable or session variable, or a keyword such as `current_date`, `DEFAULT` or the
    /// `ALL` of GROUP BY and ORDER BY.
    Attribute {
        name: Name,
        plan_id: Option<i64>,
        is_metadata: bool,
    },
    /// The arguments are `Alias`es that replace the columns of their names.
    Star(Star),
    /// Every column whose name matches.
    Regex {
        pattern: Ident,
        table: Option<Ident>,
        plan_id: Option<i64>,
    },
    /// The input column at this position from 0, which may share its name with another.
    Position(usize),
    /// A position from 1 in the select list, in GROUP BY or ORDER BY.
    Ordinal(i32),
    /// `[arguments..., WITHIN GROUP sort orders..., FILTER condition?]`. See [`Term::as_call`].
    Function(FunctionCall),
    Python(Arc<PythonFunction>),
    /// `[value]`, passed as `name => value`.
    NamedArgument(Ident),
    /// `[input]`. A `mode` of `None` follows the ANSI setting.
    Cast {
        to: DataType,
        mode: Option<firesteel_plan::expr::CastMode>,
    },
    /// `[when, then, when, then, ..., else?]`.
    Case,
    /// `[container, key]`: a field, an array element or a map value.
    Extract,
    /// `[struct, value]` adds or replaces the field at this path, and `[struct]` drops it.
    UpdateField(Name),
    /// `[body]`, in which the parameters appear as `Attribute`s.
    Lambda(Vec<Ident>),
    /// `[input]`.
    Alias(Alias),
    /// `[generator]`, with a name for each column that it makes.
    MultiAlias(Vec<Ident>),
    /// `[key]`.
    SortOrder(Direction),
    /// `[call, partition keys..., SortOrders...]`.
    Window(Window),
    /// The arguments are the values that IN tests.
    Subquery(SubqueryKind, Query),
    /// `[partition keys..., SortOrders...]` of a table function's `TABLE(...)` argument.
    Table(TableArgument),
    /// Only directly in a GROUP BY list. The arguments are `GroupingSet`s.
    Grouping(Grouping),
    /// The keys that ROLLUP, CUBE or GROUPING SETS treat as one.
    GroupingSet,
    /// `[input]` in a pipe operator's list: it must aggregate if `is_aggregate`, and must not otherwise.
    Pipe {
        is_aggregate: bool,
        clause: &'static str,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Star {
    /// The table or struct before `.*`, if any.
    pub target: Name,
    pub except: Vec<Name>,
    pub plan_id: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionCall {
    pub name: Name,
    /// Written as an operator or another special form, so that it can only mean the built-in function.
    ///
    /// Operators are named `+ - * / % div & | ^ ~ << >> >>> = <=> < <= > >=` (`-` and `+` may have one argument),
    /// `and` and `or` (two or more arguments), `not`, `isnull`, `isnotnull`, `in`, `between`, `like` and `ilike` (the
    /// escape is a third argument), `rlike`, `$likeall`, `$likeany`, `$notlikeall`, `$notlikeany`, `concat`, `collate`,
    /// and `row` for a struct written as `(a, b)`.
    pub is_operator: bool,
    pub distinct: bool,
    pub ignore_nulls: Option<bool>,
    /// How many of the arguments are WITHIN GROUP sort orders.
    pub within_group: usize,
    pub has_filter: bool,
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Ident,
    pub id: ColumnId,
    pub metadata: Metadata,
}

#[derive(Clone, Debug)]
pub struct Window {
    pub partition_keys: usize,
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// RANGE rather than ROWS.
    pub by_range: bool,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Debug)]
pub enum Bound {
    UnboundedPreceding,
    CurrentRow,
    /// Already negated for PRECEDING.
    Offset(Term),
    UnboundedFollowing,
}

#[derive(Clone, Debug)]
pub struct TableArgument {
    pub query: Query,
    pub partition_keys: usize,
    pub single_partition: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Rollup,
    Cube,
    /// Keys listed before `GROUPING SETS` without a comma precede the `GroupingSet`s as plain arguments.
    Sets,
}

/// A call, its arguments, its WITHIN GROUP sort orders and its FILTER condition.
pub type CallParts<'a> = (&'a FunctionCall, &'a [Term], &'a [Term], Option<&'a Term>);

impl Term {
    pub fn new(kind: Kind, args: Vec<Term>) -> Self {
        Self(Arc::new(TermNode { kind, args, span: None }))
    }

    pub fn leaf(kind: Kind) -> Self {
        Self::new(kind, Vec::new())
    }

    /// Puts `kind` on top of this term.
    pub fn then(self, kind: Kind) -> Self {
        Self::new(kind, vec![self])
    }

    pub fn literal<T: SqlValue>(value: T) -> Self {
        Self::leaf(Kind::Literal(value.into(), T::DATA_TYPE))
    }

    pub fn null() -> Self {
        Self::leaf(Kind::Literal(Value::Null, DataType::Null))
    }

    pub fn attribute(name: Name) -> Self {
        Self::leaf(Kind::Attribute { name, plan_id: None, is_metadata: false })
    }

    pub fn star() -> Self {
        Self::leaf(Kind::Star(Star::default()))
    }

    pub fn call(name: &str, args: Vec<Term>) -> Self {
        Self::new(Kind::Function(FunctionCall { name: vec![name.into()], ..Default::default() }), args)
    }

    /// See [`FunctionCall::is_operator`].
    pub fn operator(name: &str, args: Vec<Term>) -> Self {
        let call = FunctionCall { name: vec![name.into()], is_operator: true, ..Default::default() };
        Self::new(Kind::Function(call), args)
    }

    pub fn alias(self, name: impl Into<Ident>) -> Self {
        self.then(Kind::Alias(Alias { name: name.into(), id: ColumnId::fresh(), metadata: None }))
    }

    pub fn cast(self, to: DataType) -> Self {
        self.then(Kind::Cast { to, mode: None })
    }

    pub fn sorted(self, direction: Direction) -> Self {
        self.then(Kind::SortOrder(direction))
    }

    /// The same term, written at `span`.
    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        Arc::make_mut(&mut self.0).span = span.into();
        self
    }

    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn args(&self) -> &[Term] {
        &self.0.args
    }

    /// For matching: `let (Kind::Alias(alias), [input]) = term.parts()`.
    pub fn parts(&self) -> (&Kind, &[Term]) {
        (self.kind(), self.args())
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// Whether both are the very same node.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let Kind::Literal(value, _) = self.kind() { Some(value) } else { None }
    }

    pub fn as_attribute(&self) -> Option<&[Ident]> {
        if let Kind::Attribute { name, .. } = self.kind() { Some(name) } else { None }
    }

    pub fn as_call(&self) -> Option<CallParts<'_>> {
        let (Kind::Function(call), all) = self.parts() else { return None };
        let (rest, filter) = all.split_at(all.len() - usize::from(call.has_filter));
        let (args, order) = rest.split_at(rest.len() - call.within_group);
        Some((call, args, order, filter.first()))
    }

    /// The plan of a subquery or a table argument.
    pub fn as_query(&self) -> Option<&Query> {
        match self.kind() {
            Kind::Subquery(_, query) | Kind::Table(TableArgument { query, .. }) => Some(query),
            _ => None,
        }
    }

    pub fn with_args(&self, args: Vec<Term>) -> Self {
        let unchanged = args.len() == self.args().len() && args.iter().zip(self.args()).all(|(a, b)| a.is(b));
        if unchanged { self.clone() } else { Self::new(self.kind().clone(), args).at(self.span()) }
    }

    /// Rewrites each argument, and returns this very node if none changed.
    pub fn try_map_args<E>(&self, rewrite: &mut dyn FnMut(&Term) -> Result<Term, E>) -> Result<Term, E> {
        Ok(self.with_args(deep(|| self.args().iter().map(rewrite).collect::<Result<_, E>>())?))
    }

    /// Replaces the outermost terms for which `rule` gives a result. It does not enter subqueries.
    pub fn replace(&self, rule: &mut dyn FnMut(&Term) -> Option<Term>) -> Term {
        rule(self).unwrap_or_else(|| {
            let Ok(term) = self.try_map_args::<Infallible>(&mut |arg| Ok(arg.replace(rule)));
            term
        })
    }

    /// This term and all below it, parents first. It does not enter subqueries.
    pub fn walk(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|term| pending.extend(term.args().iter().rev())))
    }
}

impl From<Expr> for Term {
    fn from(expr: Expr) -> Self {
        Self::leaf(Kind::Resolved(expr))
    }
}

impl Drop for TermNode {
    fn drop(&mut self) {
        if !self.args.is_empty() {
            deep(|| self.args.clear());
        }
    }
}
