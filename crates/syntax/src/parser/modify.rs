//! INSERT, UPDATE, DELETE and MERGE.

use firesteel_plan::sources::SaveMode;
use firesteel_plan::{Error, Result, fail};

use super::Parser;
use crate::tree::command::{Assignment, Insert, Merge, MergeAction, MergeCase, MergeClause, Save};
use crate::{Command, Ident, Query, Statement, Step};

impl Parser<'_> {
    /// A statement that starts with WITH, FROM or INSERT.
    pub(super) fn query_or_insert(&mut self) -> Result<Statement> {
        let modifies = |ahead: usize| {
            ["INSERT INTO|OVERWRITE|WITH", "MERGE INTO|WITH"].iter().any(|pattern| self.matches(ahead, pattern))
                || (self.at("WITH")
                    && self.matches(ahead, "DELETE|UPDATE")
                    && self.is_identifier(ahead + 1)
                    && self.follows_cte(ahead))
        };
        if !self.same_level(0).any(modifies) {
            return self.query().map(Statement::Query);
        }
        let with = self.with_clause()?;
        if self.at("MERGE|DELETE|UPDATE") {
            // No table takes these yet, so nothing will read the CTEs.
            return self.statement();
        }
        let input = self.after("FROM", Self::relations)?;
        let rows = |parser: &mut Self| {
            let query = match &input {
                Some(input) => parser.select(Some(input.clone())).and_then(|rows| parser.result_clauses(rows))?,
                None => parser.query()?,
            };
            Ok(with.iter().cloned().fold(query, Query::then))
        };
        if self.at("INSERT OVERWRITE DIRECTORY") || self.at("INSERT OVERWRITE LOCAL DIRECTORY") {
            return self.insert_directory(rows).map(Statement::from);
        }
        let mut inserts = vec![self.insert(rows)?];
        while input.is_some() && self.at("INSERT") {
            inserts.push(self.insert(rows)?);
        }
        Ok(Command::Insert(inserts).into())
    }

    /// Whether only a WITH clause precedes the token at `ahead`.
    fn follows_cte(&self, ahead: usize) -> bool {
        !self.same_level(0).take_while(|at| *at < ahead).any(|at| self.peek(at).is("SELECT|FROM|VALUES|TABLE"))
    }

    fn insert(&mut self, rows: impl FnOnce(&mut Self) -> Result<Query>) -> Result<Insert> {
        if self.at("INSERT WITH SCHEMA EVOLUTION") {
            fail!(
                Analysis,
                "UNSUPPORTED_INSERT_WITH_SCHEMA_EVOLUTION",
                "A table of files cannot change its schema in an INSERT."
            );
        }
        self.expect("INSERT INTO|OVERWRITE")?;
        let overwrite = self.previous().is("OVERWRITE");
        _ = self.is_identifier(1) && !self.peek(1).is("VALUES|SELECT") && self.eat("TABLE");
        let mut insert = Insert::new(self.reference()?, Query::leaf(Step::OneRow), overwrite);
        insert.options = self.table_options()?;
        insert.partition = self.partition()?;
        insert.if_partition_not_exists = self.eat("IF NOT EXISTS");
        if insert.if_partition_not_exists && (!overwrite || insert.partition.iter().any(|(_, value)| value.is_none())) {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0035", "IF NOT EXISTS needs INSERT OVERWRITE and a static partition.");
        }
        insert.by_name = self.eat("BY NAME");
        if !insert.by_name && !self.is_query(1) {
            insert.columns = self.optional_group(Self::new_identifier)?;
        }
        if self.at("REPLACE ON|USING") || self.at("AS") {
            return Err(Error::not_built("INSERT ... REPLACE ON and REPLACE USING"));
        }
        insert.replace_where = self.after("REPLACE WHERE", Self::expression)?;
        Ok(Insert { query: rows(self)?, ..insert })
    }

    fn insert_directory(&mut self, rows: impl FnOnce(&mut Self) -> Result<Query>) -> Result<Command> {
        self.expect("INSERT OVERWRITE")?;
        self.eat("LOCAL");
        self.expect("DIRECTORY")?;
        let location = self.at_string().then(|| self.string()).transpose()?;
        let mut spec = self.table_spec(&mut Vec::new())?;
        if location.is_some() == spec.options.iter().any(|(key, _)| key.eq_ignore_ascii_case("path")) {
            fail!(Parse, "_LEGACY_ERROR_TEMP_0049", "Give either the directory or the option `path`.");
        }
        if spec.format.is_none() {
            return Err(Error::not_built("INSERT OVERWRITE DIRECTORY without USING"));
        }
        spec.location = location;
        Ok(Command::Save(Save { query: rows(self)?, mode: SaveMode::Overwrite, spec }))
    }

    fn target_alias(&mut self, operation: &str) -> Result<Option<Ident>> {
        match self.table_alias()? {
            Some((_, columns)) if !columns.is_empty() => {
                fail!(Parse, "COLUMN_ALIASES_NOT_ALLOWED", "{op} cannot rename its table's columns.", op = operation)
            }
            alias => Ok(alias.map(|(name, _)| name)),
        }
    }

    pub(super) fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.list(|parser| {
            let name = parser.name()?;
            parser.expect("=")?;
            Ok((name, parser.expression()?))
        })
    }

    pub(super) fn delete(&mut self) -> Result<Command> {
        self.expect("FROM")?;
        let (table, alias) = (self.reference()?, self.target_alias("DELETE")?);
        Ok(Command::Delete { table, alias, condition: self.after("WHERE", Self::expression)? })
    }

    pub(super) fn update(&mut self) -> Result<Command> {
        let (table, alias) = (self.reference()?, self.target_alias("UPDATE")?);
        self.expect("SET")?;
        Ok(Command::Update {
            table,
            alias,
            assignments: self.assignments()?,
            condition: self.after("WHERE", Self::expression)?,
        })
    }

    pub(super) fn merge(&mut self) -> Result<Command> {
        let evolves_schema = self.eat("WITH SCHEMA EVOLUTION");
        self.expect("INTO")?;
        let (table, alias) = (self.reference()?, self.target_alias("MERGE")?);
        self.expect("USING")?;
        let source = self.relation_primary()?;
        self.expect("ON")?;
        let condition = self.expression()?;
        if !self.eat("WHEN") {
            fail!(Parse, "MERGE_WITHOUT_WHEN", "MERGE needs a WHEN clause.");
        }
        let clauses = self.separated("WHEN", Self::merge_clause)?;
        if !clauses.is_sorted_by_key(|clause| clause.case) {
            return Err(self.unexpected());
        }
        if let Some([clause, _]) = clauses.array_windows().find(|[a, b]| a.case == b.case && a.condition.is_none()) {
            let case = ["MATCHED", "NOT_MATCHED_BY_TARGET", "NOT_MATCHED_BY_SOURCE"][clause.case as usize];
            let condition = format!("NON_LAST_{case}_CLAUSE_OMIT_CONDITION");
            fail!(Parse, &condition, "Of the WHEN clauses of one kind, only the last may have no condition.");
        }
        Ok(Command::Merge(Merge { table, alias, source, condition, clauses, evolves_schema }))
    }

    fn merge_clause(&mut self) -> Result<MergeClause> {
        let cases = [
            ("MATCHED", MergeCase::Matched),
            ("NOT MATCHED BY SOURCE", MergeCase::NotMatchedBySource),
            ("NOT MATCHED BY TARGET", MergeCase::NotMatched),
            ("NOT MATCHED", MergeCase::NotMatched),
        ];
        let case = self.choose(&cases).ok_or_else(|| self.unexpected())?;
        let condition = self.after("AND", Self::expression)?;
        self.expect("THEN")?;
        let action = if case == MergeCase::NotMatched {
            self.expect("INSERT")?;
            MergeAction::Insert((!self.eat("*")).then(|| self.inserted_values()).transpose()?)
        } else if self.eat("DELETE") {
            MergeAction::Delete
        } else {
            self.expect("UPDATE SET")?;
            let is_star = case == MergeCase::Matched && self.eat("*");
            MergeAction::Update((!is_star).then(|| self.assignments()).transpose()?)
        };
        Ok(MergeClause { case, condition, action })
    }

    fn inserted_values(&mut self) -> Result<Vec<Assignment>> {
        let columns = self.group(Self::name)?;
        self.expect("VALUES")?;
        let values = self.group(Self::expression)?;
        if columns.len() != values.len() {
            fail!(Parse, "MERGE_INSERT_VALUE_COUNT_MISMATCH", "INSERT must have as many values as columns.");
        }
        Ok(columns.into_iter().zip(values).collect())
    }
}
