"""Make up a shop's raw data. The same seed gives the same files."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from random import Random

_FIRST_DAY = date(2025, 1, 6)
# Whole weeks, from a Monday.
_DAYS = 182
_CUSTOMERS = 600
_COUNTRIES = {"US": 40, "DE": 18, "GB": 17, "FR": 13, "NL": 7, "SE": 5}
_STATUSES = {"completed": 86, "shipped": 6, "returned": 5, "cancelled": 3}
_GOODS = {"beans": 1400, "grinder": 6900, "kettle": 4500, "filters": 600, "mug": 1200}


def write_raw_data(folder: Path, seed: int) -> None:
    random = Random(seed)

    def pick(weights: dict[str, int]) -> str:
        return random.choices(list(weights), list(weights.values()))[0]

    def write(name: str, header: str, rows: Iterable[Sequence[object]]) -> None:
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])

    goods = [(f"{name}-{size}", name, price) for name, price in _GOODS.items() for size in "SML"]
    joined = sorted(random.randrange(_DAYS - 20) for _ in range(_CUSTOMERS))
    placed = sorted(
        (day, id) for id, first in enumerate(joined, 1) for day in _visits(random, first)
    )
    orders = []
    for id, (day, customer) in enumerate(placed, 1):
        sku, _, price = random.choice(goods)
        quantity, status = random.choice((1, 1, 1, 2, 2, 3)), pick(_STATUSES)
        orders.append((id, customer, sku, quantity, price * quantity, status, _day(day)))

    folder.mkdir()
    customers = ((id, pick(_COUNTRIES), _day(day)) for id, day in enumerate(joined, 1))
    write("customers", "id country signed_up_on", customers)
    write("orders", "order_id customer_id sku quantity amount_cents status ordered_on", orders)
    stock = (
        (sku, category, depot, random.randrange(120))
        for sku, category, _ in goods
        for depot in ("north", "south")
    )
    write("inventory", "sku category depot on_hand", stock)


def _visits(random: Random, first: int) -> Iterator[int]:
    """A few customers buy often, and most rarely. Sooner or later each leaves, without a word."""
    days_between = 18 / min(random.paretovariate(2), 6)
    day, gone = float(first), min(first + 1 + random.expovariate(1 / 130), _DAYS)
    while day < gone:
        yield int(day)
        day += random.expovariate(1 / days_between)


def _day(number: int) -> date:
    return _FIRST_DAY + timedelta(days=number)
