"""The DataFrame calls that hand whole groups or partitions to Python."""

from dataclasses import dataclass

import pandas as pd
import pytest
from pyspark.sql import functions as F
from pyspark.sql.types import StructType
from pyspark.sql.udtf import AnalyzeResult, OrderingColumn, PartitioningColumn


@pytest.fixture
def sales(spark):
    return spark.createDataFrame([(1, "x"), (1, "y"), (4, "z"), (None, "n")], "shop int, item string")


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


def test_a_group_gets_its_computed_key(sales):
    def label(key, group):
        return pd.DataFrame({"odd": [key[0]], "items": ["".join(sorted(group.item))]})

    grouped = sales.dropna().groupBy((F.col("shop") % 2).alias("odd"))
    assert rows(grouped.applyInPandas(label, "odd int, items string")) == [(0, "z"), (1, "xy")]


def test_no_keys_make_one_group_unless_there_are_no_rows(sales):
    def size(group):
        return pd.DataFrame({"n": [len(group)]})

    assert rows(sales.groupBy().applyInPandas(size, "n int")) == [(4,)]
    assert rows(sales.limit(0).groupBy().applyInPandas(size, "n int")) == []


def test_a_cogroup_pairs_null_keys_and_keeps_lone_sides(spark, sales):
    shops = spark.createDataFrame([(1,), (7,), (None,)], "id int")
    pairs = sales.groupBy("shop").cogroup(shops.groupBy("id"))
    sizes = pairs.applyInPandas(lambda a, b: pd.DataFrame({"a": [len(a)], "b": [len(b)]}), "a int, b int")
    assert rows(sizes) == [(0, 1), (1, 0), (1, 1), (2, 1)]


def test_a_filter_stays_above_a_map(sales):
    def numbered(frames):
        yield from (frame.assign(n=range(len(frame)))[["item", "n"]] for frame in frames)

    assert rows(sales.coalesce(1).mapInPandas(numbered, "item string, n int").where("item = 'z'")) == [("z", 2)]


def test_a_table_function_chooses_its_columns_and_partitions(spark, sales):
    @dataclass
    class Decision(AnalyzeResult):
        separator: str = ""

    @F.udtf
    class Joined:
        @staticmethod
        def analyze(table, separator):
            schema = StructType().add(f"all_{table.dataType.names[1]}", "string")
            keys = {"partitionBy": [PartitioningColumn("shop")], "orderBy": [OrderingColumn("item", ascending=False)]}
            return Decision(schema, separator=separator.value, **keys)

        def __init__(self, decision):
            self.separator, self.items = decision.separator, []

        def eval(self, row, separator):
            self.items.append(row.item)

        def terminate(self):
            yield (self.separator.join(self.items),)

    result = Joined(sales.asTable(), separator=F.lit("+"))
    assert (result.columns, rows(result)) == (["all_item"], [("n",), ("y+x",), ("z",)])
