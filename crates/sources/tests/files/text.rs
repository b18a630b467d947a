//! Splitting text files, and what is said about bad records.

use firesteel_plan::{DataType, Value};

use crate::data::fields;
use crate::{Rows, Table};

fn table(folder: &tempfile::TempDir, format: &str, text: &str, options: &[(&str, &str)], split_bytes: usize) -> Table {
    std::fs::write(folder.path().join("data"), text).unwrap();
    let mut table = Table::new(format, folder.path(), options);
    table.settings = table.settings.with("spark.sql.files.maxPartitionBytes", Some(&split_bytes.to_string())).unwrap();
    table
}

#[test]
fn every_line_is_read_once_wherever_splits_fall() {
    let (folder, lines) = (tempfile::tempdir().unwrap(), ["a", "", "béé", "a longer line", "", "", "z"]);
    let expected: Rows = lines.iter().map(|line| vec![(*line).into()]).collect();
    for (end, options) in [("\n", &[][..]), ("\r\n", &[]), ("\r", &[]), ("|é", &[("lineSep", "|é")])] {
        for split_bytes in 1..20 {
            let text = format!("\u{FEFF}{}{}", lines.join(end), if split_bytes % 2 == 0 { end } else { "" });
            assert_eq!(
                table(&folder, "text", &text, options, split_bytes).read().unwrap(),
                expected,
                "{end:?} {split_bytes}"
            );
        }
    }
}

#[test]
fn a_quoted_value_may_span_blocks() {
    let (folder, long) = (tempfile::tempdir().unwrap(), "line\n".repeat(250_000));
    let read = table(&folder, "csv", &format!("\"{long}\",a\r\nb,c"), &[("multiLine", "true")], 1000).read().unwrap();
    assert!(read == [vec![long.into(), "a".into()], vec!["b".into(), Value::from("c")]]);
}

#[test]
fn a_type_that_changes_on_the_last_row_is_found() {
    let (folder, text) = (tempfile::tempdir().unwrap(), format!("n\n{}2.5\n", "1\n".repeat(500)));
    let read = table(&folder, "csv", &text, &[("header", "true"), ("inferSchema", "true")], 64).read().unwrap();
    assert_eq!((read.len(), &read[0][0], &read[500][0]), (501, &Value::Double(1.0), &Value::Double(2.5)));
}

#[test]
fn an_error_names_the_file_line_column_and_value() {
    let (folder, text) = (tempfile::tempdir().unwrap(), format!("{}3,oops\r\n", "1,2\r\n".repeat(99)));
    let table = table(&folder, "csv", &text, &[("mode", "FAILFAST")], 64).with_schema(&fields(&[DataType::Int]));
    let message = table.read().unwrap_err().to_string();
    assert!(["/data", "Line 100:", "column c1", "'oops'"].iter().all(|part| message.contains(part)), "{message}");
}
