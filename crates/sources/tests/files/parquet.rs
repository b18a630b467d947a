//! Filters inside the Parquet scan, and damaged files.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::Int64Type;
use fastrand::Rng;
use firesteel_functions::Builtins;
use firesteel_plan::expr::Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NullSafeEqual};
use firesteel_plan::library::{Evaluator, Scope, Task};
use firesteel_plan::sources::{KeyFilter, SaveMode};
use firesteel_plan::{Batch, Column, DataType, Expr, Library, Value};

use crate::data::{fields, flat_types, nested_types, rows};
use crate::{Rows, Table, sorted};

fn random_filter(columns: &[Expr], rows: &Rows, random: &mut Rng) -> Expr {
    let at = if random.bool() { random.usize(..=flat_types().len()) } else { [0, 4, 7, 8][random.usize(..4)] };
    let literal = Expr::literal(rows[random.usize(..rows.len())][at].clone(), columns[at].data_type().clone());
    match random.usize(..10) {
        0 => columns[at].is_null(),
        1 => columns[at].is_not_null(),
        2 => columns[at].compare(Equal, &literal).negated(),
        3 => random_filter(columns, rows, random).or(&random_filter(columns, rows, random)),
        other => {
            columns[at].compare([Equal, NullSafeEqual, Less, LessOrEqual, Greater, GreaterOrEqual][other - 4], &literal)
        }
    }
}

#[test]
fn a_scan_keeps_the_rows_that_the_evaluator_does() {
    let (folder, fields) =
        (tempfile::tempdir().unwrap(), fields(&[flat_types(), nested_types()[2..4].to_vec()].concat()));
    let mut random = Rng::with_seed(11);
    for (page_rows, dictionary) in [("37", "true"), ("500", "false"), ("20000", "true"), ("130", "true")] {
        let options = [("parquet.page.row.count.limit", page_rows), ("parquet.enable.dictionary", dictionary)];
        let (table, rows) = (Table::new("parquet", folder.path(), &options), rows(&fields, 2400, &mut random));
        table.write(&fields, &rows, SaveMode::Overwrite, &[]).unwrap();
        let all = Batch::from_rows(&fields.iter().cloned().map(Column::from).collect::<Vec<_>>(), &rows);
        for round in 0..30 {
            let mut expected = Rows::new();
            let read = table.scan([61, 300, 8192][round % 3], |request, columns| {
                request.filters = (0..=round % 4).map(|_| random_filter(columns, &rows, &mut random)).collect();
                let scope = Scope { columns: &request.output, task: Task::now() };
                let mut program = Builtins.compile(&Expr::all(request.filters.clone()).unwrap(), &scope).unwrap();
                let keep = program.run(&all).unwrap().to_array(all.rows).unwrap();
                expected = rows
                    .iter()
                    .zip(keep.as_boolean())
                    .filter(|(_, keep)| *keep == Some(true))
                    .map(|(row, _)| row.clone())
                    .collect();
            });
            assert!(sorted(read.unwrap()) == expected, "pages of {page_rows}, round {round}");
        }
    }
}

struct EveryTenth;

impl KeyFilter for EveryTenth {
    fn bounds(&self) -> Option<(i64, i64)> {
        Some((1000, 1500))
    }

    fn may_contain(&self, values: &ArrayRef) -> BooleanBuffer {
        values.as_primitive::<Int64Type>().iter().map(|key| key.is_some_and(|key| key % 10 == 0)).collect()
    }
}

#[test]
fn key_filters_skip_pages_and_a_guard_stays_before_a_division() {
    let (folder, fields) = (tempfile::tempdir().unwrap(), fields(&[DataType::Long]));
    let table = Table::new("parquet", folder.path(), &[("parquet.page.row.count.limit", "100")]);
    let rows: Rows = (0..4000i64).map(|row| vec![row.into(), (row % 20).into()]).collect();
    table.write(&fields, &rows, SaveMode::Append, &[]).unwrap();
    let read = table.scan(64, |request, columns| {
        let quotient = Builtins.call("/", vec![Expr::of(10i64), columns[1].clone()], &table.settings).unwrap();
        request.filters = vec![columns[1].compare(Greater, &Expr::of(0i64)), quotient.compare(Equal, &Expr::of(1.0))];
        request.key_filters.push((request.output[0], Arc::new(EveryTenth)));
    });
    let expected: Rows = (1010..1600i64).step_by(20).map(|row| vec![row.into(), Value::Long(10)]).collect();
    assert_eq!(read.unwrap(), expected);
}

#[test]
fn a_damaged_file_is_an_error_or_rows_but_never_a_panic() {
    let (folder, fields) = (tempfile::tempdir().unwrap(), fields(&flat_types()));
    let mut random = Rng::with_seed(5);
    let mut failures = 0;
    for (codec, dictionary) in [("none", "true"), ("none", "false"), ("snappy", "true")] {
        let path = folder.path().join("whole");
        let options = [("singleFile", "true"), ("compression", codec), ("parquet.enable.dictionary", dictionary)];
        Table::new("parquet", &path, &options)
            .write(&fields, &rows(&fields, 60, &mut random), SaveMode::Overwrite, &[])
            .unwrap();
        for round in 0..250 {
            let (mut bytes, damaged) =
                (std::fs::read(&path).unwrap(), folder.path().join(format!("{codec}{dictionary}{round}")));
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            std::fs::write(&damaged, bytes).unwrap();
            if let Err(error) = Table::new("parquet", &damaged, &[]).with_schema(&fields).read() {
                assert!(error.condition.starts_with("FAILED_READ_FILE"), "{error}");
                failures += 1;
            }
        }
    }
    assert!(failures > 50);
}
