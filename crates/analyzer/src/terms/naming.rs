//! The names of the columns that select lists compute.

use firesteel_plan::types::Metadata;
use firesteel_plan::{Column, ColumnId, DataType, Expr, Field, Named, Op, deep};
use firesteel_syntax::{Ident, Kind, Term};
use foldhash::HashMap;

use super::special::keyword_function;
use crate::Analyzer;

/// How to print the nodes that stand for something else, such as the body of a SQL function for its call. They are
/// keyed by address, and held so that no address is reused.
#[derive(Default)]
pub struct Labels(HashMap<usize, (Expr, Label)>);

enum Label {
    Call(String),
    /// An outer column or a lateral alias, which keeps its own name when it is a whole item.
    Reference(String),
    /// Prints as `input AS name`.
    Alias(Expr, Ident),
}

impl Labels {
    fn of(&self, expr: &Expr) -> Option<&Label> {
        self.0.get(&expr.address()).map(|(_, label)| label)
    }

    fn add(&mut self, expr: &Expr, label: Label) -> Expr {
        let copy = expr.with_nullable(expr.nullable());
        self.0.insert(copy.address(), (copy.clone(), label));
        copy
    }
}

impl Analyzer<'_> {
    /// A copy of `expr` that shows as `text` in column names.
    pub(super) fn labelled(&mut self, expr: &Expr, text: String) -> Expr {
        self.labels.add(expr, Label::Call(text))
    }

    pub(super) fn labelled_reference(&mut self, reference: &Expr, text: String) -> Expr {
        self.labels.add(reference, Label::Reference(text))
    }

    pub(super) fn labelled_alias(&mut self, input: &Expr, name: Ident) -> Expr {
        self.labels.add(input, Label::Alias(input.clone(), name))
    }

    pub(crate) fn name_of(&self, expr: &Expr) -> String {
        let shown = if self.labels.0.is_empty() {
            expr.clone()
        } else {
            expr.replace(&mut |part| {
                let text = match self.labels.of(part)? {
                    Label::Call(text) | Label::Reference(text) => text.clone(),
                    Label::Alias(input, name) => format!("{} AS {name}", deep(|| self.name_of(input))),
                };
                Some(part.alias(text).column.expr())
            })
        };
        shown.column_name(self.settings().time_zone())
    }

    /// `name(a, b)`.
    pub(super) fn call_label(&self, name: &str, args: &[Expr]) -> String {
        format!("{name}({})", args.iter().map(|arg| self.name_of(arg)).collect::<Vec<_>>().join(", "))
    }

    /// Makes a select list's item of `term`, which has resolved to `expr`.
    pub(crate) fn item(&mut self, term: &Term, expr: Expr) -> Named {
        match term.parts() {
            (Kind::Alias(alias), _) => {
                let id = if self.claim(alias.id) { alias.id } else { ColumnId::fresh() };
                let mut item = renamed(expr, alias.name.clone());
                item.column.id = id;
                item.column.field.metadata = alias.metadata.clone().or(item.column.field.metadata);
                item
            }
            (Kind::Pipe { .. }, [input]) => self.item(input, expr),
            (Kind::Cast { .. }, [input]) if let Kind::Alias(alias) = input.kind() => renamed(expr, alias.name.clone()),
            _ => match (expr.as_column(), self.written_name(term, &expr)) {
                (Some(column), _) if self.labels.of(&expr).is_none() => column.into(),
                (_, Some(name)) => renamed(expr, name),
                (_, None) => self.derived(expr),
            },
        }
    }

    /// Names an expression after what it computes. A cast of a column keeps the column's name.
    pub(crate) fn derived(&self, expr: Expr) -> Named {
        let is_call = matches!(self.labels.of(&expr), Some(Label::Call(_)));
        let operand = if let ((Op::Cast(_), [input]), false) = (expr.parts(), is_call) { input } else { &expr };
        let name = match (self.labels.of(operand), operand.op()) {
            (Some(Label::Alias(_, name)), _) => name.clone(),
            (None | Some(Label::Reference(_)), Op::Column(column) | Op::Outer(column)) => column.name.clone(),
            _ => self.name_of(&expr).into(),
        };
        renamed(expr, name)
    }

    /// The last part of a name, unless that is a keyword for a function call.
    pub(super) fn written_name(&self, term: &Term, expr: &Expr) -> Option<Ident> {
        let name = term.as_attribute()?;
        let is_keyword = keyword_function(name).is_some() && expr.args().is_empty();
        let is_column = matches!(expr.op(), Op::Column(_) | Op::Outer(_));
        name.last().filter(|_| is_column || !is_keyword).cloned()
    }
}

/// A new column for `expr`, with the comment and other metadata of the column or field that it passes on.
pub fn renamed(expr: Expr, name: Ident) -> Named {
    let field = Field { metadata: metadata_of(&expr), ..Field::new(name, expr.data_type().clone(), expr.nullable()) };
    Named { expr, column: Column::from(field) }
}

fn metadata_of(expr: &Expr) -> Metadata {
    match (expr.op(), expr.args().first().map(Expr::data_type)) {
        (Op::Column(column) | Op::Outer(column), _) => column.metadata.clone(),
        (Op::GetField(position), Some(DataType::Struct(fields))) => fields[*position].metadata.clone(),
        _ => None,
    }
}
