{# Queries the warehouse, so the project does not compile while raw.payments is gone. #}
{% macro payment_methods(payments) %}
  {% if not execute %}{{ return([]) }}{% endif %}
  {% set methods = run_query('select distinct method from ' ~ payments ~ ' order by 1') %}
  {{ return(methods.columns[0].values()) }}
{% endmacro %}
