#!/usr/bin/env python3
"""Times TPC-H or TPC-DS from Parquet files on Firesteel and its peers, and checks every answer against DuckDB's."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import answers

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


def measure(python: str, request: dict[str, Any]) -> dict[str, Any]:
    Path(request["answers"]).mkdir()
    command = [python, Path(__file__).with_name("engines.py")]
    done = subprocess.run(command, input=json.dumps(request), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def report(names: list[str], results: dict[str, dict[str, Any]], verdicts: dict[str, str]) -> None:
    def line(label: str, cells: list[str], note: str = "") -> None:
        print(f"{label:<12}{''.join(f'{cell:>11}' for cell in cells)}  {note}".rstrip())

    times = [result["seconds"] for result in results.values()]
    line("seconds", list(results), "answer")
    for name in names:
        line(name, [f"{seconds[name]:.3f}" if name in seconds else "failed" for seconds in times], verdicts[name])
    common = [name for name in names if all(name in seconds for seconds in times)]
    totals = [sum(seconds[name] for name in common) for seconds in times]
    line("total", [f"{total:.2f}" for total in totals], f"over the {len(common)} queries that all ran")
    line("our share", [f"{totals[0] / total:.2f}x" if total else "" for total in totals])
    line("peak GB", [f"{result['peak_bytes'] / 1e9:.2f}" for result in results.values()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=GENERATORS)
    parser.add_argument("--queries", type=Path, required=True, help="a folder that holds SUITE/q1.sql and so on")
    parser.add_argument("--data", type=Path, required=True, help="where the tables are, or are to be generated")
    parser.add_argument("--scale", type=float)
    parser.add_argument("--peers", nargs="*", default=["sail", "polars"], help="beside DuckDB, which always runs")
    parser.add_argument("--sail-python", default=sys.executable, help="Sail needs an environment with PySpark 4.2")
    parser.add_argument("--only", nargs="*", default=[], metavar="QUERY")
    parser.add_argument("--runs", type=int, default=2, help="the best of this many counts")
    args = parser.parse_args()

    chosen = queries(args.queries / args.suite, args.only)
    request = {
        "tables": tables(args.suite, args.scale or DEFAULT_SCALES[args.suite], args.data),
        "queries": chosen,
        "runs": args.runs,
    }
    with tempfile.TemporaryDirectory() as folder:
        results = {
            engine: measure(
                args.sail_python if engine == "sail" else sys.executable,
                {**request, "engine": engine, "answers": f"{folder}/{engine}"},
            )
            for engine in ["firesteel", "duckdb", *args.peers]
        }
        errors = results["duckdb"]["errors"] | results["firesteel"]["errors"]
        verdicts = {
            name: errors.get(name) or answers.verdict(Path(folder, "firesteel", name), Path(folder, "duckdb", name))
            for name in chosen
        }
    report(list(chosen), results, verdicts)
    sys.exit(any(verdict not in ("same", "reordered") for verdict in verdicts.values()))


if __name__ == "__main__":
    main()
