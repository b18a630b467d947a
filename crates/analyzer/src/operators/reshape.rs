//! Matches columns and fields by name: `unionByName` and `DataFrame.to`.

use firesteel_plan::expr::CastMode;
use firesteel_plan::text::quote;
use firesteel_plan::{Column, DataType, Error, Expr, Field, Named, Result, error, fail};
use firesteel_syntax::Ident;
use itertools::Itertools;

use crate::Analyzer;
use crate::resolved::Resolved;
use crate::terms::{parts_of, renamed};

pub fn not_among<'n>(name: &str, names: impl IntoIterator<Item = &'n Ident>) -> Error {
    error!(
        Analysis,
        "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES",
        "There is no column \"{colName}\" among ({fieldNames}).",
        colName = name,
        fieldNames = names.into_iter().join(", ")
    )
}

/// Converts a value whose fields are already in order to the type of a field.
type Convert<'c> = &'c dyn Fn(Expr, &Field) -> Result<Expr>;

impl Analyzer<'_> {
    /// Gives every input the first one's columns, in its order, and then any that only later ones have.
    pub(super) fn align_by_name(&self, inputs: &[Resolved], allow_missing: bool) -> Result<Vec<Resolved>> {
        let fields_of = |input: &Resolved| input.plan.output().iter().map(|column| column.field.clone()).collect_vec();
        let mut fields = Vec::new();
        for input in inputs {
            let own = fields_of(input);
            self.check_distinct_names(own.iter().map(|field| &field.name))?;
            fields = if fields.is_empty() { own } else { self.merge_fields(fields, &own, allow_missing)? };
        }
        let aligned = inputs.iter().map(|input| {
            let values = input.names.visible.iter().map(|it| (it.column.name.clone(), it.expr.clone())).collect_vec();
            let list = self.arrange(&values, &fields, &|value, _| Ok(value))?.into_iter().map(as_item).collect_vec();
            let is_same = list.iter().map(|item| &item.column).eq(input.plan.output());
            Ok(if is_same { input.clone() } else { input.sealed(input.plan.project(list)) })
        });
        aligned.collect()
    }

    pub(super) fn check_distinct_names<'n>(&self, names: impl Iterator<Item = &'n Ident>) -> Result<()> {
        let fold =
            |name: &&Ident| if self.settings().case_sensitive() { name.to_string() } else { name.to_lowercase() };
        match names.duplicates_by(fold).next() {
            None => Ok(()),
            Some(name) => fail!(
                Analysis,
                "COLUMN_ALREADY_EXISTS",
                "There is more than one column named {columnName}.",
                columnName = quote(&fold(&name))
            ),
        }
    }

    fn merge_fields(&self, mut known: Vec<Field>, others: &[Field], allow_missing: bool) -> Result<Vec<Field>> {
        let same = |a: &Field, b: &Field| self.settings().same_name(&a.name, &b.name);
        for field in &mut known {
            match others.iter().find(|other| same(field, other)) {
                Some(other) => field.data_type = self.merge_types(&field.data_type, &other.data_type, allow_missing)?,
                None if allow_missing => {}
                None => return Err(not_among(&field.name, others.iter().map(|other| &other.name))),
            }
        }
        let added = others.iter().filter(|other| !known.iter().any(|field| same(field, other))).cloned().collect_vec();
        if !added.is_empty() && !allow_missing {
            fail!(
                Analysis,
                "NUM_COLUMNS_MISMATCH",
                "The first input of {operator} has {firstNumColumns} columns, but another has {invalidNumColumns}.",
                operator = "UNION",
                firstNumColumns = known.len(),
                invalidNumColumns = others.len()
            );
        }
        Ok([known, added].concat())
    }

    fn merge_types(&self, known: &DataType, other: &DataType, allow_missing: bool) -> Result<DataType> {
        Ok(match (known, other) {
            (DataType::Struct(known), DataType::Struct(other)) => {
                DataType::structure(self.merge_fields(known.to_vec(), other, allow_missing)?)
            }
            (DataType::Array(known, nullable), DataType::Array(other, _)) => {
                DataType::array(self.merge_types(known, other, allow_missing)?, *nullable)
            }
            _ => known.clone(),
        })
    }

    /// Picks a value for each of `fields` by name, or NULL if there is none, and does the same within structs.
    fn arrange(&self, values: &[(Ident, Expr)], fields: &[Field], convert: Convert) -> Result<Vec<(Ident, Expr)>> {
        let pick = |field: &Field| {
            let mut found = values.iter().filter(|(name, _)| self.settings().same_name(name, &field.name));
            let value = match (found.next(), found.count()) {
                (None, _) => Expr::null(field.data_type.without_char()),
                (Some((_, value)), 0) => self.arrange_within(value, &field.data_type, convert)?,
                (_, more) => fail!(
                    Analysis,
                    "AMBIGUOUS_COLUMN_OR_FIELD",
                    "There are {n} columns or fields named {name}.",
                    n = more + 1,
                    name = quote(&field.name)
                ),
            };
            Ok((field.name.clone(), convert(value, field)?))
        };
        fields.iter().map(pick).collect()
    }

    fn arrange_within(&self, value: &Expr, to: &DataType, convert: Convert) -> Result<Expr> {
        match (value.data_type(), to) {
            (from, _) if from.is_same(to) => Ok(value.clone()),
            (DataType::Struct(own), DataType::Struct(fields)) => {
                let parts = parts_of(value).into_iter().zip(&**own);
                let parts = parts.map(|((name, part), field)| (name, part.with_nullable(field.nullable)));
                self.rebuilt(value, self.arrange(&parts.collect_vec(), fields, convert)?)
            }
            (DataType::Array(from, nullable), DataType::Array(to, _)) if to.is_nested() => {
                let element = Column::fresh("element", (**from).clone(), *nullable);
                let body = self.arrange_within(&element.expr(), to, convert)?;
                self.call("transform", [value.clone(), Expr::lambda(vec![element], body)])
            }
            _ => Ok(value.clone()),
        }
    }

    pub(super) fn match_schema(&self, fields: &[Field], input: &Resolved) -> Result<Resolved> {
        let values = input.names.visible.iter().map(|it| (it.column.name.clone(), it.expr.clone())).collect_vec();
        if let Some(field) =
            fields.iter().find(|it| !it.nullable && input.names.called(&it.name, self.settings()).is_empty())
        {
            return Err(input.names.unresolved(std::slice::from_ref(&field.name)));
        }
        let arranged = self.arrange(&values, fields, &|value, field| self.store_as(value, field))?;
        let list = arranged.into_iter().zip(fields).map(|(value, field)| {
            let mut item = as_item(value);
            for (key, value) in field.metadata.iter().flat_map(|metadata| metadata.iter()) {
                item.column.field = item.column.field.with_metadata(key, value.clone());
            }
            item
        });
        Ok(input.projected(input.plan.project(list.collect())))
    }

    fn store_as(&self, value: Expr, field: &Field) -> Result<Expr> {
        if value.nullable() && !field.nullable {
            fail!(
                Analysis,
                "NULLABLE_COLUMN_OR_FIELD",
                "{name} may be NULL, but the schema says that it cannot.",
                name = quote(&field.name)
            );
        }
        let (from, to) = (value.data_type(), field.data_type.without_char());
        if *from == to {
            return Ok(value);
        }
        let is_storable =
            self.library.assign(value.clone(), &Field::new("", to.as_nullable(), true), self.settings()).is_ok();
        if !is_storable {
            let own = from.quoted();
            let error = error!(
                Analysis,
                "INVALID_COLUMN_OR_FIELD_DATA_TYPE",
                "{name} is of type {own}, which cannot be stored as {expectedType}.",
                name = quote(&field.name),
                expectedType = to.quoted()
            );
            return Err(error.with("type", own));
        }
        self.cast(value, &to, Some(CastMode::Ansi))
    }
}

fn as_item((name, value): (Ident, Expr)) -> Named {
    match value.as_column() {
        Some(column) if column.name == name => column.into(),
        _ => renamed(value, name),
    }
}
