//! Turns the unresolved tree into a typed plan, in one pass from the leaves up.
//!
//! Each operator resolves its terms in a `Scope` made from its inputs. What functions take and return is the
//! [`Library`]'s business, and what lies outside the query is the [`Environment`]'s.

mod checks;
mod environment;
mod equivalence;
mod memo;
mod names;
mod operators;
mod resolved;
mod scope;
mod terms;

use std::rc::Rc;

pub use environment::{
    Definition, Environment, Origin, Relation, Returns, Routine, SchemaMode, SqlFunction, SqlParam, View,
};
use firesteel_plan::expr::{ColumnMap, ColumnSet};
use firesteel_plan::library::Task;
use firesteel_plan::{Column, ColumnId, Expr, Library, Plan, Result, Settings, Value, fail};
use firesteel_syntax::{DEFAULT_COLLATION, Name, Query, Term};
use foldhash::HashMap;
pub use memo::Memo;
pub use operators::DECLARED_TYPE;

use crate::memo::Effects;
use crate::names::Names;
use crate::operators::VisibleCte;
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::{Enclosing, Labels};

/// Analyzes one statement.
pub struct Analyzer<'a> {
    library: &'a dyn Library,
    environment: &'a dyn Environment,
    context: Context,
    labels: Labels,
    /// The ids taken over from the tree so far. A second use of the same subtree gets fresh ones.
    claimed: ColumnSet,
    /// For each `_metadata` column, the first column of the relation that can produce it.
    metadata_sources: ColumnMap<ColumnId>,
    /// The views and functions being expanded, outermost first.
    expanding: Vec<Name>,
    memo: Option<&'a Memo>,
    /// Those of the innermost subtree that the memo will keep.
    effects: Effects,
}

/// What names mean in one text: the statement's, a view's or a function's.
struct Context {
    origin: Origin,
    /// Innermost last.
    ctes: Vec<VisibleCte>,
    /// How many subqueries and CTE definitions enclose the operator being analyzed.
    nesting: usize,
    /// The query that the subquery being analyzed may be correlated with.
    enclosing: Option<Rc<Enclosing>>,
    /// Every use so far of each Spark Connect plan id.
    frames: HashMap<i64, Vec<Resolved>>,
}

impl Context {
    fn new(origin: Origin) -> Self {
        Self { origin, ctes: Vec::new(), nesting: 0, enclosing: None, frames: HashMap::default() }
    }
}

impl<'a> Analyzer<'a> {
    pub fn new(library: &'a dyn Library, environment: &'a dyn Environment, settings: &Settings) -> Self {
        let database = environment.current_database();
        let origin = Origin { settings: settings.clone(), database, sees_temporary: true, depth: 0 };
        Self {
            library,
            environment,
            context: Context::new(origin),
            labels: Labels::default(),
            claimed: ColumnSet::default(),
            metadata_sources: ColumnMap::default(),
            expanding: Vec::new(),
            memo: None,
            effects: Effects::default(),
        }
    }

    /// Takes the nodes that have a plan id from `memo` if they are there, and puts them there otherwise.
    pub fn with_memo(self, memo: &'a Memo) -> Self {
        Self { memo: Some(memo), ..self }
    }

    pub fn query(&mut self, query: &Query) -> Result<Plan> {
        Ok(self.operator(query)?.plan.clone())
    }

    /// Resolves an expression against `columns`. It may use variables and subqueries.
    pub fn expr(&mut self, term: &Term, columns: &[Column]) -> Result<Expr> {
        self.term(term, &Scope::of_names(Names::unqualified(columns)))
    }

    /// The text that the argument of `IDENTIFIER()` stands for.
    pub fn identifier(&mut self, term: &Term) -> Result<String> {
        let expr = self.expr(term, &[])?;
        let problem = if !expr.is_constant() {
            "NOT_CONSTANT"
        } else if !expr.data_type().is_string() {
            "WRONG_TYPE"
        } else if let Some(text) = self.evaluate(&expr)?.as_str() {
            return Ok(text.to_owned());
        } else {
            "NULL"
        };
        fail!(
            Analysis,
            &format!("NOT_A_CONSTANT_STRING.{problem}"),
            "{name} needs a constant string that is not NULL, but was given {expr}.",
            name = "IDENTIFIER",
            expr = self.name_of(&expr)
        );
    }

    fn settings(&self) -> &Settings {
        &self.context.origin.settings
    }

    /// Binds a built-in function.
    fn call(&self, name: &str, args: impl Into<Vec<Expr>>) -> Result<Expr> {
        self.library.call(name, args.into(), self.settings())
    }

    fn evaluate(&self, constant: &Expr) -> Result<Value> {
        match constant.as_literal() {
            Some(value) => Ok(value.clone()),
            None => self.library.evaluate(constant, Task::now()),
        }
    }

    /// Runs `analyze` on the text of a view or function, which sees nothing of the query that uses it.
    fn within<T>(&mut self, definition: &Definition, analyze: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let origin = Origin {
            settings: match definition.collation {
                Some(collation) => definition.settings.with(DEFAULT_COLLATION, Some(collation.0))?,
                None => definition.settings.clone(),
            },
            database: definition.database.clone(),
            sees_temporary: definition.is_temporary,
            depth: self.context.origin.depth + 1,
        };
        let outside = std::mem::replace(&mut self.context, Context::new(origin));
        self.expanding.push(definition.name.clone());
        let result = analyze(self).map_err(|error| error.in_sql(&definition.text));
        self.expanding.pop();
        self.context = outside;
        result
    }

    /// Parses stored text, in which `IDENTIFIER()` may hold a constant expression.
    fn parse<T>(&mut self, parse: impl FnOnce(firesteel_syntax::Context) -> Result<T>) -> Result<T> {
        let settings = self.settings().clone();
        let analyzer = std::cell::RefCell::new(self);
        let identifier = |term: &Term| analyzer.borrow_mut().identifier(term);
        parse(firesteel_syntax::Context { identifier: Some(&identifier), ..(&settings).into() })
    }
}
