{{ config(materialized='incremental', unique_key='day') }}

select ordered_on as day, count(*) as orders, sum(amount) as revenue
from {{ ref('fct_orders') }}
where status = 'completed'
{% if is_incremental() %}
    and ordered_on >= (select max(day) from {{ this }})
{% endif %}
group by ordered_on
