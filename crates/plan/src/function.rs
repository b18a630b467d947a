//! How a function is declared. One [`Function`] value drives analysis, column names, documentation, tests and
//! execution.

use std::fmt;
use std::ops::Range;

use arrow::array::ArrayRef;

use crate::expr::Direction;
use crate::library::{Program, Scope};
use crate::{Batch, DataType, Expr, Field, Result, Settings, Value, Vector};

pub struct Function {
    /// Lower case; the first is the main one. A name that starts with `$` is internal: SQL cannot call or list it.
    pub names: &'static [&'static str],
    pub params: &'static [Param],
    /// Runs first, on the arguments as they were written. An expression that it returns replaces the call.
    pub overload: Option<Overload>,
    /// Runs after each argument has been cast to what its parameter accepts. It checks what `params` cannot say,
    /// and returns the final arguments, cast further or added to.
    pub coerce: Option<Coerce>,
    /// For a function that takes lambdas: the parameters of the lambda at `position`, which has `arity` of them.
    /// `args` holds every argument that is not a lambda, and the lambdas before `position`.
    pub lambda: Option<LambdaParams>,
    pub returns: Returns,
    pub nulls: Nulls,
    pub volatility: Volatility,
    pub notation: Notation,
    pub doc: &'static str,
    /// A SQL expression and its value cast to STRING, in UTC. An aggregate's has a FROM clause. Each is a test.
    pub examples: &'static [(&'static str, &'static str)],
    pub kernel: Kernel,
}

pub type Overload = fn(callee: &Callee, args: &[Expr]) -> Result<Option<Expr>>;
pub type Coerce = fn(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>>;
pub type LambdaParams =
    fn(callee: &Callee, args: &[Option<Expr>], position: usize, arity: usize) -> Result<Vec<(DataType, bool)>>;

impl Function {
    pub const DEFAULT: Self = Self {
        names: &[],
        params: &[],
        overload: None,
        coerce: None,
        lambda: None,
        returns: Returns::TypeOfArg(0),
        nulls: Nulls::Propagate,
        volatility: Volatility::Pure,
        notation: Notation::Call,
        doc: "",
        examples: &[],
        kernel: Kernel::Scalar(|call| Err(crate::Error::not_built(call.name))),
    };

    pub fn name(&self) -> &'static str {
        self.names[0]
    }
}

#[derive(Clone, Copy)]
pub struct Param {
    /// As used in `name => value`.
    pub name: &'static str,
    pub accepts: Accepts,
    pub presence: Presence,
    /// The argument must be a constant, and the kernel can read it with [`Call::literal`].
    pub constant: bool,
}

#[derive(Clone, Copy)]
pub enum Presence {
    Required,
    Optional,
    /// Filled in when absent, so it shows in the column name.
    Default(fn() -> Expr),
    /// Zero or more.
    Repeated,
}

pub const fn param(name: &'static str, accepts: Accepts) -> Param {
    Param { name, accepts, presence: Presence::Required, constant: false }
}

impl Param {
    pub const fn optional(self) -> Self {
        Self { presence: Presence::Optional, ..self }
    }

    pub const fn or(self, default: fn() -> Expr) -> Self {
        Self { presence: Presence::Default(default), ..self }
    }

    pub const fn repeated(self) -> Self {
        Self { presence: Presence::Repeated, ..self }
    }

    pub const fn constant(self) -> Self {
        Self { constant: true, ..self }
    }
}

