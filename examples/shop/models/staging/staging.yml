version: 2

models:
  - name: stg_orders
    columns:
      - name: order_id
        tests: [unique, not_null]
  - name: stg_payments
    config:
      meta:
        owner: payments@example.com
    columns:
      - name: payment_id
        tests: [unique]
