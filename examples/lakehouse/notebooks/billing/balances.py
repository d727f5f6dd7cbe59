# Databricks notebook source
from delta.tables import DeltaTable

paid = spark.read.csv("s3://bikes-payments/settled", header=True)
owed = spark.table("billing.invoices").join(paid, "member_id").selectExpr("member_id", "amount - paid AS owed")

(
    DeltaTable.forName(spark, "billing.balances")
    .alias("old")
    .merge(owed.alias("new"), "old.member_id = new.member_id")
    .whenMatchedUpdateAll()
    .whenNotMatchedInsertAll()
    .execute()
)
