# Databricks notebook source
# MAGIC %run ../config

# COMMAND ----------

from bikes.tables import replace_table

trips = spark.table(f"hive_metastore.{SCHEMA}.raw_trips").where("seconds > 60")
replace_table(trips.dropDuplicates(["trip_id"]), SCHEMA, "trips")

# COMMAND ----------

print(trips.rdd.map(lambda trip: trip.seconds).mean())
