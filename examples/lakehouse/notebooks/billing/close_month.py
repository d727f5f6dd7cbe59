# Databricks notebook source
dbutils.notebook.run("./invoices", 3600)
dbutils.notebook.run("./balances", 3600)
