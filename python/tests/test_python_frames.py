"""The DataFrame calls that hand whole groups or partitions to Python."""

import pandas as pd
import pytest
from pyspark.sql import functions as F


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
