"""The format of `cases/*.sql`: statements, each followed by Spark's answer in `-->` lines.

A statement ends with a line that ends in `;`. Its answer is the schema and the rows cast to STRING, or the error
condition. Rows are sorted unless a `-- ordered` line comes before the statement.
"""

from dataclasses import dataclass, field

ANSWER = "--> "
SETTINGS = {"spark.sql.session.timeZone": "UTC"}


@dataclass
class Case:
    lines: list = field(default_factory=list)
    answer: list = field(default_factory=list)

    @property
    def is_complete(self):
        return bool(self.lines) and self.lines[-1].endswith(";") and not self.lines[-1].startswith("--")

    @property
    def sql(self):
        return "\n".join(line for line in self.lines if not line.startswith("--")).strip().removesuffix(";")


def read(path):
    cases = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(ANSWER.strip()):
            cases[-1].answer.append(line.removeprefix(ANSWER.strip()).removeprefix(" "))
            continue
        if not cases or cases[-1].is_complete:
            cases.append(Case())
        cases[-1].lines.append(line)
    return [case for case in cases if case.is_complete]


def write(path, cases):
    lines = [line for case in cases for line in case.lines + [(ANSWER + row).rstrip() for row in case.answer]]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def answer(spark, case):
    from pyspark.errors import PySparkException

    try:
        result = spark.sql(case.sql)
        if not result.columns:
            return []
        names = [f"c{position}" for position in range(len(result.columns))]
        rows = result.toDF(*names).selectExpr(*(f"CAST({name} AS STRING)" for name in names)).collect()
    except PySparkException as error:
        return [f"error: {error.getCondition()}"]
    header = [f"{f.name}: {f.dataType.simpleString()}{'' if f.nullable else ' not null'}" for f in result.schema]
    lines = [_line(row) for row in rows]
    return [_line(header), *(lines if "-- ordered" in case.lines else sorted(lines))]


def _line(cells):
    text = " | ".join("NULL" if cell is None else cell for cell in cells)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text).rstrip()
