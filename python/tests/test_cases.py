"""Runs each file of `cases/` and compares with the answers recorded from Spark."""

from pathlib import Path

import case_files
import pytest

import firesteel

# Sends small data down the paths that big data takes.
PARTITIONED = {
    "spark.firesteel.localFolding": "false",
    "spark.firesteel.partitions": "3",
    "spark.firesteel.batchRows": "2",
}


@pytest.mark.parametrize("settings", [{}, PARTITIONED], ids=["default", "partitioned"])
@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("cases/*.sql")), ids=lambda path: path.stem)
def test_answers_match_spark(path, settings, tmp_path):
    spark = firesteel.session(warehouse=tmp_path)
    for key, value in (case_files.SETTINGS | settings).items():
        spark.conf.set(key, value)
    differences = [
        f"{case.sql}\n  Spark: {case.answer}\n  found: {found}"
        for case in case_files.read(path)
        if (found := case_files.answer(spark, case)) != case.answer
    ]
    spark.stop()
    assert not differences, "\n".join(differences)
