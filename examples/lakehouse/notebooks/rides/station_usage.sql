-- Databricks notebook source
CREATE OR REPLACE TABLE rides.station_usage AS
SELECT s.name AS station, date(t.started) AS day, count(*) AS trips
FROM rides.trips t
JOIN rides.raw_stations s ON s.station_id = t.start_station_id
GROUP BY ALL

-- COMMAND ----------

OPTIMIZE rides.station_usage
