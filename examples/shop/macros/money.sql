{% macro from_cents(column) -%}
  ({{ column }} / 100)::decimal(12, 2)
{%- endmacro %}
