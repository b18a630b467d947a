"""Random statements over columns of awkward values, from `values.txt` and `templates.txt`."""

import random
import re
from collections import defaultdict
from pathlib import Path

ROWS = 3
QUERY_SHARE = 0.04
NULL_SHARE = 0.12
PLACEHOLDER = re.compile(r"\{([\w|@]+)\}")


def _lines(name: str) -> list[str]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


VALUES = {name: (sql, values.split(" ; ")) for name, sql, values in (x.split(" | ", 2) for x in _lines("values.txt"))}
TEMPLATES: dict[str, list[str]] = defaultdict(list)
for _result, _templates in (line.split(" | ", 1) for line in _lines("templates.txt")):
    TEMPLATES[_result] += _templates.split(" ; ")
COMPARABLE = [name for name in VALUES if name != "map"]
TOP_LEVEL = [(result, template) for result, all_of in TEMPLATES.items() if result != "query" for template in all_of]


class Case:
    def __init__(self, seed: int, number: int) -> None:
        self._random = random.Random(f"{seed}/{number}")
        self._columns: list[str] = []
        self.ansi = self._random.random() < 0.5
        is_query = self._random.random() < QUERY_SHARE
        result, template = ("query", self._pick(TEMPLATES["query"])) if is_query else self._random.choice(TOP_LEVEL)
        self.is_rounded = result == "rounded"
        text = self._fill(template, self._pick(COMPARABLE), depth=0 if is_query else self._random.choice([0, 0, 1]))
        rows = ", ".join(f"({', '.join(map(self._literal, self._columns or ['int']))})" for _ in range(ROWS))
        table = f"VALUES {rows} t({', '.join(f'c{at}' for at in range(len(self._columns) or 1))})"
        self.sql = text.replace("{@}", table) if is_query else f"SELECT {text} FROM {table}"

    def _pick(self, choices: list[str]) -> str:
        return self._random.choice(choices)

    def _literal(self, kind: str) -> str:
        sql_type, values = VALUES[kind]
        return f"CAST({'NULL' if self._random.random() < NULL_SHARE else self._pick(values)} AS {sql_type})"

    def _column(self, kind: str) -> str:
        self._columns.append(kind)
        return f"c{len(self._columns) - 1}"

    def _expression(self, kind: str, depth: int) -> str:
        if depth > 0 and kind in TEMPLATES and self._random.random() < 0.6:
            return f"({self._fill(self._pick(TEMPLATES[kind]), self._pick(COMPARABLE), depth - 1)})"
        return self._literal(kind) if self._random.random() < 0.15 else self._column(kind)

    def _fill(self, template: str, same_type: str, depth: int) -> str:
        key = self._column(self._pick(COMPARABLE)) if "{K}" in template else ""
        fixed = {"@": "{@}", "K": key}

        def argument(match: re.Match[str]) -> str:
            kind = self._pick(match[1].split("|"))
            return fixed[kind] if kind in fixed else self._expression(same_type if kind == "T" else kind, depth)

        return PLACEHOLDER.sub(argument, template)
