//! `spark.catalog`.

use std::collections::BTreeMap;

use bytes::Bytes;
use firesteel_plan::logical::Row;
use firesteel_plan::{LocalRelation, Plan, Result};
use firesteel_proto::catalog::CatType;
use firesteel_syntax::tree::command::{AnalyzeTarget, CreateDatabase, CreateTable, TableSpec};
use firesteel_syntax::{Command, Name, Query, Term};

use super::Converter;
use crate::analyze::storage_level;

impl Converter<'_> {
    pub(super) fn catalog(&mut self, call: CatType, plan_id: Option<i64>) -> Result<Query> {
        match call {
            CatType::CreateTable(table) => {
                let spec = TableSpec {
                    comment: table.description.filter(|text| !text.is_empty()),
                    ..table_spec(table.source, table.path, table.options)
                };
                self.create_table(&table.table_name, table.schema, spec, plan_id)
            }
            CatType::CreateExternalTable(table) => self.create_table(
                &table.table_name,
                table.schema,
                table_spec(table.source, table.path, table.options),
                plan_id,
            ),
            other => Ok(Plan::from(self.catalog_rows(other)?).into()),
        }
    }

    /// The client goes on to use this very plan as the new table's DataFrame, and that must not create it again.
    fn create_table(&self, name: &str, schema: Option<Bytes>, spec: TableSpec, plan_id: Option<i64>) -> Result<Query> {
        let key = plan_id.map(|id| (id, name.to_owned()));
        let name = self.name(name)?;
        if key.as_ref().is_none_or(|key| !self.client.created_tables.lock().contains(key)) {
            let fields = schema.map(|schema| self.data_type(&schema)).transpose()?.map(|it| self.fields(it));
            let columns = fields.into_iter().flatten().map(Into::into).collect();
            let create = CreateTable { name: name.clone(), columns, spec, ..Default::default() };
            self.spark.run(&Command::CreateTable(create).into())?;
            self.client.created_tables.lock().extend(key);
        }
        Ok(Query::table(name))
    }

    fn catalog_rows(&self, call: CatType) -> Result<LocalRelation> {
        use CatType as C;
        let catalog = self.spark.catalog();
        let database = |name: &Option<String>| name.as_deref().map_or(Ok(Name::new()), |name| self.name(name));
        let within = |database: &Option<String>, name: &str| match database {
            Some(database) => Ok(vec![database.as_str().into(), name.into()]),
            None => self.name(name),
        };
        match call {
            C::CurrentCatalog(_) => answer(("spark_catalog",)),
            C::CurrentDatabase(_) => answer((catalog.current_database(),)),
            C::ListCatalogs(list) => {
                let names = self.spark.run(&Command::ShowCatalogs { pattern: list.pattern }.into())?;
                let row = |row: Vec<firesteel_plan::Value>| (row[0].as_str().map(str::to_owned), None::<String>);
                LocalRelation::from_tuples(&["name", "description"], names.rows().map(row))
            }
            C::ListDatabases(list) => catalog.databases(list.pattern.as_deref()),
            C::ListTables(list) => catalog.tables(&database(&list.db_name)?, list.pattern.as_deref()),
            C::ListViews(list) => {
                let tables =
                    self.spark.create_data_frame(catalog.tables(&database(&list.db_name)?, list.pattern.as_deref())?);
                let kinds =
                    [Term::attribute(vec!["tableType".into()]), Term::literal("VIEW"), Term::literal("TEMPORARY")];
                tables.filter(Term::operator("in", kinds.into())).collect()
            }
            C::ListFunctions(list) => catalog.functions(&database(&list.db_name)?, list.pattern.as_deref()),
            C::ListColumns(list) => catalog.columns(&within(&list.db_name, &list.table_name)?),
            C::GetDatabase(get) => catalog.database(&self.name(&get.db_name)?),
            C::GetTable(get) => catalog.table(&within(&get.db_name, &get.table_name)?),
            C::GetFunction(get) => catalog.function(&within(&get.db_name, &get.function_name)?),
            C::DatabaseExists(ask) => answer((catalog.database_exists(&self.name(&ask.db_name)?)?,)),
            C::TableExists(ask) => answer((catalog.table_exists(&within(&ask.db_name, &ask.table_name)?)?,)),
            C::FunctionExists(ask) => answer((catalog.function_exists(&within(&ask.db_name, &ask.function_name)?)?,)),
            C::DropTempView(view) => answer((catalog.drop_temp_view(&view.view_name, false)?,)),
            C::DropGlobalTempView(view) => answer((catalog.drop_temp_view(&view.view_name, true)?,)),
            C::IsCached(ask) => answer((self.spark.table(&ask.table_name)?.storage_level()?.is_some(),)),
            C::CacheTable(cache) => {
                self.spark.table(&cache.table_name)?.persist(storage_level(cache.storage_level))?;
                Ok(LocalRelation::empty(Vec::new()))
            }
            other => self.spark.run(&self.catalog_command(other)?.into()),
        }
    }

    /// The calls that SQL has a statement for.
    fn catalog_command(&self, call: CatType) -> Result<Command> {
        use CatType as C;
        let partition = Vec::new();
        Ok(match call {
            C::SetCurrentCatalog(set) => Command::SetCatalog(Term::literal(set.catalog_name)),
            C::SetCurrentDatabase(set) => Command::Use(self.name(&set.db_name)?),
            C::CreateDatabase(create) => Command::CreateDatabase(CreateDatabase {
                name: self.name(&create.db_name)?,
                if_not_exists: create.if_not_exists,
                properties: create.properties.into_iter().collect(),
                ..Default::default()
            }),
            C::DropDatabase(drop) => Command::DropDatabase {
                name: self.name(&drop.db_name)?,
                if_exists: drop.if_exists,
                cascade: drop.cascade,
            },
            C::DropTable(drop) => Command::DropTable { name: self.name(&drop.table_name)?, if_exists: drop.if_exists },
            C::DropView(drop) => Command::DropView { name: self.name(&drop.view_name)?, if_exists: drop.if_exists },
            C::TruncateTable(table) => Command::Truncate { name: self.name(&table.table_name)?, partition },
            C::AnalyzeTable(table) => {
                let target = AnalyzeTarget::Table { no_scan: table.no_scan };
                Command::Analyze { name: self.name(&table.table_name)?, partition, target }
            }
            C::RecoverPartitions(table) => {
                Command::Repair { name: self.name(&table.table_name)?, add: true, drop: false }
            }
            C::ListPartitions(table) => Command::ShowPartitions { name: self.name(&table.table_name)?, partition },
            C::GetTableProperties(table) => Command::ShowProperties { name: self.name(&table.table_name)?, key: None },
            C::GetCreateTableString(table) => {
                Command::ShowCreateTable { name: self.name(&table.table_name)?, as_serde: table.as_serde }
            }
            C::UncacheTable(table) => Command::Uncache { name: self.name(&table.table_name)?, if_exists: false },
            C::ClearCache(_) => Command::ClearCache,
            C::RefreshTable(table) => Command::RefreshTable(self.name(&table.table_name)?),
            C::RefreshByPath(refresh) => Command::RefreshPath(refresh.path),
            other => return Err(firesteel_plan::Error::internal(format_args!("{other:?} is not a command"))),
        })
    }
}

fn table_spec(format: Option<String>, location: Option<String>, options: BTreeMap<String, String>) -> TableSpec {
    TableSpec { format, location, options: options.into_iter().collect(), ..Default::default() }
}

fn answer(value: impl Row) -> Result<LocalRelation> {
    LocalRelation::from_tuples(&["value"], [value])
}
