-- One row for each customer and each week in which they ordered.
create or replace table analytics.customer_revenue as
select
    customers.id as customer_id,
    customers.country,
    date_trunc('week', orders.ordered_on)::date as week,
    count(distinct orders.order_id) as orders,
    coalesce(sum(orders.amount) filter (where orders.status <> 'returned'), 0) as revenue
from analytics.stg_orders as orders
join raw.customers as customers on customers.id = orders.customer_id
group by all;
