"""`firesteel run`, `sql` and `serve`, as a user starts them."""

import signal
import subprocess
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import FIRESTEEL, connect, serving
from pyspark.errors import PySparkException
from pyspark.sql import functions as F


@pytest.fixture
def command(tmp_path):
    def run(*arguments, **options):
        return subprocess.run(
            [*FIRESTEEL, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False, **options
        )

    return run


def test_run_shows_the_demo(command):
    output = command("run", str(Path(__file__).parents[2] / "examples/demo.py")).stdout
    assert "|Lima|     2| 99.99|\n|Oslo|     2|155.75|" in output
    assert output.count(" Plan ==") == 4


def test_run_passes_arguments_settings_and_status(command, tmp_path):
    job = """
        import sys
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.master("local[4]").appName("job").enableHiveSupport().getOrCreate()
        context = spark.sparkContext
        context.setLogLevel("WARN")
        frame = context.parallelize([(1,), (2,)]).toDF(["n"])
        frame.write.saveAsTable("kept")
        assert SparkSession.builder.getOrCreate() is spark is SparkSession.getActiveSession()
        print(sys.argv[1:], context.appName, context.broadcast(7).value, spark.conf.get("my.key"), frame.count())
        sys.exit(3)
    """
    (tmp_path / "job.py").write_text(textwrap.dedent(job))
    result = command("run", "--warehouse", "tables", "--conf", "my.key=a=b", "job.py", "--conf", "-m")
    assert (result.stdout, result.returncode) == ("['--conf', '-m'] job 7 a=b 2\n", 3), result.stderr
    assert "|3     |" in command("sql", "--warehouse", "tables", "-e", "SELECT sum(n) FROM kept").stdout


def test_run_takes_over_a_test_suite(command, tmp_path):
    suite = """
        from pyspark.sql import SparkSession
        def test_count():
            assert SparkSession.builder.master("local").getOrCreate().range(3).count() == 3
        def test_context_first():
            from pyspark import SparkConf, SparkContext
            context = SparkContext(conf=SparkConf().setMaster("local").set("my.key", "1"))
            assert SparkSession(context).conf.get("my.key") == context.getConf().get("my.key") == "1"
    """
    (tmp_path / "test_job.py").write_text(textwrap.dedent(suite))
    assert "2 passed" in command("run", "-m", "pytest", "-q", "test_job.py").stdout


def test_sql_prints_each_result_and_stops_at_an_error(command, tmp_path):
    (tmp_path / "script.sql").write_text("CREATE TEMP VIEW v AS SELECT ';' AS a; TABLE v; SELECT b FROM v; SELECT 2")
    result = command("sql", "-f", "script.sql")
    assert (result.stdout, result.returncode) == ("+---+\n|a  |\n+---+\n|;  |\n+---+\n", 1)
    assert result.stderr.startswith("[UNRESOLVED_COLUMN.WITH_SUGGESTION]")
    assert not (tmp_path / "spark-warehouse").exists()


def test_sql_reads_standard_input(command):
    assert "|NULL|" in command("sql", "--conf", "spark.sql.ansi.enabled=false", input="SELECT 1 / 0 AS n").stdout


@pytest.mark.parametrize("token", ["", "/;token=wrong"])
def test_the_server_needs_its_token(server_url, token):
    stranger = connect(server_url.split("/;")[0] + token)
    stranger.release_session_on_close = False
    with stranger, pytest.raises(PySparkException, match="UNAUTHENTICATED"):
        stranger.sql("SELECT 1")


@pytest.mark.parametrize("options", [["--no-auth"], []])
def test_the_server_stays_on_loopback(command, options):
    result = command("serve", "--host", "0.0.0.0", "--port", "0", *options, timeout=30)
    assert result.returncode == 1 and "loopback" in result.stderr


def test_the_server_reports_its_health(served):
    assert served.client._channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"


def test_sigterm_lets_a_running_query_finish(tmp_path):
    started, signalled = tmp_path / "started", tmp_path / "signalled"

    def slow(n):
        started.touch()
        while not signalled.exists():
            time.sleep(0.01)
        return n

    with serving("--no-auth", "--memory", "64m", "--warehouse", str(tmp_path)) as (server, url):
        session = connect(url)
        session.client.disable_reattachable_execute()
        with ThreadPoolExecutor() as pool:
            # One call only: `collect` makes another afterwards, which the server waits for just a moment.
            running = pool.submit(session.range(7, 8).select(F.udf(slow, "long")("id"))._to_table)
            while not (started.exists() or running.done()):
                time.sleep(0.01)
            server.send_signal(signal.SIGTERM)
            signalled.touch()
        session.release_session_on_close = False
        session.stop()
        assert (running.result()[0][0].to_pylist(), server.wait(30)) == ([7], 0)
