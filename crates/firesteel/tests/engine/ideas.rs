//! The three ideas at the core: Catalyst's stages, eager commands, and LocalRelation.

use firesteel::functions::{col, lit, sum};
use firesteel::{
    Builder, DataFrame, DataType, ErrorClass, ExplainMode, Field, JoinType, LocalRelation, Operator, SaveMode,
    SparkSession, Tree, Value,
};
use tempfile::TempDir;

const PEOPLE: &str = "Name,City,Population,Age\nAlice,Ahmedabad,500000,30\nBob,Surat,600000,25\n\
    Charlie,Ahmedabad,200000,35\nDavid,Surat,300000,40\nEve,Baroda,150000,28\n";

struct Fixture {
    spark: SparkSession,
    folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { spark: Builder::new().warehouse(folder.path().join("warehouse")).session().unwrap(), folder }
    }

    fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    fn people(&self) -> DataFrame {
        std::fs::write(self.path("people.csv"), PEOPLE).unwrap();
        self.spark.read().option("header", true).option("inferSchema", true).csv(&self.path("people.csv")).unwrap()
    }

    fn numbers(&self) -> DataFrame {
        self.spark.create_data_frame(numbers())
    }

    fn sql(&self, text: &str) -> DataFrame {
        self.spark.sql(text).unwrap()
    }

    /// How many jobs `work` starts.
    fn jobs<T>(&self, work: impl FnOnce() -> T) -> u64 {
        let before = self.spark.engine().jobs_started();
        work();
        self.spark.engine().jobs_started() - before
    }
}

fn numbers() -> LocalRelation {
    LocalRelation::from_tuples(&["value"], [(1,), (3,), (4,), (7,)]).unwrap()
}

fn rows(frame: &DataFrame) -> Vec<Vec<Value>> {
    frame.collect().unwrap().rows().collect()
}

fn names(frame: &DataFrame) -> Vec<String> {
    frame.schema().unwrap().iter().map(|column| column.name.to_string()).collect()
}

/// The first word of each node's line.
fn operators(tree: &impl Tree) -> Vec<String> {
    let word = |label: String| label.split([' ', '(']).next().unwrap().to_owned();
    tree.walk().into_iter().map(|node| word(node.label())).collect()
}

fn by_city(people: &DataFrame) -> DataFrame {
    people.group_by([col("City")]).agg([sum(col("Population"))]).filter(!col("City").equals(lit("Ahmedabad")))
}

#[test]
fn an_unknown_column_fails_analysis_with_the_nearest_names() {
    let error = Fixture::new().people().select([col("Citty")]).schema().unwrap_err();
    assert_eq!((error.class, &*error.condition), (ErrorClass::Analysis, "UNRESOLVED_COLUMN.WITH_SUGGESTION"));
    assert_eq!(error.sql_state(), Some("42703"));
    assert!(error.parameters.iter().any(|(name, value)| *name == "proposal" && value.starts_with("`City`")));
}

#[test]
fn a_query_passes_through_four_plans() {
    let fixture = Fixture::new();
    let frame = by_city(&fixture.people());
    let execution = frame.query_execution();
    assert_eq!(operators(execution.parsed())[..2], ["'Filter", "'Aggregate"]);
    assert_eq!(operators(execution.analyzed().unwrap()), ["Filter", "Aggregate", "Relation"]);

    let optimized = execution.optimized().unwrap();
    assert_eq!(operators(optimized), ["Aggregate", "Project", "Filter", "Relation"]);
    assert_eq!(optimized.walk()[1].output().len(), 2, "unused columns are pruned");
    assert!(optimized.walk()[2].label().contains("isnotnull(City#"));

    let physical = execution.physical().unwrap();
    assert_eq!(operators(physical), ["HashAggregate", "Exchange", "HashAggregate", "Filter", "FileScan"]);
    assert!(physical.walk()[2].label().contains("partial_sum"));
    assert!(physical.walk()[4].label().contains("PushedFilters: [IsNotNull(City), Not(EqualTo(City,Ahmedabad))]"));
    assert_eq!(execution.explain(ExplainMode::Extended).unwrap().matches(" Plan ==").count(), 4);

    let expected = [["Baroda".into(), Value::Long(150_000)], ["Surat".into(), Value::Long(900_000)]];
    assert_eq!(rows(&frame.order_by([col("City")])), expected);
}

#[test]
fn constants_are_folded() {
    let frame = Fixture::new().spark.range(0..9).unwrap().filter(col("id").greater_than(lit(2) * lit(3)));
    assert!(frame.query_execution().optimized().unwrap().label().ends_with("L > 6)"));
}

#[test]
fn a_catalog_command_runs_at_once_and_starts_no_job() {
    let fixture = Fixture::new();
    let jobs = fixture.jobs(|| {
        fixture.sql("CREATE TABLE users (id INT) USING parquet");
        let altered = fixture.sql("ALTER TABLE users ADD COLUMNS first_name STRING");
        assert_eq!(names(&fixture.spark.table("users").unwrap()), ["id", "first_name"]);
        assert!(names(&altered).is_empty());
        // Adding the column again would fail.
        assert!(rows(&altered).is_empty());
    });
    assert_eq!(jobs, 0);
}

