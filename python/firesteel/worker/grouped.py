"""Functions of whole groups. The engine sends each group's rows as an array of structs."""

import inspect
import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from firesteel.worker.call import Batches, Call, Runner, batch_of, generated
from firesteel.worker.releases import Kind
from firesteel.worker.scalar import one_or_tuple

PANDAS_AGGREGATES = [
    Kind.SQL_GROUPED_AGG_PANDAS_UDF,
    Kind.SQL_WINDOW_AGG_PANDAS_UDF,
    Kind.SQL_GROUPED_AGG_PANDAS_ITER_UDF,
]
ARROW_AGGREGATES = [Kind.SQL_GROUPED_AGG_ARROW_UDF, Kind.SQL_WINDOW_AGG_ARROW_UDF, Kind.SQL_GROUPED_AGG_ARROW_ITER_UDF]
PANDAS_MAPS = [Kind.SQL_GROUPED_MAP_PANDAS_UDF, Kind.SQL_COGROUPED_MAP_PANDAS_UDF, Kind.SQL_GROUPED_MAP_PANDAS_ITER_UDF]
ARROW_MAPS = [Kind.SQL_GROUPED_MAP_ARROW_UDF, Kind.SQL_COGROUPED_MAP_ARROW_UDF, Kind.SQL_GROUPED_MAP_ARROW_ITER_UDF]
TAKE_ITERATORS = [
    Kind.SQL_GROUPED_AGG_PANDAS_ITER_UDF,
    Kind.SQL_GROUPED_AGG_ARROW_ITER_UDF,
    Kind.SQL_GROUPED_MAP_PANDAS_ITER_UDF,
    Kind.SQL_GROUPED_MAP_ARROW_ITER_UDF,
]


def _groups(lists: pa.ListArray) -> Iterator[pa.RecordBatch]:
    rows, offsets = pa.RecordBatch.from_struct_array(lists.values), lists.offsets.to_pylist()
    return (rows.slice(start, end - start) for start, end in itertools.pairwise(offsets))


def _row_type(call: Call, argument: int) -> Any:
    list_type: Any = call.arguments[argument]
    return list_type.elementType


def aggregate(call: Call, batches: Batches) -> Batches:
    uses_pandas, function = call.eval_type in PANDAS_AGGREGATES, call.by_keyword(call.function)
    argument_types = [field.dataType for field in _row_type(call, 0)]

    def value(group: pa.RecordBatch) -> Any:
        columns = list(map(call.to_pandas, group.columns, argument_types)) if uses_pandas else group.columns
        return call.function(iter([one_or_tuple(columns)])) if call.eval_type in TAKE_ITERATORS else function(*columns)

    for batch in batches:
        values = [value(group) for group in _groups(batch[0])]
        if uses_pandas:
            import pandas as pd

            yield batch_of([call.from_pandas(pd.Series(values, dtype=object), call.returns)])
        else:
            plain = [value.as_py() if isinstance(value, pa.Scalar) else value for value in values]
            yield batch_of([pa.array(plain, call.arrow_type(call.returns))])


def apply(call: Call, batches: Batches) -> Batches:
    """`applyInPandas` and `applyInArrow`, over one side or, in a cogroup, two."""
    uses_pandas, iterates = call.eval_type in PANDAS_MAPS, call.eval_type in TAKE_ITERATORS
    takes_key = len(inspect.getfullargspec(call.function).args) - inspect.ismethod(call.function) == len(call.arguments)
    read = call.from_frame if uses_pandas else call.from_arrow

    def side(argument: int, group: pa.RecordBatch) -> Any:
        if uses_pandas:
            frame = call.to_frame(group, _row_type(call, argument))
            return iter([frame]) if iterates else frame
        return iter([group]) if iterates else pa.Table.from_batches([group])

    def keys(struct: pa.StructArray) -> list[tuple[Any, ...]]:
        columns = [c for _, c in call.to_pandas(struct, call.arguments[0]).items()] if uses_pandas else struct.flatten()
        return [tuple(column[row] for column in columns) for row in range(len(struct))]

    for batch in batches:
        results = []
        group_keys = keys(batch[0]) if takes_key else []
        for row, groups in enumerate(zip(*map(_groups, batch.columns[1:]), strict=True)):
            sides = [side(argument, group) for argument, group in enumerate(groups, start=1)]
            result = call.function(group_keys[row], *sides) if takes_key else call.function(*sides)
            results += [generated(read(part, call.returns)) for part in (result if iterates else [result])]
        if results:
            yield pa.concat_batches(results)


RUNNERS: dict[int, Runner] = {
    **dict.fromkeys(PANDAS_AGGREGATES + ARROW_AGGREGATES, aggregate),
    **dict.fromkeys(PANDAS_MAPS + ARROW_MAPS, apply),
}
