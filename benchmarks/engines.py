"""Runs SQL on one engine, in a process of its own so that its peak memory can be read.

Reads a request from standard input as JSON, writes each answer as an Arrow file, and prints the times as JSON.
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

Runner = Callable[[str], pa.Table]


def standard_quotes(sql: str) -> str:
    return sql.replace("`", '"')


def through_pyspark(spark: Any, tables: dict[str, str]) -> Runner:
    for name, path in tables.items():
        spark.read.parquet(path).createOrReplaceTempView(name)
    return lambda sql: spark.sql(sql).toArrow()


def sail_session() -> Any:
    from pysail.spark import SparkConnectServer
    from pyspark.sql.connect.session import SparkSession

    server = SparkConnectServer("127.0.0.1", 0)
    server.start()
    spark = SparkSession.builder.remote(f"sc://127.0.0.1:{server.listening_address[1]}").create()
    spark.server = server  # The server stops when it is collected.
    return spark


def firesteel(tables: dict[str, str]) -> Runner:
    import firesteel

    return through_pyspark(firesteel.session(), tables)


def sail(tables: dict[str, str]) -> Runner:
    return through_pyspark(sail_session(), tables)


def duckdb(tables: dict[str, str]) -> Runner:
    import duckdb

    connection = duckdb.connect(config={"default_null_order": "nulls_first_on_asc_last_on_desc"})
    for name, path in tables.items():
        connection.read_parquet(path).create_view(name)
    return lambda sql: connection.execute(standard_quotes(sql)).to_arrow_table()


def polars(tables: dict[str, str]) -> Runner:
    import polars

    context = polars.SQLContext({name: polars.scan_parquet(path) for name, path in tables.items()})
    return lambda sql: context.execute(standard_quotes(sql)).collect().to_arrow()


ENGINES = {engine.__name__: engine for engine in (firesteel, sail, duckdb, polars)}


def best_time(action: Callable[[], Any], runs: int) -> tuple[float, Any]:
    best, result = float("inf"), None
    for _ in range(runs):
        start = time.perf_counter()
        result = action()
        best = min(best, time.perf_counter() - start)
    return best, result


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    request = json.load(sys.stdin)
    run = ENGINES[request["engine"]](request["tables"])
    seconds, errors = {}, {}
    for name, sql in request["queries"].items():
        try:
            seconds[name], answer = best_time(lambda sql=sql: run(sql), request["runs"])
        except Exception as error:
            errors[name] = str(error).strip().partition("\n")[0]
            continue
        with pa.ipc.new_file(Path(request["answers"]) / name, answer.schema) as file:
            file.write(answer)
    print(json.dumps({"seconds": seconds, "errors": errors, "peak_bytes": peak_bytes()}))


if __name__ == "__main__":
    main()
