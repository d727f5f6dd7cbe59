select orders.*, payments.* exclude (order_id), amount >= {{ var('large_order') }} as is_large
from {{ ref('stg_orders') }} as orders
left join {{ ref('order_payments') }} as payments using (order_id)
