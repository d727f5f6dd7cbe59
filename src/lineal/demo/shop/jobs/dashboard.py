"""Render the revenue dashboard, as one HTML file that loads nothing else.

Usage: dashboard.py render|verify
"""

import math
import os
import sys
from datetime import date, timedelta
from html import escape
from pathlib import Path
from typing import Any

import duckdb

WAREHOUSE = os.environ.get("LINEAL_WAREHOUSE", "warehouse.duckdb")
# A drill must leave the real file alone.
PAGE = Path(os.environ.get("LINEAL_DRILL", ".")) / "out" / "revenue.html"

STYLE = """
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1a2130; --soft: #5d677a;
  --rule: #e1e4ea; --bar: #2f6fde }
@media (prefers-color-scheme: dark) { :root { --page: #10141c; --card: #191f2b; --ink: #e9ecf2;
  --soft: #9aa5b8; --rule: #2b3444; --bar: #6ea1f7 } }
body { max-width: 1000px; margin: 0 auto; padding: 28px 20px; background: var(--page);
  color: var(--ink); font: 15px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums }
h1 { margin: 0; font-size: 26px } h2 { margin: 0 0 12px; font-size: 15px }
p { margin: 0; color: var(--soft) } b { display: block; font-size: 26px }
.row { display: flex; flex-wrap: wrap; gap: 14px; margin-top: 14px }
section { flex: 1 1 180px; padding: 16px 18px; background: var(--card); border-radius: 10px;
  border: 1px solid var(--rule) }
.half { flex-basis: 340px } svg { display: block; width: 100% }
rect { fill: var(--bar) } rect:hover { opacity: .7 } line { stroke: var(--rule) }
text { fill: var(--soft); font-size: 13px }
"""


def query(sql: str) -> list[Any]:
    with duckdb.connect(WAREHOUSE, read_only=True) as db:
        return db.sql(sql).fetchall()


def columns(weeks: list[tuple[date, float]]) -> str:
    most = max(1, *(value for _, value in weeks))
    power = 10 ** math.floor(math.log10(most))
    tick = next(power * size for size in (0.2, 0.5, 1, 2) if power * size * 5 >= most)
    ticks, width, marks = math.ceil(most / tick), 895 / len(weeks), []
    for n in range(ticks + 1):
        y = 220 - 205 * n / ticks
        marks.append(
            f'<line x1="65" x2="960" y1="{y:.1f}" y2="{y:.1f}"/>'
            f'<text x="57" y="{y + 4:.1f}" text-anchor="end">${n * tick:,.0f}</text>'
        )
    for n, (week, value) in enumerate(weeks):
        x, height = 65 + n * width, 205 * value / (ticks * tick)
        marks.append(
            f'<rect x="{x + width * 0.15:.1f}" y="{220 - height:.1f}" width="{width * 0.7:.1f}" '
            f'height="{height:.1f}" rx="2"><title>{week:%d %b}: ${value:,.2f}</title></rect>'
        )
        if n % 4 == 0:
            middle = x + width / 2
            marks.append(f'<text x="{middle:.1f}" y="241" text-anchor="middle">{week:%d %b}</text>')
    return f'<svg viewBox="0 0 960 246">{"".join(marks)}</svg>'


def bars(rows: list[tuple[str, float]], unit: str = "") -> str:
    most, marks = max(1, *(value for _, value in rows)), []
    for n, (label, value) in enumerate(rows):
        y, length = n * 28, 290 * value / most
        marks.append(
            f'<text y="{y + 15}">{escape(label)}</text>'
            f'<rect x="84" y="{y + 2}" width="{length:.1f}" height="17" rx="2"/>'
            f'<text x="{92 + length:.1f}" y="{y + 15}">{unit}{value:,.0f}</text>'
        )
    return f'<svg viewBox="0 0 455 {len(rows) * 28}">{"".join(marks)}</svg>'


def page() -> str:
    sales = "from analytics.customer_revenue"
    ((revenue, orders, customers),) = query(
        f"select sum(revenue), sum(orders), count(distinct customer_id) {sales}"
    )
    if not revenue:
        sys.exit("analytics.customer_revenue has no revenue to show.")
    weeks = query(f"select week, sum(revenue)::double {sales} group by 1 order by 1")
    countries = query(f"select country, sum(revenue)::double {sales} group by 1 order by 2 desc, 1")
    silence = query(
        "select least((weeks_silent - 1) // 4, 5) * 4, count(*) from features.customer_value "
        "where churned is null group by 1 order by 1"
    )
    quiet = [(f"{n + 1} to {n + 4}" if n < 20 else "over 20", count) for n, count in silence]
    figures = {
        "Revenue": f"${revenue:,.2f}",
        "Orders": f"{orders:,}",
        "Customers": f"{customers:,}",
        "Revenue per order": f"${revenue / orders:,.2f}",
    }
    cards = "".join(f"<section><p>{name}</p><b>{n}</b></section>" for name, n in figures.items())
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Revenue</title><style>{STYLE}</style>
<h1>Revenue</h1>
<p>{weeks[0][0]:%d %B} to {weeks[-1][0] + timedelta(days=6):%d %B %Y}, after returns</p>
<div class="row">{cards}</div>
<div class="row"><section><h2>Revenue by week</h2>{columns(weeks)}</section></div>
<div class="row">
<section class="half"><h2>Revenue by country</h2>{bars(countries, "$")}</section>
<section class="half"><h2>Customers, by weeks since their last order</h2>{bars(quiet)}</section>
</div></html>
"""


def render() -> None:
    PAGE.parent.mkdir(exist_ok=True)
    # Whoever opens the page sees the old one or the new one, and never a part.
    draft = PAGE.with_suffix(".draft")
    draft.write_text(page(), "utf-8")
    draft.replace(PAGE)
    print(f"Wrote {PAGE.name}.")


def verify() -> None:
    """The page is current, and its total agrees with the raw orders, added up another way."""
    shown = PAGE.read_text("utf-8") if PAGE.exists() else ""
    ((cents,),) = query(
        "select coalesce(sum(amount_cents), 0) from raw.orders "
        "where status not in ('cancelled', 'returned')"
    )
    total = f"${cents / 100:,.2f}"
    if f"<b>{total}</b>" not in shown:
        sys.exit(f"The page does not show {total}, which is what raw.orders adds up to.")
    if shown != page():
        sys.exit("The page is not what the warehouse now gives.")
    print(f"It shows {total}, which is what raw.orders adds up to.")


if __name__ == "__main__":
    {"render": render, "verify": verify}.get(sys.argv[-1], lambda: sys.exit(__doc__))()
