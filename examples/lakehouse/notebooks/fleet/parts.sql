-- Databricks notebook source
CREATE OR REPLACE VIEW fleet.parts_needed AS
SELECT part, count(*) AS needed FROM fleet.open_repairs GROUP BY part
