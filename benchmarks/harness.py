"""Runs a benchmark on each engine in turn, and prints the times side by side."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import answers

Results = dict[str, dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sail-python", default=sys.executable, help="an environment with Sail and PySpark 4.2")
    parser.add_argument("--spark-python", default=sys.executable, help="an environment with all of PySpark 4.3")
    parser.add_argument("--only", nargs="*", default=[], metavar="NAME")
    parser.add_argument("--runs", type=int, default=2, help="the best of this many counts")


def measure(script: str, engines: list[str], request: dict[str, Any], args: argparse.Namespace) -> Results:
    """Gives `request` to a new process of `script` for each engine."""

    def run(engine: str) -> dict[str, Any]:
        command = [getattr(args, f"{engine}_python", sys.executable), Path(__file__).with_name(script)]
        text = json.dumps({**request, "engine": engine, "runs": args.runs})
        done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    return {engine: run(engine) for engine in engines}


def _line(label: str, cells: list[str], note: str = "") -> None:
    print(f"{label:<28}{''.join(f'{cell:>11}' for cell in cells)}  {note}".rstrip())


def print_times(names: list[str], results: Results, notes: dict[str, str]) -> None:
    _line("seconds", list(results))
    for name in names:
        times = [result["seconds"].get(name) for result in results.values()]
        _line(name, ["-" if time is None else f"{time:.4f}" for time in times], notes.get(name, ""))


def print_totals(results: Results) -> None:
    times = [result["seconds"] for result in results.values()]
    common = set.intersection(*map(set, times))
    totals = [sum(seconds[name] for name in common) for seconds in times]
    _line("total", [f"{total:.2f}" for total in totals], f"over the {len(common)} queries that all ran")
    _line("ours as a share of it", [f"{totals[0] / total:.2f}x" if total else "" for total in totals])
    _line("peak GB", [f"{result['peak_bytes'] / 1e9:.2f}" for result in results.values()])


def print_against_fastest(results: Results) -> None:
    """Lists our time as a share of the fastest peer's, worst first."""
    ours, *peers = (result["seconds"] for result in results.values())
    fastest = {name: min((peer[name] for peer in peers if name in peer), default=None) for name in ours}
    shares = {name: ours[name] / time for name, time in fastest.items() if time}
    print_times(sorted(shares, key=lambda name: -shares[name]), results, {n: f"{s:.2f}x" for n, s in shares.items()})
    for name, error in results["firesteel"]["errors"].items():
        print(f"{name} failed: {error}")
    print(f"geometric mean over {len(shares)}: {statistics.geometric_mean(shares.values()):.2f}x the fastest peer")


def compare_with_duckdb(tables: dict[str, str], queries: dict[str, str], args: argparse.Namespace) -> bool:
    """Times the queries on us, DuckDB and the other peers, and says whether all of our answers are DuckDB's."""
    with tempfile.TemporaryDirectory() as folder:
        request = {"tables": tables, "queries": queries, "answers": folder}
        results = measure("engines.py", ["firesteel", "duckdb", *args.peers], request, args)
        errors = results["duckdb"]["errors"] | results["firesteel"]["errors"]
        verdicts = {
            name: errors.get(name) or answers.verdict(Path(folder, f"firesteel-{name}"), Path(folder, f"duckdb-{name}"))
            for name in queries
        }
    print_times(list(queries), results, verdicts)
    print_totals(results)
    return all(verdict in ("same", "reordered") for verdict in verdicts.values())
