//! Queries whose data is several times the memory limit. The expected values follow from the queries' arithmetic.

use firesteel::{Builder, Result, Value};

const ROWS: i64 = 300_000;
const LIMIT: usize = 4 << 20;
const SUM_OF_IDS: i64 = ROWS * (ROWS - 1) / 2;

/// Runs `query` over `t`, in which `mixed` is a permutation of `id`.
fn numbers(query: &str) -> Result<Vec<i64>> {
    let spark = Builder::new().threads(2).memory_limit(LIMIT).session()?;
    spark.sql("SET spark.firesteel.partitions = 2")?;
    let table =
        format!("SELECT id, id * 7919 % {ROWS} AS mixed, concat('a long name ', id) AS name FROM range({ROWS})");
    let rows = spark.sql(&format!("WITH t AS ({table}) {query}"))?.collect()?;
    Ok(rows.rows().flatten().filter_map(|value: Value| value.as_i64()).collect())
}

#[test]
fn a_sort_spills() {
    let sorted = numbers("SELECT mixed, name FROM t ORDER BY mixed DESC").unwrap();
    assert!(sorted.into_iter().eq((0..ROWS).rev()));
}

#[test]
fn an_aggregate_spills() {
    let query = "SELECT count(*), sum(total) FROM (SELECT sum(id) AS total FROM t GROUP BY mixed, name)";
    assert_eq!(numbers(query).unwrap(), [ROWS, SUM_OF_IDS]);
}

#[test]
fn a_join_spills_and_still_finds_the_unmatched_rows_of_both_sides() {
    let query = "SELECT count(*), count(a.name), count(b.name) FROM t a FULL JOIN t b ON a.mixed = b.id + 1000";
    assert_eq!(numbers(query).unwrap(), [ROWS + 1000, ROWS, ROWS]);
}

#[test]
fn a_window_holds_one_partition_at_a_time() {
    let query = "SELECT sum(n) FROM (SELECT row_number() OVER (PARTITION BY id DIV 4 ORDER BY name) AS n FROM t)";
    assert_eq!(numbers(query).unwrap(), [ROWS / 4 * (1 + 2 + 3 + 4)]);
}

#[test]
fn what_cannot_spill_fails_with_the_limit() {
    let error = numbers("SELECT max(n) FROM (SELECT lag(name) OVER (ORDER BY mixed) AS n FROM t)").unwrap_err();
    assert_eq!(error.condition, "UNABLE_TO_ACQUIRE_MEMORY");
}
