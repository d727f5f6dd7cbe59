version: 2

sources:
  - name: raw
    meta:
      owner: ingest@example.com
    tables:
      - name: customers
        meta:
          owner: crm@example.com
      - name: orders
        columns:
          - name: id
            tests: [unique]
      - name: payments
        columns:
          - name: order_id
            tests:
              - not_null
      - name: inventory
        identifier: stock
