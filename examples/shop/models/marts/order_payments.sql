{{ config(materialized='ephemeral') }}

select
    order_id,
    {%- for method in payment_methods(source('raw', 'payments')) %}
    coalesce(sum(amount) filter (where method = '{{ method }}'), 0) as {{ method }}_amount,
    {%- endfor %}
    sum(amount) as amount
from {{ ref('stg_payments') }}
group by order_id
