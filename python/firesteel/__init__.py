"""Spark SQL and PySpark without a JVM."""

from __future__ import annotations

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
    # PySpark takes a while to import, and the command line and the UDF workers need none of it here.
    try:
        from firesteel import embedded
    except ModuleNotFoundError as missing:
        hint = f"A session needs PySpark with its Connect client, and `{missing.name}` is missing: "
        hint += "pip install 'firesteel[pyspark]', or 'pyspark[connect]' if you have PySpark already."
        raise ModuleNotFoundError(hint, name=missing.name) from missing
    return embedded.new_session(warehouse, conf or {})
