{{ config(alias='customers') }}

select customer_id, country, region, tier
from {{ ref('stg_customers') }}
join {{ ref('countries') }} using (country_code)
