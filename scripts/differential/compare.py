#!/usr/bin/env python3
"""Runs seeded random statements on Apache Spark and on Firesteel, and prints each difference.

Values are compared exactly, as are nested nullability and an error's class, condition and SQLSTATE.
"""

import argparse
import functools
import json
import logging
import sys
from pathlib import Path
from typing import Any

from generate import Case
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.types import BinaryType

import firesteel

ZONE = "America/Los_Angeles"
# The client cannot read a string that is not UTF-8, which Spark makes of a BINARY value.
AS_TEXT = "make_valid_utf8(CAST({} AS STRING))"


def outcome(spark: SparkSession, case: Case) -> dict[str, Any]:
    try:
        result = spark.sql(case.sql)
        schema = [[field.name, field.dataType.jsonValue(), field.nullable] for field in result.schema]
        names = [f"c{position}" for position in range(len(schema))]
        text = (
            result.toDF(*names)
            .selectExpr(
                *(
                    ("hex({})" if f.dataType == BinaryType() else AS_TEXT).format(n)
                    for n, f in zip(names, result.schema, strict=True)
                )
            )
            .collect()
        )
    except PySparkException as error:
        return {"error": [type(error).__name__, error.getCondition(), error.getSqlState()]}
    rows = [[cell and f"{float(cell):.10g}" if case.is_rounded else cell for cell in row] for row in text]
    return {"schema": schema, "rows": sorted(rows, key=json.dumps)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--remote", required=True, help="the URL of a Spark 4.3 Connect server")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--answers", type=Path, required=True, help="a file that keeps Spark's answers between runs")
    args = parser.parse_args()
    logging.disable(logging.ERROR)  # PySpark logs every expected error.

    @functools.cache
    def session(is_spark: bool, ansi: bool) -> SparkSession:
        spark = SparkSession.builder.remote(args.remote).create() if is_spark else firesteel.session()
        spark.conf.set("spark.sql.session.timeZone", ZONE)
        spark.conf.set("spark.sql.ansi.enabled", ansi)
        spark.conf.set("spark.sql.shuffle.partitions", 1)
        return spark

    differences = 0
    with args.answers.open("a+") as file:
        file.seek(0)
        known = {(sql, ansi): answer for sql, ansi, answer in map(json.loads, file)}
        for case in (Case(args.seed, number) for number in range(args.cases)):
            expected = known.get((case.sql, case.ansi))
            if expected is None:
                expected = outcome(session(True, case.ansi), case)
                print(json.dumps([case.sql, case.ansi, expected]), file=file, flush=True)
            if (found := outcome(session(False, case.ansi), case)) != expected:
                differences += 1
                print(json.dumps({"sql": case.sql, "ansi": case.ansi, "spark": expected, "found": found}), flush=True)
    print(f"{differences} of {args.cases} cases differ", file=sys.stderr)
    sys.exit(differences > 0)


if __name__ == "__main__":
    main()
