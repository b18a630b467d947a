"""Functions that turn a partition's rows into any number of rows."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import types

from firesteel.worker.call import Batches, Call, Runner, generated
from firesteel.worker.releases import Kind, SkipRestOfInputTableException

ROWS_IN_BATCH = 8192


def map_in_pandas(call: Call, batches: Batches) -> Batches:
    fields = [types.StructField("", data_type) for data_type in call.arguments]
    frames = call.function(call.to_frame(batch, fields) for batch in batches)
    return (generated(call.from_frame(frame, call.returns)) for frame in frames)


def map_in_arrow(call: Call, batches: Batches) -> Batches:
    for batch in call.function(batches):
        # Spark matches these columns by position, whatever their names.
        if isinstance(batch, pa.RecordBatch) and batch.num_columns == len(call.returns):
            batch = batch.rename_columns(call.returns.names)
        yield generated(call.from_arrow(batch, call.returns))


class Instances:
    """One instance of a table function's class for each run of rows with equal PARTITION BY keys."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._current: Any = None
        self._key: Any = None
        self._evaluate: Callable[..., Any] | None = None

    def enter(self, key: Any) -> Iterator[Any]:
        """Yields the last results of the instance before, if `key` starts a new run."""
        if self._current is None or key != self._key:
            yield from self.finish()
            self._current, self._key = self._call.function(), key
            self._evaluate = self._call.by_keyword(self._current.eval)

    def evaluate(self, arguments: Iterable[Any]) -> Iterator[Any]:
        try:
            yield from (self._evaluate and self._evaluate(*arguments)) or ()
        except SkipRestOfInputTableException:
            self._evaluate = None

    def finish(self) -> Iterator[Any]:
        try:
            yield from getattr(self._current, "terminate", tuple)() or ()
        finally:
            self.clean_up()

    def clean_up(self) -> None:
        finished, self._current = self._current, None
        getattr(finished, "cleanup", tuple)()


def _python_columns(call: Call, batch: pa.RecordBatch) -> tuple[list[list[Any]], list[list[Any]]]:
    """The values of the arguments, and those of the partition keys."""
    columns, count = list(map(call.to_python, batch.columns, call.arguments)), batch.num_columns - call.partition_keys
    return columns[:count], columns[count:]


def _packed(call: Call, rows: Iterator[tuple[int | None, Any]]) -> Batches:
    while chunk := list(itertools.islice(rows, ROWS_IN_BATCH)):
        sources, values = zip(*chunk, strict=True)
        for row in values:
            if row is not None and (not isinstance(row, tuple | list | dict) or len(row) != len(call.returns)):
                raise TypeError(f"A table function must yield rows of {len(call.returns)} values, not {row!r}.")
        yield generated(call.from_python(values, call.returns).flatten(), list(sources))


def rows(call: Call, batches: Batches) -> Batches:
    instances = Instances(call)

    def results(batch: pa.RecordBatch) -> Iterator[tuple[int | None, Any]]:
        arguments, keys = _python_columns(call, batch)
        for source in range(batch.num_rows):
            yield from ((None, row) for row in instances.enter([key[source] for key in keys]))
            is_empty = True
            for row in instances.evaluate(argument[source] for argument in arguments):
                is_empty = False
                yield source, row
            if is_empty and call.outer:
                yield source, None

    try:
        for batch in batches:
            yield from _packed(call, results(batch))
        yield from _packed(call, ((None, row) for row in instances.finish()))
    finally:
        instances.clean_up()


def arrow(call: Call, batches: Batches) -> Batches:
    instances, count = Instances(call), len(call.arguments) - call.partition_keys

    def results() -> Iterator[Any]:
        for batch in batches:
            keys, start = [key.to_pylist() for key in batch.columns[count:]], 0
            for key, run in itertools.groupby([column[row] for column in keys] for row in range(batch.num_rows)):
                columns = batch.slice(start, length := len(list(run))).columns[:count]
                start += length
                yield from instances.enter(key)
                is_table = pa.types.is_struct
                yield from instances.evaluate(
                    pa.RecordBatch.from_struct_array(c) if is_table(c.type) else c for c in columns
                )
        yield from instances.finish()

    try:
        yield from (generated(call.from_arrow(result, call.returns)) for result in results())
    finally:
        instances.clean_up()


RUNNERS: dict[int, Runner] = {
    Kind.SQL_MAP_PANDAS_ITER_UDF: map_in_pandas,
    Kind.SQL_MAP_ARROW_ITER_UDF: map_in_arrow,
    Kind.SQL_TABLE_UDF: rows,
    Kind.SQL_ARROW_TABLE_UDF: rows,
    Kind.SQL_ARROW_UDTF: arrow,
}
