"""Runs SQL on one engine, in a process of its own so that its peak memory can be read.

Reads a request from standard input as JSON, writes each answer as an Arrow file, and prints the times as JSON.
"""

import contextlib
import json
import os
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

Runner = Callable[[str], pa.Table]


def standard_sql(sql: str) -> str:
    return sql.replace("`", '"').replace("explode(", "unnest(")


def files(path: str) -> str:
    return f"{path}/*.parquet" if Path(path).is_dir() else path


def through_pyspark(spark: Any, tables: dict[str, str]) -> Runner:
    for name, path in tables.items():
        with contextlib.suppress(Exception):  # The queries that need the table will say so.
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


def firesteel_session() -> Any:
    import firesteel

    return firesteel.session()


def spark_session() -> Any:
    from pyspark.sql import SparkSession

    for inherited in ("SPARK_CONNECT_MODE_ENABLED", "SPARK_HOME"):  # From a parent that made its data with Firesteel.
        os.environ.pop(inherited, None)
    settings = {
        "spark.driver.memory": "4g",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
    }
    return SparkSession.builder.master("local[*]").config(map=dict(settings)).getOrCreate()


SESSIONS = {"firesteel": firesteel_session, "sail": sail_session, "spark": spark_session}


def duckdb(tables: dict[str, str]) -> Runner:
    import duckdb

    connection = duckdb.connect(config={"default_null_order": "nulls_first_on_asc_last_on_desc"})
    for name, path in tables.items():
        connection.read_parquet(files(path)).create_view(name)
    return lambda sql: connection.sql(standard_sql(sql)).to_arrow_table()


def polars(tables: dict[str, str]) -> Runner:
    import polars

    context = polars.SQLContext({name: polars.scan_parquet(path) for name, path in tables.items()})
    return lambda sql: context.execute(standard_sql(sql)).collect().to_arrow()


def runner(engine: str, tables: dict[str, str]) -> Runner:
    if engine in SESSIONS:
        return through_pyspark(SESSIONS[engine](), tables)
    return {"duckdb": duckdb, "polars": polars}[engine](tables)


def best_time(action: Callable[[], Any], runs: int) -> tuple[float, Any]:
    best, result = float("inf"), None
    for _ in range(runs):
        start = time.perf_counter()
        result = action()
        best = min(best, time.perf_counter() - start)
    return best, result


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def restart(request: dict[str, Any]) -> None:
    """Goes on in a new process, which is the only sure way to stop a query that runs in native code."""
    with tempfile.TemporaryFile("w+") as file:
        json.dump(request, file)
        file.seek(0)
        os.dup2(file.fileno(), 0)
        os.execv(sys.executable, [sys.executable, __file__])


def main() -> None:
    request = json.load(sys.stdin)
    run = runner(request["engine"], request["tables"])
    seconds, errors = request.setdefault("seconds", {}), request.setdefault("errors", {})
    signal.signal(signal.SIGALRM, lambda *_: restart(request))
    for name, sql in request["queries"].items():
        if name in seconds or name in errors:
            continue
        errors[name] = "took too long"
        signal.alarm(request.get("time_limit", 0))
        try:
            seconds[name], answer = best_time(lambda sql=sql: run(sql), request["runs"])
        except Exception as error:
            errors[name] = first_line(error)
            continue
        finally:
            signal.alarm(0)
        del errors[name]
        if "answers" in request:
            with pa.ipc.new_file(Path(request["answers"], f"{request['engine']}-{name}"), answer.schema) as file:
                file.write(answer)
    print(json.dumps({"seconds": seconds, "errors": errors, "peak_bytes": peak_bytes()}))


if __name__ == "__main__":
    main()
