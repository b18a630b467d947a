"""Python functions of each kind, and workers that misbehave."""

import os
import threading
import time
from collections.abc import Iterator

import pandas as pd
import pytest
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import Window
from pyspark.sql import functions as F


def column(frame):
    return [row[0] for row in frame.collect()]


def test_calls_nest_and_take_keywords(spark):
    pair = F.udf(lambda a, b: f"{a}:{b}")
    assert column(spark.range(2).select(pair(pair("id", F.lit(None)), b=F.col("id") + 1))) == ["0:None:1", "1:None:2"]


def test_a_plain_udf_gives_null_for_the_wrong_type(spark):
    sometimes_text = F.udf(lambda n: n or "zero", "int", useArrow=False)
    assert column(spark.range(2).select(sometimes_text("id"))) == [None, 1]


def test_an_iterator_may_read_ahead(spark):
    @F.pandas_udf("long")
    def doubled(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        yield from [batch * 2 for batch in batches]

    spark.conf.set("spark.firesteel.batchRows", 2)
    assert column(spark.range(5).select(doubled("id"))) == [0, 2, 4, 6, 8]


def test_an_aggregate_runs_over_groups_and_windows(spark):
    @F.pandas_udf("double")
    def mean(values: pd.Series) -> float:
        return values.mean()

    numbers = spark.range(4)
    assert column(numbers.groupBy(F.col("id") % 2).agg(mean("id").alias("m")).select("m").sort("m")) == [1, 2]
    assert column(numbers.select(mean("id").over(Window.orderBy("id").rowsBetween(-1, 0)))) == [0, 0.5, 1.5, 2.5]


def test_an_exception_arrives_with_its_traceback(spark):
    def reciprocal(n):
        return 1 / n

    with pytest.raises(PythonException, match=r"(?s)in reciprocal.*ZeroDivisionError"):
        spark.range(1).select(F.udf(reciprocal)("id")).collect()


def test_printing_does_not_disturb_the_worker(spark):
    assert column(spark.range(2).select(F.udf(lambda n: print("B" * 99) or n, "long")("id"))) == [0, 1]


def test_a_worker_that_exits_fails_only_its_query(spark):
    with pytest.raises(PySparkException, match="ended unexpectedly"):
        spark.range(1).select(F.udf(lambda n: os._exit(3))("id")).collect()
    assert column(spark.range(1).select(F.udf(lambda n: "fine")("id"))) == ["fine"]


def test_a_worker_that_hangs_can_be_interrupted(spark, tmp_path):
    started = tmp_path / "started"

    def interrupt():
        while not started.exists():
            time.sleep(0.01)
        spark.interruptAll()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
        spark.range(1).select(F.udf(lambda n: started.touch() or time.sleep(600))("id")).collect()
