# Databricks notebook source
weather = spark.read.csv("dbfs:/FileStore/weather.csv", header=True)
spark.table("rides.trips").join(weather, "day").write.saveAsTable("scratch.rainy_trips")

# COMMAND ----------

# MAGIC %scala
# MAGIC spark.table("scratch.rainy_trips").describe().show()

# COMMAND ----------

print "written for Python 2"
