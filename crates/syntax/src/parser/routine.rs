//! SQL functions, variables and EXECUTE IMMEDIATE.

use firesteel_plan::{Result, fail};

use super::Parser;
use super::cursor::set_once;
use crate::tree::command::{ColumnDefinition, CreateFunction, DeclareVariables, FunctionBody, Returns};
use crate::{Command, Query, Step};

/// The clauses between a function's RETURNS and its RETURN.
#[derive(Default)]
struct Characteristics {
    comment: Option<String>,
    collation: Option<String>,
    deterministic: Option<bool>,
    reads_data: Option<bool>,
}

impl Parser<'_> {
    pub(super) fn create_function(&mut self, temporary: bool, replace: bool) -> Result<Command> {
        let (if_not_exists, name) = (self.eat("IF NOT EXISTS"), self.reference()?);
        if if_not_exists && replace {
            let condition = "INVALID_SQL_SYNTAX.CREATE_ROUTINE_WITH_IF_NOT_EXISTS_AND_REPLACE";
            fail!(Parse, condition, "A function cannot have both OR REPLACE and IF NOT EXISTS.");
        }
        if if_not_exists && temporary {
            let condition = "INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS";
            fail!(Parse, condition, "A temporary function cannot have IF NOT EXISTS.");
        }
        if let Some(class) = self.after("AS", Self::string)? {
            self.after("USING", |parser| {
                parser.list(|parser| parser.expect("JAR|FILE|ARCHIVE").and_then(|()| parser.string()))
            })?;
            return Ok(Command::CreateClassFunction { name, temporary, replace, if_not_exists, class });
        }
        let parameters = self.group_or_empty(Self::parameter)?;
        let returns = if self.eat("RETURNS TABLE") {
            let columns = self.at("(").then(|| self.parenthesized(Self::fields)).transpose()?;
            Returns::Table(columns.map(|fields| fields.into_iter().map(ColumnDefinition::from).collect()))
        } else {
            Returns::Scalar(self.after("RETURNS", Self::data_type)?)
        };
        let Characteristics { comment, collation, deterministic, reads_data } = self.characteristics()?;
        self.expect("RETURN")?;
        let body = self.written(Self::function_body)?;
        Ok(Command::CreateFunction(CreateFunction {
            name,
            temporary,
            replace,
            if_not_exists,
            parameters,
            returns,
            body,
            comment,
            collation,
            deterministic,
            reads_data,
        }))
    }

    pub(super) fn function_body(&mut self) -> Result<FunctionBody> {
        if self.is_query(0) {
            self.query().map(FunctionBody::Query)
        } else {
            self.expression().map(FunctionBody::Expression)
        }
    }

    fn parameter(&mut self) -> Result<ColumnDefinition> {
        let parameter = self.column_definition()?;
        if parameter.is_generated {
            let condition = "INVALID_SQL_SYNTAX.CREATE_FUNC_WITH_GENERATED_COLUMNS_AS_PARAMETERS";
            fail!(Parse, condition, "A function's parameter cannot be GENERATED.");
        }
        if self.skip_constraint() {
            let condition = "INVALID_SQL_SYNTAX.CREATE_FUNC_WITH_COLUMN_CONSTRAINTS";
            fail!(Parse, condition, "A function's parameter cannot have a constraint.");
        }
        Ok(parameter)
    }

    fn characteristics(&mut self) -> Result<Characteristics> {
        let (mut found, mut language) = (Characteristics::default(), None);
        loop {
            if self.eat("COMMENT") {
                set_once(&mut found.comment, self.string()?, "COMMENT")?;
            } else if self.eat("DEFAULT COLLATION") {
                set_once(&mut found.collation, self.collation()?.0.to_owned(), "DEFAULT COLLATION")?;
            } else if let Some(choice) = self.choose(&[("DETERMINISTIC", true), ("NOT DETERMINISTIC", false)]) {
                set_once(&mut found.deterministic, choice, "DETERMINISTIC")?;
            } else if let Some(choice) = self.choose(&[("READS SQL DATA", true), ("CONTAINS SQL", false)]) {
                set_once(&mut found.reads_data, choice, "SQL DATA ACCESS")?;
            } else if self.eat("LANGUAGE SQL") {
                set_once(&mut language, (), "LANGUAGE")?;
            } else if self.at("LANGUAGE|SPECIFIC|NO|MODIFIES|CALLED|RETURNS|SQL") {
                let clause = self.peek(0).text.to_uppercase();
                fail!(Parse, "_LEGACY_ERROR_TEMP_0035", "A SQL function cannot have this {clause} clause.");
            } else {
                return Ok(found);
            }
        }
    }

    pub(super) fn declare(&mut self) -> Result<Command> {
        let replace = self.eat("OR REPLACE");
        _ = self.is_identifier(1) && !self.peek(1).is("DEFAULT") && self.eat("VARIABLE|VAR");
        let names = self.list(Self::reference)?;
        if self.at("CURSOR|ASENSITIVE|INSENSITIVE") {
            fail!(Parse, "UNSUPPORTED_FEATURE.SQL_CURSOR", "Cursors are turned off, as they are in Spark by default.");
        }
        let data_type = (self.is_identifier(0) && !self.at("DEFAULT")).then(|| self.data_type()).transpose()?;
        let default = (self.eat("DEFAULT") || self.eat("=")).then(|| self.written(Self::expression)).transpose()?;
        if data_type.is_none() && default.is_none() {
            let condition = "INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED";
            fail!(Parse, condition, "A variable needs a type or a default value.");
        }
        Ok(Command::DeclareVariables(DeclareVariables { names, replace, data_type, default }))
    }

    pub(super) fn set_variables(&mut self) -> Result<Command> {
        if self.at("(") {
            let names = self.group(Self::name)?;
            self.expect("=")?;
            return Ok(Command::SetVariables { names, values: self.parenthesized(Self::query)? });
        }
        let (names, values) = self.assignments()?.into_iter().unzip();
        Ok(Command::SetVariables { names, values: Query::leaf(Step::OneRow).then(Step::Project(values)) })
    }

    pub(super) fn execute_immediate(&mut self) -> Result<Command> {
        self.expect("IMMEDIATE")?;
        let text = self.expression()?;
        let into = self.after("INTO", |parser| parser.list(Self::name))?.unwrap_or_default();
        let arguments = self.after("USING", |parser| {
            let is_list = parser.at("(") && !parser.is_query(1) && parser.ends_statement(parser.after_group(0));
            if is_list { parser.group(Self::named_expression) } else { parser.list(Self::named_expression) }
        })?;
        Ok(Command::ExecuteImmediate { text, into, arguments: arguments.unwrap_or_default() })
    }
}
