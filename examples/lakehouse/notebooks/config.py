# Databricks notebook source
dbutils.widgets.text("schema", "rides_dev")

SCHEMA = dbutils.widgets.get("schema")
LANDING = "/mnt/landing"
