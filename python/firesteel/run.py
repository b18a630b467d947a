"""`firesteel run`: a PySpark program, unchanged, on the embedded engine."""

from __future__ import annotations

import argparse
import os
import runpy
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import firesteel

WAREHOUSE = "spark.sql.warehouse.dir"
# These choose where a session runs, which is decided already.
PLACEMENT = ("spark.master", "spark.remote", "spark.api.mode", "spark.sql.catalogImplementation", WAREHOUSE)


def take_over_builders(warehouse: str | None = None, conf: Mapping[str, str] | None = None) -> None:
    """Makes every `SparkSession.builder` give embedded sessions, whatever master or remote it is told."""
    firesteel.require_pyspark()
    from pyspark.sql import SparkSession as Classic
    from pyspark.sql.connect.session import SparkSession

    from firesteel import context, embedded

    def configure(spark: SparkSession, options: Mapping[str, Any]) -> SparkSession:
        for key, value in options.items():
            if key not in PLACEMENT and value is not None:
                _set(spark, key, value)
        return spark

    def create(builder: Any) -> SparkSession:
        options = {**(conf or {}), **builder._options}
        folder = warehouse or options.get(WAREHOUSE)
        limits = {key: value for key, value in options.items() if key == embedded.MEMORY}
        return configure(firesteel.session(folder and _local_path(folder), limits), options)

    def current() -> SparkSession | None:
        sessions = (SparkSession.getActiveSession(), SparkSession._default_session)
        return next((spark for spark in sessions if spark is not None and not spark.is_stopped), None)

    def get_or_create(builder: Any) -> SparkSession:
        with SparkSession._lock:
            spark = current()
            return create(builder) if spark is None else configure(spark, builder._options)

    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    for variable in ("SPARK_REMOTE", "MASTER"):
        os.environ.pop(variable, None)
    builders: list[Any] = [Classic.Builder, SparkSession.Builder]
    for builder in builders:
        builder.create, builder.getOrCreate = create, get_or_create
        builder.enableHiveSupport = lambda self: self
    context.install()


def _set(spark: Any, key: str, value: object) -> None:
    """As in Spark, a builder only warns of a setting that a running engine cannot change."""
    from pyspark.errors import AnalysisException

    try:
        spark.conf.set(key, value)
    except AnalysisException as fixed:
        warnings.warn(str(fixed), stacklevel=2)


def _local_path(location: str) -> str:
    return location.removeprefix("file://").removeprefix("file:")


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not KEY=VALUE")
    return key, value


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="firesteel run", allow_abbrev=False)
    parser.add_argument("--warehouse", metavar="DIR", type=os.path.abspath)
    parser.add_argument("--conf", metavar="KEY=VALUE", type=_setting, action="append", default=[])
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER)
    parser.add_argument("script", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)
    program = (options.module or []) + options.script
    if not program:
        parser.error("give a script, or -m and a module")
    if not options.module and not os.path.exists(program[0]):
        parser.error(f"{program[0]} does not exist")

    take_over_builders(options.warehouse, dict(options.conf))
    sys.argv = program
    if options.module:
        sys.path[0] = os.getcwd()
        runpy.run_module(program[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.abspath(program[0]))
        runpy.run_path(program[0], run_name="__main__")
