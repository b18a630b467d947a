#!/usr/bin/env python3
"""Times planning over TPC-DS and a 40-table join, and TPC-H with its FROM lists shuffled."""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import tpc
from pyspark.sql import SparkSession

import firesteel

JOINED_TABLES = 40


def session(suite: str, data: Path) -> SparkSession:
    spark = firesteel.session(warehouse=tempfile.mkdtemp())
    for name, path in tpc.tables(suite, tpc.DEFAULT_SCALES[suite], data).items():
        spark.read.parquet(path).createOrReplaceTempView(name)
    return spark


def best_ms(action: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times) * 1000


def planning_ms(spark: SparkSession, sql: str) -> float:
    """From text to the printed physical plan, including one request from the client."""
    return best_ms(lambda: spark.sql(f"EXPLAIN {sql}"), runs=5)


def wide_join() -> str:
    parents = random.Random(1)
    tables = ", ".join(f"customer t{number}" for number in range(JOINED_TABLES))
    links = (f"t{n}.c_customer_sk = t{parents.randrange(n)}.c_current_addr_sk" for n in range(1, JOINED_TABLES))
    return f"SELECT count(*) FROM {tables} WHERE {' AND '.join(links)}"


def shuffled(sql: str, order: random.Random) -> str:
    def reorder(match: re.Match) -> str:
        tables = match[1].split(",")
        return f"from {', '.join(order.sample(tables, len(tables)))} where"

    return re.sub(r"\bfrom\s+([\w\s]+?(?:,[\w\s]+?)+)\s+where\b", reorder, sql, flags=re.I)


def report_planning(queries: Path, data: Path) -> None:
    spark = session("tpcds", data)
    times = {name: planning_ms(spark, sql) for name, sql in tpc.queries(queries / "tpcds", []).items()}
    slowest = max(times, key=times.__getitem__)
    print(f"SELECT 1: {planning_ms(spark, 'SELECT 1'):.1f} ms, nearly all of it the client's")
    print(f"TPC-DS: median {statistics.median(times.values()):.1f} ms, slowest {times[slowest]:.1f} ms ({slowest})")
    print(f"{JOINED_TABLES} tables: {planning_ms(spark, wide_join()):.1f} ms")


def report_shuffles(queries: Path, data: Path, shuffles: int) -> None:
    spark, order = session("tpch", data), random.Random(1)
    for name, sql in tpc.queries(queries / "tpch", []).items():
        variants = {shuffled(sql, order) for _ in range(shuffles)}
        if len(variants) > 1:
            times = [best_ms(lambda text=text: spark.sql(text).toArrow(), runs=2) for text in variants]
            print(f"{name}: best {min(times):.0f} ms, worst of {len(times)} orders {max(times) / min(times):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=Path, required=True, help="a folder that holds SUITE/q1.sql and so on")
    parser.add_argument("--data", type=Path, required=True, help="where the tables are, or are to be generated")
    parser.add_argument("--shuffles", type=int, default=4, help="orders to try for each TPC-H query; 0 runs none")
    args = parser.parse_args()

    report_planning(args.queries, args.data)
    report_shuffles(args.queries, args.data, args.shuffles)


if __name__ == "__main__":
    main()
