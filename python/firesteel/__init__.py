"""Spark SQL and PySpark without a JVM."""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

__all__ = ["session"]


def session(warehouse: str | os.PathLike[str] | None = None, conf: Mapping[str, object] | None = None) -> SparkSession:
    """Returns a new PySpark session on the engine inside this process.

    Sessions with the same `warehouse` share its catalog. The default is `spark-warehouse` in the folder where the first
    such session was made, and it is created by the first write. `conf` holds the session's first settings.
    """
    require_pyspark()
    from firesteel import embedded

    return embedded.new_session(warehouse, conf or {})


def require_pyspark() -> None:
    """Imports PySpark, which takes a while, and which the server and the SQL shell do without."""
    try:
        importlib.import_module("pyspark.sql.connect.session")
    except ImportError as missing:
        hint = "pip install 'firesteel[pyspark]', or 'pyspark[connect]' if you have PySpark already"
        raise ImportError(f"A session needs PySpark with its Connect client: {hint}. ({missing})") from missing
