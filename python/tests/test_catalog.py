"""What the catalog promises about files, restarts and other processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from pyspark.errors import PySparkException

import firesteel


def start(warehouse: Path, *statements: str, then: str = "") -> subprocess.Popen:
    """Runs statements, and then Python code, in a process of their own."""
    program = (
        "import os, sys, firesteel\n"
        "spark = firesteel.session(warehouse=sys.argv[1])\n"
        "for statement in sys.argv[2:]: spark.sql(statement)\n"
    )
    return subprocess.Popen([sys.executable, "-c", program + then, str(warehouse), *statements], env=os.environ)


def rows(spark, sql: str) -> list[tuple]:
    return sorted(tuple(row) for row in spark.sql(sql).collect())


def test_reading_makes_no_warehouse(tmp_path: Path) -> None:
    spark = firesteel.session(warehouse=tmp_path / "unused")
    spark.sql("CREATE TEMPORARY VIEW v AS SELECT 1 AS a")
    assert rows(spark, "SHOW TABLES") == [("", "v", True)]
    assert not (tmp_path / "unused").exists()


def test_everything_survives_a_kill_and_a_move(tmp_path: Path) -> None:
    killed = start(
        tmp_path / "old",
        "CREATE DATABASE d",
        "CREATE TABLE d.t PARTITIONED BY (p) AS SELECT 1 AS a, 'x' AS p",
        "CREATE FUNCTION d.twice(n INT) RETURN n * 2",
        "SET spark.sql.ansi.enabled = false",
        "CREATE VIEW d.v AS SELECT d.twice(a) AS b, a / 0 AS lenient FROM d.t",
        then="os.kill(os.getpid(), 9)",
    )
    assert killed.wait() == -9
    (tmp_path / "old").rename(tmp_path / "new")
    assert rows(firesteel.session(warehouse=tmp_path / "new"), "SELECT * FROM d.v") == [(2, None)]


def test_processes_share_a_warehouse(tmp_path: Path) -> None:
    def work(n: int) -> list[str]:
        return [
            "CREATE TABLE IF NOT EXISTS shared (n INT)",
            f"INSERT INTO shared VALUES ({n})",
            f"ALTER TABLE shared SET TBLPROPERTIES (p{n} = {n})",
        ]

    assert [process.wait() for process in [start(tmp_path, *work(n)) for n in range(3)]] == [0, 0, 0]
    spark = firesteel.session(warehouse=tmp_path)
    assert rows(spark, "SELECT * FROM shared") == [(0,), (1,), (2,)]
    assert rows(spark, "SHOW TBLPROPERTIES shared") == [("p0", "0"), ("p1", "1"), ("p2", "2")]


def test_a_drop_deletes_only_managed_files(tmp_path: Path) -> None:
    spark = firesteel.session(warehouse=tmp_path)
    spark.sql("CREATE DATABASE d")
    spark.sql("CREATE TABLE d.managed AS SELECT 1 AS a")
    spark.sql("CREATE TABLE d.external LOCATION :path AS SELECT 2 AS a", args={"path": str(tmp_path / "d.db/kept")})
    spark.sql("DROP DATABASE d CASCADE")
    assert [path.name for path in (tmp_path / "d.db").iterdir() if path.name[0] not in "._"] == ["kept"]
    assert spark.read.parquet(str(tmp_path / "d.db/kept")).first().a == 2


def test_a_managed_table_does_not_take_over_a_folder(tmp_path: Path) -> None:
    (tmp_path / "t").mkdir()
    (tmp_path / "t" / "notes.txt").write_text("mine")
    with pytest.raises(PySparkException, match="LOCATION_ALREADY_EXISTS"):
        firesteel.session(warehouse=tmp_path).sql("CREATE TABLE t (a INT)")


@pytest.mark.parametrize("name", ["`..`", "`../t`", "`/tmp/t`", "``"])
@pytest.mark.parametrize("statement", ["CREATE TABLE {} (a INT)", "CREATE DATABASE {}", "ALTER TABLE t RENAME TO {}"])
def test_no_name_leads_out_of_the_warehouse(tmp_path: Path, statement: str, name: str) -> None:
    spark = firesteel.session(warehouse=tmp_path)
    spark.sql("CREATE TABLE t (a INT)")
    with pytest.raises(PySparkException, match="INVALID_SCHEMA_OR_RELATION_NAME"):
        spark.sql(statement.format(name))


def test_a_table_can_be_overwritten_from_itself(tmp_path: Path) -> None:
    spark = firesteel.session(warehouse=tmp_path)
    spark.range(2).write.saveAsTable("t")
    spark.sql("INSERT OVERWRITE t SELECT id + 1 FROM t")
    spark.table("t").selectExpr("id * 10 AS tens").write.mode("overwrite").saveAsTable("t")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.table("t").selectExpr("tens / 0 AS never").write.mode("overwrite").saveAsTable("t")
    assert rows(spark, "SELECT tens FROM t") == [(10,), (20,)]


def test_explain_shows_a_write_without_running_it(tmp_path: Path) -> None:
    spark = firesteel.session(warehouse=tmp_path)
    spark.sql("CREATE TABLE t (a BIGINT)")
    plan = spark.sql("EXPLAIN INSERT INTO t SELECT id FROM range(3)").first().plan
    assert "Execute InsertIntoHadoopFsRelationCommand" in plan and "Range (0, 3" in plan
    assert rows(spark, "SELECT * FROM t") == []
