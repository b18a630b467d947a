#!/usr/bin/env python3
"""Checks that files pass between Firesteel and other engines, in each format and for every type.

Spark and Firesteel each write the same rows. Every reader must then get from Firesteel's files what it gets from
Spark's, and Firesteel must get from Spark's files what Spark does. Spark has to see this machine's temporary folder.
"""

import argparse
import logging
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset
from pyspark.sql.connect.session import SparkSession

import firesteel

SETTINGS = {
    "spark.sql.session.timeZone": "America/Los_Angeles",
    "spark.sql.timeType.enabled": "true",
    # Firesteel never writes INT96, which other readers show without a zone.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
}

# An ordinary value and two awkward ones of each type. A fourth row is NULL throughout.
COLUMNS = {
    "boolean": ("true", "false", "true"),
    "tinyint": ("1Y", "-128Y", "127Y"),
    "smallint": ("1S", "-32768S", "32767S"),
    "int": ("1", "-2147483648", "2147483647"),
    "bigint": ("1L", "-9223372036854775808L", "9223372036854775807L"),
    "float": ("1.5F", "float('nan')", "-3.4E38F"),
    "double": ("0.1D", "double('-inf')", "4.9E-324D"),
    "decimal9": ("1.50", "-9999999.99", "0.01"),
    "decimal18": ("1.5", "-99999999999999.9999", "0.0001"),
    "decimal38": ("1.5", "-9999999999999999999999999999.9999999999", "0.0000000001"),
    "string": ("'plain'", "''", "'é😀, \"quoted\" <&> \\\\ \\t.'"),
    "collated": ("'Ab' COLLATE UTF8_LCASE", "'É'", "'b'"),
    "binary": ("x'6162'", "x'00ff'", "x'0a'"),
    "date": ("date'2024-02-29'", "date'1582-10-15'", "date'9999-12-31'"),
    "timestamp": ("timestamp'2024-11-03 01:30:00.123456'", "timestamp'1901-01-01'", "timestamp'1969-12-31 15:59:58.5'"),
    "ntz": ("timestamp_ntz'2024-03-10 02:30:00.123456'", "timestamp_ntz'1900-01-01'", "timestamp_ntz'2200-01-01'"),
    "time": ("time'01:02:03.456789'", "time'00:00:00'", "time'23:59:59.999999'"),
    "months": ("INTERVAL '1-2' YEAR TO MONTH", "INTERVAL '-1' MONTH", "INTERVAL '0' YEAR"),
    "seconds": ("INTERVAL '1 02:03:04.5' DAY TO SECOND", "INTERVAL '-1' SECOND", "INTERVAL '0' DAY"),
    "array": ("array(1, 2)", "array()", "array(NULL, 3)"),
    "map": ("map('a', 1)", "map()", "map('k', NULL, 'é', 2)"),
    "struct": ("named_struct('a', 1, 'b', 'x')", "named_struct('a', NULL, 'b', NULL)", "named_struct('a', 2, 'b', '')"),
    "nested": ("array(named_struct('m', map('k', array(1.5))))", "array(NULL)", "array(named_struct('m', NULL))"),
    "variant": ('parse_json(\'{"a": [1, 2.5], "b": "x"}\')', "parse_json('7')", "parse_json('\"text\"')"),
}


@dataclass
class Format:
    name: str
    # The columns that Spark cannot store in it, or cannot read back.
    lacks: set[str] = field(default_factory=set)
    options: dict[str, str] = field(default_factory=dict)
    other_readers: tuple[str, ...] = ()


FORMATS = [
    Format("parquet", other_readers=("pyarrow", "duckdb")),
    Format("orc", {"variant", "collated"}, other_readers=("pyarrow",)),
    Format("avro", {"variant", "months", "seconds"}),
    Format("json", other_readers=("duckdb",)),
    Format("csv", {"array", "map", "struct", "nested", "variant"}, {"header": "true"}, ("pyarrow", "duckdb")),
    # Spark takes the least value of these integer types for malformed XML.
    Format("xml", {"smallint", "int", "bigint", "months", "seconds", "nested"}, {"rowTag": "row"}),
    Format("text", set(COLUMNS) - {"string"}),
]

# For each column, its type and its values, as text.
Reading = dict[str, tuple[str, list[str]]]


