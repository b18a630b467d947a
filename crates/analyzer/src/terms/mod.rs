//! Resolves terms to typed expressions.

mod attribute;
mod call;
mod correlation;
mod extract;
mod frame;
mod lambda;
mod legacy;
mod naming;
mod padding;
mod schema;
mod special;
mod sql_function;
mod star;
mod subquery;
mod time_window;
mod window;

pub use attribute::unknown_frame_column;
pub use call::builtin_name;
pub use extract::parts_of;
use firesteel_plan::expr::{CastMode, Direction};
use firesteel_plan::{DataType, Error, Expr, Op, Result, SortKey, deep, fail};
use firesteel_syntax::{Kind, Term};
pub use naming::{Labels, renamed};
pub use special::{GROUPING, check_arity, check_no_grouping, is_grouping_call, misplaced_grouping};
pub use star::is_star;
pub use subquery::Enclosing;

use crate::Analyzer;
use crate::checks::{aggregates_in, check_orderable};
use crate::scope::Scope;

impl Analyzer<'_> {
    pub(crate) fn term(&mut self, term: &Term, scope: &Scope) -> Result<Expr> {
        deep(|| self.term_by_kind(term, scope)).map_err(|error| error.at(term.span()))
    }

    fn term_by_kind(&mut self, term: &Term, scope: &Scope) -> Result<Expr> {
        match term.parts() {
            (Kind::Literal(value, data_type), _) => Ok(Expr::literal(value.clone(), data_type.clone())),
            (Kind::Resolved(expr), _) => Ok(expr.clone()),
            (Kind::Attribute { name, plan_id: None, is_metadata: false }, _) => self.attribute(name, scope),
            (Kind::Attribute { name, plan_id, is_metadata }, _) => {
                self.frame_attribute(name, *plan_id, *is_metadata, scope)
            }
            (Kind::Position(at), _) => {
                let found = scope.names.visible.get(*at).map(|attribute| attribute.column.expr());
                found.ok_or_else(|| Error::internal(format_args!("there is no column at position {at}")))
            }
            (Kind::Ordinal(position), _) => Ok(Expr::of(*position)),
            (Kind::Function(_) | Kind::Python(_), _) => self.function_call(term, scope, false),
            (Kind::Cast { to, mode }, [input]) => {
                let input = self.term(input, scope)?;
                self.cast(input, to, *mode)
            }
            (Kind::Case, branches) => {
                let branches = self.terms(branches, scope)?;
                self.call("when", branches)
            }
            (Kind::Extract, [container, key]) => self.extract_term(container, key, scope),
            (Kind::UpdateField(path), [container, value @ ..]) => {
                let (container, value) = (self.term(container, scope)?, self.terms(value, scope)?);
                self.update_field(&container, path, value.first())
            }
            (Kind::Alias(alias), [input])
                if input.as_call().is_some_and(|(call, ..)| &*call.name[0] == "$variant_extract") =>
            {
                let extracted = self.term(input, scope)?;
                Ok(self.labelled(&extracted, format!("{} AS {}", self.name_of(&extracted), alias.name)))
            }
            (Kind::Alias(alias), [input]) => {
                let input = self.term(input, scope)?;
                Ok(self.labelled_alias(&input, alias.name.clone()))
            }
            (Kind::MultiAlias(_) | Kind::SortOrder(_), [input]) => self.term(input, scope),
            (Kind::Pipe { is_aggregate, clause }, [input]) => self.pipe_item(input, *is_aggregate, clause, scope),
            (Kind::Window(window), [call, keys @ ..]) => self.window(window, call, keys, scope),
            (Kind::Subquery(kind, query), tested) => self.subquery(*kind, query, tested, scope),
            (Kind::Star(_) | Kind::Regex { .. }, _) => self.lone_star(term, scope),
            (Kind::Lambda(_), _) => Err(lambda::misplaced("this expression")),
            (Kind::Table(_), _) => Err(subquery::misplaced_table()),
            (Kind::Grouping(_) | Kind::GroupingSet, _) => Err(special::misplaced_grouping()),
            (Kind::NamedArgument(name), _) => fail!(
                Analysis,
                "NAMED_PARAMETERS_NOT_SUPPORTED",
                "This call takes no named arguments, such as `{name}`."
            ),
            (kind, _) => Err(Error::internal(format_args!("{kind:?} has the wrong number of arguments"))),
        }
    }

    /// Resolves a list of terms, in which a star stands for several.
    pub(crate) fn terms(&mut self, terms: &[Term], scope: &Scope) -> Result<Vec<Expr>> {
        let mut exprs = Vec::with_capacity(terms.len());
        for term in terms {
            if is_star(term) {
                for item in self.star(term, scope)? {
                    let is_field = matches!(item.expr.op(), Op::GetField(_));
                    exprs.push(if is_field {
                        self.labelled_alias(&item.expr, item.column.name.clone())
                    } else {
                        item.expr
                    });
                }
            } else {
                exprs.push(self.term(term, scope)?);
            }
        }
        Ok(exprs)
    }

    pub(crate) fn sort_key(&mut self, term: &Term, scope: &Scope) -> Result<SortKey> {
        let key = self.term(term, scope)?;
        check_orderable(&key).map_err(|error| error.at(term.span()))?;
        Ok(key.sorted(split_direction(term).1))
    }

    /// A cast that the user wrote, in the session's mode unless one is given.
    pub(crate) fn cast(&self, input: Expr, to: &DataType, mode: Option<CastMode>) -> Result<Expr> {
        self.library.cast(input, &to.without_char(), mode.unwrap_or(CastMode::of(self.settings())), self.settings())
    }

    pub(crate) fn coerce(&self, input: Expr, to: &DataType) -> Result<Expr> {
        self.library.coerce(input, to, self.settings())
    }

    fn pipe_item(&mut self, input: &Term, is_aggregate: bool, clause: &str, scope: &Scope) -> Result<Expr> {
        let expr = self.term(input, scope)?;
        match aggregates_in(&expr).first() {
            None if is_aggregate => fail!(
                Analysis,
                "PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION",
                "{expr} aggregates nothing, so it belongs in GROUP BY rather than in the AGGREGATE list.",
                expr = expr.quoted()
            ),
            Some(aggregate) if !is_aggregate => fail!(
                Analysis,
                "PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION",
                "The {clause} operator cannot compute {expr}; use the AGGREGATE operator.",
                clause = clause,
                expr = aggregate.quoted()
            ),
            _ => Ok(expr),
        }
    }
}

/// A sort key and its direction, which is ascending unless it says otherwise.
pub fn split_direction(term: &Term) -> (&Term, Direction) {
    match term.parts() {
        (Kind::SortOrder(direction), [key]) => (key, *direction),
        _ => (term, Direction::ASCENDING),
    }
}
