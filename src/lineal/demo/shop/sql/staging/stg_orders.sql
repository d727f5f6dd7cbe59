create or replace table analytics.stg_orders as
select
    order_id,
    customer_id,
    sku,
    quantity,
    (amount_cents / 100)::decimal(12, 2) as amount,
    status,
    ordered_on
from raw.orders
where status <> 'cancelled';
