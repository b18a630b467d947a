//! INSERT: fitting a query's columns to a table's.

use firesteel_plan::catalog::{Content, Storage, Table};
use firesteel_plan::expr::CastMode;
use firesteel_plan::partition::Partition;
use firesteel_plan::sources::{Replaces, SaveMode, WriteRequest};
use firesteel_plan::text::quote;
use firesteel_plan::{Column, DataType, Error, Expr, Field, Node, Plan, Result, Settings, Value, error, fail};
use firesteel_syntax::tree::command::Insert;
use firesteel_syntax::{Query, Step, Term};
use itertools::Itertools;

use super::columns::{analyze_with_defaults, check_unique, default_term, default_text, find_field, quoted_names};
use super::{analyze, partitions, unsupported_on, write};
use crate::SparkSession;
use crate::environment::QualifiedName;

/// An INSERT that has been checked.
pub struct Prepared {
    pub table: Table,
    /// With the table's columns.
    pub rows: Plan,
    pub request: WriteRequest,
    /// The partition columns that the statement gives values.
    fixed: Partition,
}

pub fn run(session: &SparkSession, inserts: &[Insert]) -> Result<()> {
    let prepared: Vec<_> = inserts.iter().map(|insert| prepare(session, insert)).try_collect()?;
    for (insert, Prepared { table, rows, request, fixed }) in inserts.iter().zip(prepared) {
        let is_one_partition = !fixed.is_empty() && fixed.len() == table.partition_fields().len();
        let folder = partitions::folder(&request.path, &fixed);
        if insert.if_partition_not_exists && folder.exists() {
            continue;
        }
        let replaces_partitions = insert.overwrite && !matches!(request.replaces, Replaces::WrittenPartitions);
        write::run(session, &rows, request)?;
        if replaces_partitions {
            partitions::remove_empty(&folder, table.partition_fields().len() - fixed.len());
        }
        if is_one_partition {
            partitions::make_folder(&folder)?;
        }
        analyze::forget_statistics(session, &table)?;
    }
    Ok(())
}

pub fn prepare(session: &SparkSession, insert: &Insert) -> Result<Prepared> {
    let (table, storage) = target(session, insert)?;
    if insert.replace_where.is_some() {
        return Err(unsupported_on(&table, "REPLACE WHERE"));
    }
    let fixed = partitions::normalize(session, &table, &insert.partition)?;
    let rows = Fitting { session, settings: session.settings(), table: &table, fixed: &fixed }.rows(insert)?;
    let mode = if insert.overwrite { SaveMode::Overwrite } else { SaveMode::Append };
    let mut request = write::table_request(session, &storage, &rows, mode, Replaces::Everything);
    request.options.extend(insert.options.clone());
    if fixed.len() < storage.partition_by.len() && write::overwrites_dynamically(session, &request.options) {
        request.replaces = Replaces::WrittenPartitions;
    } else if !fixed.is_empty() {
        request.replaces = Replaces::Partitions(fixed.clone());
    }
    Ok(Prepared { table, rows, request, fixed })
}

/// A temporary view of one folder takes rows as a table does.
fn target(session: &SparkSession, insert: &Insert) -> Result<(Table, Storage)> {
    let entry = session.entry(&insert.table)?;
    match entry.plan.as_ref().map(Plan::node) {
        Some(Node::Relation { relation, .. }) if relation.paths.len() == 1 && relation.table.is_none() => {
            let storage = Storage {
                format: relation.format.clone(),
                location: std::path::absolute(&relation.paths[0]).map_err(Error::internal)?.display().to_string(),
                options: relation.options.clone(),
                partition_by: relation.fields[relation.data_fields().len()..]
                    .iter()
                    .map(|field| field.name.to_string())
                    .collect(),
                ..Default::default()
            };
            Ok((Table { content: Content::Files(storage.clone()), ..entry.table }, storage))
        }
        _ => session.file_table(&insert.table, "INSERT"),
    }
}

struct Fitting<'a> {
    session: &'a SparkSession,
    settings: Settings,
    table: &'a Table,
    fixed: &'a Partition,
}

