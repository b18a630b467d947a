"""Files as users meet them: writes that fail or are killed, other engines' files, and CSV with the wrong options."""

import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import AnalysisException, PySparkException

REWRITE_FOREVER = """
import itertools, sys, firesteel
spark = firesteel.session()
for version in itertools.count():
    rows = spark.range(60).selectExpr(f"{version} AS version", "id % 30 AS key")
    rows.write.partitionBy("key").mode(sys.argv[2]).option("partitionOverwriteMode", sys.argv[3]).parquet(sys.argv[1])
    print(flush=True)
"""


@pytest.mark.parametrize(("mode", "scope"), [("overwrite", "static"), ("overwrite", "dynamic"), ("append", "static")])
def test_a_killed_writer_leaves_only_whole_versions(spark, tmp_path, mode, scope):
    for attempt, share_of_a_write in enumerate([0.3, 0.8, 0.95]):
        folder = tmp_path / str(attempt)
        command = [sys.executable, "-c", REWRITE_FOREVER, str(folder), mode, scope]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            started = time.monotonic()
            writer.stdout.readline()
            time.sleep((time.monotonic() - started) * share_of_a_write)
            writer.kill()
        counts = [row["count"] for row in spark.read.parquet(str(folder)).groupBy("version").count().collect()]
        assert counts == [60] * (max(len(counts), 2) if mode == "append" else 1)
        spark.range(1).write.mode("overwrite").parquet(str(folder))
        assert not list(folder.glob(".firesteel*"))


def test_a_failed_overwrite_keeps_the_old_rows_and_one_from_itself_works(spark, tmp_path):
    path = str(tmp_path / "numbers")
    spark.range(5).write.parquet(path)
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.read.parquet(path).selectExpr("1 / (id - 4) AS id").write.mode("overwrite").parquet(path)
    spark.read.parquet(path).where("id > 2").write.mode("overwrite").parquet(path)
    assert sorted(row.id for row in spark.read.parquet(path).collect()) == [3, 4]


@pytest.mark.parametrize(
    "layout",
    [
        {"data_page_version": "2.0", "compression": "zstd"},
        {"use_dictionary": False, "column_encoding": {"n": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY"}},
        {"dictionary_pagesize_limit": 256, "write_batch_size": 50, "data_page_size": 200, "write_page_index": True},
        {"row_group_size": 700, "use_deprecated_int96_timestamps": True},
    ],
)
def test_filters_over_the_layouts_that_pyarrow_writes(spark, tmp_path, layout):
    numbers = [None if n % 7 == 0 else n for n in range(3000)]
    texts = [None if n is None else f"text of row {n}" for n in numbers]
    table = pa.table({"n": numbers, "s": texts, "t": pa.array(numbers, pa.timestamp("us", "UTC"))})
    pq.write_table(table, tmp_path / "data.parquet", **layout)
    found = spark.read.parquet(str(tmp_path)).where("n > 1200 AND s LIKE '%5'").selectExpr("s", "unix_micros(t)")
    assert [tuple(row) for row in found.collect()] == [(texts[n], n) for n in range(1205, 3000, 10) if n % 7]


@pytest.mark.parametrize(
    ("text", "advice"), [("name;pay\nLi;9\n", "sep=';'"), ("Payroll,\nname,pay\nLi,9\n", "comment='P'")]
)
def test_a_missing_column_names_the_option_that_finds_it(spark, tmp_path, text, advice):
    (tmp_path / "pay.csv").write_text(text)
    with pytest.raises(AnalysisException, match=advice):
        spark.read.csv(str(tmp_path), header=True).select("pay").collect()


@pytest.mark.parametrize("kind", ["parquet", "orc", "json"])
def test_nanosecond_timestamps_are_refused_before_anything_is_written(spark, tmp_path, kind):
    spark.conf.set("spark.sql.timestampNanosTypes.enabled", True)
    moments = spark.sql("SELECT array(TIMESTAMP_NTZ '2020-01-01 00:00:00.123456789') AS moments")
    with pytest.raises(PySparkException, match="nanosecond timestamps in files"):
        moments.write.format(kind).save(str(tmp_path / "moments"))
    assert not (tmp_path / "moments").exists()
