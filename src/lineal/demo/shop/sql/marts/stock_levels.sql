create or replace table analytics.stock_levels as
select sku, category, sum(on_hand) as on_hand, sum(on_hand) < 60 as needs_reorder
from raw.inventory
group by all;
