//! UNPIVOT: a row for each of several columns.

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::logical::Expand;
use firesteel_plan::text::quote;
use firesteel_plan::{Column, DataType, Expr, Named, Node, Result, fail};
use firesteel_syntax::Ident;
use firesteel_syntax::tree::Unpivot;
use itertools::Itertools;

use crate::Analyzer;
use crate::checks::quoted_list;
use crate::resolved::Resolved;
use crate::scope::Scope;

/// The values that become one row, and the label of that row.
struct Row {
    label: Ident,
    values: Vec<Named>,
}

impl Row {
    fn new(values: Vec<Named>, alias: Option<Ident>) -> Self {
        Self { label: alias.unwrap_or_else(|| values.iter().map(|item| &item.column.name).join("_").into()), values }
    }
}

impl Analyzer<'_> {
    pub(super) fn unpivot(&mut self, unpivot: &Unpivot, input: &Resolved) -> Result<Resolved> {
        let scope = Scope::over(input);
        let ids = unpivot.ids.as_ref().map(|terms| self.select_list(terms, &scope)).transpose()?.map(|list| list.items);
        let mut rows = Vec::new();
        for columns in unpivot.values.iter().flatten() {
            let values = self.select_list(&columns.columns, &scope)?.items;
            match (&columns.columns[..], &unpivot.value_names[..]) {
                ([_], [_]) => rows.extend(values.into_iter().map(|item| Row::new(vec![item], columns.alias.clone()))),
                _ => rows.push(Row::new(values, columns.alias.clone())),
            }
        }
        let ids = match ids {
            Some(ids) => ids,
            None => other_columns(rows.iter().flat_map(|row| &row.values), input, ["value", "id"])?,
        };
        if unpivot.values.is_none() {
            let values = other_columns(ids.iter(), input, ["id", "value"])?;
            rows.extend(values.into_iter().map(|item| Row::new(vec![item], None)));
        }
        let values = self.value_columns(&unpivot.value_names, &rows)?;
        let projections = rows.iter().map(|row| {
            let cast = row.values.iter().zip(&values).map(|(item, to)| self.coerce(item.expr.clone(), &to.data_type));
            ids.iter().map(|item| item.expr.clone()).chain([Expr::of(&*row.label)]).map(Ok).chain(cast).collect()
        });
        let label = Column::fresh(unpivot.variable_name.clone(), DataType::STRING, false);
        let output = ids.iter().map(|item| item.column.clone()).chain([label]).chain(values.clone()).collect();
        let expand = Expand { projections: projections.try_collect()?, output };
        let plan = self.supply(&scope, &input.plan)?.then(Node::Expand(expand));
        let present =
            Expr::any(values.iter().map(|value| value.expr().is_not_null())).filter(|_| unpivot.exclude_nulls);
        Ok(input.sealed(present.into_iter().fold(plan, |plan, condition| plan.filter(condition))))
    }

    fn value_columns(&self, names: &[Ident], rows: &[Row]) -> Result<Vec<Column>> {
        if rows.is_empty() {
            fail!(Analysis, "UNPIVOT_REQUIRES_VALUE_COLUMNS", "UNPIVOT needs at least one column that is not an id.");
        }
        if rows.iter().any(|row| row.values.len() != names.len()) {
            fail!(
                Analysis,
                "UNPIVOT_VALUE_SIZE_MISMATCH",
                "Each group of unpivoted columns must have {names} members.",
                names = names.len()
            );
        }
        let column = |(at, name): (usize, &Ident)| {
            let values = rows.iter().map(|row| &row.values[at].expr);
            let types = values.clone().map(Expr::data_type).collect_vec();
            let Some(data_type) = self.common_type_without_text(&types) else {
                fail!(
                    Analysis,
                    "UNPIVOT_VALUE_DATA_TYPE_MISMATCH",
                    "The unpivoted columns have no common type: [{types}].",
                    types = columns_by_type(rows.iter().map(|row| &row.values[at]))
                );
            };
            Ok(Column::fresh(name.clone(), data_type, values.clone().any(Expr::nullable)))
        };
        names.iter().enumerate().map(column).collect()
    }
}

/// The columns of `input` that are not among `given`. `roles` says what was given, and what was left out.
fn other_columns<'n>(given: impl Iterator<Item = &'n Named>, input: &Resolved, roles: [&str; 2]) -> Result<Vec<Named>> {
    let (columns, computed): (Vec<_>, Vec<_>) = given.map(|item| &item.expr).partition(|it| it.as_column().is_some());
    if !computed.is_empty() {
        fail!(
            Analysis,
            "UNPIVOT_REQUIRES_ATTRIBUTES",
            "Without {empty} columns, each {given} of UNPIVOT must be a plain column, unlike [{expressions}].",
            empty = roles[1],
            given = roles[0],
            expressions = quoted_list(computed.iter().copied())
        );
    }
    let used: ColumnSet = columns.into_iter().filter_map(Expr::as_column).map(|column| column.id).collect();
    Ok(input.list().into_iter().filter(|item| !used.contains(&item.column.id)).collect())
}

/// As in ``"INT" (`a`, `b`), "STRING" (`c`)``.
fn columns_by_type<'n>(values: impl Iterator<Item = &'n Named>) -> String {
    let groups = values.map(|item| (item.column.data_type.quoted(), quote(&item.column.name))).into_group_map();
    groups.iter().map(|(data_type, names)| format!("{data_type} ({})", names.join(", "))).sorted().join(", ")
}