def rows(spark: Any, file_format: Format) -> Any:
    names = [name for name in COLUMNS if name not in file_format.lacks]
    columns = [f"array({', '.join(COLUMNS[name])}, NULL)[int(id)] AS `{name}`" for name in names]
    return spark.range(0, 4, 1, 1).selectExpr(*columns)


def read_with_spark(spark: Any, schema: Any, file_format: Format, folder: Path) -> Reading:
    reader = spark.read.format(file_format.name).options(**file_format.options)
    frame = (reader.schema(schema) if schema else reader).load(str(folder))
    shown = [f"hex(`{name}`)" if kind == "binary" else f"string(`{name}`)" for name, kind in frame.dtypes]
    values = frame.selectExpr(*shown).collect()
    return {name: (kind, [repr(row[at]) for row in values]) for at, (name, kind) in enumerate(frame.dtypes)}


def from_arrow(table: pa.Table) -> Reading:
    return {name: (str(table[name].type), [repr(value) for value in table[name]]) for name in table.column_names}


def read_with_pyarrow(file_format: Format, folder: Path) -> Reading:
    return from_arrow(pyarrow.dataset.dataset(folder, format=file_format.name).to_table())


def read_with_duckdb(file_format: Format, folder: Path) -> Reading:
    relation = getattr(duckdb, f"read_{file_format.name}")(str(folder / "part-*"))
    values = relation.project("COLUMNS(*)::VARCHAR").fetchall()
    columns = enumerate(zip(relation.columns, relation.types, strict=True))
    return {name: (str(kind), [repr(row[at]) for row in values]) for at, (name, kind) in columns}


def differences(expected: Callable[[], Reading], actual: Callable[[], Reading]) -> list[str]:
    try:
        wanted, found = expected(), actual()
    except Exception as error:
        return [str(error).partition("\n")[0]]
    names = sorted(wanted.keys() | found.keys())
    return [f"{n}: {found.get(n)} instead of {wanted.get(n)}" for n in names if wanted.get(n) != found.get(n)]


def check(spark: Any, ours: Any, file_format: Format, root: Path) -> Iterator[tuple[str, list[str]]]:
    by_spark, by_us = root / f"{file_format.name}-spark", root / f"{file_format.name}-firesteel"
    for session, folder in ((spark, by_spark), (ours, by_us)):
        rows(session, file_format).write.format(file_format.name).options(**file_format.options).save(str(folder))
    for label, schema in (("a schema", rows(spark, file_format).schema), ("no schema", None)):
        in_spark, in_ours = (partial(read_with_spark, session, schema, file_format) for session in (spark, ours))
        expected = partial(in_spark, by_spark)
        yield f"Spark reads ours with {label}", differences(expected, partial(in_spark, by_us))
        yield f"we read Spark's with {label}", differences(expected, partial(in_ours, by_spark))
    for name in file_format.other_readers:
        read = partial({"pyarrow": read_with_pyarrow, "duckdb": read_with_duckdb}[name], file_format)
        yield f"{name} reads ours", differences(partial(read, by_spark), partial(read, by_us))


def has_format(spark: Any, name: str) -> bool:
    """Avro is a module that a Spark server may lack."""
    try:
        spark.read.format(name).option("rowTag", "row").schema("a STRING").load([]).collect()
    except Exception as error:
        return "NOT_ENABLED" not in str(error)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--remote", required=True, help="the URL of a Spark 4.3 Connect server on this machine")
    parser.add_argument("--only", nargs="*", default=[], metavar="FORMAT")
    args = parser.parse_args()
    logging.disable(logging.ERROR)  # PySpark logs every error that is caught here.
    spark, ours, failed = SparkSession.builder.remote(args.remote).create(), firesteel.session(), 0
    for key, value in SETTINGS.items():
        spark.conf.set(key, value)
        ours.conf.set(key, value)
    with tempfile.TemporaryDirectory() as root:
        for file_format in (known for known in FORMATS if known.name in args.only or not args.only):
            if not has_format(spark, file_format.name):
                print(f"{file_format.name}: not checked, because this Spark lacks the format")
                continue
            for label, faults in check(spark, ours, file_format, Path(root)):
                print(f"{file_format.name}: {label}: {'FAILED' if faults else 'same'}", *faults, sep="\n    ")
                failed += bool(faults)
    spark.stop()
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
