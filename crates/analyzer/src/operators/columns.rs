//! Adding, renaming and dropping columns.

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::text::quote_parts;
use firesteel_plan::{Named, Result, fail};
use firesteel_syntax::{Ident, Kind, Query, Step, Term};
use itertools::Itertools;

use crate::Analyzer;
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::{renamed, unknown_frame_column};

fn rename_all(names: &[Ident], input: &Resolved) -> Resolved {
    let list = input.names.visible.iter().zip(names).map(|(old, name)| renamed(old.expr.clone(), name.clone()));
    input.projected(input.plan.project(list.collect()))
}

pub fn to_df(names: &[Ident], input: &Resolved) -> Result<Resolved> {
    if names.len() != input.plan.output().len() {
        fail!(
            Analysis,
            "ASSIGNMENT_ARITY_MISMATCH",
            "There are {numExpr} names for {numTarget} columns.",
            numExpr = names.len(),
            numTarget = input.plan.output().len()
        );
    }
    Ok(rename_all(names, input))
}

impl Analyzer<'_> {
    /// `t(a, b)`.
    pub(super) fn column_aliases(&mut self, names: &[Ident], query: &Query) -> Result<Resolved> {
        let input = self.operator(query)?;
        match query.step() {
            Step::TableFunction { name, .. } if names.len() != input.plan.output().len() => fail!(
                Analysis,
                "NUM_TABLE_VALUE_ALIASES_MISMATCH",
                "{funcName} has {outColsNum} columns, but {aliasesNum} names were given.",
                funcName = quote_parts(name),
                outColsNum = input.plan.output().len(),
                aliasesNum = names.len()
            ),
            _ => to_df(names, &input),
        }
    }

    pub(super) fn with_columns(&mut self, aliases: &[Term], input: &Resolved) -> Result<Resolved> {
        let scope = Scope::over(input);
        let mut list = self.select_list(aliases, &scope)?;
        self.check_distinct_names(list.items.iter().map(|item| &item.column.name))?;
        // Unlike `alias`, this does not pass on the metadata of a column.
        for (item, term) in list.items.iter_mut().zip(aliases).filter(|(item, _)| item.is_alias()) {
            if let Kind::Alias(alias) = term.kind() {
                item.column.field.metadata.clone_from(&alias.metadata);
            }
        }
        let mut items = input.list();
        for added in std::mem::take(&mut list.items) {
            let same_name = |item: &Named| self.settings().same_name(&item.column.name, &added.column.name);
            let replaced = items[..input.plan.output().len()].iter().positions(same_name).collect_vec();
            for (nth, at) in replaced.iter().enumerate() {
                let column = if nth == 0 { added.column.clone() } else { added.column.with_fresh_id() };
                items[*at] = Named { expr: added.expr.clone(), column };
            }
            items.extend(replaced.is_empty().then_some(added));
        }
        list.items = items;
        self.finish_projection(list, &scope, input)
    }

    /// Each pair applies to the result of those before it.
    pub(super) fn rename(&self, pairs: &[(Ident, Ident)], input: &Resolved) -> Resolved {
        let list = input.list().into_iter().map(|item| {
            pairs.iter().fold(item, |item, (old, new)| match self.settings().same_name(&item.column.name, old) {
                true => renamed(item.expr, new.clone()),
                false => item,
            })
        });
        input.projected(input.plan.project(list.collect()))
    }

    pub(super) fn drop_columns(&mut self, terms: &[Term], names: &[Ident], input: &Resolved) -> Result<Resolved> {
        let scope = Scope::over(input);
        let by_name = names.iter().flat_map(|name| input.names.called(name, self.settings()));
        let mut dropped: ColumnSet = by_name.map(|attribute| attribute.column.id).collect();
        for term in terms {
            let found = match term.kind() {
                Kind::Attribute { name, plan_id: Some(id), .. } if !self.context.frames.contains_key(id) => {
                    return Err(unknown_frame_column(name));
                }
                Kind::Attribute { name, plan_id: Some(id), .. } => self.frame_column(name, *id, false, &scope)?,
                Kind::Attribute { name, .. } => self.column(name, &scope, &Ok)?,
                _ => None,
            };
            dropped.extend(found.as_ref().and_then(|expr| expr.as_column()).map(|column| column.id));
        }
        let list = input.list().into_iter().filter(|item| !dropped.contains(&item.column.id)).collect_vec();
        if list.len() == input.plan.output().len() {
            return Ok(input.clone());
        }
        Ok(input.projected(input.plan.project(list)))
    }
}