/// The types that a parameter takes. Other arguments are cast where Spark's implicit casts allow, unless `Exactly`.
#[derive(Clone, Copy, Debug)]
pub enum Accepts {
    Any,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Integral,
    Numeric,
    /// Of any precision and scale.
    Decimal,
    /// Of any collation.
    String,
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// Either timestamp.
    AnyTimestamp,
    Time,
    YearMonth,
    DayTime,
    CalendarInterval,
    Array,
    ArrayOf(&'static Accepts),
    Map,
    Struct,
    Variant,
    Geometry,
    Geography,
    Lambda,
    /// A type, written as a constant string. The analyzer passes a NULL of that type.
    Schema,
    Type(&'static DataType),
    /// The one that fits as it is, or else the first that the argument can be cast to.
    OneOf(&'static [Accepts]),
    /// With no implicit cast, except from an untyped NULL: Spark's `ExpectsInputTypes`.
    Exactly(&'static Accepts),
}

#[derive(Clone, Copy)]
pub enum Returns {
    /// A STRING in it takes the collation of the string arguments.
    Type(&'static DataType),
    TypeOfArg(usize),
    /// For a generator, a struct of its columns.
    With(fn(&Callee, &[Expr]) -> Result<DataType>),
}

#[derive(Clone, Copy)]
pub enum Nulls {
    /// NULL exactly when an argument is.
    Propagate,
    /// NULL when an argument is, and perhaps otherwise.
    PropagateOrNull,
    /// `Propagate` in ANSI mode, where a failure is an error, and `PropagateOrNull` outside it.
    PropagateOrNullUnlessAnsi,
    /// `PropagateOrNull` if the function says so, and otherwise `Propagate`.
    PropagateOrNullIf(fn(&Callee, &[Expr]) -> bool),
    Never,
    /// Always declared nullable, and a NULL argument says nothing about the result.
    Maybe,
    /// Nullable if the function says so, and a NULL argument says nothing about the result.
    With(fn(&Callee, &[Expr]) -> bool),
}

impl Nulls {
    /// Whether a NULL argument always gives NULL.
    pub fn propagates(self) -> bool {
        !matches!(self, Self::Never | Self::Maybe | Self::With(_))
    }

    pub fn is_never(self) -> bool {
        matches!(self, Self::Never)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Volatility {
    Pure,
    /// Constant within one run of a query.
    PerQuery,
    Nondeterministic,
}

/// How a call is printed in plans and column names.
#[derive(Clone, Copy)]
pub enum Notation {
    /// `name(a, b)`, with the name that the user wrote.
    Call,
    /// `name(a, b)`, with this name whichever the user wrote.
    CallAs(&'static str),
    /// `(a + b)`.
    Infix(&'static str),
    /// Given the printed arguments.
    With(fn(&Call, &[String], Style) -> String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// As in EXPLAIN: `(a#1 + cast(b#2 as int))`.
    Plan,
    /// As in a column's name or an error message: `(a + b)`.
    Name,
}

#[derive(Clone, Copy)]
pub enum Kernel {
    /// Prepares once, and then runs over evaluated arguments.
    Scalar(fn(&Call) -> Result<ScalarKernel>),
    /// Compiles its own arguments: to evaluate them for some rows only, to run a lambda, or to see the task.
    Lazy(fn(&Call, &Scope) -> Result<Box<dyn Program>>),
    /// Means another expression, whose type and nullability it takes, but keeps its own name until it is optimized.
    Rewrite(fn(&Callee, &[Expr]) -> Result<Expr>),
    /// Is replaced by another expression as soon as it is bound.
    Becomes(fn(&Callee, &[Expr]) -> Result<Expr>),
    Aggregate(fn(&Call) -> Result<Box<dyn Accumulator>>),
    Window(fn(&Call) -> Result<WindowKernel>),
    Generator(fn(&Call) -> Result<GeneratorKernel>),
}

/// From the arguments and the number of rows, an array of that many rows.
pub type ScalarKernel = Box<dyn FnMut(&[Vector], usize) -> Result<ArrayRef> + Send>;

/// From the arguments and the number of rows, the generated rows and, for each, the input row that it came from.
pub type GeneratorKernel = Box<dyn FnMut(&[Vector], usize) -> Result<(Batch, Vec<u32>)> + Send>;

/// One value for each row of whole, sorted partitions.
pub type WindowKernel = Box<dyn FnMut(&WindowRows) -> Result<ArrayRef> + Send>;

pub struct WindowRows<'a> {
    pub args: &'a [ArrayRef],
    /// Where each partition starts, and then the number of rows.
    pub partitions: &'a [u32],
    /// Where each run of rows with equal partition and order keys starts, and then the number of rows.
    pub peers: &'a [u32],
    /// Each row's frame, computed on demand.
    pub frames: &'a dyn Fn() -> Result<Vec<Range<u32>>>,
}

/// The state of one aggregate for many groups. The caller applies FILTER and DISTINCT.
pub trait Accumulator: Send {
    /// The columns of [`Self::take_state`].
    fn state_fields(&self) -> Vec<Field>;

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()>;

    /// Adds exported states, which count as coming after what each group has seen.
    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()>;

    /// Exports the state of `group_count` groups, some of which may have seen no row, and starts afresh.
    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>>;

    /// Like [`Self::take_state`], for the results.
    fn finish(&mut self, group_count: usize) -> Result<ArrayRef>;

    /// Bytes held.
    fn size(&self) -> usize;
}

/// The group of each row of a batch.
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    /// One for each row, each below `count`.
    pub ids: &'a [u32],
    /// Groups so far. With one, a kernel need not read `ids`.
    pub count: usize,
}

/// A function as one call names and modifies it.
///
/// The call's arguments are the function's own, then one for each of `order`, then the condition if `has_filter`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub function: &'static Function,
    /// The one of the function's names that was used.
    pub name: &'static str,
    /// As they were when the call was analyzed, which for a view is when it was made.
    pub settings: Settings,
    pub distinct: bool,
    /// IGNORE NULLS or RESPECT NULLS.
    pub ignore_nulls: Option<bool>,
    /// WITHIN GROUP (ORDER BY ...).
    pub order: Vec<Direction>,
    pub has_filter: bool,
}

impl Callee {
    pub fn new(function: &'static Function, settings: &Settings) -> Self {
        let (name, settings) = (function.name(), settings.clone());
        Self { function, name, settings, distinct: false, ignore_nulls: None, order: Vec::new(), has_filter: false }
    }
}

/// A bound call, as its kernel sees it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub callee: &'a Callee,
    /// Without the FILTER condition.
    pub args: &'a [Expr],
    pub data_type: &'a DataType,
}

impl<'a> Call<'a> {
    /// The argument's value if it is a literal. Constant arguments are folded before a kernel is prepared.
    pub fn literal(&self, position: usize) -> Option<&'a Value> {
        self.args.get(position)?.as_literal()
    }

    pub fn arg_type(&self, position: usize) -> &'a DataType {
        self.args[position].data_type()
    }
}

impl std::ops::Deref for Call<'_> {
    type Target = Callee;

    fn deref(&self) -> &Callee {
        self.callee
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl Eq for Function {}

impl std::hash::Hash for Function {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
