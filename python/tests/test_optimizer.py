"""Random queries give SQLite's rows with the optimizer's rules on, off, and forced as for large data."""

import os
import random
import re
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

import firesteel

QUERIES = int(os.environ.get("FIRESTEEL_RANDOM_QUERIES", "120"))
SEED = int(os.environ.get("FIRESTEEL_SEED", "1"))
TABLES = ["t0", "t1", "t2"]
COLUMNS = ["a", "b", "c"]

RULE_CASES = Path(__file__).parents[2] / "crates/optimizer/tests/optimizer/rules.txt"
MODES = {
    "on": {},
    "off": {"spark.sql.optimizer.excludedRules": ",".join(re.findall(r"^rule (\w+)", RULE_CASES.read_text(), re.M))},
    "forced": {"spark.firesteel.forceRewrites": "true", "spark.firesteel.partitions": "3"},
}


class Writer:
    """Writes queries that mean the same in Spark and SQLite. Every relation has the integer columns a, b and c."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.aliases = 0
        self.tables = list(TABLES)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, *choices: str) -> str:
        return self.random.choice(choices)

    def column(self, scope: list[str]) -> str:
        return f"{self.one_of(*scope)}.{self.one_of(*COLUMNS)}"

    def value(self, scope: list[str]) -> str:
        if self.chance(0.7):
            return self.column(scope)
        first, second, number = self.column(scope), self.column(scope), self.random.randrange(4)
        return self.one_of(
            f"{first} + {number}",
            f"{first} - {second}",
            f"coalesce({first}, {number})",
            f"CASE WHEN {first} > {number} THEN {second} END",
            f"CASE WHEN {first} IS NULL THEN 1 ELSE 2 END",
            f"{number} + 0",
        )

    def comparison(self, left: str, right: str) -> str:
        return f"{left} {self.one_of('=', '=', '=', '<', '>=', '<>', 'IS NOT DISTINCT FROM')} {right}"

    def condition(self, scope: list[str]) -> str:
        value, number = self.value(scope), self.random.randrange(4)
        if self.chance(0.3):
            connective = self.one_of("AND", "OR", "OR")
            return f"{self.one_of('', '', 'NOT ')}({self.condition(scope)} {connective} {self.condition(scope)})"
        return self.one_of(
            self.comparison(value, str(number)),
            self.comparison(value, self.value(scope)),
            f"{value} IS {self.one_of('', 'NOT ')}NULL",
            f"{value} {self.one_of('', 'NOT ')}IN ({number}, {self.one_of('1', '2', 'NULL')})",
        )

    def call(self, scope: list[str]) -> str:
        value = self.column(scope)
        call = self.one_of("count(*)", *(f"{f}{value})" for f in ["count(", "sum(", "min(", "max(", "count(DISTINCT "]))
        return f"{call} FILTER (WHERE {self.column(scope)} > 1)" if self.chance(0.1) else call

    def scalar(self, depth: int, outer: list[str]) -> str:
        body, scope = self.body(depth, outer)
        if self.chance(0.2):
            column = self.column(scope)
            return f"(SELECT {column} {body} ORDER BY {column} LIMIT 1)"
        having = f" HAVING count(*) {self.one_of('=', '>')} {self.random.randrange(2)}" if self.chance(0.2) else ""
        return f"(SELECT {self.call(scope)}{self.one_of('', '', ' + 1')} {body}{having})"

    def subquery_test(self, depth: int, scope: list[str]) -> str:
        kind, negated = self.random.randrange(4), self.one_of("", "NOT ")
        if kind == 0:
            return self.comparison(self.value(scope), self.scalar(depth, scope))
        query = self.query(depth, scope)
        if kind == 1:
            return f"{self.value(scope)} {negated}IN (SELECT a FROM ({query}))"
        return f"{negated}EXISTS ({query})" if kind == 2 else f"({negated}EXISTS ({query}) OR {self.condition(scope)})"

    def relation(self, depth: int, outer: list[str]) -> tuple[str, str]:
        self.aliases += 1
        alias = f"r{self.aliases}"
        source = f"({self.query(depth - 1, outer)})" if depth > 0 and self.chance(0.3) else self.one_of(*self.tables)
        if self.chance(0.05):
            ranked = f"SELECT a, b, rank() OVER (PARTITION BY a ORDER BY c DESC) AS c FROM {source}"
            source = f"(SELECT * FROM ({ranked}) WHERE c <= 2)"
        return f"{source} {alias}", alias

    def body(self, depth: int, outer: list[str]) -> tuple[str, list[str]]:
        """FROM and WHERE, and the relations that they bring into scope."""
        text, first = self.relation(depth, outer)
        scope = [first]
        for _ in range(self.random.choice([0, 0, 1] if outer else [0, 1, 1, 2, 3])):
            source, alias = self.relation(depth, outer)
            on = self.comparison(self.column(scope), self.column([alias]))
            scope.append(alias)
            on += f" AND {self.condition(scope)}" if self.chance(0.3) else ""
            text += f" {self.one_of('', '', '', 'LEFT', 'LEFT', 'RIGHT', 'FULL')} JOIN {source} ON {on}"
        terms = [self.comparison(self.value(scope), self.column(outer))] if outer and self.chance(0.8) else []
        terms += [self.condition(scope)] if self.chance(0.4) else []
        terms += [self.subquery_test(depth - 1, scope)] if depth > 0 and self.chance(0.5) else []
        return f"FROM {text}{' WHERE ' if terms else ''}{' AND '.join(terms)}", scope

    def select(self, depth: int, outer: list[str]) -> str:
        body, scope = self.body(depth, outer)
        items = [self.value(scope) for _ in COLUMNS]
        kind = self.random.randrange(8)
        if kind in (0, 1):
            items = [self.column(scope), self.call(scope), self.call(scope)]
            body += f" GROUP BY {items[0]}"
        elif kind == 2:
            items = [self.call(scope) for _ in COLUMNS]
        elif kind == 3:
            window = f"OVER (PARTITION BY {self.column(scope)} ORDER BY {self.column(scope)})"
            items[2] = f"{self.one_of('rank()', f'sum({self.column(scope)})')} {window}"
        elif kind == 4 and depth > 0:
            items[2] = self.scalar(depth - 1, scope)
        listed = ", ".join(f"{item} AS {name}" for item, name in zip(items, COLUMNS, strict=False))
        return f"SELECT {'DISTINCT ' if kind == 5 else ''}{listed} {body}"

    def query(self, depth: int, outer: list[str]) -> str:
        text = self.select(depth, outer)
        if self.chance(0.15):
            text += f" {self.one_of('UNION ALL', 'UNION', 'INTERSECT', 'EXCEPT')} {self.select(depth - 1, outer)}"
        if self.chance(0.15):
            text += f" ORDER BY a, b, c LIMIT {self.random.randrange(1, 5)} OFFSET {self.random.randrange(2)}"
        return text

    def statement(self) -> str:
        if self.chance(0.8):
            return self.query(2, [])
        definition = self.query(1, [])
        self.tables += ["w"] * 3
        return f"WITH w AS ({definition}) {self.query(1, [])}"


def rows_of(table: str) -> list[tuple]:
    values = random.Random(f"{SEED}{table}")
    return [tuple(values.choice([None, 0, 1, 1, 2, 3]) for _ in COLUMNS) for _ in range(values.randrange(4, 9))]


@pytest.fixture(scope="module")
def expected() -> dict[str, Counter]:
    database = sqlite3.connect(":memory:")
    for table in TABLES:
        database.execute(f"CREATE TABLE {table} (a, b, c)")
        database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows_of(table))
    statements = (Writer(SEED * 1_000_000 + number).statement() for number in range(QUERIES))
    return {sql: Counter(database.execute(sql)) for sql in statements}


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 39), reason="needs FULL JOIN")
@pytest.mark.parametrize("mode", MODES)
def test_random_queries_match_sqlite(mode: str, expected: dict[str, Counter], tmp_path: Path) -> None:
    from pyspark.errors import PySparkException

    spark = firesteel.session(warehouse=tmp_path)
    for table in TABLES:
        spark.createDataFrame(rows_of(table), "a INT, b INT, c INT").write.saveAsTable(table)
    for key, value in MODES[mode].items():
        spark.conf.set(key, value)
    differences, compared = [], 0
    for sql, rows in expected.items():
        try:
            found = Counter(tuple(row) for row in spark.sql(sql).collect())
        except PySparkException as error:
            # Spark refuses some correlations that SQLite allows.
            if (error.getCondition() or "").startswith("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY"):
                continue
            found = error
        compared += 1
        if found != rows:
            differences.append(f"{sql}\n  SQLite: {rows}\n  found: {found}")
    spark.stop()
    assert not differences, min(differences, key=len)
    assert compared > len(expected) / 2


def test_explain_analyze_counts_rows_and_explain_rules_names_them(tmp_path: Path) -> None:
    spark = firesteel.session(warehouse=tmp_path)
    query = "SELECT count(*) FROM range(100) WHERE id % (2 + 3) = 0"
    analyzed, rules = (spark.sql(f"EXPLAIN {mode} {query}").first().plan for mode in ["ANALYZE", "RULES"])
    spark.stop()
    assert re.search(r"Filter .*rows=20, .*\n.*Range .*estimated=100, rows=100, time=", analyzed)
    assert "ConstantFolding\n- (2 + 3)\n+ 5\n" in rules
