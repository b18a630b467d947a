#!/usr/bin/env python3
"""Times reading CSV and JSON, inferring a CSV schema and writing partitioned Parquet, beside Sail, Spark and Polars."""

import argparse
import tempfile
from pathlib import Path

import harness

import firesteel

CSV_BYTES_PER_ROW = 67

SALES = """
SELECT id, concat('region', pmod(hash(id), 20)) AS region, concat('customer-', pmod(hash(id, 1), 100000)) AS customer,
  date_add(date'2020-01-01', int(id % 1500)) AS day, pmod(hash(id, 2), 50) AS quantity,
  pmod(hash(id, 3), 1000000) / 100D AS price, IF(id % 3 = 0, 'express, signed for', 'standard') AS shipping
FROM range({rows})
"""


def generate(folder: Path, megabytes: int) -> None:
    """Writes one CSV file of about that size, and the same rows as JSON and Parquet."""
    sales = firesteel.session().sql(SALES, rows=megabytes * 1_000_000 // CSV_BYTES_PER_ROW)
    sales.write.options(singleFile=True, header=True).csv(str(folder / "sales.csv"))
    sales.write.option("singleFile", True).json(str(folder / "sales.json"))
    sales.write.parquet(str(folder / "sales"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=880, help="the size of the CSV file")
    parser.add_argument("--peers", nargs="+", default=["sail", "spark", "polars"])
    harness.add_arguments(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), args.megabytes)
        print(f"The CSV file has {Path(folder, 'sales.csv').stat().st_size / 1e6:.0f} MB.")
        request = {"folder": folder, "only": args.only}
        results = harness.measure("file_jobs.py", ["firesteel", *args.peers], request, args)
    ours = results["firesteel"]
    notes = {name: shares(name, results) for name in ours["seconds"]}
    harness.print_times(list(notes), results, notes)
    for engine, result in results.items():
        for name, error in result["errors"].items():
            print(f"{name} failed on {engine}: {error}")


def shares(name: str, results: harness.Results) -> str:
    """Our time as a share of each peer's that ran the job, and whether their answers agree with ours."""
    (_, ours), *peers = (item for item in results.items() if name in item[1]["seconds"])
    return ", ".join(
        f"{ours['seconds'][name] / peer['seconds'][name]:.2f}x {engine}"
        + ("" if peer["answers"][name] == ours["answers"][name] else " (ANSWERS DIFFER)")
        for engine, peer in peers
    )


if __name__ == "__main__":
    main()
