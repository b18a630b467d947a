#!/usr/bin/env python3
"""Times the jobs of `everyday_jobs.py` on the embedded engine, beside Sail and Spark."""

import argparse

import harness


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="+", default=["sail", "spark"])
    harness.add_arguments(parser)
    args = parser.parse_args()
    results = harness.measure("everyday_jobs.py", ["firesteel", *args.peers], {"only": args.only}, args)
    harness.print_against_fastest(results)


if __name__ == "__main__":
    main()
