"""An ordinary PySpark program. Run it with `firesteel run examples/demo.py`."""

from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.master("local[*]").appName("demo").getOrCreate()

people = spark.read.csv(str(Path(__file__).with_name("people.csv")), header=True, inferSchema=True)
cities = (
    people.groupBy("city")
    .agg(F.count("*").alias("people"), F.round(F.sum("spent"), 2).alias("spent"))
    .where(F.col("city") != "Pune")
    .orderBy("city")
)
cities.show()
cities.explain(True)
