"""Large but honest input works, input past a limit is refused, and the session lives on either way."""

import concurrent.futures
import functools

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F


def joined(separator, template, count, start=0):
    return separator.join(template.format(i=i, previous=i - 1) for i in range(start, count))


def nested(before, inner, after, depth):
    return before * depth + inner + after * depth


DOUBLING = "t{i} AS (SELECT DISTINCT a FROM (SELECT a FROM t{previous} UNION ALL SELECT a FROM t{previous}))"

ANSWERS = {
    "or": (f"SELECT count(*) FROM range(9995, 10005) WHERE {joined(' OR ', 'id = {i}', 10_000)}", 5),
    "and": (f"SELECT count(*) FROM range(9995, 10005) WHERE {joined(' AND ', 'id <> {i}', 10_000)}", 5),
    "sum": (f"SELECT {joined(' + ', 'id', 5000)} AS total FROM range(2, 3)", 10_000),
    "in": (f"SELECT count(*) FROM range(99997, 100005) WHERE id IN ({joined(', ', '{i}', 100_000)})", 3),
    "union": (f"SELECT count(*) FROM ({joined(' UNION ALL ', 'SELECT id + {i} FROM range(2)', 2000)})", 4000),
    "parentheses": (f"SELECT {nested('(', '7', ')', 1000)}", 7),
    "subqueries": (nested("SELECT * FROM (", "SELECT 7", ")", 500), 7),
    "arguments used twice": (f"SELECT {nested('nullif(', 'id', ', 1)', 60)} AS n FROM range(2, 3)", 2),
    "columns": (f"SELECT {joined(', ', 'id + {i} AS c{i}', 10_000)} FROM range(1)", 9999),
    "chained ctes": (
        f"WITH t0 AS (SELECT 0 AS a), {joined(', ', 't{i} AS (SELECT a + 1 AS a FROM t{previous})', 2000, 1)} FROM t1999",
        1999,
    ),
    "doubling ctes": (
        f"WITH t0 AS (SELECT id AS a FROM range(3)), {joined(', ', DOUBLING, 40, 1)} SELECT count(*) FROM t39",
        3,
    ),
    "text beyond one batch": ("SELECT sum(octet_length(repeat(string(id % 10), 40000))) FROM range(8000)", 320_000_000),
}

REFUSALS = {
    "nesting": (f"SELECT {nested('(', '1', ')', 5000)}", "FAILED_TO_PARSE_TOO_COMPLEX"),
    "string": ("SELECT repeat('abcd', 2000000000)", "the limit for one value"),
    "array": ("SELECT sequence(1, 2000000000)", "COLLECTION_SIZE_LIMIT_EXCEEDED"),
    "nested arrays": ("SELECT array_repeat(array_repeat(id, 100000), 100000) FROM range(3)", "COLLECTION_SIZE_LIMIT"),
    "type": (f"SELECT {nested('array(', '1', ')', 300)}", "PLAN_TOO_LARGE"),
    "partitions": ("SELECT sum(id) FROM range(0, 4000000000, 1, 2000000000)", "PLAN_TOO_LARGE"),
    "repeated text": ("SELECT to_json(array_repeat(repeat('b', 100000), 100000))", "the limit for one value"),
    "recursion": ("WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) FROM t", "RECURSION_LEVEL_LIMIT"),
    "grouping sets": (f"SELECT 1 FROM range(1) GROUP BY CUBE({joined(', ', 'id + {i}', 30)})", "GROUPING_SIZE_LIMIT"),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_large_statement(anywhere, name):
    sql, expected = ANSWERS[name]
    assert anywhere.sql(sql).collect()[0][-1] == expected


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal(anywhere, name):
    sql, message = REFUSALS[name]
    with pytest.raises(PySparkException, match=message):
        anywhere.sql(sql).collect()
    assert anywhere.range(3).count() == 3


def test_long_chain_of_with_column(anywhere):
    frame = functools.reduce(lambda df, _: df.withColumn("id", F.col("id") + 1), range(300), anywhere.range(1))
    assert frame.first().id == 300


def test_views_that_double_are_refused(spark):
    spark.sql("CREATE TEMPORARY VIEW v0 AS SELECT 1 AS a")
    with pytest.raises(PySparkException, match="PLAN_TOO_LARGE"):
        for i in range(40):
            spark.sql(f"SELECT * FROM v{i} UNION ALL SELECT * FROM v{i}").createTempView(f"v{i + 1}")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(id % 7) FROM range(1000000000000)",
        # One batch of this would take hours.
        "SELECT aggregate(sequence(1, 100000), 0L, (a, x) -> a + size(sequence(1, 1000000 + x % 2))) FROM range(1)",
    ],
)
def test_cancel(anywhere, sql):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        running = pool.submit(lambda: anywhere.sql(sql).collect())
        while concurrent.futures.wait([running], timeout=0.1).not_done:
            anywhere.interruptAll()
    assert "OPERATION_CANCELED" in str(running.exception())
