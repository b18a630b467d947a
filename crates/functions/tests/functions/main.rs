//! Tests of the library through SQL expressions, with no execution engine.

mod decimals;
mod declarations;
mod evaluator;
mod reference;

use firesteel_analyzer::{Analyzer, Environment, Origin, Relation, Routine};
use firesteel_functions::Builtins;
use firesteel_plan::library::{Evaluator, Scope, Task};
use firesteel_plan::settings::TIME_ZONE;
use firesteel_plan::sources::{FileRelation, ReadRequest};
use firesteel_plan::{Batch, Column, Error, Expr, Plan, Result, Settings, Value};
use firesteel_syntax::{Ident, parse_expression};

/// A session in which nothing is defined.
struct Empty;

impl Environment for Empty {
    fn relation(&self, _: &[Ident], _: &Origin) -> Result<Option<Relation>> {
        Ok(None)
    }

    fn read(&self, _: ReadRequest, _: &Settings) -> Result<FileRelation> {
        Err(Error::not_built("files"))
    }

    fn variable(&self, _: &[Ident], _: &Origin) -> Result<Option<Expr>> {
        Ok(None)
    }

    fn function(&self, _: &[Ident], _: &Origin) -> Result<Option<Routine>> {
        Ok(None)
    }

    fn current_catalog(&self) -> String {
        "spark_catalog".to_owned()
    }

    fn current_database(&self) -> String {
        "default".to_owned()
    }

    fn current_user(&self) -> String {
        "user".to_owned()
    }

    fn collect(&self, _: &Plan) -> Result<Batch> {
        Err(Error::not_built("queries"))
    }
}

fn utc() -> Settings {
    let settings = Settings::default().with(TIME_ZONE, Some("UTC")).unwrap();
    settings.with("spark.sql.timeType.enabled", Some("true")).unwrap()
}

fn analyze(sql: &str, columns: &[Column], settings: &Settings) -> Result<Expr> {
    Analyzer::new(&Builtins, &Empty, settings).expr(&parse_expression(sql, settings)?, columns)
}

/// The value of `expr` in each of `rows`.
fn run(expr: &Expr, columns: &[Column], rows: &[Vec<Value>]) -> Result<Vec<Value>> {
    let ids: Vec<_> = columns.iter().map(|column| column.id).collect();
    let mut program = Builtins.compile(expr, &Scope { columns: &ids, task: Task::now() })?;
    let values = program.run(&Batch::from_rows(columns, rows))?.to_array(rows.len())?;
    assert_eq!((values.data_type(), values.len()), (&expr.data_type().to_arrow(), rows.len()), "{expr}");
    Ok((0..rows.len()).map(|row| Value::from_array(&values, row, expr.data_type())).collect())
}
