//! Tells statements apart, and parses those that concern settings, databases, views and the cache.

use firesteel_plan::{Error, Result, error, fail};

use super::Parser;
use super::cursor::{invalid_statement, not_allowed, set_once};
use crate::lexer::{TokenKind, unquote};
use crate::tree::command::{
    AnalyzeTarget, CreateDatabase, CreateView, ExplainMode, Properties, SchemaMode, TableSpec, ViewClauses, ViewKind,
};
use crate::{Command, Name, Statement, Term};

pub(super) const DATABASE: &str = "DATABASE|SCHEMA|NAMESPACE";

/// Hive's statements, which Spark recognises only to refuse them.
const HIVE_STATEMENTS: [&str; 13] = [
    "CREATE|DROP|SET ROLE",
    "CREATE|DROP|ALTER INDEX",
    "CREATE|DROP TEMPORARY MACRO",
    "GRANT|REVOKE",
    "SHOW GRANT|ROLE|PRINCIPALS|ROLES|COMPACTIONS|TRANSACTIONS|INDEXES|LOCKS",
    "SHOW CURRENT ROLES",
    "EXPORT|IMPORT TABLE",
    "LOCK|UNLOCK TABLE|DATABASE",
    "START TRANSACTION",
    "COMMIT",
    "ROLLBACK",
    "DFS",
    "EXPLAIN LOGICAL",
];

/// Statements of Spark's that need a JVM, Hive, a pipeline or a search path.
const NOT_BUILT: [&str; 9] = [
    "SET PATH =",
    "ADD|LIST JAR|JARS|FILE|FILES|ARCHIVE|ARCHIVES",
    "LOAD DATA",
    "CALL",
    "CREATE MATERIALIZED VIEW",
    "CREATE STREAMING TABLE",
    "CREATE FLOW",
    "SHOW PROCEDURES",
    "DESC|DESCRIBE PROCEDURE",
];

