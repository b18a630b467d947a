"""What differs between the releases of PySpark from 3.5 on."""

import importlib
import importlib.util
import inspect
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from pyspark.sql import udtf
from pyspark.sql.pandas import types as pandas_types


class Kind(IntEnum):
    """The protocol's numbers for the ways of handing rows to a function. An older PySpark names only some."""

    ANALYZE = -1  # The engine's own.
    SQL_BATCHED_UDF = 100
    SQL_ARROW_BATCHED_UDF = 101
    SQL_SCALAR_PANDAS_UDF = 200
    SQL_GROUPED_MAP_PANDAS_UDF = 201
    SQL_GROUPED_AGG_PANDAS_UDF = 202
    SQL_WINDOW_AGG_PANDAS_UDF = 203
    SQL_SCALAR_PANDAS_ITER_UDF = 204
    SQL_MAP_PANDAS_ITER_UDF = 205
    SQL_COGROUPED_MAP_PANDAS_UDF = 206
    SQL_MAP_ARROW_ITER_UDF = 207
    SQL_GROUPED_MAP_ARROW_UDF = 209
    SQL_COGROUPED_MAP_ARROW_UDF = 210
    SQL_GROUPED_MAP_ARROW_ITER_UDF = 215
    SQL_GROUPED_MAP_PANDAS_ITER_UDF = 216
    SQL_GROUPED_AGG_PANDAS_ITER_UDF = 217
    SQL_SCALAR_ARROW_UDF = 250
    SQL_SCALAR_ARROW_ITER_UDF = 251
    SQL_GROUPED_AGG_ARROW_UDF = 252
    SQL_WINDOW_AGG_ARROW_UDF = 253
    SQL_GROUPED_AGG_ARROW_ITER_UDF = 254
    SQL_TABLE_UDF = 300
    SQL_ARROW_TABLE_UDF = 301
    SQL_ARROW_UDTF = 302


def _with_known_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, without the keyword arguments that it gained in a later release."""
    known = inspect.signature(function).parameters
    return lambda *values, **options: function(*values, **{key: options[key] for key in options if key in known})


_conversion = importlib.import_module(
    "pyspark.sql.conversion" if importlib.util.find_spec("pyspark.sql.conversion") else "pyspark.sql.connect.conversion"
)
converter_to_python = _with_known_options(_conversion.ArrowTableToRowsConversion._create_converter)
converter_from_python = _with_known_options(_conversion.LocalDataToArrowConversion._create_converter)
to_arrow_type = _with_known_options(pandas_types.to_arrow_type)
# An empty tuple catches nothing.
SkipRestOfInputTableException: Any = getattr(udtf, "SkipRestOfInputTableException", ())
