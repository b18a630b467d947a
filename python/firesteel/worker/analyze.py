"""The `analyze` method of a table function, which the engine calls while it resolves a query."""

import functools
import inspect
from typing import Any

from pyspark import cloudpickle
from pyspark.sql import udtf

from firesteel.worker.call import Batches, Call, Runner, batch_of
from firesteel.worker.releases import Kind


def _order_key(column: Any) -> tuple[str, bool, bool]:
    nulls_first = column.ascending if column.overrideNullsFirst is None else column.overrideNullsFirst
    return column.name, not column.ascending, nulls_first


def analyze(call: Call, batches: Batches) -> Batches:
    """The last argument has a letter for each of the others: `t` for a table, `c` for a constant, `v` otherwise."""
    for batch in batches:
        *values, kinds = (column[0] for column in map(call.to_python, batch.columns, call.arguments))
        arguments = [
            udtf.AnalyzeArgument(data_type, value, isTable=kind == "t", isConstantExpression=kind == "c")
            for data_type, value, kind in zip(call.arguments, values, kinds, strict=False)
        ]
        result = call.by_keyword(call.function.analyze)(*arguments)
        if not isinstance(result, udtf.AnalyzeResult):
            raise TypeError(f"`analyze` must return an AnalyzeResult, not {type(result).__name__}.")
        if result.select:
            raise NotImplementedError("Firesteel does not support AnalyzeResult.select yet.")
        takes_result = bool(inspect.signature(call.function).parameters)
        command = cloudpickle.dumps(functools.partial(call.function, result) if takes_result else call.function)
        keys = [column.name for column in result.partitionBy], list(map(_order_key, result.orderBy))
        decision = (result.schema.json(), command, result.withSinglePartition, *keys)
        yield batch_of([call.from_python([decision], call.returns)])


RUNNERS: dict[int, Runner] = {Kind.ANALYZE: analyze}
