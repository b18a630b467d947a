//! SHOW and DESCRIBE.

use firesteel_plan::{Error, Result, fail};

use super::Parser;
use super::statement::DATABASE;
use crate::lexer::TokenKind;
use crate::{Command, Name};

impl Parser<'_> {
    /// Empty unless FROM or IN names a database.
    pub(super) fn in_database(&mut self) -> Result<Name> {
        Ok(self.after("FROM|IN", Self::reference)?.unwrap_or_default())
    }

    fn pattern(&mut self) -> Result<Option<String>> {
        (self.eat("LIKE") || self.at_string()).then(|| self.string()).transpose()
    }

    pub(super) fn show(&mut self) -> Result<Command> {
        if self.same_level(0).any(|ahead| self.matches(ahead, "AS JSON")) {
            return Err(Error::not_built("SHOW ... AS JSON"));
        }
        Ok(if self.eat("DATABASES|SCHEMAS|NAMESPACES") {
            Command::ShowDatabases { parent: self.in_database()?, pattern: self.pattern()? }
        } else if self.eat("TABLES") {
            Command::ShowTables { database: self.in_database()?, pattern: self.pattern()? }
        } else if self.eat("VIEWS") {
            Command::ShowViews { database: self.in_database()?, pattern: self.pattern()? }
        } else if self.eat("CATALOGS") {
            Command::ShowCatalogs { pattern: self.pattern()? }
        } else if self.eat("COLLATIONS") {
            Command::ShowCollations { pattern: self.pattern()? }
        } else if self.eat("CURRENT DATABASE|SCHEMA|NAMESPACE") {
            Command::ShowCurrentDatabase
        } else if self.eat("TABLE EXTENDED") {
            let database = self.in_database()?;
            self.expect("LIKE")?;
            Command::ShowTableExtended { database, pattern: self.string()?, partition: self.full_partition()? }
        } else if self.eat("TBLPROPERTIES") {
            let name = self.reference()?;
            Command::ShowProperties {
                name,
                key: self.at("(").then(|| self.parenthesized(Self::property_key)).transpose()?,
            }
        } else if self.eat("COLUMNS") {
            self.expect("FROM|IN")?;
            Command::ShowColumns { name: self.reference()?, database: self.in_database()? }
        } else if self.eat("PARTITIONS") {
            Command::ShowPartitions { name: self.reference()?, partition: self.full_partition()? }
        } else if self.eat("CREATE TABLE") {
            Command::ShowCreateTable { name: self.reference()?, as_serde: self.eat("AS SERDE") }
        } else {
            self.show_functions()?
        })
    }

    fn show_functions(&mut self) -> Result<Command> {
        let scope = if self.at("FUNCTIONS") { "all".to_owned() } else { self.advance().text.to_lowercase() };
        self.expect("FUNCTIONS")?;
        if !["all", "user", "system"].contains(&scope.as_str()) {
            let condition = "INVALID_SQL_SYNTAX.SHOW_FUNCTIONS_INVALID_SCOPE";
            fail!(Parse, condition, "Write ALL, USER or SYSTEM, and not {scope}.", scope = format!("`{scope}`"));
        }
        let mut database = self.in_database()?;
        self.eat("LIKE");
        let pattern = if self.is_identifier(0) {
            let mut name = self.name()?;
            if !database.is_empty() {
                let condition = "INVALID_SQL_SYNTAX.SHOW_FUNCTIONS_INVALID_PATTERN";
                fail!(Parse, condition, "The pattern {pattern} needs quotes.", pattern = name.join("."));
            }
            let pattern = name.pop().map(|last| last.to_string());
            database = name;
            pattern
        } else {
            self.pattern()?
        };
        Ok(Command::ShowFunctions { database, user: scope != "system", system: scope != "user", pattern })
    }

    /// Consumes one of `words`, unless it is itself the name to describe.
    fn eat_before_name(&mut self, words: &str) -> bool {
        !self.ends_statement(1) && !self.peek(1).is(".") && self.eat(words)
    }

    pub(super) fn describe(&mut self) -> Result<Command> {
        if self.eat_before_name("FUNCTION") {
            return Ok(Command::DescribeFunction {
                extended: self.eat_before_name("EXTENDED"),
                name: self.function_name()?,
            });
        }
        if self.eat_before_name(DATABASE) {
            return Ok(Command::DescribeDatabase {
                extended: self.eat_before_name("EXTENDED"),
                name: self.reference()?,
            });
        }
        if self.eat_before_name("QUERY") || (self.is_query(0) && !self.at("TABLE") && !self.ends_statement(1)) {
            return self.query().map(Command::DescribeQuery);
        }
        self.eat_before_name("TABLE");
        let (extended, name, partition) =
            (self.eat_before_name("EXTENDED|FORMATTED"), self.reference()?, self.full_partition()?);
        let column = (!self.ends_statement(0) && !self.at("AS JSON")).then(|| self.name()).transpose()?;
        match (column, self.eat("AS JSON")) {
            (_, true) if !extended => fail!(
                Parse,
                "DESCRIBE_JSON_NOT_EXTENDED",
                "AS JSON needs DESCRIBE EXTENDED {tableName}.",
                tableName = name.join(".")
            ),
            (None, as_json) => Ok(Command::DescribeTable { name, extended, partition, as_json }),
            (_, true) => {
                fail!(Parse, "UNSUPPORTED_FEATURE.DESC_TABLE_COLUMN_JSON", "A column cannot be described AS JSON.")
            }
            _ if !partition.is_empty() => {
                fail!(
                    Parse,
                    "UNSUPPORTED_FEATURE.DESC_TABLE_COLUMN_PARTITION",
                    "A column of a partition cannot be described."
                )
            }
            (Some(column), _) => Ok(Command::DescribeColumn { name, extended, column }),
        }
    }

    /// A name, a string or an operator.
    fn function_name(&mut self) -> Result<Name> {
        if self.at_string() {
            return Ok(vec![self.string()?.into()]);
        }
        let start = self.position;
        while self.peek(0).kind == TokenKind::Symbol && !self.ends_statement(0) {
            self.advance();
        }
        if self.position > start { Ok(vec![self.text_from(start).into()]) } else { self.reference() }
    }
}
