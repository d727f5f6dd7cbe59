-- Databricks notebook source
-- What a member owed last month is carried into this month's invoice.
INSERT INTO billing.invoices
SELECT t.member_id, current_date() AS issued, sum(t.fare) + coalesce(max(b.owed), 0) AS amount
FROM rides.trips t
LEFT JOIN billing.balances b ON b.member_id = t.member_id
GROUP BY t.member_id
