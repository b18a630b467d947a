//! `DataFrame.write` and `DataFrame.writeTo`.

use firesteel_plan::sources::SaveMode;
use firesteel_plan::{Error, Result, fail};
use firesteel_proto::write_operation::save_table::TableSaveMethod;
use firesteel_proto::write_operation::{self, SaveType};
use firesteel_proto::write_operation_v2::Mode;
use firesteel_proto::{WriteOperation, WriteOperationV2};
use firesteel_session::attribute_name;
use firesteel_syntax::tree::command::{Buckets, CreateTable, Insert, Save, TableSpec};
use firesteel_syntax::{Command, Ident, Name};

use super::{Converter, idents, lower_keys};

impl Converter<'_> {
    pub fn write(&mut self, write: WriteOperation) -> Result<Command> {
        let mode = match write.mode() {
            write_operation::SaveMode::Append => SaveMode::Append,
            write_operation::SaveMode::Overwrite => SaveMode::Overwrite,
            write_operation::SaveMode::Ignore => SaveMode::Ignore,
            write_operation::SaveMode::ErrorIfExists | write_operation::SaveMode::Unspecified => {
                SaveMode::ErrorIfExists
            }
        };
        refuse_evolution(write.with_schema_evolution)?;
        let query = self.relation(&write.input)?;
        let sorted_by = idents(&write.sort_column_names);
        if write.bucket_by.is_none() && !sorted_by.is_empty() {
            fail!(Analysis, "SORT_BY_WITHOUT_BUCKETING", "sortBy needs bucketBy.");
        }
        let buckets = write.bucket_by.map(|by| Buckets {
            count: by.num_buckets,
            columns: idents(&by.bucket_column_names),
            sorted_by,
        });
        let spec = TableSpec {
            format: write.source,
            options: write.options.clone().into_iter().collect(),
            partition_by: idents(&write.partitioning_columns),
            buckets,
            cluster_by: column_names(&write.clustering_columns)?,
            ..Default::default()
        };
        Ok(match write.save_type {
            Some(SaveType::Table(table)) if table.save_method() == TableSaveMethod::InsertInto => {
                if !spec.partition_by.is_empty() || spec.buckets.is_some() {
                    fail!(
                        Analysis,
                        "_LEGACY_ERROR_TEMP_1309",
                        "insertInto takes its partitions and buckets from the table."
                    );
                }
                let insert = Insert::new(self.name(&table.table_name)?, query, mode == SaveMode::Overwrite);
                Command::Insert(vec![Insert { options: lower_keys(write.options), ..insert }])
            }
            Some(SaveType::Table(table)) => {
                Command::SaveAsTable { name: self.name(&table.table_name)?, mode, spec, query }
            }
            Some(SaveType::Path(path)) => {
                Command::Save(Save { query, mode, spec: TableSpec { location: Some(path), ..spec } })
            }
            None => Command::Save(Save { query, mode, spec }),
        })
    }

    pub fn write_to(&mut self, write: WriteOperationV2) -> Result<Command> {
        refuse_evolution(write.with_schema_evolution)?;
        let (name, query, mode) = (self.name(&write.table_name)?, self.relation(&write.input)?, write.mode());
        if let Mode::Append | Mode::Overwrite | Mode::OverwritePartitions = mode {
            let mut options = lower_keys(write.options);
            if mode == Mode::OverwritePartitions {
                options.insert("partitionoverwritemode".to_owned(), "dynamic".to_owned());
            }
            let replace_where = self.optional_term(&write.overwrite_condition)?;
            let insert = Insert::new(name, query, mode != Mode::Append);
            return Ok(Command::Insert(vec![Insert { by_name: true, replace_where, options, ..insert }]));
        }
        let spec = TableSpec {
            format: write.provider,
            options: write.options.into_iter().collect(),
            partition_by: self.partition_columns(&write.partitioning_columns)?,
            cluster_by: column_names(&write.clustering_columns)?,
            properties: write.table_properties.into_iter().collect(),
            ..Default::default()
        };
        let replace = matches!(mode, Mode::Replace | Mode::CreateOrReplace).then_some(mode == Mode::CreateOrReplace);
        Ok(Command::CreateTable(CreateTable { name, replace, spec, query: Some(query), ..Default::default() }))
    }

    fn partition_columns(&mut self, columns: &[bytes::Bytes]) -> Result<Vec<Ident>> {
        let column = |term: &firesteel_syntax::Term| match term.as_attribute() {
            Some([name]) => Ok(name.clone()),
            _ => Err(Error::not_built("partitioning by anything but a column")),
        };
        self.terms(columns)?.iter().map(column).collect()
    }
}

fn column_names(names: &[String]) -> Result<Vec<Name>> {
    names.iter().map(|name| attribute_name(name)).collect()
}

fn refuse_evolution(is_asked_for: bool) -> Result<()> {
    if is_asked_for { Err(Error::not_built("schema evolution on write")) } else { Ok(()) }
}
