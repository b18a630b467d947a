"""Compares two engines' answers to a query."""

import math
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

Row = tuple[Any, ...]


def rows(path: Path) -> list[Row]:
    table = pa.ipc.open_file(path).read_all()
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def same_value(a: Any, b: Any) -> bool:
    if not (isinstance(a, float | Decimal | int) and isinstance(b, float | Decimal | int)):
        return a == b
    if not (isinstance(a, float) or isinstance(b, float)):
        return a == b
    # Spark rounds a decimal quotient to its type's scale, where DuckDB gives a double.
    last_digit = max((10.0 ** int(x.as_tuple().exponent) for x in (a, b) if isinstance(x, Decimal)), default=0)
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=last_digit) or (math.isnan(a) and math.isnan(b))


def same_row(a: Row, b: Row) -> bool:
    return len(a) == len(b) and all(map(same_value, a, b))


def sort_key(row: Row) -> list[tuple[bool, Any]]:
    return [
        (value is not None, round(float(value), 2) if isinstance(value, float | Decimal) else value) for value in row
    ]


def verdict(found: Path, expected: Path) -> str:
    """`same`, `reordered` (as rows that tie in ORDER BY may be) or `different`."""
    a, b = rows(found), rows(expected)
    if len(a) != len(b):
        return "different"
    if all(map(same_row, a, b)):
        return "same"
    return "reordered" if all(map(same_row, sorted(a, key=sort_key), sorted(b, key=sort_key))) else "different"