#[test]
fn a_command_keeps_its_result() {
    let fixture = Fixture::new();
    fixture.sql("CREATE TABLE first (id INT) USING parquet");
    let listed = fixture.sql("SHOW TABLES");
    fixture.sql("CREATE TABLE second (id INT) USING parquet");
    assert_eq!(names(&listed), ["namespace", "tableName", "isTemporary"]);
    assert_eq!(rows(&listed), [["default".into(), "first".into(), Value::Boolean(false)]]);

    let lasting = listed.filter(!col("isTemporary")).select([col("tableName")]);
    lasting.save("json", &fixture.path("out"), SaveMode::ErrorIfExists).unwrap();
    assert_eq!(rows(&fixture.spark.read().json(&fixture.path("out")).unwrap()), [[Value::from("first")]]);
}

#[test]
fn a_write_is_one_job_and_a_query_waits_for_its_action() {
    let fixture = Fixture::new();
    fixture.sql("CREATE TABLE log (n BIGINT) USING parquet");
    let mut frames = Vec::new();
    assert_eq!(fixture.jobs(|| frames.push(fixture.sql("SELECT sum(n) FROM log"))), 0);
    assert_eq!(fixture.jobs(|| frames.push(fixture.sql("INSERT INTO log SELECT id FROM range(4)"))), 1);
    assert_eq!(fixture.jobs(|| rows(&frames[1])), 0);
    assert_eq!(rows(&frames[0]), [[Value::Long(6)]]);
}

#[test]
fn a_failed_task_aborts_the_whole_write() {
    let fixture = Fixture::new();
    fixture.sql("CREATE TABLE log (n BIGINT) USING parquet");
    let failed = fixture.spark.sql("INSERT INTO log SELECT 10 DIV (99 - id) FROM range(0, 100, 1, 4)");
    assert_eq!(failed.err().unwrap().condition, "DIVIDE_BY_ZERO");
    assert_eq!(fixture.spark.table("log").unwrap().count().unwrap(), 0);
}

#[test]
fn explaining_a_command_does_not_run_it() {
    let fixture = Fixture::new();
    let explained = rows(&fixture.sql("EXPLAIN CREATE TABLE never USING parquet AS SELECT id FROM range(3)"));
    let text = explained[0][0].as_str().unwrap();
    assert!(text.contains("Execute CreateDataSourceTableAsSelectCommand") && text.contains("Range (0, 3"), "{text}");
    assert_eq!(fixture.spark.table("never").err().unwrap().condition, "TABLE_OR_VIEW_NOT_FOUND");
}

#[test]
fn operators_fold_into_local_rows_and_start_no_job() {
    let fixture = Fixture::new();
    let frame = fixture.numbers().filter(col("value").greater_than(lit(1))).select([col("value") * lit(2)]).limit(2);
    assert_eq!(operators(frame.query_execution().optimized().unwrap()), ["LocalRelation"]);
    assert!(matches!(frame.query_execution().physical().unwrap().operator, Operator::LocalTableScan(_)));
    let jobs = fixture.jobs(|| {
        assert_eq!(rows(&frame), [[Value::Int(6)], [Value::Int(8)]]);
        assert_eq!(fixture.numbers().take(3).unwrap().rows().count(), 3);
    });
    assert_eq!(jobs, 0);
    assert!(fixture.numbers().is_local().unwrap() && !fixture.spark.range(0..3).unwrap().is_local().unwrap());
}

#[test]
fn each_use_of_local_rows_has_ids_of_its_own() {
    let numbers = Fixture::new().numbers();
    let condition = (col("a.value") + lit(3)).equals(col("b.value"));
    let joined = numbers.alias("a").join(&numbers.alias("b"), condition, JoinType::Inner);
    assert_ne!(joined.schema().unwrap()[0].id, joined.schema().unwrap()[1].id);
    assert_eq!(rows(&joined.order_by([col("a.value")])), [[1, 4], [4, 7]].map(|row| row.map(Value::Int)));
}

#[test]
fn local_rows_know_their_size_their_sql_and_their_plan() {
    assert_eq!(numbers().size_in_bytes(), 48);
    assert_eq!(numbers().to_sql("demo").unwrap(), "VALUES (1), (3), (4), (7) AS demo(value)");
    let frame = Fixture::new().numbers();
    let (plan, id) = (frame.analyzed().unwrap(), frame.schema().unwrap()[0].id.0);
    assert_eq!(plan.numbered_tree_string(), format!("00 LocalRelation [value#{id}]\n"));
}

#[test]
fn local_rows_are_not_streaming_unless_marked() {
    let (fixture, mut stream) = (Fixture::new(), numbers());
    assert!(!fixture.numbers().is_streaming().unwrap());
    stream.is_streaming = true;
    assert!(fixture.spark.create_data_frame(stream).is_streaming().unwrap());
}

#[test]
fn local_rows_must_fit_their_attributes() {
    let fields = || [Field::new("value", DataType::Int, false)];
    assert_eq!(LocalRelation::from_rows(fields(), &[vec![Value::Int(1)]]).unwrap().rows().count(), 1);
    for misfit in [Value::Null, Value::from("one")] {
        assert_eq!(LocalRelation::from_rows(fields(), &[vec![misfit]]).unwrap_err().condition, "INVALID_EXTERNAL_TYPE");
    }
}

#[test]
fn persisted_rows_are_computed_once() {
    let fixture = Fixture::new();
    let people = fixture.people();
    people.persist(firesteel::StorageLevel::MEMORY_AND_DISK).unwrap();
    assert_eq!(fixture.jobs(|| rows(&people)), 1);
    assert_eq!(fixture.jobs(|| rows(&people)), 0);
    assert_eq!(operators(by_city(&people).query_execution().physical().unwrap()).pop().unwrap(), "InMemoryTableScan");
    people.unpersist().unwrap();
    assert_eq!(fixture.jobs(|| rows(&people)), 1);
}
