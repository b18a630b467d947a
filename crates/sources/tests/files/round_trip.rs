//! What is written is what is read.

use fastrand::Rng;
use firesteel_plan::sources::SaveMode::{Append, ErrorIfExists, Overwrite};
use firesteel_plan::{DataType, Value};

use crate::data::{fields, flat_types, nested_types, rows};
use crate::{Table, sorted};

fn round_trip(format: &str, types: &[DataType], codecs: &[&str]) {
    let (folder, fields) = (tempfile::tempdir().unwrap(), fields(types));
    for (seed, codec) in codecs.iter().enumerate() {
        let rows = rows(&fields, 400, &mut Rng::with_seed(seed as u64));
        let multi_line = if format == "csv" { "true" } else { "false" };
        let options = [("compression", *codec), ("multiLine", multi_line), ("header", "true")];
        let table = Table::new(format, folder.path(), &options);
        let table = if matches!(format, "parquet" | "orc") { table } else { table.with_schema(&fields) };
        table.write(&fields, &rows, Overwrite, &[]).unwrap();
        let read = sorted(table.read().unwrap());
        assert_eq!(read.len(), rows.len());
        read.iter().zip(&rows).for_each(|(read, written)| assert_eq!(read, written, "{format} with {codec}"));
    }
}

fn all_types() -> Vec<DataType> {
    [flat_types(), nested_types()].concat()
}

#[test]
fn parquet() {
    round_trip("parquet", &all_types(), &["none", "snappy", "gzip", "zstd", "lz4", "lz4_raw", "brotli"]);
}

#[test]
fn orc() {
    round_trip("orc", &all_types(), &["none", "snappy", "zlib", "zstd", "lz4"]);
}

#[test]
fn avro() {
    let types: Vec<_> = all_types().into_iter().filter(|data_type| !data_type.is_ansi_interval()).collect();
    round_trip("avro", &types, &["uncompressed", "snappy", "deflate", "zstandard"]);
}

#[test]
fn json() {
    round_trip("json", &all_types(), &["none", "gzip", "snappy"]);
}

#[test]
fn csv() {
    round_trip("csv", &flat_types(), &["none", "bzip2", "deflate", "zstd", "lz4"]);
}

#[test]
fn partition_values_survive_as_folder_names() {
    let (folder, fields) = (tempfile::tempdir().unwrap(), fields(&[DataType::STRING, DataType::Date]));
    let rows = rows(&fields, 120, &mut Rng::with_seed(3));
    let table = Table::new("parquet", &folder.path().join("new"), &[("maxRecordsPerFile", "7")]);
    table.write(&fields, &rows, ErrorIfExists, &["c1", "c2"]).unwrap();
    assert_eq!(sorted(table.read().unwrap()), rows);
    assert_eq!(table.write(&fields, &rows, ErrorIfExists, &[]).unwrap_err().condition, "PATH_ALREADY_EXISTS");
}

#[test]
fn a_single_file_has_the_given_name_and_one_header() {
    let (folder, fields) = (tempfile::tempdir().unwrap(), fields(&[]));
    let path = folder.path().join("out.csv");
    let table = Table::new("csv", &path, &[("singleFile", "true"), ("header", "true")]);
    for first in [1i64, 5] {
        table.write(&fields, &[vec![first.into()], vec![2i64.into()]], Overwrite, &[]).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), format!("c0\n{first}\n2\n"));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn concurrent_appends_to_a_new_folder_lose_nothing_and_show_no_half() {
    let (folder, fields) = (tempfile::tempdir().unwrap(), fields(&[]));
    let table = Table::new("json", &folder.path().join("new"), &[]).with_schema(&fields);
    let rows: Vec<Vec<Value>> = (0..48i64).map(|row| vec![row.into()]).collect();
    let append = |pair| {
        table.write(&fields, pair, Append, &[]).unwrap();
        assert_eq!(table.read().unwrap().len() % 2, 0);
    };
    std::thread::scope(|scope| rows.chunks(8).for_each(|rows| _ = scope.spawn(|| rows.chunks(2).for_each(append))));
    assert_eq!(sorted(table.read().unwrap()), rows);
}
