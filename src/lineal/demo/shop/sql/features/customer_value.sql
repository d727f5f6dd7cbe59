-- Each customer twice: as they were eight weeks ago, to learn from, and as they are now, to score.
-- Only `churned` looks past `as_of`.
create or replace table features.customer_value as
with moments as (
    select max(week) + 7 - 56 as as_of, true as is_past from analytics.customer_revenue
    union all
    select max(week) + 7, false from analytics.customer_revenue
)
select
    customer_id,
    as_of,
    sum(orders) filter (where week < as_of)::integer as orders,
    sum(revenue) filter (where week < as_of) as revenue,
    (as_of - min(week)) // 7 as weeks_known,
    (as_of - max(week) filter (where week < as_of)) // 7 as weeks_silent,
    case when is_past then max(week) < as_of end as churned
from analytics.customer_revenue
cross join moments
group by customer_id, as_of, is_past
having min(week) < as_of;
