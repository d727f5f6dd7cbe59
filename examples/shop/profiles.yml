shop:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: shop.duckdb
      schema: analytics
      threads: 4
    prod:
      type: duckdb
      path: "{{ env_var('SHOP_DATABASE', 'shop_prod.duckdb') }}"
      schema: analytics
      threads: 4
