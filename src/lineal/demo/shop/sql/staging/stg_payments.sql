create or replace table analytics.stg_payments as
select id as payment_id, order_id, method, (amount_cents / 100)::decimal(12, 2) as amount, paid_on
from raw.payments;
