"""The uses of `spark.sparkContext` that need no RDD engine, for programs under `firesteel run`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

import pyspark
import pyspark.sql
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession


class NotSupported(AttributeError, NotImplementedError):
    """Also an `AttributeError`, so that `hasattr` and `copy` keep working."""


def _refuse(what: str) -> NoReturn:
    raise NotSupported(f"Firesteel does not support {what}: it runs DataFrames and SQL, not RDDs.")


@dataclass
class Broadcast:
    """A value that travels with the functions that use it."""

    value: Any

    def unpersist(self, blocking: bool = False) -> None:
        """Nothing is stored elsewhere."""

    destroy = unpersist


class Rows(list[Any]):
    """The result of `parallelize`. It is a list, so `createDataFrame` takes it too."""

    def __init__(self, rows: Iterable[Any], spark: SparkSession) -> None:
        super().__init__(rows)
        self._spark = spark

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> DataFrame:
        return self._spark.createDataFrame(list(self), schema)  # type: ignore[return-value]

    def collect(self) -> list[Any]:
        return list(self)

    def __getattr__(self, name: str) -> NoReturn:
        _refuse(f"RDD.{name}")


class Context:
    master = "local[*]"

    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    @property
    def appName(self) -> str | None:
        return self._spark.conf.get("spark.app.name", "pyspark-shell")

    @property
    def applicationId(self) -> str:
        return f"local-{self._spark.session_id}"

    @property
    def version(self) -> str:
        return self._spark.version

    @property
    def defaultParallelism(self) -> int:
        return os.cpu_count() or 1

    def getConf(self) -> pyspark.SparkConf:
        return pyspark.SparkConf(loadDefaults=False).setAll(list(self._spark.conf.getAll.items()))

    def broadcast(self, value: Any) -> Broadcast:
        return Broadcast(value)

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> Rows:
        return Rows(c, self._spark)

    def emptyRDD(self) -> Rows:
        return Rows([], self._spark)

    def addPyFile(self, path: str) -> None:
        self._spark.addArtifacts(path, pyfile=True)

    def stop(self) -> None:
        self._spark.stop()

    def setLogLevel(self, *_: object, **__: object) -> None:
        """These only steer the JVM's logs, web page and storage."""

    setJobDescription = setJobGroup = setLocalProperty = setCheckpointDir = setLogLevel

    def __getattr__(self, name: str) -> NoReturn:
        _refuse(f"SparkContext.{name}")


class SparkContext(Context):
    """Stands in for `pyspark.SparkContext`, in programs that make one before their session."""

    def __init__(self, master: str | None = None, appName: str | None = None, *, conf: Any = None) -> None:
        options = dict(conf.getAll() if conf else []) | ({"spark.app.name": appName} if appName else {})
        super().__init__(SparkSession.builder.config(map=options).getOrCreate())

    @classmethod
    def getOrCreate(cls, conf: Any = None) -> SparkContext:
        return cls(conf=conf)


def install() -> None:
    classic: Any = pyspark.sql.SparkSession
    classic.__new__ = lambda _, sparkContext, *__, **___: sparkContext._spark
    vars(pyspark).update(SparkContext=SparkContext)
    SparkSession.sparkContext = property(Context)  # type: ignore[attr-defined]
