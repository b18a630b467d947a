#!/usr/bin/env python3
"""Times TPC-H or TPC-DS from Parquet files on Firesteel and its peers, and checks every answer against DuckDB's."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import harness

GENERATORS = {"tpch": ["tpchgen-cli", "parquet"], "tpcds": ["tpcgen-cli", "tpcds", "parquet"]}
DEFAULT_SCALES = {"tpch": 5, "tpcds": 1}


def tables(suite: str, scale: float, data: Path) -> dict[str, str]:
    folder = data / f"{suite}{scale:g}"
    if not folder.exists():
        program, *arguments = GENERATORS[suite]
        unfinished = folder.with_name(f"{folder.name}-unfinished")
        command = [Path(sys.executable).with_name(program), *arguments, "-s", f"{scale:g}", "--output-dir", unfinished]
        subprocess.run(command, check=True)
        unfinished.rename(folder)
    return {path.stem: str(path.resolve()) for path in folder.glob("*.parquet")}


def queries(folder: Path, only: list[str]) -> dict[str, str]:
    paths = sorted(folder.glob("q*.sql"), key=lambda path: (int(re.sub(r"\D", "", path.stem)), path.stem))
    return {path.stem: path.read_text() for path in paths if not only or path.stem in only}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=GENERATORS)
    parser.add_argument("--queries", type=Path, required=True, help="a folder that holds SUITE/q1.sql and so on")
    parser.add_argument("--data", type=Path, required=True, help="where the tables are, or are to be generated")
    parser.add_argument("--scale", type=float)
    parser.add_argument("--peers", nargs="*", default=["sail", "polars"], help="beside DuckDB, which always runs")
    harness.add_arguments(parser)
    args = parser.parse_args()

    files = tables(args.suite, args.scale or DEFAULT_SCALES[args.suite], args.data)
    sys.exit(not harness.compare_with_duckdb(files, queries(args.queries / args.suite, args.only), args))


if __name__ == "__main__":
    main()
