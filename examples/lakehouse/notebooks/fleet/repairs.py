# Databricks notebook source
spark.sparkContext._jvm.System.setProperty("user.timezone", "UTC")

tickets = spark.table("fleet.tickets").where("closed IS NULL")
tickets.write.mode("overwrite").saveAsTable("fleet.open_repairs")

# COMMAND ----------

# Each depot keeps a table of its own, and only the data says which depots there are.
for row in tickets.select("depot").distinct().collect():
    tickets.where(tickets.depot == row.depot).write.saveAsTable(f"fleet.repairs_{row.depot}")
