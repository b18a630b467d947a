//! EXPLAIN.

use firesteel_plan::{Error, LocalRelation, Plan, Result, Tree};
use firesteel_syntax::tree::command::ExplainMode;
use firesteel_syntax::{Command, Statement};
use itertools::Itertools;

use super::insert;
use crate::SparkSession;

/// A statement that cannot be planned gives its error as rows.
pub fn explain(session: &SparkSession, mode: ExplainMode, statement: &Statement) -> Result<LocalRelation> {
    let mode = match mode {
        ExplainMode::Simple => crate::ExplainMode::Simple,
        ExplainMode::Extended => crate::ExplainMode::Extended,
        ExplainMode::Cost => crate::ExplainMode::Cost,
        ExplainMode::Formatted => crate::ExplainMode::Formatted,
        ExplainMode::Rules => crate::ExplainMode::Rules,
        ExplainMode::Analyze => {
            let Statement::Query(query) = statement else {
                return Err(Error::not_built("EXPLAIN ANALYZE of a command"));
            };
            return LocalRelation::from_tuples(
                &["plan"],
                [(Some(session.frame(query.clone()).query_execution().profile()?),)],
            );
        }
        ExplainMode::Codegen => return Err(Error::not_built("EXPLAIN CODEGEN")),
    };
    let text = match statement {
        Statement::Query(query) => session.frame(query.clone()).query_execution().explain(mode),
        Statement::Command(command) => command_plan(session, command),
        Statement::Script(_) => Err(Error::not_built("EXPLAIN of a script")),
    };
    let lines = text.map_or_else(
        |error| vec!["Error occurred during query planning: ".to_owned(), error.to_string()],
        |text| vec![text],
    );
    LocalRelation::from_tuples(&["plan"], lines.into_iter().map(|line| (Some(line),)))
}

/// Runs nothing.
fn command_plan(session: &SparkSession, command: &Command) -> Result<String> {
    let written = |title: String, rows: &Plan| -> Result<String> {
        let tree = session.new_run().optimizer().optimize(rows)?.tree_string();
        let mut lines =
            tree.lines().enumerate().map(|(at, line)| format!("{}{line}\n", if at == 0 { "+- " } else { "   " }));
        Ok(format!("Execute {title}\n{}", lines.join("")))
    };
    let name = command_name(command);
    let plan = match command {
        Command::Insert(inserts) => {
            let plans = inserts.iter().map(|statement| {
                let insert::Prepared { rows, request, .. } = insert::prepare(session, statement)?;
                written(format!("{name} file:{}, {}, {:?}", request.path, request.format, request.mode), &rows)
            });
            plans.collect::<Result<String>>()?
        }
        Command::CreateTable(create) if let Some(query) = &create.query => {
            written(format!("{name} {}", create.name.join(".")), &session.analyze(query)?)?
        }
        Command::SaveAsTable { query, .. } => written(name, &session.analyze(query)?)?,
        Command::Save(save) => written(name, &session.analyze(&save.query)?)?,
        _ => format!("Execute {name}\n   +- {name}\n"),
    };
    Ok(format!("== Physical Plan ==\n{plan}\n"))
}

/// Spark's name where that differs from the variant's.
fn command_name(command: &Command) -> String {
    let name = match command {
        Command::Insert(_) | Command::Save(_) => "InsertIntoHadoopFsRelation",
        Command::CreateTable(create) if create.query.is_none() => "CreateDataSourceTable",
        Command::CreateTable(_) | Command::SaveAsTable { .. } => "CreateDataSourceTableAsSelect",
        Command::AlterTable { change, .. } => return format!("AlterTable{}Command", variant_name(change)),
        Command::Truncate { .. } => "TruncateTable",
        Command::Repair { .. } => "RepairTable",
        Command::Analyze { .. } => "AnalyzeTable",
        Command::ShowProperties { .. } => "ShowTableProperties",
        Command::SetTimeZone(_) => "Set",
        other => return format!("{}Command", variant_name(other)),
    };
    format!("{name}Command")
}

/// The first word of a value's `Debug` form, without formatting the rest.
fn variant_name(value: &dyn std::fmt::Debug) -> String {
    struct FirstWord(String);

    impl std::fmt::Write for FirstWord {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            Err(std::fmt::Error)
        }
    }

    let mut word = FirstWord(String::new());
    _ = std::fmt::write(&mut word, format_args!("{value:?}"));
    word.0
}
