select sku, on_hand, on_hand < 10 as needs_reorder from {{ source('raw', 'inventory') }}
