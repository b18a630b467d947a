"""Evaluates each expression of `dataframes.txt` and compares with the answer recorded from Spark on the next line.

To record the answers again, run this file with the URL of a Spark Connect server.
"""

import datetime
import decimal
import math
import os
import sys
import tempfile
import warnings
from pathlib import Path

import pyspark.sql
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions, types

CASES = Path(__file__).with_name("dataframes.txt")
PROMPT = ">>> "
ROWS = [
    (1, "a", 1.5, True),
    (2, "b", math.nan, None),
    (3, None, None, False),
    (None, "a", 4.0, True),
    (5, "7", -2.0, True),
]


def names(spark, folder):
    def observed(frame, *metrics):
        observation = pyspark.sql.Observation()
        frame.observe(observation, *metrics).collect()
        return observation.get

    return {
        **{name: getattr(types, name) for name in types.__all__},
        "spark": spark,
        "folder": folder,
        "observed": observed,
        "F": functions,
        "Window": pyspark.sql.Window,
        "dt": datetime,
        "Decimal": decimal.Decimal,
        "df": spark.createDataFrame(ROWS, "i int, s string, d double, b boolean"),
        "other": spark.createDataFrame([(1, "x"), (1, "y"), (4, "z")], "i int, t string"),
        "nested": spark.sql(
            "SELECT named_struct('x', 1, 'y', CAST(NULL AS INT)) n, array(1, 2) a, map('k', 1) m, 2 `p.q`"
        ),
    }


def plain(value):
    if isinstance(value, float):
        return float(f"{value:.10g}")
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def answer(spark, code):
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    try:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = eval(code, names(spark, folder + "/data"))
            if not isinstance(value, pyspark.sql.DataFrame):
                return repr(plain(value))
            fields = [f"{f.name} {f.dataType.simpleString()}{'' if f.nullable else '!'}" for f in value.schema]
            return f"{', '.join(fields)}: {' '.join(sorted(repr(plain(row)) for row in value.collect()))}".strip()
    except PySparkException as error:
        condition = error.getCondition() or "_LEGACY"
        return f"{type(error).__name__} {'' if condition.startswith('_LEGACY') else condition}".strip()


def cases():
    lines = CASES.read_text().splitlines()
    pairs = zip(lines, [*lines[1:], ""], strict=True)
    return [(line.removeprefix(PROMPT), following) for line, following in pairs if line.startswith(PROMPT)]


@pytest.mark.parametrize(("code", "expected"), cases(), ids=[code for code, _ in cases()])
def test_answer_matches_spark(spark, code, expected):
    assert answer(spark, code) == expected


if __name__ == "__main__":
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    remote = pyspark.sql.SparkSession.builder.remote(sys.argv[1]).create()
    CASES.write_text("".join(f"{PROMPT}{code}\n{answer(remote, code)}\n" for code, _ in cases()))
