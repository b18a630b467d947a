"""Functions that give one value for each row."""

import datetime
import decimal
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import types

from firesteel.worker.call import Batches, Call, Runner, batch_of, whole
from firesteel.worker.releases import Kind

INTEGER_BITS: dict[type, int] = {types.ByteType: 8, types.ShortType: 16, types.IntegerType: 32, types.LongType: 64}
PYTHON_TYPES: dict[type, Any] = {
    types.BooleanType: bool,
    types.FloatType: float,
    types.DoubleType: float,
    types.DecimalType: decimal.Decimal,
    types.BinaryType: bytes | bytearray,
    types.DateType: datetime.date,
    types.TimestampType: datetime.datetime,
    types.TimestampNTZType: datetime.datetime,
    types.DayTimeIntervalType: datetime.timedelta,
}


def _or_null(value: Any, data_type: types.DataType) -> Any:
    """A UDF that does not use Arrow gives NULL for a value of the wrong type, and wraps an integer that is too big."""
    if bits := INTEGER_BITS.get(type(data_type)):
        half = 1 << (bits - 1)
        return (value + half) % (2 * half) - half if type(value) is int and -(2**63) <= value < 2**63 else None
    if isinstance(data_type, types.ArrayType):
        return [_or_null(item, data_type.elementType) for item in value] if isinstance(value, list | tuple) else None
    return value if isinstance(value, PYTHON_TYPES.get(type(data_type), object)) else None


def rows(call: Call, batches: Batches) -> Batches:
    function = call.by_keyword(call.function)
    for batch in batches:
        columns = list(map(call.to_python, batch.columns, call.arguments))
        values = list(map(function, *columns)) if columns else [function() for _ in range(batch.num_rows)]
        if len(values) != batch.num_rows:
            raise RuntimeError("The function raised StopIteration.")
        if call.eval_type == Kind.SQL_BATCHED_UDF:
            values = [_or_null(value, call.returns) for value in values]
        yield batch_of([call.from_python(values, call.returns)])


def _columns(call: Call, uses_pandas: bool) -> tuple[Callable[[pa.RecordBatch], list[Any]], Callable[[Any], pa.Array]]:
    """How a vectorised function's arguments are made, and how its result is read."""
    if uses_pandas:
        return (
            lambda batch: list(map(call.to_pandas, batch.columns, call.arguments)),
            lambda result: call.from_pandas(result, call.returns),
        )
    return lambda batch: batch.columns, lambda result: whole(result).cast(call.arrow_type(call.returns))


def vectors(call: Call, batches: Batches) -> Batches:
    arguments, result = _columns(call, call.eval_type == Kind.SQL_SCALAR_PANDAS_UDF)
    function = call.by_keyword(call.function)
    return (batch_of([result(function(*arguments(batch)))]) for batch in batches)


def one_or_tuple(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def vector_iterator(call: Call, batches: Batches) -> Batches:
    arguments, result = _columns(call, call.eval_type == Kind.SQL_SCALAR_PANDAS_ITER_UDF)
    inputs: Iterator[Any] = (one_or_tuple(arguments(batch)) for batch in batches)
    return (batch_of([result(output)]) for output in call.function(inputs))


RUNNERS: dict[int, Runner] = {
    Kind.SQL_BATCHED_UDF: rows,
    Kind.SQL_ARROW_BATCHED_UDF: rows,
    Kind.SQL_SCALAR_PANDAS_UDF: vectors,
    Kind.SQL_SCALAR_ARROW_UDF: vectors,
    Kind.SQL_SCALAR_PANDAS_ITER_UDF: vector_iterator,
    Kind.SQL_SCALAR_ARROW_ITER_UDF: vector_iterator,
}
