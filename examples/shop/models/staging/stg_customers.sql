select id as customer_id, country_code, tier from {{ source('raw', 'customers') }}
