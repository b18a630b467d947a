"""PySpark sessions on the engine inside this process."""

from __future__ import annotations

import atexit
import contextlib
import copy
import os
import sys
import threading
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyspark
from pyspark.sql.connect.client import ChannelBuilder, SparkConnectClient
from pyspark.sql.connect.session import SparkSession

from firesteel import _native
from firesteel.channel import Channel, HandedOver

MEMORY = "spark.driver.memory"

_services: weakref.WeakValueDictionary[str, _native.Service] = weakref.WeakValueDictionary()
_default_service: _native.Service | None = None
_services_lock = threading.Lock()


def _service(warehouse: str | os.PathLike[str] | None, **limits: str) -> _native.Service:
    """The engine of a named warehouse lives for as long as one of its sessions does. The default one stays."""
    global _default_service
    with _services_lock:
        if warehouse is None and _default_service is not None:
            return _default_service
        path = os.path.abspath(warehouse or "spark-warehouse")
        service = _services.get(path) or _services.setdefault(path, _native.Service(path, **limits))
        if warehouse is None:
            _default_service = service
        return service


class InProcess(ChannelBuilder):
    """Connects a client to the engine in this process."""

    def __init__(self, service: _native.Service) -> None:
        if hasattr(ChannelBuilder, "default_port"):  # Before PySpark 4, every builder parses a URL.
            super().__init__("sc://localhost")  # type: ignore[arg-type]
        else:
            super().__init__()
        self._service = service

    def __deepcopy__(self, memo: dict[int, object]) -> InProcess:
        twin = copy.copy(self)
        twin._params = dict(self._params)
        return twin

    def toChannel(self) -> Any:
        return Channel(self._service)

    # The stock builder works these out again for each request.
    host = "localhost"
    userAgent = "firesteel"

    def metadata(self) -> list[tuple[str, str]]:
        return []


class Client(SparkConnectClient):
    """The stock client, without the work that only a network calls for."""

    @classmethod
    def adopt(cls, client: SparkConnectClient) -> SparkConnectClient:
        if hasattr(client, "_on_exit"):  # It frees what a server holds, and would keep every client alive until then.
            atexit.unregister(client._on_exit)
        client.__class__ = cls
        client.disable_reattachable_execute()
        client._channel.handed_over = HandedOver()
        return client

    def clone(self, *args: Any, **kwargs: Any) -> SparkConnectClient:
        return self.adopt(super().clone(*args, **kwargs))

    def newSession(self) -> SparkConnectClient:
        return self.adopt(super().newSession())

    def close(self) -> None:
        # Nothing else would end the session of a client that was dropped without `stop()`.
        if not self.is_closed:
            with contextlib.suppress(Exception):
                self.release_session()
        super().close()

    def _execute_and_fetch_as_iterator(self, *args: Any, **kwargs: Any) -> Iterator[Any]:
        slot = self._channel.handed_over
        for item in super()._execute_and_fetch_as_iterator(*args, **kwargs):
            if slot.rows is not None and isinstance(item, pa.RecordBatch):
                item, slot.rows = pa.record_batch(slot.rows), None
            yield item


def share_interpreter() -> None:
    """Has Python functions run by this interpreter, with the modules that it can import now."""
    _native.use_python(sys.executable, [os.path.abspath(entry) for entry in sys.path])


def new_session(warehouse: str | os.PathLike[str] | None, conf: Mapping[str, object]) -> SparkSession:
    # With the full `pyspark` package, this is what makes `functions` and `Window` build plans without a JVM.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    # `pyspark.testing` ends the process unless it finds a Spark home, which `pyspark-client` does not have.
    if getattr(pyspark, "is_remote_only", bool)():
        os.environ.setdefault("SPARK_HOME", os.path.dirname(pyspark.__file__))
    share_interpreter()
    service = _service(warehouse, memory=str(conf[MEMORY])) if MEMORY in conf else _service(warehouse)
    spark = SparkSession(InProcess(service))  # type: ignore[arg-type]
    SparkSession._set_default_and_active_session(spark)
    Client.adopt(spark.client)
    for key, value in conf.items():
        spark.conf.set(key, str(value).lower() if isinstance(value, bool) else str(value))
    return spark
