//! The names of the columns that select lists compute.

use firesteel_plan::types::Metadata;
use firesteel_plan::{Column, ColumnId, DataType, Expr, Field, Named, Op};
use firesteel_syntax::{Ident, Kind, Term};
use foldhash::HashMap;

use crate::Analyzer;

/// How to print the nodes that stand for something else, such as the body of a SQL function for its call. They are
/// keyed by address, and held so that no address is reused.
#[derive(Default)]
pub struct Labels(HashMap<usize, Label>);

struct Label {
    _node: Expr,
    text: String,
    /// A reference keeps its column's name when it is a whole item.
    is_reference: bool,
}

impl Analyzer<'_> {
    /// A copy of `expr` that shows as `text` in column names.
    pub(super) fn labelled(&mut self, expr: &Expr, text: String) -> Expr {
        self.add_label(expr, text, false)
    }

    /// A copy of a reference to an outer column or an alias that shows as `text` within larger expressions.
    pub(super) fn labelled_reference(&mut self, reference: &Expr, text: String) -> Expr {
        self.add_label(reference, text, true)
    }

    fn add_label(&mut self, expr: &Expr, text: String, is_reference: bool) -> Expr {
        let copy = expr.with_nullable(expr.nullable());
        self.labels.0.insert(copy.address(), Label { _node: copy.clone(), text, is_reference });
        copy
    }

    pub(crate) fn name_of(&self, expr: &Expr) -> String {
        let shown = if self.labels.0.is_empty() {
            expr.clone()
        } else {
            expr.replace(&mut |part| {
                let label = self.labels.0.get(&part.address())?;
                Some(part.alias(label.text.as_str()).column.expr())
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
                (Some(column), _) if !self.labels.0.contains_key(&expr.address()) => column.into(),
                (_, Some(name)) => renamed(expr, name),
                (_, None) => self.derived(expr),
            },
        }
    }

    /// Names an expression after what it computes. A cast of a column keeps the column's name.
    pub(crate) fn derived(&self, expr: Expr) -> Named {
        let operand = if let (Op::Cast(_), [input]) = expr.parts() { input } else { &expr };
        let is_call = |part: &Expr| self.labels.0.get(&part.address()).is_some_and(|label| !label.is_reference);
        match operand.op() {
            Op::Column(column) | Op::Outer(column) if !is_call(operand) && !is_call(&expr) => {
                renamed(expr.clone(), column.name.clone())
            }
            _ => renamed(expr.clone(), self.name_of(&expr).into()),
        }
    }

    /// The last part of a name, unless that is a keyword for a function call.
    pub(super) fn written_name(&self, term: &Term, expr: &Expr) -> Option<Ident> {
        let name = term.as_attribute()?;
        let is_keyword = super::special::keyword_function(name).is_some() && expr.args().is_empty();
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
