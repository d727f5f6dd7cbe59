{% snapshot customer_tiers %}
{{ config(target_schema='history', unique_key='customer_id', strategy='check', check_cols=['tier']) }}
select customer_id, tier from {{ ref('stg_customers') }}
{% endsnapshot %}
