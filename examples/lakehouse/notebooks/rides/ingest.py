# Databricks notebook source
# MAGIC %md
# MAGIC Load what the docks and the app dropped overnight.

# COMMAND ----------

# MAGIC %run ../config

# COMMAND ----------

from bikes.tables import replace_table

for name in ["trips", "stations"]:
    replace_table(spark.read.json(f"{LANDING}/{name}"), SCHEMA, f"raw_{name}")
