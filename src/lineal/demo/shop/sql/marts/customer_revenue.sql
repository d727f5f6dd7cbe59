create or replace table analytics.customer_revenue as
select
    customers.id as customer_id,
    customers.country,
    count(*) as orders,
    coalesce(sum(orders.amount) filter (where orders.status <> 'returned'), 0) as revenue,
    max(orders.ordered_on) as last_order_on
from analytics.stg_orders as orders
join raw.customers as customers on customers.id = orders.customer_id
group by all;
