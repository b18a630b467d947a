"""Sessions, errors, large requests and results, and stopping work: embedded and served."""

import functools
import operator
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from pyspark import errors
from pyspark.sql import functions as F

import firesteel

ENDLESS = "SELECT max(hash(id)) FROM range(1000000000000000)"


def test_an_error_carries_its_class_condition_and_place(anywhere):
    with pytest.raises(errors.AnalysisException) as caught:
        anywhere.sql("SELECT nme FROM VALUES (1) AS t(name)")
    error = caught.value
    assert (error.getCondition(), error.getSqlState()) == ("UNRESOLVED_COLUMN.WITH_SUGGESTION", "42703")
    assert error.getMessageParameters() == {"objectName": "`nme`", "proposal": "`name`"}
    assert [context.fragment() for context in error.getQueryContext()] == ["nme"]


def test_a_long_message_arrives_whole(anywhere):
    with pytest.raises(errors.SparkRuntimeException, match="é" * 50_000):
        anywhere.sql("SELECT raise_error(repeat('é', 50000))").collect()


def test_sessions_keep_temporary_state_apart(anywhere):
    anywhere.range(1).createTempView("mine")
    anywhere.conf.set("my.key", "1")
    other, clone = anywhere.newSession(), anywhere.cloneSession()
    assert (other.catalog.tableExists("mine"), other.conf.get("my.key", None)) == (False, None)
    assert (clone.table("mine").count(), clone.conf.get("my.key")) == (1, "1")


def test_a_warehouse_outlives_its_sessions(tmp_path):
    with firesteel.session(tmp_path) as first:
        first.range(3).write.saveAsTable("kept")
    with firesteel.session(tmp_path) as second:
        assert second.table("kept").count() == 3


def test_a_setting_is_obeyed_or_refused(anywhere):
    anywhere.conf.set("spark.sql.ansi.enabled", False)
    assert anywhere.sql("SELECT 1 / 0").first()[0] is None
    with pytest.raises(errors.UnsupportedOperationException, match="restrictedMode"):
        anywhere.conf.set("spark.sql.restrictedMode.enabled", True)
    with pytest.raises(errors.IllegalArgumentException):
        anywhere.conf.set("spark.sql.shuffle.partitions", "many")


def test_a_dataframe_follows_a_replaced_view(anywhere):
    anywhere.range(1).createOrReplaceTempView("v")
    frame = anywhere.table("v")
    assert frame.count() == 1
    anywhere.range(2).createOrReplaceTempView("v")
    assert frame.count() == 2


def test_cached_rows_are_not_used_under_another_time_zone(spark):
    def epoch(zone):
        spark.conf.set("spark.sql.session.timeZone", zone)
        return spark.range(1).select(F.timestamp_seconds("id").cast("string"))

    assert epoch("UTC").cache().first()[0] == "1970-01-01 00:00:00"
    assert epoch("+01:00").first()[0] == "1970-01-01 01:00:00"


def test_clients_at_once_get_their_own_answers(anywhere):
    def work(number):
        with anywhere.newSession() as session:
            session.range(number).createTempView("mine")
            session.table("mine").write.saveAsTable(f"at_once_{number}")
            counts = [session.table(name).count() for name in ("mine", f"at_once_{number}")]
            session.sql(f"DROP TABLE at_once_{number}")
            return counts

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(48))) == [[number, number] for number in range(48)]


def test_many_rows_travel_both_ways(anywhere):
    table = pa.table({"n": range(300_000), "text": [f"row number {n}" for n in range(300_000)]})
    assert anywhere.createDataFrame(table).toArrow().to_pydict() == table.to_pydict()
    assert next(anywhere.range(10**15).toLocalIterator()).id == 0


def test_a_client_resumes_after_losing_its_stream(served):
    from pyspark.sql.connect import proto

    client = served.client
    request = client._execute_plan_request_with_metadata()
    request.plan.CopyFrom(served.range(2_000_000)._plan.to_proto(client))
    request.request_options.add().reattach_options.reattachable = True
    stream = client._stub.ExecutePlan(request, metadata=client._builder.metadata())
    first = next(stream)
    stream.cancel()
    ids = {"session_id": request.session_id, "operation_id": request.operation_id, "user_context": request.user_context}
    rest = list(client._stub.ReattachExecute(proto.ReattachExecuteRequest(**ids, last_response_id=first.response_id)))
    assert sum(response.arrow_batch.row_count for response in [first, *rest]) == 2_000_000
    assert rest[-1].HasField("result_complete")


def test_a_tag_interrupts_only_its_own_queries(anywhere):
    def run():
        anywhere.addTag("slow")
        anywhere.sql(ENDLESS).collect()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        while not running.done():
            assert anywhere.interruptTag("other") == []
            anywhere.interruptTag("slow")
            time.sleep(0.02)
    assert running.exception().getCondition() == "OPERATION_CANCELED"


def test_ctrl_c_stops_an_embedded_query(spark):
    frame = spark.sql(ENDLESS)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        frame.collect()
    time.sleep(0.3)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.1
    assert spark.range(2).count() == 2


def test_deep_plans_work(anywhere):
    frame = functools.reduce(lambda frame, _: frame.withColumn("id", F.col("id") + 1), range(300), anywhere.range(1))
    assert frame.first().id == 300
    condition = functools.reduce(operator.or_, [F.col("id") == n for n in range(0, 600, 20)])
    assert anywhere.range(1000).where(condition).count() == 30


def test_a_python_file_reaches_the_workers(anywhere, tmp_path):
    (tmp_path / "uploaded.py").write_text("FACTOR = 7")
    anywhere.addArtifacts(str(tmp_path / "uploaded.py"), pyfile=True)
    assert anywhere.range(1).select(F.udf(lambda _: __import__("uploaded").FACTOR, "int")("id")).first()[0] == 7


def test_streaming_is_refused_by_name(anywhere):
    with pytest.raises(errors.UnsupportedOperationException, match="streaming"):
        anywhere.readStream.format("rate").load().printSchema()
