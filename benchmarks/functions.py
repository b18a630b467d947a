#!/usr/bin/env python3
"""Times every function on a million rows beside Sail and Spark, and lists the slowest first.

Each query is made from the function's first documented example. Its first argument comes from a Parquet column, in
which one row in twenty is NULL, or its inline table is repeated. The results are hashed so that none can be skipped.
"""

import argparse
import logging
import re
import tempfile
from typing import Any

import harness
from pyspark.errors import PySparkException

import firesteel

ROWS = 1_000_000
# An engine that takes longer counts as not having the function.
SECONDS_FOR_A_RUN = 5
TOKEN = re.compile(r"'(?:\\.|[^'\\])*'|.", re.DOTALL)


def first_argument(call: str) -> str | None:
    """The text from the first parenthesis to the comma or parenthesis that ends the first argument."""
    start, depth = call.find("(") + 1, 0
    for token in TOKEN.finditer(call, start):
        depth += (token[0] in "([") - (token[0] in ")]")
        if depth < 0 or (depth == 0 and token[0] == ","):
            return call[start : token.start()] or None
    return None


def workload(example: str) -> tuple[str, str]:
    """The expression to time, and a query for the table that it reads."""
    expression, is_aggregate, values = example.partition(" FROM VALUES ")
    if is_aggregate:
        return expression, f"SELECT v.* FROM range({ROWS}), (SELECT * FROM VALUES {values}) v LIMIT {ROWS}"
    is_call = re.match(r"\w+\(", example)
    argument = first_argument(example) if is_call else re.split(r" (?=[^\w\s'(]|[A-Z]{2})", example)[0]
    if argument is None:
        return example, f"SELECT id FROM range({ROWS})"
    at = example.index(argument, is_call.end() if is_call else 0)
    table = f"SELECT if(id % 20 = 19, NULL, {argument}) AS input FROM range({ROWS})"
    return f"{example[:at]}input{example[at + len(argument) :]}", table


def prepare(spark: Any, example: str, table: str, path: str) -> str:
    expression, rows = workload(example)
    spark.sql(rows).repartition(2).write.parquet(path)
    spark.read.parquet(path).createOrReplaceTempView(table)
    inner = f"SELECT {expression} FROM {table}"
    types = [data_type for _, data_type in spark.sql(inner).dtypes]
    names = [f"c{at}" for at in range(len(types))]
    hashable = [
        f"CAST({n} AS STRING)" if re.search("map|variant|geo", t) else n for n, t in zip(names, types, strict=True)
    ]
    return f"SELECT max(hash({', '.join(hashable)})) FROM ({inner}) AS result({', '.join(names)})"


def examples(spark: Any) -> dict[str, str]:
    """The first example of each function. Aliases share theirs, and are timed once."""
    by_example = {}
    for (name,) in spark.sql("SHOW SYSTEM FUNCTIONS").collect():
        lines = spark.sql(f"DESCRIBE FUNCTION EXTENDED `{name}`").collect()
        example = re.search(r"> SELECT (.*);", "\n".join(line[0] for line in lines))
        if example and (example[1] not in by_example or example[1].startswith(f"{name}(")):
            by_example[example[1]] = name
    return {name: example for example, name in by_example.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="+", default=["sail", "spark"])
    harness.add_arguments(parser)
    args = parser.parse_args()
    logging.disable(logging.ERROR)

    spark, tables, queries, skipped = firesteel.session(), {}, {}, []
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, example) in enumerate(examples(spark).items()):
            if args.only and name not in args.only:
                continue
            table, path = f"t{number}", f"{folder}/t{number}"
            try:
                queries[name], tables[table] = prepare(spark, example, table, path), path
            except PySparkException:
                skipped.append(name)
        request = {"tables": tables, "queries": queries, "time_limit": SECONDS_FOR_A_RUN * args.runs}
        harness.print_against_fastest(harness.measure("engines.py", ["firesteel", *args.peers], request, args))
    print(f"not timed, as their examples do not run over a Parquet column: {' '.join(skipped)}")


if __name__ == "__main__":
    main()
