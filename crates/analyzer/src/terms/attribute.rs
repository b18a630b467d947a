//! What a name in an expression refers to.

use std::sync::Arc;

use firesteel_plan::text::{literal_sql, quote};
use firesteel_plan::{Column, Error, Expr, Field, Result, error, fail};
use firesteel_syntax::Ident;

use crate::Analyzer;
use crate::names::{Access, Attribute, Names};
use crate::resolved::Resolved;
use crate::scope::{Need, Scope};

/// A column that a name starts with, and the fields that follow it.
pub struct Reference<'n> {
    attribute: Attribute,
    fields: &'n [Ident],
    /// Whether the column must be brought into the operator's input.
    is_hidden: bool,
}

impl Analyzer<'_> {
    /// Tries lambda parameters, columns, keywords, lateral aliases, outer columns and variables, in that order.
    pub(super) fn attribute(&mut self, name: &[Ident], scope: &Scope) -> Result<Expr> {
        let Some((first, fields)) = name.split_first() else { return Err(scope.names.unresolved(name)) };
        if let Some(param) = scope.lambda_params.iter().rfind(|param| self.settings().same_name(&param.name, first)) {
            return self.fields(param.expr(), fields);
        }
        if let Some(expr) = self.column(name, scope, &Ok)? {
            return Ok(expr);
        }
        if let Some(expr) = self.keyword(name)? {
            return Ok(expr);
        }
        if let Some(expr) = self.select_alias(first, fields, scope)? {
            return Ok(expr);
        }
        if let Some(expr) = self.outer_column(name, scope)? {
            return Ok(expr);
        }
        self.variable(name)?.ok_or_else(|| scope.names.unresolved(name))
    }

    /// Looks among the columns of `scope`, and applies `finish` to what it finds. A sort or a filter looks further
    /// down if that fails, and reports the failure only if nothing there fits either.
    pub(crate) fn column(
        &self,
        name: &[Ident],
        scope: &Scope,
        finish: &dyn Fn(Expr) -> Result<Expr>,
    ) -> Result<Option<Expr>> {
        let mut failure = None;
        for (names, is_below) in self.layers(name, scope) {
            let attempt = self.reference(names, name, is_below).and_then(|found| {
                let Some(found) = found else { return Ok(None) };
                let expr = finish(self.fields(as_written(&found, name).expr(), found.fields)?)?;
                found.note_need(scope);
                Ok(Some(expr))
            });
            match attempt {
                Ok(None) => {}
                Ok(found) => return Ok(found),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(None), Err)
    }

    /// The relations to search, each with whether its columns are missing from the operator's input.
    fn layers<'s>(&self, name: &[Ident], scope: &'s Scope) -> impl Iterator<Item = (&'s Names, bool)> + use<'s> {
        let mut near = vec![&*scope.names];
        if let Some(grouped) = &scope.grouped {
            let found = grouped.source.find(name, self.settings());
            let is_preferred = matches!(found, Ok(Some((it, _))) if grouped.preferred.contains(&it.column.id));
            near.insert(usize::from(!scope.in_aggregate && !is_preferred), &grouped.source);
        }
        let below = scope.inputs.iter().filter(|_| scope.reaches_below).flat_map(Resolved::beneath);
        near.into_iter().map(|names| (names, false)).chain(below.map(|below| (&*below.names, true)))
    }

    fn reference<'n>(&self, names: &Names, name: &'n [Ident], is_below: bool) -> Result<Option<Reference<'n>>> {
        Ok(names.find(name, self.settings())?.map(|(attribute, fields)| Reference::new(attribute, fields, is_below)))
    }

    fn select_alias(&mut self, name: &Ident, fields: &[Ident], scope: &Scope) -> Result<Option<Expr>> {
        match scope.aliases.called(name, self.settings())[..] {
            [first, ..] if scope.aliases.is_for_grouping => Ok(fields.is_empty().then(|| first.expr.clone())),
            [] => Ok(None),
            [item] if !item.is_alias() => self.fields(item.expr.clone(), fields).map(Some),
            [item] => {
                let reference = self.labelled_reference(&item.column.expr(), format!("lateralAliasReference({name})"));
                self.fields(reference, fields).map(Some)
            }
            ref several => fail!(
                Analysis,
                "AMBIGUOUS_LATERAL_COLUMN_ALIAS",
                "{n} earlier items of the select list are named {name}.",
                n = several.len(),
                name = quote(name)
            ),
        }
    }

    fn outer_column(&mut self, name: &[Ident], scope: &Scope) -> Result<Option<Expr>> {
        let Some(enclosing) = self.context.enclosing.clone() else { return Ok(None) };
        let outer = Scope { in_aggregate: scope.in_aggregate, ..enclosing.scope.clone() };
        let Ok(Some(expr)) = self.column(name, &outer, &Ok) else { return Ok(None) };
        Ok(Some(self.correlate(&expr, &outer)))
    }

    /// Turns an expression over the columns of `outer` into one that a subquery can hold.
    pub(super) fn correlate(&mut self, expr: &Expr, outer: &Scope) -> Expr {
        expr.replace(&mut |part| {
            let column = part.as_column()?;
            let full_name = outer.names.by_id(column.id).map(|attribute| attribute.full_name().join("."));
            let label = format!("outer({})", full_name.as_deref().unwrap_or(&column.name));
            Some(self.labelled_reference(&Expr::outer(column), label))
        })
    }

    fn variable(&mut self, name: &[Ident]) -> Result<Option<Expr>> {
        for length in (1..=name.len()).rev() {
            let (variable, fields) = name.split_at(length);
            if let Some(value) = self.environment.variable(variable, &self.context.origin)? {
                let own = variable[length - 1].to_lowercase();
                let sql = value
                    .as_literal()
                    .map(|literal| literal_sql(literal, value.data_type(), self.settings().time_zone()));
                let label = format!("variablereference(system.session.{own}={})", sql.unwrap_or_default());
                let value = self.labelled(&value, label);
                return self.fields(value, fields).map(Some);
            }
        }
        Ok(None)
    }

    /// A column of the DataFrame with this plan id, or a metadata column.
    pub(super) fn frame_attribute(
        &self,
        name: &[Ident],
        plan_id: Option<i64>,
        is_metadata: bool,
        scope: &Scope,
    ) -> Result<Expr> {
        let Some(plan_id) = plan_id else {
            let found = scope.names.find_hidden(name, self.settings())?;
            let (attribute, fields) = found.ok_or_else(|| scope.names.unresolved(name))?;
            Reference::new(attribute, fields, false).note_need(scope);
            return self.fields(attribute.expr.clone(), fields);
        };
        self.frame_column(name, plan_id, is_metadata, scope)?.ok_or_else(|| unknown_frame_column(name))
    }

    /// Of the uses of a DataFrame whose column still reaches `scope`, a direct input wins over the others.
    pub(crate) fn frame_column(
        &self,
        name: &[Ident],
        plan_id: i64,
        is_metadata: bool,
        scope: &Scope,
    ) -> Result<Option<Expr>> {
        let mut found = Vec::new();
        for frame in self.context.frames.get(&plan_id).into_iter().flatten() {
            let find = if is_metadata { Names::find_hidden } else { Names::find };
            if let Some((attribute, fields)) = find(&frame.names, name, self.settings())?
                && let Some(reference) = reach(&attribute.column, fields, scope)
            {
                found.push((frame, reference));
            }
        }
        let Some(reference) = choose_frame(found, name, scope)? else { return Ok(None) };
        reference.note_need(scope);
        self.fields(as_written(&reference, name).expr(), reference.fields).map(Some)
    }
}

