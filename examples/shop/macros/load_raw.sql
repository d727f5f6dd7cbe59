{% macro load_raw() %}
  {% set sql %}
    create schema if not exists raw;

    create or replace table raw.customers as
    select id, ['US', 'DE', 'GB', 'FR'][1 + id % 4] as country_code,
        if(id % 5 = 0, 'plus', 'basic') as tier
    from range(1, 61) as ids (id);

    create or replace table raw.orders as
    select id, 1 + (id * 7) % 53 as customer_id, date '2025-01-01' + (id // 4)::int as ordered_on,
        if(id % 13 = 0, 'returned', 'completed') as status
    from range(1, 241) as ids (id);

    create or replace table raw.payments as
    select id, 1 + id % 240 as order_id, ['card', 'card', 'wallet', 'voucher'][1 + id % 7 % 4] as method,
        500 + (id * 731) % 9000 as amount_cents
    from range(1, 301) as ids (id);

    create or replace table raw.stock as
    select 'sku-' || id as sku, (id * 17) % 40 as on_hand from range(1, 21) as ids (id);
  {% endset %}
  {% do run_query(sql) %}
{% endmacro %}
