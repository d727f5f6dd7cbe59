version: 2

groups:
  - name: finance
    owner:
      email: finance@example.com

models:
  - name: fct_orders
    description: One row for each order, with what was paid for it.
    config:
      group: finance
      tags: [revenue]
    columns:
      - name: order_id
        tests: [unique, not_null]
      - name: customer_id
        tests:
          - relationships:
              to: ref('dim_customers')
              field: customer_id
      - name: amount
        tests:
          - not_null:
              config:
                where: status = 'completed'
                warn_if: ">0"
                error_if: ">5"
  - name: daily_revenue
    config:
      group: finance
  - name: dim_customers
    columns:
      - name: customer_id
        tests: [unique]
      - name: tier
        tests:
          - accepted_values:
              values: [basic, plus]
              config:
                severity: warn
  - name: customer_value
    latest_version: 2
    config:
      meta:
        owner: growth@example.com
    versions:
      - v: 1
      - v: 2

exposures:
  - name: revenue_dashboard
    type: dashboard
    owner:
      name: Finance analytics
      email: reporting@example.com
    depends_on:
      - ref('daily_revenue')
      - ref('customer_value')