impl Parser<'_> {
    pub(super) fn statement(&mut self) -> Result<Statement> {
        if self.at("(") || self.at("SELECT|VALUES|TABLE|MAP|REDUCE") {
            return self.query().map(Statement::Query);
        }
        if self.at("WITH|FROM|INSERT") {
            return self.query_or_insert();
        }
        let start = self.position;
        if HIVE_STATEMENTS.iter().any(|pattern| self.eat(pattern)) {
            return Err(invalid_statement(&self.text_from(start).to_uppercase()));
        }
        if NOT_BUILT.iter().any(|pattern| self.eat(pattern)) {
            return Err(Error::not_built(self.text_from(start).to_uppercase()));
        }
        self.command().map(Statement::from)
    }

    fn command(&mut self) -> Result<Command> {
        match self.advance().text.to_ascii_uppercase().as_str() {
            "ALTER" => self.alter(),
            "ANALYZE" => self.analyze(),
            "CACHE" => self.cache(),
            "CLEAR" => self.expect("CACHE").map(|()| Command::ClearCache),
            "COMMENT" => self.comment_on(),
            "CREATE" => self.create(),
            "DECLARE" => self.declare(),
            "DELETE" => self.delete(),
            "DESC" | "DESCRIBE" => self.describe(),
            "DROP" => self.drop_object(),
            "EXECUTE" => self.execute_immediate(),
            "EXPLAIN" => self.explain(),
            "MERGE" => self.merge(),
            "MSCK" => self.expect("REPAIR").and_then(|()| self.repair()),
            "REFRESH" => self.refresh(),
            "REPAIR" => self.repair(),
            "REPLACE" => self.create_table(Some(false)),
            "RESET" => self.reset(),
            "SET" => self.set(),
            "SHOW" => self.show(),
            "TRUNCATE" => {
                self.expect("TABLE")?;
                Ok(Command::Truncate { name: self.reference()?, partition: self.full_partition()? })
            }
            "UNCACHE" => {
                self.expect("TABLE")?;
                Ok(Command::Uncache { if_exists: self.eat("IF EXISTS"), name: self.reference()? })
            }
            "UPDATE" => self.update(),
            "USE" => {
                _ = !self.ends_statement(1) && self.eat(DATABASE);
                self.reference().map(Command::Use)
            }
            _ => {
                self.position -= 1;
                Err(self.unexpected())
            }
        }
    }

    fn explain(&mut self) -> Result<Command> {
        let modes = [
            ("EXTENDED", ExplainMode::Extended),
            ("CODEGEN", ExplainMode::Codegen),
            ("COST", ExplainMode::Cost),
            ("FORMATTED", ExplainMode::Formatted),
            ("RULES", ExplainMode::Rules),
            ("ANALYZE", ExplainMode::Analyze),
        ];
        let explains_analyze = self.at("ANALYZE TABLE") || self.at("ANALYZE TABLES");
        let mode = if explains_analyze { None } else { self.choose(&modes) }.unwrap_or(ExplainMode::Simple);
        Ok(Command::Explain { mode, statement: self.nested(Self::statement)? })
    }

    /// The rest of the statement as written, whatever its tokens.
    fn remainder(&mut self) -> String {
        let start = self.position;
        while !self.ends_statement(0) {
            self.advance();
        }
        self.text_from(start)
    }

    fn set(&mut self) -> Result<Command> {
        if self.eat("TIME ZONE") {
            return self.time_zone().map(Command::SetTimeZone);
        }
        if self.at("CATALOG") && !self.peek(1).is("=") && !self.peek(1).is(".") && self.eat("CATALOG") {
            return self.expression().map(Command::SetCatalog);
        }
        if self.at("VAR|VARIABLE") && (self.is_identifier(1) || (self.peek(1).is("(") && self.is_identifier(2))) {
            self.advance();
            return self.set_variables();
        }
        if self.in_script {
            return self.set_variables();
        }
        let text = self.remainder();
        if text.is_empty() || text == "-v" {
            return Ok(Command::Set { key: (!text.is_empty()).then_some(text), value: None });
        }
        let (key, value) = text.split_once('=').map_or((text.as_str(), None), |(key, value)| (key, Some(value.trim())));
        let Some(key) = setting_name(key) else {
            fail!(
                Parse,
                "INVALID_SET_SYNTAX",
                "Write SET, SET key or SET key=value, with an unusual key in backquotes."
            );
        };
        let value = value.map(|value| if is_backquoted(value) { unquote(value) } else { value.to_owned() });
        Ok(Command::Set { key: Some(key), value })
    }

    fn reset(&mut self) -> Result<Command> {
        let text = self.remainder();
        match setting_name(&text) {
            None if !text.is_empty() => fail!(Parse, "INVALID_RESET_COMMAND_FORMAT", "Write RESET or RESET key."),
            key => Ok(Command::Reset(key)),
        }
    }

    fn time_zone(&mut self) -> Result<Term> {
        if self.eat("LOCAL") {
            return Ok(Term::literal(firesteel_plan::TimeZone::system().name()));
        }
        if self.ends_statement(0) || self.peek(0).kind == TokenKind::Number {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0045", "SET TIME ZONE takes LOCAL, a string or an interval.");
        }
        self.expression()
    }

    fn create(&mut self) -> Result<Command> {
        if self.eat(DATABASE) {
            return self.create_database();
        }
        let replace = self.eat("OR REPLACE");
        let kinds = [("GLOBAL TEMPORARY|TEMP", ViewKind::GlobalTemporary), ("TEMPORARY|TEMP", ViewKind::Temporary)];
        let kind = self.choose(&kinds).unwrap_or_default();
        if self.eat("VIEW") {
            self.create_view(kind, replace)
        } else if kind != ViewKind::GlobalTemporary && self.eat("FUNCTION") {
            self.create_function(kind == ViewKind::Temporary, replace)
        } else if kind == ViewKind::Temporary && self.at("TABLE") {
            self.create_temporary_table()
        } else if kind == ViewKind::Stored {
            self.create_table(replace.then_some(true))
        } else {
            Err(self.unexpected())
        }
    }

    fn create_database(&mut self) -> Result<Command> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        let mut create = CreateDatabase { name: self.reference()?, if_not_exists, ..Default::default() };
        let mut properties = None;
        loop {
            if self.eat("COMMENT") {
                set_once(&mut create.comment, self.string()?, "COMMENT")?;
            } else if self.eat("LOCATION") {
                set_once(&mut create.location, self.string()?, "LOCATION")?;
            } else if self.eat("DEFAULT COLLATION") {
                set_once(&mut create.collation, self.collation()?.0.to_owned(), "DEFAULT COLLATION")?;
            } else if self.eat("WITH DBPROPERTIES|PROPERTIES") {
                set_once(&mut properties, self.database_properties()?, "WITH DBPROPERTIES")?;
            } else {
                return Ok(Command::CreateDatabase(CreateDatabase {
                    properties: properties.unwrap_or_default(),
                    ..create
                }));
            }
        }
    }

    pub(super) fn database_properties(&mut self) -> Result<Properties> {
        let properties = self.properties()?;
        match properties.iter().find(|(key, _)| key == "location" || key == "owner") {
            Some((key, _)) => Err(reserved_property("NAMESPACE", key)),
            None => Ok(properties),
        }
    }

    pub(super) fn schema_mode(&mut self) -> Option<SchemaMode> {
        self.choose(&[
            ("WITH SCHEMA BINDING", SchemaMode::Binding),
            ("WITH SCHEMA COMPENSATION", SchemaMode::Compensation),
            ("WITH SCHEMA TYPE EVOLUTION", SchemaMode::TypeEvolution),
            ("WITH SCHEMA EVOLUTION", SchemaMode::Evolution),
        ])
    }

    fn create_view(&mut self, kind: ViewKind, replace: bool) -> Result<Command> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        let name = self.reference()?;
        let after_columns = if self.at("(") { self.after_group(0) } else { 0 };
        if kind != ViewKind::Stored && self.peek(after_columns).is("USING") {
            let columns = self.at("(").then(|| self.parenthesized(Self::fields)).transpose()?;
            let format = self.after("USING", Self::name)?.map(|format| format.join("."));
            let options = self.after("OPTIONS", Self::properties)?.unwrap_or_default();
            let spec = TableSpec { format, options, ..Default::default() };
            return Ok(Command::CreateViewUsing { name, kind, replace, columns, spec });
        }
        let columns =
            self.optional_group(|parser| Ok((parser.identifier()?, parser.after("COMMENT", Self::string)?)))?;
        let mut clauses = ViewClauses { if_not_exists, columns, ..self.view_clauses()? };
        self.expect("AS")?;
        let query = self.written(Self::query)?;
        check_view(&name, kind, replace, &clauses)?;
        clauses.text = Some(query.text);
        Ok(Command::CreateView(CreateView { name, kind, replace, query: query.parsed, clauses }))
    }

    fn view_clauses(&mut self) -> Result<ViewClauses> {
        let (mut clauses, mut properties) = (ViewClauses::default(), None);
        loop {
            if self.eat("COMMENT") {
                set_once(&mut clauses.comment, self.string()?, "COMMENT")?;
            } else if let Some(mode) = self.schema_mode() {
                set_once(&mut clauses.schema_mode, mode, "WITH SCHEMA")?;
            } else if self.eat("DEFAULT COLLATION") {
                set_once(&mut clauses.collation, self.collation()?.0.to_owned(), "DEFAULT COLLATION")?;
            } else if self.eat("TBLPROPERTIES") {
                set_once(&mut properties, self.properties()?, "TBLPROPERTIES")?;
            } else if self.at("PARTITIONED ON") {
                return Err(invalid_statement("CREATE VIEW ... PARTITIONED ON"));
            } else if self.at("WITH METRICS") {
                return Err(Error::not_built("metric views"));
            } else {
                return Ok(ViewClauses { properties: properties.unwrap_or_default(), ..clauses });
            }
        }
    }

    fn drop_object(&mut self) -> Result<Command> {
        let temporary = self.eat("TEMPORARY|TEMP");
        self.expect(if temporary { "FUNCTION|VARIABLE|VAR" } else { "TABLE|VIEW|FUNCTION|DATABASE|SCHEMA|NAMESPACE" })?;
        let object = self.previous().text.to_ascii_uppercase();
        let (if_exists, name) = (self.eat("IF EXISTS"), self.reference()?);
        Ok(match object.as_str() {
            "TABLE" => {
                self.eat("PURGE");
                Command::DropTable { name, if_exists }
            }
            "VIEW" => Command::DropView { name, if_exists },
            "FUNCTION" => Command::DropFunction { name, temporary, if_exists },
            "VARIABLE" | "VAR" => Command::DropVariable { name, if_exists },
            _ => {
                let cascade = self.choose(&[("CASCADE", true), ("RESTRICT", false)]) == Some(true);
                Command::DropDatabase { name, if_exists, cascade }
            }
        })
    }

    fn analyze(&mut self) -> Result<Command> {
        if self.eat("TABLES") {
            let database = self.in_database()?;
            return Ok(Command::AnalyzeTables { database, no_scan: self.compute_statistics()? });
        }
        self.expect("TABLE")?;
        let (name, partition, no_scan) = (self.reference()?, self.partition()?, self.compute_statistics()?);
        let target = if self.eat("FOR ALL COLUMNS") {
            AnalyzeTarget::AllColumns
        } else if self.eat("FOR COLUMNS") {
            AnalyzeTarget::Columns(self.list(Self::new_identifier)?)
        } else {
            AnalyzeTarget::Table { no_scan }
        };
        Ok(Command::Analyze { name, partition, target })
    }

    /// Whether NOSCAN follows.
    fn compute_statistics(&mut self) -> Result<bool> {
        self.expect("COMPUTE STATISTICS")?;
        if self.is_identifier(0) && !self.at("NOSCAN|FOR") {
            let condition = "INVALID_SQL_SYNTAX.ANALYZE_TABLE_UNEXPECTED_NOSCAN";
            fail!(Parse, condition, "Only NOSCAN can stand where {ctx} does.", ctx = self.peek(0).text.to_uppercase());
        }
        Ok(self.eat("NOSCAN"))
    }

    fn repair(&mut self) -> Result<Command> {
        self.expect("TABLE")?;
        let name = self.reference()?;
        let actions =
            [("DROP PARTITIONS", (false, true)), ("SYNC PARTITIONS", (true, true)), ("ADD PARTITIONS", (true, false))];
        let (add, drop) = self.choose(&actions).unwrap_or((true, false));
        Ok(Command::Repair { name, add, drop })
    }

    fn cache(&mut self) -> Result<Command> {
        let lazy = self.eat("LAZY");
        self.expect("TABLE")?;
        let name = self.reference()?;
        let options = self.after("OPTIONS", Self::properties)?.unwrap_or_default();
        let query = (self.eat("AS") || !self.ends_statement(0)).then(|| self.written(Self::query)).transpose()?;
        if query.is_some() && name.len() > 1 {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0037", "The name in CACHE TABLE ... AS cannot be qualified.");
        }
        Ok(Command::Cache { name, lazy, options, query })
    }

    fn refresh(&mut self) -> Result<Command> {
        if self.eat("TABLE") {
            return self.reference().map(Command::RefreshTable);
        }
        if self.eat("FUNCTION") {
            return self.reference().map(Command::RefreshFunction);
        }
        let is_quoted = self.at_string();
        match if is_quoted { self.string()? } else { self.remainder() } {
            path if path.is_empty() => {
                fail!(Parse, "INVALID_SQL_SYNTAX.EMPTY_REFRESH_RESOURCE_PATH", "REFRESH needs a path.")
            }
            path if !is_quoted && path.contains(char::is_whitespace) => {
                fail!(Parse, "INVALID_SQL_SYNTAX.INVALID_REFRESH_RESOURCE_PATH", "A path with spaces needs quotes.")
            }
            path => Ok(Command::RefreshPath(path)),
        }
    }
}

