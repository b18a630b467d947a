//! Every function's examples, through the whole engine.

use firesteel::functions::col;
use firesteel::{Builder, DataType, Result, SparkSession};
use firesteel_functions::Builtins;
use firesteel_plan::Library;

fn first_value(spark: &SparkSession, example: &str) -> Result<String> {
    let query = spark.sql(&format!("SELECT {example}"))?;
    let names: Vec<String> = (0..query.schema()?.len()).map(|position| format!("c{position}")).collect();
    let rows = query.to_df(names.iter().map(String::as_str)).select([col("c0").cast(DataType::STRING)]).collect()?;
    Ok(rows.rows().next().map_or("no row".to_owned(), |row| row[0].as_str().unwrap_or("NULL").to_owned()))
}

#[test]
fn examples_give_their_values() -> Result<()> {
    let spark = Builder::new().session()?;
    spark.set_conf("spark.sql.session.timeZone", "UTC")?;
    spark.set_conf("spark.sql.timeType.enabled", "true")?;
    let mut failures = Vec::new();
    for (example, expected) in Builtins.functions().into_iter().flat_map(|function| function.examples) {
        let actual = first_value(&spark, example).unwrap_or_else(|error| error.to_string());
        if actual != *expected {
            failures.push(format!("{example}: expected {expected}, got {actual}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    Ok(())
}
