//! `*`, `t.*`, `* EXCEPT (...)`, and columns chosen by a regular expression.

use firesteel_plan::expr::ColumnMap;
use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{Column, DataType, Expr, Named, Result, error, fail};
use firesteel_syntax::tree::Star;
use firesteel_syntax::{Ident, Kind, Name, Term};
use itertools::Itertools;

use super::attribute::{choose_frame, unknown_frame_column};
use super::{parts_of, renamed};
use crate::Analyzer;
use crate::names::{Access, Attribute, Names};
use crate::scope::{Need, Scope};

pub fn is_star(term: &Term) -> bool {
    matches!(term.kind(), Kind::Star(_) | Kind::Regex { .. })
}

impl Analyzer<'_> {
    pub(crate) fn star(&mut self, term: &Term, scope: &Scope) -> Result<Vec<Named>> {
        let expanded = match term.kind() {
            Kind::Star(star) => self.star_except(star, term.args(), scope),
            Kind::Regex { pattern, table, .. } => self.matching_columns(pattern, table.as_slice(), scope),
            _ => Ok(Vec::new()),
        };
        expanded.map_err(|error| error.at(term.span()))
    }

    /// A star where one value is expected.
    pub(super) fn lone_star(&mut self, term: &Term, scope: &Scope) -> Result<Expr> {
        match (term.kind(), &self.star(term, scope)?[..]) {
            (Kind::Regex { .. }, [only]) => Ok(only.expr.clone()),
            (kind, _) => fail!(
                Analysis,
                "INVALID_USAGE_OF_STAR_OR_REGEX",
                "{elem} cannot be used in {prettyName}.",
                elem = if let Kind::Star(_) = kind { "'*'" } else { "A regular expression" },
                prettyName = "this expression"
            ),
        }
    }

    fn star_except(&mut self, star: &Star, replacements: &[Term], scope: &Scope) -> Result<Vec<Named>> {
        let mut list = match star.plan_id {
            Some(plan_id) => self.frame_star(plan_id, scope)?,
            None => self.star_of(&star.target, scope)?,
        };
        for replacement in replacements {
            let Kind::Alias(alias) = replacement.kind() else { continue };
            let name = [vec![alias.name.clone()]];
            let replaced = self.excepted(&list, &name, scope)?;
            let value = self.term(replacement, scope)?;
            for item in list.iter_mut().filter(|item| replaced.contains_key(&item.column.id)) {
                *item = self.item(replacement, value.clone());
            }
        }
        if !replacements.is_empty() || star.except.is_empty() {
            return Ok(list);
        }
        let excepted = self.excepted(&list, &star.except, scope)?;
        let kept = list.into_iter().map(|item| {
            let Some(paths) = excepted.get(&item.column.id) else { return Ok(Some(item)) };
            Ok(self.without_fields(&item.expr, paths)?.map(|rest| rest.alias(item.column.name.clone())))
        });
        kept.flatten_ok().collect()
    }

    fn star_of(&mut self, target: &[Ident], scope: &Scope) -> Result<Vec<Named>> {
        if let Some(list) = self.local_star(target, scope)? {
            return Ok(list);
        }
        if let Some(enclosing) = self.context.enclosing.clone()
            && let Some(list) = self.local_star(target, &enclosing.scope)?
        {
            let outer = |item: Named| renamed(self.correlate(&item.expr, &enclosing.scope), item.column.name.clone());
            return Ok(list.into_iter().map(outer).collect());
        }
        fail!(
            Analysis,
            "CANNOT_RESOLVE_STAR_EXPAND",
            "{targetString} is neither a table nor a struct, so it has no `*`. The columns are {columns}.",
            targetString = quote_parts(target),
            columns = scope.names.visible.iter().map(|attribute| quote(&attribute.column.name)).sorted().join(", ")
        );
    }

    fn local_star(&self, target: &[Ident], scope: &Scope) -> Result<Option<Vec<Named>>> {
        let Names { visible, hidden, .. } = &*scope.names;
        if target.is_empty() {
            return Ok(Some(visible.iter().map(Attribute::named).collect()));
        }
        let keys = hidden.iter().filter(|hidden| hidden.access == Access::Qualified);
        let keys = keys.filter(|key| scope.names.visible_by_id(key.column.id).is_none());
        let of_table = keys.chain(visible).filter(|attribute| attribute.is_qualified_by(target, self.settings()));
        let list = of_table.map(|attribute| needed(attribute, scope)).collect_vec();
        if !list.is_empty() {
            return Ok(Some(list));
        }
        let Some(base) = self.column(target, scope, &Ok)? else { return Ok(None) };
        if !matches!(base.data_type(), DataType::Struct(_)) {
            let name = quote_parts(target);
            fail!(Analysis, "_LEGACY_ERROR_TEMP_1050", "{name} is not a struct, so it has no `*`.");
        }
        Ok(Some(parts_of(&base).into_iter().map(|(name, value)| renamed(value, name)).collect()))
    }

    /// `df["*"]`.
    fn frame_star(&self, plan_id: i64, scope: &Scope) -> Result<Vec<Named>> {
        let frames = self.context.frames.get(&plan_id).into_iter().flatten();
        let found = frames.filter_map(|frame| {
            let columns = frame.plan.output().iter().map(|column| scope.names.by_id(column.id));
            Some((frame, columns.collect::<Option<Vec<_>>>()?))
        });
        let name = ["*".into()];
        let attributes = choose_frame(found.collect(), &name, scope)?.ok_or_else(|| unknown_frame_column(&name))?;
        Ok(attributes.into_iter().map(|attribute| needed(attribute, scope)).collect())
    }

    fn matching_columns(&self, pattern: &str, table: &[Ident], scope: &Scope) -> Result<Vec<Named>> {
        let flags = if self.settings().case_sensitive() { "" } else { "(?i)" };
        let invalid = |problem| error!(IllegalArgument, "", "`{pattern}` is not a valid column pattern: {problem}");
        let regex = fancy_regex::Regex::new(&format!("{flags}^(?:{pattern})$")).map_err(invalid)?;
        let mut list = Vec::new();
        for attribute in scope.names.visible.iter().filter(|it| it.is_qualified_by(table, self.settings())) {
            list.extend(regex.is_match(&*attribute.column.name).map_err(invalid)?.then(|| attribute.named()));
        }
        Ok(list)
    }

    /// For each column of `list` that any of `names` starts with, the fields that follow.
    fn excepted<'n>(&self, list: &[Named], names: &'n [Name], scope: &Scope) -> Result<ColumnMap<Vec<&'n [Ident]>>> {
        let attribute = |column: &Column| scope.names.by_id(column.id).cloned().unwrap_or(Attribute::new(column));
        let candidates = Names::new(list.iter().map(|item| attribute(&item.column)).collect(), Vec::new());
        let mut excepted = ColumnMap::<Vec<&[Ident]>>::default();
        for name in names {
            let (found, path) = candidates.find(name, self.settings())?.ok_or_else(|| candidates.unresolved(name))?;
            self.fields(found.expr.clone(), path)?;
            let paths = excepted.entry(found.column.id).or_default();
            if paths.iter().any(|other| path.iter().zip(*other).all(|(a, b)| self.settings().same_name(a, b))) {
                fail!(
                    Analysis,
                    "EXCEPT_OVERLAPPING_COLUMNS",
                    "EXCEPT ({columns}) names a column or field twice.",
                    columns = names.iter().map(|name| name.join(".")).join(", ")
                );
            }
            paths.push(path);
        }
        Ok(excepted)
    }

    /// What remains of `value` without the fields at `paths`. An empty path removes all of it.
    fn without_fields(&self, value: &Expr, paths: &[&[Ident]]) -> Result<Option<Expr>> {
        match (paths, value.data_type()) {
            ([], _) => return Ok(Some(value.clone())),
            ([[]], _) => return Ok(None),
            (_, DataType::Struct(_)) => {}
            (_, other) => fail!(
                Analysis,
                "EXCEPT_NESTED_COLUMN_INVALID_TYPE",
                "EXCEPT can only remove the fields of a struct, but {columnName} is of type {dataType}.",
                columnName = value.quoted(),
                dataType = other.quoted()
            ),
        }
        let mut kept = Vec::new();
        for (name, part) in parts_of(value) {
            let within = paths.iter().filter(|path| self.settings().same_name(&path[0], &name)).map(|path| &path[1..]);
            kept.extend(self.without_fields(&part, &within.collect_vec())?.map(|part| (name, part)));
        }
        self.named_struct(kept).map(Some)
    }
}

fn needed(attribute: &Attribute, scope: &Scope) -> Named {
    if attribute.access == Access::Qualified {
        scope.need(Need::Hidden(attribute.column.clone()));
    }
    attribute.named()
}