fn check_view(name: &Name, kind: ViewKind, replace: bool, clauses: &ViewClauses) -> Result<()> {
    let is_temporary = kind != ViewKind::Stored;
    if clauses.if_not_exists && replace {
        let condition = "CREATE_VIEW_WITH_IF_NOT_EXISTS_AND_REPLACE";
        fail!(Parse, condition, "{viewName} cannot have both OR REPLACE and IF NOT EXISTS.", viewName = name.join("."));
    } else if is_temporary && !clauses.properties.is_empty() {
        Err(not_allowed("TBLPROPERTIES on a temporary view"))
    } else if is_temporary && clauses.schema_mode.is_some() {
        let condition = "UNSUPPORTED_FEATURE.TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE";
        fail!(Parse, condition, "A temporary view cannot have WITH SCHEMA.")
    } else if is_temporary && clauses.if_not_exists {
        fail!(Parse, "_LEGACY_ERROR_TEMP_0053", "A temporary view cannot have IF NOT EXISTS.")
    } else {
        Ok(())
    }
}

pub(super) fn reserved_property(object: &str, key: &str) -> Error {
    let condition = format!("UNSUPPORTED_FEATURE.SET_{object}_PROPERTY");
    error!(Parse, &condition, "The property {property} is reserved: {msg}.", property = key, msg = "Spark sets it")
}

fn is_backquoted(text: &str) -> bool {
    text.len() > 1 && text.starts_with('`') && text.ends_with('`')
}

fn setting_name(text: &str) -> Option<String> {
    let text = text.trim();
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.:\\".contains(c));
    if is_backquoted(text) { Some(unquote(text)) } else { is_plain.then(|| text.to_owned()) }
}