impl Fitting<'_> {
    fn rows(&self, insert: &Insert) -> Result<Plan> {
        let targets = self.targets(insert)?;
        let default_at = |position: usize| match targets.get(position) {
            Some(field) => default_term(default_text(field), &field.data_type, &self.settings),
            None => Ok(Term::null()),
        };
        let mut input = analyze_with_defaults(self.session, &insert.query, &default_at)?;
        let targets = if insert.by_name { self.targets_by_name(input.output())? } else { targets };
        self.check_arity(&targets, input.output())?;
        if insert.by_name {
            input = self.order_struct_fields(input, &targets)?;
        }
        let library = &self.session.engine().library;
        let list = self.table.fields.iter().map(|field| {
            let value = match targets.iter().position(|target| target.name == field.name) {
                Some(position) => input.output()[position].expr(),
                None => self.implied_value(field)?,
            };
            let stored = library
                .assign(value, field, &self.settings)
                .map_err(|error| error.with("tableName", self.table.quoted()))?;
            Ok(stored.alias(field.name.clone()))
        });
        Ok(input.project(list.collect::<Result<_>>()?))
    }

    fn fixed_value(&self, field: &Field) -> Option<&Option<String>> {
        self.fixed.iter().find(|(name, _)| **name == *field.name).map(|(_, value)| value)
    }

    /// The columns that the query fills, in its order.
    fn targets(&self, insert: &Insert) -> Result<Vec<&Field>> {
        if insert.columns.is_empty() {
            return Ok(self.table.fields.iter().filter(|field| self.fixed_value(field).is_none()).collect());
        }
        check_unique(insert.columns.iter().map(|name| &**name), self.session)?;
        let target = |name: &str| match find_field(&self.table.fields, name, &self.settings)?.1 {
            field if self.fixed_value(field).is_some() => Err(self.extra_column(name)),
            field => Ok(field),
        };
        insert.columns.iter().map(|name| target(name)).collect()
    }

    fn targets_by_name(&self, columns: &[Column]) -> Result<Vec<&Field>> {
        let open = self.table.fields.iter().filter(|field| self.fixed_value(field).is_none()).collect_vec();
        if columns.len() > open.len() {
            return Ok(open);
        }
        if let Some(name) = columns.iter().map(|column| self.session.fold(&column.name)).duplicates().next() {
            fail!(
                Analysis,
                "INCOMPATIBLE_DATA_FOR_TABLE.AMBIGUOUS_COLUMN_NAME",
                "The rows for {tableName} have two columns named {colName}.",
                tableName = self.table.quoted(),
                colName = quote(&name)
            );
        }
        let target =
            |column: &Column| open.iter().find(|field| self.settings.same_name(&field.name, &column.name)).copied();
        columns.iter().map(|column| target(column).ok_or_else(|| self.extra_column(&column.name))).collect()
    }

    fn extra_column(&self, name: &str) -> Error {
        error!(
            Analysis,
            "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS",
            "{tableName} has no column left for {extraColumns}.",
            tableName = self.table.quoted(),
            extraColumns = quote(name)
        )
    }

    fn check_arity(&self, targets: &[&Field], columns: &[Column]) -> Result<()> {
        if targets.len() == columns.len() {
            return Ok(());
        }
        let problem = if columns.len() > targets.len() { "TOO_MANY" } else { "NOT_ENOUGH" };
        fail!(
            Analysis,
            &format!("INSERT_COLUMN_ARITY_MISMATCH.{problem}_DATA_COLUMNS"),
            "{tableName} takes {tableColumns}, and the rows have {dataColumns}.",
            tableName = self.table.quoted(),
            tableColumns = quoted_names(targets.iter().copied()),
            dataColumns = quoted_names(columns.iter().map(|column| &column.field))
        )
    }

    /// The value of a column that the query does not fill.
    fn implied_value(&self, field: &Field) -> Result<Expr> {
        let Some(value) = self.fixed_value(field) else {
            return self.session.resolve(&default_term(default_text(field), &field.data_type, &self.settings)?);
        };
        let text = Expr::literal(Value::from(value.clone()), DataType::STRING);
        self.session.engine().library.cast(text, &field.data_type.without_char(), CastMode::Ansi, &self.settings)
    }

    /// BY NAME applies to the fields of structs too.
    fn order_struct_fields(&self, input: Plan, targets: &[&Field]) -> Result<Plan> {
        let reordered = |(column, target): (&Column, &&Field)| {
            Ok(Field { data_type: self.in_order_of(&column.data_type, &target.data_type)?, ..column.field.clone() })
        };
        let fields: Vec<Field> = input.output().iter().zip(targets).map(reordered).collect::<Result<_>>()?;
        if fields.iter().zip(input.output()).all(|(field, column)| *field == column.field) {
            return Ok(input);
        }
        self.session.analyze(&Query::from(input).then(Step::ToSchema(fields)))
    }

    fn in_order_of(&self, source: &DataType, target: &DataType) -> Result<DataType> {
        Ok(match (source, target) {
            (DataType::Array(from, nullable), DataType::Array(to, _)) => {
                DataType::array(self.in_order_of(from, to)?, *nullable)
            }
            (DataType::Map(from_key, from, nullable), DataType::Map(to_key, to, _)) => {
                DataType::map(self.in_order_of(from_key, to_key)?, self.in_order_of(from, to)?, *nullable)
            }
            (DataType::Struct(from), DataType::Struct(to)) => {
                let find = |fields: &[Field], name: &str| {
                    fields.iter().find(|field| self.settings.same_name(&field.name, name)).cloned()
                };
                if let Some(extra) = from.iter().find(|field| find(to, &field.name).is_none()) {
                    return Err(self.extra_column(&extra.name));
                }
                let fields = to.iter().map(|wanted| match find(from, &wanted.name) {
                    Some(field) => {
                        Ok(Field { data_type: self.in_order_of(&field.data_type, &wanted.data_type)?, ..field })
                    }
                    None => fail!(
                        Analysis,
                        "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA",
                        "The rows for {tableName} have no field {colName}.",
                        tableName = self.table.quoted(),
                        colName = quote(&wanted.name)
                    ),
                });
                DataType::Struct(fields.collect::<Result<_>>()?)
            }
            _ => source.clone(),
        })
    }
}
