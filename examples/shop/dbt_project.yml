name: shop
version: "1.0.0"
config-version: 2
profile: shop

vars:
  large_order: 100

models:
  shop:
    staging:
      +materialized: view
      +schema: staging
    marts:
      +materialized: table
