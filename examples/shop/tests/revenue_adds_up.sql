with daily as (select sum(revenue) as total from {{ ref('daily_revenue') }}),
orders as (select sum(amount) as total from {{ ref('fct_orders') }} where status = 'completed')
select * from daily, orders where daily.total <> orders.total
