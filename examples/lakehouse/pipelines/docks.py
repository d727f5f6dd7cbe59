# Databricks notebook source
import dlt


@dlt.table
def readings():
    stream = spark.readStream.format("cloudFiles").option("cloudFiles.format", "json")
    return stream.load("/Volumes/main/landing/docks")


@dlt.table
@dlt.expect_or_drop("has_a_dock", "dock_id IS NOT NULL")
def faults():
    return dlt.read("readings").where("status <> 'ok'")
