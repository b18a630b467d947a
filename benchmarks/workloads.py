#!/usr/bin/env python3
"""Times the suites in `suites/` on generated web traffic with NULLs and skew, and checks the answers against DuckDB's."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import duckdb
import harness

# `r(k)` is a row's k-th random number below one; a power of it is skewed towards zero.
TABLES = {
    "hits": """
        SELECT i AS id, (hash(floor(pow(r(i, 1), 3) * $rows / 4)::BIGINT) >> 1)::BIGINT AS visitor,
          TIMESTAMP '2024-01-01' + to_seconds(floor(r(i, 2) * 3e7)::BIGINT) AS seen,
          floor(pow(r(i, 3), 2) * 5000)::INT AS region, floor(pow(r(i, 4), 2) * 40)::INT AS browser,
          'https://example.org/' || page % 100 || '/' || md5(page::TEXT) AS url,
          if(r(i, 5) < 0.4, NULL, 'https://example.net/from/' || floor(r(i, 6) * 9999)::INT) AS referrer,
          CASE WHEN r(i, 7) < 0.6 THEN '' WHEN r(i, 7) < 0.95 THEN ' ' || md5(word::TEXT)[:4 + word % 20] END AS phrase,
          if(r(i, 8) < 0.1, NULL, floor(r(i, 9) * 600)::INT) AS duration, (r(i, 10) * 500)::DECIMAL(9, 2) AS price,
          ['tag' || (page * t) % 50 FOR t IN range(i % 4)] AS tags,
          {'os': 'system ' || page % 7, 'width': floor(r(i, 11) * 2000)::INT} AS device
        FROM (SELECT i, floor(pow(r(i, 12), 4) * $rows / 2)::BIGINT AS page,
          floor(pow(r(i, 13), 4) * $rows / 10)::BIGINT AS word FROM range($rows) t(i))""",
    "visitors": """
        SELECT (hash(i) >> 1)::BIGINT AS visitor, 'person' || i || '@example.org' AS email,
          'country ' || floor(pow(r(i, 14), 2) * 90)::INT AS country FROM range($rows // 4) t(i)""",
}


def generate(folder: str, args: argparse.Namespace) -> dict[str, str]:
    duckdb.sql(f"CREATE MACRO r(i, k) AS (hash(hash(i * 16 + k) >> 1, {args.seed}) >> 11) / pow(2, 53)")
    options = f"FORMAT parquet, COMPRESSION {args.codec}, FILE_SIZE_BYTES {args.file_megabytes * 10**6}"
    for name, rows in TABLES.items():
        duckdb.sql(f"COPY ({rows.replace('$rows', str(args.rows))}) TO '{folder}/{name}' ({options})")
    return {name: f"{folder}/{name}" for name in TABLES}


def queries(args: argparse.Namespace) -> dict[str, str]:
    text = (Path(__file__).parent / "suites" / f"{args.suite}.sql").read_text().replace("$n", str(1 + args.seed % 9))
    named = re.findall(r"^-- (\w+)\n(.*?);$", text, re.DOTALL | re.MULTILINE)
    return {name: sql for name, sql in named if not args.only or name in args.only}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["clicks", "etl"])
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--codec", choices=["snappy", "zstd"], default="zstd")
    parser.add_argument("--file-megabytes", type=int, default=200)
    parser.add_argument("--peers", nargs="*", default=["sail", "polars"], help="beside DuckDB, which always runs")
    harness.add_arguments(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not harness.compare_with_duckdb(generate(folder, args), queries(args), args))


if __name__ == "__main__":
    main()
