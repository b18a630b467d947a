#!/usr/bin/env python3
"""Runs case files on Apache Spark and writes its answers into them. The format is in python/tests/case_files.py."""

import argparse
import logging
import sys
from pathlib import Path

from pyspark.sql.connect.session import SparkSession

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python" / "tests"))
import case_files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--remote", required=True, help="the URL of a Spark 4.3 Connect server")
    args = parser.parse_args()
    logging.disable(logging.ERROR)  # PySpark logs every expected error.
    for path in args.files:
        spark = SparkSession.builder.remote(args.remote).config(map=case_files.SETTINGS).create()
        cases = case_files.read(path)
        for case in cases:
            case.answer = case_files.answer(spark, case)
        case_files.write(path, cases)
        spark.stop()


if __name__ == "__main__":
    main()
