"""A function that the engine wants run, and the conversions between its values and Arrow."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import types
from pyspark.sql.pandas import types as pandas_types
from pyspark.taskcontext import TaskContext

from firesteel.worker import releases

Batches = Iterator[pa.RecordBatch]
Runner = Callable[["Call", Batches], Batches]


class Call:
    def __init__(self, description: dict[str, Any], command: bytes) -> None:
        loaded = pickle.loads(command)
        self.function: Any = loaded[0] if isinstance(loaded, tuple) else loaded
        self.eval_type: int = description["eval_type"]
        self.arguments = [field.dataType for field in types.StructType.fromJson(description["arguments"])]
        self.returns: Any = types._parse_datatype_json_value(description["returns"])
        self.partition_keys: int = description["partition_keys"]
        self.outer: bool = description["outer"]
        self._keywords: list[str | None] = description["keywords"]
        self._zone: str = description["time_zone"]
        self._binary_as_bytes: bool = description["binary_as_bytes"]
        TaskContext._getOrCreate()._partitionId = description["partition"]

    def by_keyword(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function`, taking all of its arguments by position."""
        if not any(self._keywords):
            return function
        positional = self._keywords.count(None)
        names = [name for name in self._keywords if name]
        return lambda *values: function(*values[:positional], **dict(zip(names, values[positional:], strict=True)))

    def arrow_type(self, data_type: types.DataType) -> pa.DataType:
        return releases.to_arrow_type(data_type, timezone=self._zone)

    def to_python(self, array: pa.Array, data_type: types.DataType) -> list[Any]:
        convert = releases.converter_to_python(data_type, none_on_identity=True, binary_as_bytes=self._binary_as_bytes)
        values = array.to_pylist()
        return list(map(convert, values)) if convert else values

    def from_python(self, values: Sequence[Any], data_type: types.DataType) -> pa.Array:
        if isinstance(data_type, types.StringType) and set(map(type, values)) <= {str, type(None)}:
            return pa.array(values, pa.string())
        convert = releases.converter_from_python(data_type, none_on_identity=True)
        values = list(map(convert, values)) if convert else values
        try:
            return pa.array(values, self.arrow_type(data_type))
        except pa.ArrowInvalid:
            return pa.array(values).cast(self.arrow_type(data_type))

    def to_pandas(self, array: pa.Array, data_type: types.DataType) -> Any:
        """A Series, or a DataFrame for a struct."""
        if isinstance(data_type, types.StructType):
            return self.to_frame(pa.RecordBatch.from_arrays(array.flatten(), data_type.names), data_type)
        return self._to_series(array, data_type)

    def _to_series(self, array: pa.Array, data_type: types.DataType) -> Any:
        convert = pandas_types._create_converter_to_pandas(data_type, timezone=self._zone, struct_in_pandas="dict")
        return convert(array.to_pandas(date_as_object=True, coerce_temporal_nanoseconds=True))

    def to_frame(self, batch: pa.RecordBatch, fields: Sequence[types.StructField] | types.StructType) -> Any:
        import pandas as pd

        series = (self._to_series(array, field.dataType) for array, field in zip(batch.columns, fields, strict=True))
        frame = pd.DataFrame(dict(enumerate(series)), copy=False)
        frame.columns = batch.schema.names
        return frame

    def from_pandas(self, value: Any, data_type: types.DataType) -> pa.Array:
        import pandas as pd

        if isinstance(value, pd.DataFrame) and isinstance(data_type, types.StructType):
            return pa.StructArray.from_arrays(self.from_frame(value, data_type), data_type.names)
        if not isinstance(value, pd.Series):
            raise TypeError(f"The function must return a pandas.Series, not {type(value).__name__}.")
        if isinstance(value.dtype, pd.CategoricalDtype):
            value = value.astype(object)
        series = pandas_types._create_converter_from_pandas(data_type, timezone=self._zone)(value)
        return whole(pa.Array.from_pandas(series, type=self.arrow_type(data_type)))

    def from_frame(self, frame: Any, schema: types.StructType) -> list[pa.Array]:
        """The columns of `schema`: by name, or by position if no label of the frame is a string."""
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"The function must return a pandas.DataFrame, not {type(frame).__name__}.")
        if frame.empty and frame.columns.empty:
            return [pa.array([], self.arrow_type(field.dataType)) for field in schema]
        labels = list(frame.columns)
        if not any(isinstance(label, str) for label in labels) and len(labels) == len(schema):
            labels = schema.names
        positions = _positions(labels, schema)
        return [self.from_pandas(frame.iloc[:, at], f.dataType) for at, f in zip(positions, schema, strict=True)]

    def from_arrow(self, data: pa.Table | pa.RecordBatch, schema: types.StructType) -> list[pa.Array]:
        if not isinstance(data, pa.Table | pa.RecordBatch):
            raise TypeError(f"The function must return Arrow tables or batches, not {type(data).__name__}.")
        if not data.num_rows:
            return [pa.array([], self.arrow_type(field.dataType)) for field in schema]
        positions = _positions(data.schema.names, schema)
        return [whole(data[at]).cast(self.arrow_type(f.dataType)) for at, f in zip(positions, schema, strict=True)]


def _positions(labels: list[Any], schema: types.StructType) -> list[int]:
    if labels == schema.names:
        return list(range(len(labels)))
    if set(labels) != set(schema.names):
        raise ValueError(f"The function returned the columns {labels}, but its schema has {schema.names}.")
    return [labels.index(name) for name in schema.names]


def whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def batch_of(columns: list[pa.Array]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(columns, [str(position) for position in range(len(columns))])


def generated(columns: list[pa.Array], sources: list[int | None] | None = None) -> pa.RecordBatch:
    """A generator's rows, each with the row of the latest input that it belongs to."""
    rows = len(columns[0]) if columns else 0
    return batch_of([*columns, pa.nulls(rows, pa.uint32()) if sources is None else pa.array(sources, pa.uint32())])
