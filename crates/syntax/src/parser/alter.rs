//! ALTER and COMMENT ON.

use firesteel_plan::{Result, fail};

use super::Parser;
use super::cursor::{invalid_statement, not_allowed};
use super::statement::DATABASE;
use crate::Command;
use crate::tree::command::{ColumnAction, ColumnChange, DatabaseChange, NewColumn, PartitionSpec, TableChange};

/// Hive's changes, which Spark recognises only to refuse them.
const HIVE_CHANGES: &str = "CLUSTERED|SKEWED|NOT|EXCHANGE|ARCHIVE|UNARCHIVE|TOUCH|COMPACT|CONCATENATE";

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Command> {
        if self.eat(DATABASE) {
            return Ok(Command::AlterDatabase { name: self.reference()?, change: self.database_change()? });
        }
        self.expect("TABLE|VIEW")?;
        let (is_view, name) = (self.previous().is("VIEW"), self.reference()?);
        let change = if self.eat("RENAME TO") {
            TableChange::Rename(self.name()?)
        } else if self.eat("SET TBLPROPERTIES") {
            TableChange::SetProperties(self.table_properties()?)
        } else if self.eat("UNSET TBLPROPERTIES") {
            TableChange::UnsetProperties { if_exists: self.eat("IF EXISTS"), keys: self.group(Self::property_key)? }
        } else if !is_view {
            self.table_change()?
        } else if let Some(mode) = self.schema_mode() {
            TableChange::SetSchemaMode(mode)
        } else {
            self.eat("AS");
            TableChange::SetQuery(self.written(Self::query)?)
        };
        Ok(Command::AlterTable { name, is_view, change })
    }

    fn database_change(&mut self) -> Result<DatabaseChange> {
        Ok(if self.eat("SET LOCATION") {
            DatabaseChange::SetLocation(self.string()?)
        } else if self.eat("DEFAULT COLLATION") {
            DatabaseChange::SetCollation(self.collation()?.0.to_owned())
        } else if self.eat("UNSET DBPROPERTIES|PROPERTIES") {
            DatabaseChange::UnsetProperties(self.group(Self::property_key)?)
        } else {
            self.expect("SET DBPROPERTIES|PROPERTIES")?;
            DatabaseChange::SetProperties(self.database_properties()?)
        })
    }

    fn table_change(&mut self) -> Result<TableChange> {
        Ok(if self.eat("ADD COLUMN|COLUMNS") {
            TableChange::AddColumns(self.list_or_group(Self::new_column)?)
        } else if self.eat("DROP COLUMN|COLUMNS") {
            TableChange::DropColumns { if_exists: self.eat("IF EXISTS"), names: self.list_or_group(Self::name)? }
        } else if self.eat("RENAME COLUMN") {
            let name = self.name()?;
            self.expect("TO")?;
            TableChange::RenameColumn { name, to: self.new_identifier()? }
        } else if self.eat("ADD") {
            self.add_partitions()?
        } else if self.eat("DROP") {
            self.drop_partitions()?
        } else if self.eat("RECOVER PARTITIONS") {
            TableChange::RecoverPartitions
        } else if self.eat("CLUSTER BY") {
            TableChange::ClusterBy(if self.eat("NONE") { Vec::new() } else { self.group(Self::name)? })
        } else if self.eat("DEFAULT COLLATION") {
            TableChange::SetCollation(self.collation()?.0.to_owned())
        } else {
            let partition = self.full_partition()?;
            self.partition_change(partition)?
        })
    }

    /// The changes that a PARTITION clause may precede.
    fn partition_change(&mut self, partition: PartitionSpec) -> Result<TableChange> {
        if self.at(HIVE_CHANGES) || self.at("SET FILEFORMAT|SKEWED") {
            return Err(invalid_statement(&format!("ALTER TABLE {}", self.peek(0).text.to_uppercase())));
        }
        if !partition.is_empty() && self.at("ALTER|CHANGE|REPLACE") {
            return Err(invalid_statement("ALTER TABLE ... PARTITION ... CHANGE COLUMN"));
        }
        Ok(if self.eat("ALTER|CHANGE") {
            self.column_changes()?
        } else if self.eat("REPLACE COLUMNS") {
            TableChange::ReplaceColumns(self.group(Self::new_column)?)
        } else if self.eat("SET LOCATION") {
            TableChange::SetLocation { partition, location: self.string()? }
        } else if self.eat("SET SERDEPROPERTIES") {
            TableChange::SetSerde { partition, class: None, properties: self.properties()? }
        } else if self.eat("SET SERDE") {
            let class = Some(self.string()?);
            let properties = self.after("WITH SERDEPROPERTIES", Self::properties)?.unwrap_or_default();
            TableChange::SetSerde { partition, class, properties }
        } else {
            self.expect("RENAME TO")?;
            TableChange::RenamePartition { from: partition, to: self.required_partition()? }
        })
    }

    fn required_partition(&mut self) -> Result<PartitionSpec> {
        if self.at("PARTITION (") { self.full_partition() } else { Err(self.unexpected()) }
    }

    fn add_partitions(&mut self) -> Result<TableChange> {
        if self.skip_constraint() {
            return Ok(TableChange::Constraint);
        }
        let (if_not_exists, mut partitions) = (self.eat("IF NOT EXISTS"), Vec::new());
        while partitions.is_empty() || self.at("PARTITION") {
            partitions.push((self.required_partition()?, self.after("LOCATION", Self::string)?));
        }
        Ok(TableChange::AddPartitions { partitions, if_not_exists })
    }

    fn drop_partitions(&mut self) -> Result<TableChange> {
        if self.skip_constraint() {
            return Ok(TableChange::Constraint);
        }
        let (if_exists, partitions) = (self.eat("IF EXISTS"), self.list(Self::required_partition)?);
        self.eat("PURGE");
        Ok(TableChange::DropPartitions { partitions, if_exists })
    }

    /// Whether FIRST or AFTER came next.
    fn column_position(&mut self) -> Result<bool> {
        Ok(self.eat("FIRST") || self.after("AFTER", Self::new_identifier)?.is_some())
    }

    fn new_column(&mut self) -> Result<NewColumn> {
        let mut parent = self.name()?;
        let name = parent.pop().unwrap_or_default();
        Ok(NewColumn { parent, definition: self.column_after_name(name)?, is_positioned: self.column_position()? })
    }

    fn column_changes(&mut self) -> Result<TableChange> {
        self.eat("COLUMN");
        let mut name = self.name()?;
        if self.ends_statement(0) {
            return Err(not_allowed("ALTER COLUMN without TYPE, SET, DROP, COMMENT, FIRST or AFTER"));
        }
        let mut changes = Vec::new();
        while let Some(action) = self.column_action()? {
            changes.push(ColumnChange { name, action });
            match self.after(",", Self::name)? {
                Some(next) => name = next,
                None => return Ok(TableChange::AlterColumns(changes)),
            }
        }
        let to = self.column_definition()?;
        if self.column_position()? {
            return Ok(TableChange::AlterColumns(vec![ColumnChange { name, action: ColumnAction::Move }]));
        }
        Ok(TableChange::ChangeColumn { name, to })
    }

    fn column_action(&mut self) -> Result<Option<ColumnAction>> {
        Ok(Some(if self.eat("TYPE") {
            ColumnAction::SetType(self.data_type()?)
        } else if self.eat("COMMENT") {
            ColumnAction::SetComment(self.string()?)
        } else if self.eat("SET DEFAULT") {
            ColumnAction::SetDefault(Some(self.written(Self::expression)?))
        } else if self.eat("DROP DEFAULT") {
            ColumnAction::SetDefault(None)
        } else if let Some(nullable) = self.choose(&[("SET NOT NULL", false), ("DROP NOT NULL", true)]) {
            ColumnAction::SetNullable(nullable)
        } else if self.column_position()? {
            ColumnAction::Move
        } else {
            return Ok(None);
        }))
    }

    pub(super) fn comment_on(&mut self) -> Result<Command> {
        self.expect("ON TABLE|COLUMN|DATABASE|SCHEMA|NAMESPACE")?;
        let (object, mut name) = (self.previous(), self.reference()?);
        self.expect("IS")?;
        let comment = (!self.eat("NULL")).then(|| self.string()).transpose()?;
        if object.is(DATABASE) {
            return Ok(Command::AlterDatabase { name, change: DatabaseChange::SetComment(comment) });
        }
        let change = if object.is("TABLE") {
            TableChange::SetComment(comment)
        } else if name.len() > 1 {
            let action = ColumnAction::SetComment(comment.unwrap_or_default());
            TableChange::AlterColumns(vec![ColumnChange { name: name.split_off(name.len() - 1), action }])
        } else {
            fail!(
                Parse,
                "INVALID_SQL_SYNTAX.COMMENT_ON_COLUMN_INCORRECT_IDENTIFIER",
                "Name the column as table.column."
            );
        };
        Ok(Command::AlterTable { name, is_view: false, change })
    }
}
