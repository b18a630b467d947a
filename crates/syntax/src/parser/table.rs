//! CREATE TABLE, and the clauses that other statements share with it.

use firesteel_plan::text::quote;
use firesteel_plan::{Collation, DataType, Error, Field, Result, error, fail};
use itertools::Itertools;

use super::Parser;
use super::cursor::{duplicate_clause, invalid_statement, not_allowed};
use super::statement::reserved_property;
use crate::tree::command::{Buckets, ColumnDefinition, CreateTable, PartitionSpec, Properties, TableSpec, ViewKind};
use crate::{Command, Ident};

const CONSTRAINTS: [&str; 5] = ["CONSTRAINT", "CHECK (", "PRIMARY|FOREIGN KEY", "UNIQUE", "REFERENCES"];

impl Parser<'_> {
    pub(super) fn create_table(&mut self, replace: Option<bool>) -> Result<Command> {
        let external = replace.is_none() && self.eat("EXTERNAL");
        self.expect("TABLE")?;
        let if_not_exists = replace.is_none() && self.eat("IF NOT EXISTS");
        let name = self.reference()?;
        if self.eat("LIKE") {
            let source = self.reference()?;
            return Ok(Command::CreateTableLike {
                name,
                source,
                if_not_exists,
                spec: self.table_spec(&mut Vec::new())?,
            });
        }
        let mut create = CreateTable { name, if_not_exists, replace, external, ..Default::default() };
        if self.at("(") && !self.matches(1, "SELECT") && !self.matches(1, "(") {
            self.group(|parser| parser.table_element(&mut create))?;
        }
        let declared = create.columns.len();
        create.spec = self.table_spec(&mut create.columns)?;
        if self.eat("AS") || !self.ends_statement(0) {
            self.default_collation =
                create.spec.collation.as_deref().map_or(Ok(self.default_collation), Collation::parse)?;
            create.query = Some(self.query()?);
            if !create.columns.is_empty() {
                let part = if declared > 0 { "a schema" } else { "types of partition columns" };
                return Err(not_allowed(&format!("{part} in CREATE TABLE AS SELECT")));
            }
        }
        Ok(Command::CreateTable(create))
    }

    /// An old spelling of CREATE TEMPORARY VIEW ... USING.
    pub(super) fn create_temporary_table(&mut self) -> Result<Command> {
        match self.create_table(None)? {
            Command::CreateTable(create) if create.query.is_some() || create.if_not_exists => {
                Err(not_allowed("CREATE TEMPORARY TABLE with AS or IF NOT EXISTS; create a temporary view"))
            }
            Command::CreateTable(CreateTable { name, columns, spec, .. }) if spec.format.is_some() => {
                let columns = (!columns.is_empty()).then(|| columns.into_iter().map(|column| column.field).collect());
                Ok(Command::CreateViewUsing { name, kind: ViewKind::Temporary, replace: false, columns, spec })
            }
            _ => fail!(Parse, "_LEGACY_ERROR_TEMP_0046", "A temporary table needs USING."),
        }
    }

    fn table_element(&mut self, create: &mut CreateTable) -> Result<()> {
        if !CONSTRAINTS[..3].iter().any(|pattern| self.at(pattern)) && !self.at("UNIQUE (") {
            create.columns.push(self.column_definition()?);
        }
        create.has_constraints |= self.skip_constraint();
        Ok(())
    }

    /// Whether there was one. Tables of files cannot have constraints, so their content is never needed.
    pub(super) fn skip_constraint(&mut self) -> bool {
        let found = CONSTRAINTS.iter().any(|pattern| self.at(pattern));
        while found && !self.at(",") && !self.at(")") && !self.ends_statement(0) {
            self.position += if self.at("(") { self.after_group(0) } else { 1 };
            self.position = self.position.min(self.tokens.len() - 1);
        }
        found
    }

    pub(super) fn column_definition(&mut self) -> Result<ColumnDefinition> {
        let name = self.new_identifier()?;
        self.column_after_name(name)
    }

    pub(super) fn column_after_name(&mut self, name: Ident) -> Result<ColumnDefinition> {
        let start = self.position;
        let mut column = ColumnDefinition::from(Field::new(name, self.data_type()?, true));
        column.inherits_collation = !self.tokens[start..self.position].iter().any(|token| token.is("COLLATE"));
        let mut seen = Vec::new();
        while let Some(option) = ["NOT NULL", "DEFAULT", "COMMENT", "GENERATED"].into_iter().find(|word| self.eat(word))
        {
            if seen.contains(&option) {
                let error = error!(
                    Parse,
                    "CREATE_TABLE_COLUMN_DESCRIPTOR_DUPLICATE",
                    "The column {columnName} has {optionName} twice.",
                    columnName = column.field.name,
                    optionName = option
                );
                return Err(error.with("type", "CREATE"));
            }
            seen.push(option);
            match option {
                "NOT NULL" => column.field.nullable = false,
                "DEFAULT" => column.default = Some(self.written(Self::expression)?),
                "COMMENT" => column.field = column.field.with_metadata("comment", self.string()?),
                _ => column.is_generated = self.generation().map(|()| true)?,
            }
        }
        Ok(column)
    }

    fn generation(&mut self) -> Result<()> {
        if !self.eat("BY DEFAULT") {
            self.expect("ALWAYS")?;
        }
        self.expect("AS")?;
        if !self.eat("IDENTITY") {
            self.parenthesized(Self::expression)?;
        } else if self.eat("(") {
            while self.eat("START WITH") || self.eat("INCREMENT BY") {
                self.constant_text()?;
            }
            self.expect(")")?;
        }
        Ok(())
    }

    /// Partition columns that are declared with a type are added to `columns`.
    pub(super) fn table_spec(&mut self, columns: &mut Vec<ColumnDefinition>) -> Result<TableSpec> {
        const CLAUSES: [&str; 12] = [
            "USING",
            "OPTIONS",
            "PARTITIONED BY",
            "CLUSTER BY",
            "CLUSTERED BY",
            "LOCATION",
            "COMMENT",
            "DEFAULT COLLATION",
            "TBLPROPERTIES",
            "SKEWED BY",
            "STORED AS|BY",
            "ROW FORMAT",
        ];
        let (mut spec, mut seen) = (TableSpec::default(), Vec::new());
        while let Some(clause) = CLAUSES.into_iter().find(|clause| self.eat(clause)) {
            if seen.contains(&clause) {
                return Err(duplicate_clause(clause));
            }
            seen.push(clause);
            match clause {
                "USING" => spec.format = Some(self.name()?.join(".")),
                "OPTIONS" => spec.options = self.properties()?,
                "PARTITIONED BY" => _ = self.group(|parser| parser.partitioning(&mut spec, columns))?,
                "CLUSTER BY" => spec.cluster_by = self.group(Self::name)?,
                "CLUSTERED BY" => spec.buckets = Some(self.buckets()?),
                "LOCATION" => spec.location = Some(self.string()?),
                "COMMENT" => spec.comment = Some(self.string()?),
                "DEFAULT COLLATION" => spec.collation = Some(self.collation()?.0.to_owned()),
                "TBLPROPERTIES" => spec.properties = self.table_properties()?,
                "SKEWED BY" => return Err(invalid_statement("CREATE TABLE ... SKEWED BY")),
                _ => spec.format = Some(self.hive_format()?),
            }
        }
        let other = if spec.buckets.is_some() { "BUCKETING" } else { "PARTITIONED_BY" };
        if !spec.cluster_by.is_empty() && (spec.buckets.is_some() || !spec.partition_by.is_empty()) {
            let condition = format!("SPECIFY_CLUSTER_BY_WITH_{other}_IS_NOT_ALLOWED");
            fail!(Parse, &condition, "CLUSTER BY goes with neither PARTITIONED BY nor CLUSTERED BY.");
        }
        Ok(spec)
    }

    /// `STORED AS PARQUET` and the like make the same files as USING does.
    fn hive_format(&mut self) -> Result<String> {
        if self.previous().is("AS") && self.eat("PARQUET|ORC|AVRO") {
            return Ok(self.previous().text.to_lowercase());
        }
        Err(Error::not_built("Hive's row and file formats"))
    }

    fn partitioning(&mut self, spec: &mut TableSpec, columns: &mut Vec<ColumnDefinition>) -> Result<()> {
        if self.eat("BUCKET (") {
            let count = self.integer()?;
            self.expect(",")?;
            spec.buckets = Some(Buckets { count, columns: self.list(Self::identifier)?, sorted_by: Vec::new() });
            return self.expect(")");
        }
        let name = self.new_identifier()?;
        if self.at("(") {
            let condition = "UNSUPPORTED_PARTITION_TRANSFORM";
            fail!(
                Analysis,
                condition,
                "A table of files cannot be partitioned by {transform}.",
                transform = quote(&name)
            );
        }
        if !self.at(",") && !self.at(")") {
            columns.push(self.column_after_name(name.clone())?);
        }
        spec.partition_by.push(name);
        Ok(())
    }

    fn buckets(&mut self) -> Result<Buckets> {
        let columns = self.identifiers()?;
        let sorted_by = self.after("SORTED BY", |parser| {
            parser.group(|parser| {
                let name = parser.new_identifier()?;
                match parser.direction() {
                    Some(direction) if direction.descending => Err(not_allowed("buckets that are sorted descending")),
                    _ => Ok(name),
                }
            })
        })?;
        self.expect("INTO")?;
        let count = self.integer()?;
        self.expect("BUCKETS")?;
        Ok(Buckets { count, columns, sorted_by: sorted_by.unwrap_or_default() })
    }

    pub(super) fn property_key(&mut self) -> Result<String> {
        if self.at_string() { self.string() } else { Ok(self.name()?.join(".")) }
    }

    pub(super) fn properties(&mut self) -> Result<Properties> {
        let properties = self.group(|parser| {
            let key = if parser.at_string() { parser.single_string()? } else { parser.property_key()? };
            if !parser.eat("=") && (parser.at(",") || parser.at(")")) {
                return Err(not_allowed(&format!("the key {key} without a value")));
            }
            Ok((key, parser.property_value()?))
        })?;
        reject_duplicate(properties.iter().map(|(key, _)| key.clone())).map(|()| properties)
    }

    fn property_value(&mut self) -> Result<String> {
        let start = self.position;
        match (self.value_expression()?, self.context.identifier) {
            (value, Some(evaluate)) if value.as_literal().is_none() && !self.in_script => {
                evaluate(&value.cast(DataType::STRING))
            }
            _ => {
                self.position = start;
                Ok(self.constant_text()?.unwrap_or_else(|| "null".to_owned()))
            }
        }
    }

    pub(super) fn table_properties(&mut self) -> Result<Properties> {
        let properties = self.properties()?;
        match properties.iter().find(|(key, _)| ["provider", "location", "owner", "external"].contains(&key.as_str())) {
            Some((key, _)) => Err(reserved_property("TABLE", key)),
            None => Ok(properties),
        }
    }

    /// Empty if no PARTITION clause comes next.
    pub(super) fn partition(&mut self) -> Result<PartitionSpec> {
        if !self.at("PARTITION (") {
            return Ok(Vec::new());
        }
        self.advance();
        let spec = self.group(|parser| {
            let name = parser.identifier()?;
            if parser.at("= DEFAULT") {
                let condition = "REF_DEFAULT_VALUE_IS_NOT_ALLOWED_IN_PARTITION";
                fail!(Parse, condition, "A partition's value cannot be DEFAULT.");
            }
            Ok((name, parser.after("=", Self::constant_text)?))
        })?;
        let fold = |name: &Ident| if self.settings.case_sensitive() { name.to_string() } else { name.to_lowercase() };
        reject_duplicate(spec.iter().map(|(name, _)| fold(name))).map(|()| spec)
    }

    /// A PARTITION clause in which every column has a value.
    pub(super) fn full_partition(&mut self) -> Result<PartitionSpec> {
        let spec = self.partition()?;
        match spec.iter().find(|(_, value)| value.is_none()) {
            Some((name, _)) => fail!(
                Parse,
                "INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE",
                "The partition column {partKey} needs a value.",
                partKey = quote(name)
            ),
            None => Ok(spec),
        }
    }
}

fn reject_duplicate(keys: impl Iterator<Item = String>) -> Result<()> {
    match keys.duplicates().next() {
        Some(key) => fail!(Parse, "DUPLICATE_KEY", "The key {keyColumn} is given twice.", keyColumn = quote(&key)),
        None => Ok(()),
    }
}
