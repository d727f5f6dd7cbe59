create temp table kept_orders as
select order_id, ordered_on from analytics.stg_orders where status <> 'returned';

create or replace table analytics.daily_revenue as
select ordered_on as day, method, count(*) as orders, sum(amount) as revenue
from kept_orders
join analytics.stg_payments using (order_id)
group by all;
