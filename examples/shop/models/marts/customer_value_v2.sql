select customer_id, region, count(order_id) as orders, coalesce(sum(amount), 0) as revenue
from {{ ref('dim_customers') }}
left join {{ ref('fct_orders') }} using (customer_id)
group by customer_id, region
