"""The jobs of `files.py`, for one engine in a process of its own. Each returns the total quantity by region."""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import engines

SCHEMA = "id BIGINT, region STRING, customer STRING, day DATE, quantity INT, price DOUBLE, shipping STRING"

Totals = dict[str, int]
Jobs = dict[str, Callable[[], Totals]]


def spark_jobs(spark: Any, folder: Path) -> Jobs:
    csv = str(folder / "sales.csv")

    def totals(sales: Any) -> Totals:
        return {row[0]: row[1] for row in sales.groupBy("region").sum("quantity", "price").collect()}

    def write() -> Totals:
        with tempfile.TemporaryDirectory(dir=folder) as target:
            spark.read.parquet(str(folder / "sales")).write.partitionBy("region").parquet(f"{target}/sales")
            return totals(spark.read.parquet(f"{target}/sales"))

    return {
        "csv with a schema": lambda: totals(spark.read.csv(csv, schema=SCHEMA, header=True)),
        "csv with inferSchema": lambda: totals(spark.read.csv(csv, inferSchema=True, header=True)),
        "json with a schema": lambda: totals(spark.read.json(str(folder / "sales.json"), schema=SCHEMA)),
        "json with no schema": lambda: totals(spark.read.json(str(folder / "sales.json"))),
        "partitioned parquet write": write,
    }


def polars_jobs(folder: Path) -> Jobs:
    import polars as pl

    types = [pl.Int64, pl.String, pl.String, pl.Date, pl.Int32, pl.Float64, pl.String]
    schema = dict(zip((column.split()[0] for column in SCHEMA.split(",")), types, strict=True))

    def totals() -> Totals:
        sales = pl.scan_csv(folder / "sales.csv", schema=schema)
        return {row[0]: row[1] for row in sales.group_by("region").agg(pl.sum("quantity", "price")).collect().rows()}

    return {"csv with a schema": totals}


def main() -> None:
    request = json.load(sys.stdin)
    engine, folder = request["engine"], Path(request["folder"])
    jobs = polars_jobs(folder) if engine == "polars" else spark_jobs(engines.SESSIONS[engine](), folder)
    seconds, answers, errors = {}, {}, {}
    for name, job in jobs.items():
        if request["only"] and not any(word in name for word in request["only"]):
            continue
        try:
            seconds[name], answers[name] = engines.best_time(job, request["runs"])
        except Exception as error:
            errors[name] = engines.first_line(error)
    print(json.dumps({"seconds": seconds, "answers": answers, "errors": errors, "peak_bytes": engines.peak_bytes()}))


if __name__ == "__main__":
    main()
