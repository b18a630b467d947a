//! The tables that the tests query, and the way from SQL text to each stage of a plan.

use std::sync::{Arc, LazyLock};

use firesteel_analyzer::{Analyzer, Environment, Origin, Relation, Routine};
use firesteel_functions::Builtins;
use firesteel_optimizer::{ExplainMode, Optimizer, Rule, Stages};
use firesteel_plan::library::Task;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::sources::{
    ColumnStatistics, DataFile, FileRelation, ReadRequest, Sources, Split, Statistics, WriteJob, WriteRequest,
};
use firesteel_plan::{Batch, DataType, Error, Expr, PhysicalPlan, Plan, Result, Settings, Value};
use firesteel_syntax::{Ident, parse_query, parse_schema};
use regex::Regex;

/// Name, schema, rows, and the distinct values of each leading column.
const TABLES: &[(&str, &str, i32, &[i32])] = &[
    (
        "emp",
        "id INT, name STRING, dept INT, pay DECIMAL(10,2), hired DATE, tags ARRAY<STRING>, home STRUCT<city: STRING, zip: INT>",
        0,
        &[],
    ),
    ("dept", "id INT, title STRING, budget BIGINT", 0, &[]),
    ("sales", "item INT, buyer INT, day INT, amount INT, note STRING", 10_000_000, &[20_000, 500_000, 1000, 100]),
    ("item", "id INT, brand INT, size INT", 20_000, &[20_000, 1000, 5]),
    ("buyer", "id INT, town INT", 500_000, &[500_000, 200]),
    ("town", "id INT, region INT", 200, &[200, 5]),
    ("day", "id INT, month INT", 1000, &[1000, 36]),
];

struct Tables;

fn table(name: &str) -> Option<&'static (&'static str, &'static str, i32, &'static [i32])> {
    TABLES.iter().find(|table| table.0 == name)
}

fn unused<T>() -> Result<T> {
    Err(Error::internal("planning needs no files"))
}

impl Environment for Tables {
    fn relation(&self, name: &[Ident], origin: &Origin) -> Result<Option<Relation>> {
        let Some((short, schema, ..)) = table(&name[0]) else { return Ok(None) };
        let files = FileRelation {
            format: "parquet".to_owned(),
            paths: vec![short.to_string()],
            options: Default::default(),
            fields: parse_schema(schema, &origin.settings)?,
            partition_columns: 0,
            table: Some(short.to_string()),
            settings: origin.settings.clone(),
        };
        Ok(Some(Relation::Table { name: name.to_vec(), files: Arc::new(files) }))
    }

    fn read(&self, _: ReadRequest, _: &Settings) -> Result<FileRelation> {
        unused()
    }

    fn variable(&self, _: &[Ident], _: &Origin) -> Result<Option<Expr>> {
        Ok(None)
    }

    fn function(&self, name: &[Ident], _: &Origin) -> Result<Option<Routine>> {
        let function = PythonFunction {
            name: name[0].to_string(),
            eval_type: if &*name[0] == "python_aggregate" { 202 } else { 100 },
            command: Arc::default(),
            return_type: DataType::Int,
            deterministic: true,
            keywords: Vec::new(),
            partition_keys: 0,
            takes_collected_rows: false,
        };
        Ok(name[0].starts_with("python").then(|| Routine::Python(Arc::new(function))))
    }

    fn current_catalog(&self) -> String {
        "spark_catalog".to_owned()
    }

    fn current_database(&self) -> String {
        "default".to_owned()
    }

    fn current_user(&self) -> String {
        "tester".to_owned()
    }

    fn collect(&self, _: &Plan) -> Result<Batch> {
        unused()
    }
}

impl Sources for Tables {
    fn resolve(&self, _: ReadRequest, _: &Settings) -> Result<FileRelation> {
        unused()
    }

    fn splits(&self, relation: &FileRelation, _: &Settings) -> Result<Vec<Split>> {
        let rows = table(&relation.paths[0]).unwrap().2 as u64;
        let file = DataFile {
            remote: None,
            path: relation.paths[0].clone(),
            size: rows * 8,
            modified_nanos: 0,
            partition_values: vec![],
        };
        let file = Arc::new(file);
        Ok((0..4).map(|at| Split { file: file.clone(), range: at * rows * 2..(at + 1) * rows * 2 }).collect())
    }

    fn statistics(&self, relation: &FileRelation, _: &[Split]) -> Result<Statistics> {
        let (_, _, rows, distinct) = table(&relation.paths[0]).unwrap();
        let column = |at: usize| {
            let max = distinct.get(at).copied().map(Value::Int);
            ColumnStatistics { min: max.as_ref().map(|_| Value::Int(1)), max, nulls: Some(0.0), distinct: None }
        };
        Ok(Statistics { rows: f64::from(*rows), bytes: 0, columns: (0..relation.fields.len()).map(column).collect() })
    }

    fn sample(&self, _: &FileRelation, _: &[Split], _: &[usize]) -> Result<Option<Batch>> {
        Ok(None)
    }

    fn begin_write(&self, _: WriteRequest, _: &Settings) -> Result<Option<WriteJob>> {
        unused()
    }

    fn commit(&self, _: &WriteJob, _: &[String]) -> Result<()> {
        unused()
    }

    fn abort(&self, _: &WriteJob) {}
}

pub struct Planned {
    pub optimized: Plan,
    pub physical: PhysicalPlan,
    /// The text of EXPLAIN RULES.
    pub rules: String,
}

pub fn analyze(sql: &str, settings: &Settings) -> Result<Plan> {
    Analyzer::new(&Builtins, &Tables, settings).query(&parse_query(sql, settings)?)
}

pub fn optimizer(settings: &Settings) -> Optimizer<'_> {
    Optimizer::new(&Builtins, &Tables, settings, Task::now(), 2)
}

pub fn try_plan(sql: &str, settings: &Settings, extra_rules: &[Rule]) -> Result<Planned> {
    let analyzed = analyze(sql, settings)?;
    let mut optimizer = optimizer(settings);
    optimizer.extra_rules = extra_rules.to_vec();
    let optimized = optimizer.optimize(&analyzed)?;
    let physical = optimizer.physical(&optimized)?;
    let stages = Stages { parsed: "", analyzed: &analyzed, optimized: &optimized, physical: &physical };
    let rules = optimizer.explain(ExplainMode::Rules, &stages)?;
    Ok(Planned { optimized, physical, rules })
}

pub fn plan(sql: &str) -> Planned {
    try_plan(sql, &Settings::default(), &[]).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

/// A printed tree on one line, without column ids and the columns of tables: `Filter (id > 1) / Relation emp`.
pub fn outline(tree: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)#\d+L?|^[ :+-]+|\[[^\[]*\] parquet$").unwrap());
    NOISE.replace_all(tree.trim_end(), "").replace('\n', " / ")
}
