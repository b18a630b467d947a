//! `a.b`, `a[i]`, and replacing or dropping a struct's fields.

use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Expr, Field, Result, fail};
use firesteel_syntax::{Ident, Kind, Term};
use itertools::Itertools;

use crate::Analyzer;
use crate::checks::mismatch;
use crate::scope::Scope;

impl Analyzer<'_> {
    pub(super) fn extract_term(&mut self, container: &Term, key: &Term, scope: &Scope) -> Result<Expr> {
        let base = self.term(container, scope)?;
        let key = self.term(key, scope).map_err(|mut error| {
            if matches!(base.data_type(), DataType::Map(..)) && key.as_attribute().is_some() {
                error.condition = error.condition.replace("UNRESOLVED_COLUMN", "UNRESOLVED_MAP_KEY");
            }
            error
        })?;
        let looks_further = scope.reaches_below || scope.grouped.as_ref().is_some_and(|it| it.preferred.is_empty());
        self.extract(base, &key).or_else(|error| match container.kind() {
            // ORDER BY looks beneath a select item of the same name that has no such part.
            Kind::Attribute { name, plan_id: None, .. } if looks_further => {
                self.column(name, scope, &|base| self.extract(base, &key))?.ok_or(error)
            }
            _ => Err(error),
        })
    }

    pub(super) fn fields(&self, base: Expr, names: &[Ident]) -> Result<Expr> {
        names.iter().try_fold(base, |base, name| self.extract(base, &Expr::of(&**name)))
    }

    fn extract(&self, base: Expr, key: &Expr) -> Result<Expr> {
        let name = key.as_literal().and_then(|key| key.as_str());
        match (base.data_type(), name) {
            (DataType::Struct(fields), Some(name)) => {
                Ok(base.field(self.field_position(fields, name)?).unwrap_or(base))
            }
            (DataType::Struct(_), None) => fail!(
                Analysis,
                "INVALID_EXTRACT_FIELD_TYPE",
                "A struct's field is named by a string literal, not by {extraction}.",
                extraction = key.quoted()
            ),
            (DataType::Array(element, _), _) => match (&**element, name) {
                (DataType::Struct(fields), Some(name)) => {
                    let position = Expr::of(self.field_position(fields, name)? as i32);
                    self.call("$get_array_field", [base, position])
                }
                _ => self.call("$get_item", [base, key.clone()]),
            },
            (DataType::Map(..), _) => self.call("$get_map_value", [base, key.clone()]),
            (DataType::Null, _) => {
                let absent = Expr::null(DataType::map(key.data_type().clone(), DataType::Null, true));
                self.call("$get_map_value", [absent, key.clone()])
            }
            (other, _) => fail!(
                Analysis,
                "INVALID_EXTRACT_BASE_FIELD_TYPE",
                "{base} is of type {other}, but only structs, arrays and maps have parts.",
                base = base.quoted(),
                other = other.quoted()
            ),
        }
    }

    pub(crate) fn field_position(&self, fields: &[Field], name: &str) -> Result<usize> {
        match fields.iter().positions(|field| self.settings().same_name(&field.name, name)).collect_vec()[..] {
            [position] => Ok(position),
            [] => fail!(
                Analysis,
                "FIELD_NOT_FOUND",
                "There is no field {fieldName} among {fields}.",
                fieldName = quote(name),
                fields = fields.iter().map(|field| quote(&field.name)).join(", ")
            ),
            ref several => fail!(
                Analysis,
                "AMBIGUOUS_REFERENCE_TO_FIELDS",
                "The struct has {count} fields named {field}.",
                count = several.len(),
                field = quote(name)
            ),
        }
    }

    /// Sets the field at `path` to `value`, or drops it if there is none.
    pub(super) fn update_field(&mut self, base: &Expr, path: &[Ident], value: Option<&Expr>) -> Result<Expr> {
        let (DataType::Struct(_), [name, rest @ ..]) = (base.data_type(), path) else {
            return Err(mismatch("UNEXPECTED_INPUT_TYPE", base.quoted(), "only a struct has fields to update"));
        };
        let value = match rest {
            [] => value.cloned(),
            _ => Some(self.update_field(&self.fields(base.clone(), &path[..1])?, rest, value)?),
        };
        let mut parts = parts_of(base);
        let is_target = |part: &(Ident, Expr)| self.settings().same_name(&part.0, name);
        match &value {
            Some(value) if !parts.iter().any(is_target) => parts.push((name.clone(), value.clone())),
            Some(value) => {
                parts.iter_mut().filter(|part| is_target(part)).for_each(|part| *part = (name.clone(), value.clone()));
            }
            None => parts.retain(|part| !is_target(part)),
        }
        if parts.is_empty() {
            return Err(mismatch("CANNOT_DROP_ALL_FIELDS", base.quoted(), "a struct must keep at least one field"));
        }
        let change = value.map_or("dropfield()".to_owned(), |value| self.call_label("WithField", &[value]));
        // Spark gathers a chain of changes into one call.
        let name = self.name_of(base);
        let earlier = name.strip_prefix("update_fields(").and_then(|rest| rest.strip_suffix(')'));
        let label = format!("update_fields({}, {change})", earlier.unwrap_or(&name));
        let updated = self.rebuilt(base, parts)?;
        Ok(self.labelled(&updated, label))
    }

    pub(crate) fn named_struct(&self, parts: impl IntoIterator<Item = (Ident, Expr)>) -> Result<Expr> {
        self.call("named_struct", struct_arguments(parts))
    }

    /// A struct of `parts` that is NULL wherever `original` is.
    pub(crate) fn rebuilt(&self, original: &Expr, parts: Vec<(Ident, Expr)>) -> Result<Expr> {
        let built = self.named_struct(parts)?;
        if !original.nullable() {
            return Ok(built);
        }
        Ok(Expr::case(vec![original.is_null(), Expr::null(built.data_type().clone()), built]))
    }
}

/// The names and values of a struct's fields.
pub fn parts_of(base: &Expr) -> Vec<(Ident, Expr)> {
    let DataType::Struct(fields) = base.data_type() else { return Vec::new() };
    fields.iter().enumerate().filter_map(|(at, field)| Some((field.name.clone(), base.field(at)?))).collect()
}

/// Names and values in turn.
pub fn struct_arguments(parts: impl IntoIterator<Item = (Ident, Expr)>) -> Vec<Expr> {
    parts.into_iter().flat_map(|(name, value)| [Expr::of(&*name), value]).collect()
}