impl<'n> Reference<'n> {
    fn new(attribute: &Attribute, fields: &'n [Ident], is_below: bool) -> Self {
        let is_hidden = is_below || matches!(attribute.access, Access::Qualified | Access::Metadata);
        Self { attribute: attribute.clone(), fields, is_hidden }
    }

    fn note_need(&self, scope: &Scope) {
        if self.is_hidden {
            scope.need(Need::Hidden(self.attribute.column.clone()));
        }
    }
}

/// A reference keeps the spelling of the query, which shows in column names.
fn as_written(reference: &Reference, name: &[Ident]) -> Column {
    let Column { id, field } = &reference.attribute.column;
    Column { id: *id, field: Field { name: name[name.len() - reference.fields.len() - 1].clone(), ..field.clone() } }
}

/// The column as `scope` sees it, if it does.
fn reach<'n>(column: &Column, fields: &'n [Ident], scope: &Scope) -> Option<Reference<'n>> {
    let near = [&scope.names].into_iter().chain(scope.grouped.iter().map(|grouped| &grouped.source));
    let below = scope.inputs.iter().filter(|_| scope.reaches_below).flat_map(Resolved::beneath);
    near.map(|names| (names, false))
        .chain(below.map(|below| (&below.names, true)))
        .find_map(|(names, is_below): (&Arc<Names>, _)| Some(Reference::new(names.by_id(column.id)?, fields, is_below)))
}

pub(super) fn choose_frame<T>(mut found: Vec<(&Resolved, T)>, name: &[Ident], scope: &Scope) -> Result<Option<T>> {
    let is_direct = |frame: &Resolved| scope.inputs.iter().any(|input| input.is(frame));
    if found.iter().any(|(frame, _)| is_direct(frame)) {
        found.retain(|(frame, _)| is_direct(frame));
    }
    if found.len() > 1 {
        fail!(
            Analysis,
            "AMBIGUOUS_COLUMN_REFERENCE",
            "Column {name} belongs to a DataFrame that is joined with itself. Give each side an alias, and qualify \
             the column with it.",
            name = format!("\"{}\"", name.join("."))
        );
    }
    Ok(found.pop().map(|(_, chosen)| chosen))
}

pub fn unknown_frame_column(name: &[Ident]) -> Error {
    error!(
        Analysis,
        "CANNOT_RESOLVE_DATAFRAME_COLUMN",
        "Column {name} belongs to another DataFrame, or has since been replaced or dropped.",
        name = format!("\"{}\"", name.join("."))
    )
}
