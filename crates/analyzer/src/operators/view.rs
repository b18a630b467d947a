//! Expands a view, and holds its query to the schema that was recorded for it.

use firesteel_plan::expr::CastMode;
use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{Column, DataType, Expr, Field, Named, Node, Result, fail};
use firesteel_syntax::{Ident, parse_query};
use foldhash::HashMap;
use itertools::Itertools;

use super::table::without_char;
use crate::resolved::Resolved;
use crate::{Analyzer, SchemaMode, View};

const MAX_DEPTH: usize = 100;

impl Analyzer<'_> {
    pub(super) fn view(&mut self, view: &View) -> Result<Resolved> {
        let name = quote_parts(&view.definition.name);
        let limit = self.settings().number("spark.sql.view.maxNestedViewDepth").unwrap_or(MAX_DEPTH);
        if self.context.origin.depth >= limit {
            fail!(
                Analysis,
                "VIEW_EXCEED_MAX_NESTED_DEPTH",
                "View {viewName} lies more than {maxNestedDepth} views deep.",
                viewName = name,
                maxNestedDepth = limit
            );
        }
        let plan = self.within(&view.definition, |analyzer| {
            let query = analyzer.parse(|context| parse_query(&view.definition.text, context))?;
            let body = analyzer.operator(&query)?;
            match view.schema_mode {
                SchemaMode::Evolution => {
                    analyzer.check_distinct_names(body.plan.output().iter().map(|column| &column.name))?;
                    Ok(body.plan.clone())
                }
                _ => Ok(body.plan.project(analyzer.view_columns(view, &body)?)),
            }
        })?;
        Ok(Resolved::leaf(plan.then(Node::View(name.into()))))
    }

    /// The chain of definitions that leads from `name` back to itself, if it is being expanded already.
    pub(crate) fn cycle_through(&self, name: &[Ident]) -> Option<String> {
        let same = |other: &[Ident]| self.settings().same_name(&other.join("."), &name.join("."));
        let cycle = &self.expanding[self.expanding.iter().position(|other| same(other))?..];
        Some(cycle.iter().map(|name| quote_parts(name)).chain([quote_parts(name)]).join(" -> "))
    }

    /// Finds each recorded column in the query by name, and equal names by their order.
    fn view_columns(&self, view: &View, body: &Resolved) -> Result<Vec<Named>> {
        let fold = |name: &str| if self.settings().case_sensitive() { name.to_owned() } else { name.to_lowercase() };
        let expected = view.query_columns.iter().map(|name| fold(name)).counts();
        let mut taken = HashMap::<String, usize>::default();
        let items = view.fields.iter().zip(&view.query_columns).map(|(field, name)| {
            let found = body.names.called(name, self.settings());
            if found.len() != expected[&fold(name)] {
                fail!(
                    Analysis,
                    "INCOMPATIBLE_VIEW_SCHEMA_CHANGE",
                    "View {viewName} needs {expectedNum} columns named {colName}, but its query now has {actualCols}. \
                     Create the view again.",
                    viewName = quote_parts(&view.definition.name),
                    expectedNum = expected[&fold(name)],
                    colName = name,
                    actualCols = format!("[{}]", found.iter().map(|it| quote(&it.column.name)).join(","))
                );
            }
            let position = taken.entry(fold(name)).or_default();
            *position += 1;
            self.view_column(&found[*position - 1].column, without_char(field), view.schema_mode)
        });
        items.collect()
    }

    fn view_column(&self, column: &Column, recorded: Field, mode: SchemaMode) -> Result<Named> {
        let (from, to) = (&column.data_type, &recorded.data_type);
        let expr = match mode {
            SchemaMode::TypeEvolution | SchemaMode::Evolution => column.expr(),
            _ if from.is_same(to) => self.cast(column.expr(), from, Some(CastMode::Ansi))?,
            SchemaMode::Compensation => self.cast(column.expr(), &to.as_nullable(), Some(CastMode::Ansi))?,
            SchemaMode::Binding => self.up_cast(column.expr(), &to.as_nullable())?,
        };
        let field = Field { data_type: expr.data_type().clone(), nullable: expr.nullable(), ..recorded };
        Ok(Named { expr, column: field.into() })
    }

    /// A cast that loses nothing.
    fn up_cast(&self, input: Expr, to: &DataType) -> Result<Expr> {
        if !self.widens(input.data_type(), to) {
            fail!(
                Analysis,
                "CANNOT_UP_CAST_DATATYPE",
                "{expression} is now of type {sourceType}, which cannot safely become {targetType}.",
                expression = self.name_of(&input),
                sourceType = input.data_type().quoted(),
                targetType = to.quoted()
            );
        }
        self.cast(input, to, Some(CastMode::Ansi))
    }

    fn widens(&self, from: &DataType, to: &DataType) -> bool {
        match (from, to) {
            (DataType::Null, _) | (DataType::Timestamp, DataType::Long) | (DataType::Long, DataType::Timestamp) => true,
            (DataType::Array(from, _), DataType::Array(to, _)) => self.widens(from, to),
            (DataType::Map(a, x, _), DataType::Map(b, y, _)) => self.widens(a, b) && self.widens(x, y),
            (DataType::Struct(from), DataType::Struct(to)) => {
                from.len() == to.len() && from.iter().zip(&**to).all(|(a, b)| self.widens(&a.data_type, &b.data_type))
            }
            (_, DataType::String(_)) => !from.is_nested(),
            (DataType::String(_), _) | (DataType::Decimal(..), DataType::Float | DataType::Double) => false,
            (DataType::YearMonth(..), DataType::YearMonth(..)) | (DataType::DayTime(..), DataType::DayTime(..)) => true,
            _ if from.is_timestamp() => to.is_timestamp(),
            _ => self.library.common_type(&[from, to], &self.settings().with_ansi(false)).as_ref() == Some(to),
        }
    }
}
