"""Small and middling PySpark jobs, on one engine. Reads a request as JSON and prints the times as JSON."""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import engines
import pandas as pd
from pyspark.sql import Window
from pyspark.sql import functions as F

MILLION = 1_000_000
JOBS: dict[str, Callable[[Any], Any]] = {}


def job(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    JOBS[function.__name__] = function
    return function


def events(spark: Any, rows: int) -> Any:
    return spark.range(rows).select(
        "id",
        (F.col("id") * 7919 % 100_003).alias("user"),
        F.concat(F.lit("Person-"), F.col("id").cast("string"), F.lit("@Example.org")).alias("email"),
        F.timestamp_seconds(1_600_000_000 + F.col("id") * 104_729 % 50_000_000).alias("at"),
    )


@job
def twenty_row_test(spark: Any) -> Any:
    orders = spark.createDataFrame([(n, n % 4, n * 2.5) for n in range(20)], "id int, shop int, amount double")
    shops = spark.createDataFrame([(n, f"shop {n}") for n in range(4)], "shop int, name string")
    ranked = orders.join(shops, "shop").withColumn("n", F.rank().over(Window.partitionBy("name").orderBy("amount")))
    return ranked.where("n <= 2").groupBy("name").agg(F.sum("amount")).collect()


@job
def local_relation(spark: Any) -> Any:
    return spark.sql("SELECT x * 2 FROM VALUES (1), (3), (4), (7) t(x) WHERE x > 1").collect()


@job
def command(spark: Any) -> Any:
    return spark.sql("SHOW DATABASES").collect()


@job
def chained_with_column(spark: Any) -> Any:
    frame = spark.range(10)
    for n in range(200):
        frame = frame.withColumn(f"c{n}", F.col("id") + n)
    return frame.collect()


@job
def columns_at_each_step(spark: Any) -> Any:
    frame = spark.range(10)
    for n in range(50):
        frame = frame.withColumn(f"c{n}", F.col(frame.columns[-1]) + 1)
    return frame.collect()


@job
def strings_and_dates(spark: Any) -> Any:
    domain = F.regexp_extract(F.lower("email"), "@(.*)$", 1)
    return events(spark, 2 * MILLION).groupBy(domain, F.date_format("at", "yyyy-MM")).count().collect()


@job
def latest_row_per_key(spark: Any) -> Any:
    newest_first = Window.partitionBy("user").orderBy(F.desc("at"))
    latest = events(spark, 3 * MILLION).withColumn("n", F.row_number().over(newest_first)).where("n = 1")
    return latest.agg(F.max("email"), F.count("*")).collect()


@job
def python_udf(spark: Any) -> Any:
    domain = F.udf(lambda email: email.partition("@")[2], "string")
    return events(spark, MILLION).agg(F.max(domain("email"))).collect()


@job
def pandas_udf(spark: Any) -> Any:
    def scaled(values: pd.Series) -> pd.Series:
        return values * 0.5

    return spark.range(5 * MILLION).agg(F.sum(F.pandas_udf(scaled, "double")("id"))).collect()  # type: ignore


@job
def to_arrow(spark: Any) -> Any:
    return events(spark, 3 * MILLION).toArrow()


@job
def to_pandas(spark: Any) -> Any:
    return events(spark, 2 * MILLION).toPandas()


def main() -> None:
    request = json.load(sys.stdin)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    if request["engine"] != "spark":
        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    start = time.perf_counter()
    spark = engines.SESSIONS[request["engine"]]()
    spark.sql("SELECT 1").collect()
    seconds, errors = {"first_result": time.perf_counter() - start}, {}
    for name in request["only"] or JOBS:
        try:
            seconds[name], _ = engines.best_time(lambda name=name: JOBS[name](spark), request["runs"])
        except Exception as error:
            errors[name] = engines.first_line(error)
    print(json.dumps({"seconds": seconds, "errors": errors}))


if __name__ == "__main__":
    main()
