create or replace table features.customer_value as
select
    customer_id,
    orders,
    revenue,
    max(last_order_on) over () - last_order_on as days_since_last_order,
    percent_rank() over (order by revenue) as revenue_rank
from analytics.customer_revenue;
