{% macro drop_marts() %}
  {% for table in ['fct_orders', 'customers', 'daily_revenue'] %}
    {% do run_query('drop table if exists ' ~ target.schema ~ '.' ~ table) %}
  {% endfor %}
{% endmacro %}
