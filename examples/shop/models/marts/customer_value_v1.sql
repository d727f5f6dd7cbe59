select customer_id, sum(amount) as revenue from {{ ref('fct_orders') }} group by customer_id
