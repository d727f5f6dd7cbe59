"""Made-up businesses whose raw data can be had as of any day, for judging written tests."""

import csv
import math
from datetime import date, datetime, time, timedelta
from random import Random

import duckdb

RIDES = {
    "sql/trips.sql": """
        create or replace view trips as
        select rides.* exclude (fare_cents), fare_cents / 100 as fare, riders.city, riders.email
        from raw.rides left join raw.riders on riders.id = rides.rider_id;
    """,
    "sql/takings.sql": """
        create or replace table takings as
        select started_at::date as day, city, count(*) as trips, sum(fare) as fares
        from trips where state <> 'cancelled' group by all;
    """,
    "sql/ratings.sql": """
        create or replace table ratings as
        select ride_id, stars, comment, rated_on, fare from raw.reviews
        join trips on trips.id = reviews.ride_id;
    """,
    "sql/riders.sql": "create or replace table people as select * from raw.riders;",
}
_TYPES = {
    "riders": "id int, email varchar, city varchar, is_business boolean, joined_on date",
    "rides": "id bigint, rider_id int, started_at timestamp, ended_at timestamp, km double, "
    "fare_cents int, tip decimal(8, 2), state varchar",
    "reviews": "id varchar, ride_id bigint, stars int, comment varchar, rated_on date",
}
_WORDS = ["late", "clean", "friendly", "quick", "noisy", "smooth", "rude", "cheap"]


def load_rides(database, days, *, seed=0, per_day=40, first=date(2024, 3, 1)):
    """Each day has a generator of its own, so more days leave the earlier ones as they were."""
    rows = {name: [] for name in _TYPES}
    riders, rides, reviews = rows.values()
    for number in range(days):
        random, day = Random(f"{seed} {number}"), first + timedelta(number)
        usual = per_day * (1 + number / 200) * (0.6 if day.weekday() > 4 else 1)
        for _ in range(_poisson(random, usual / 8) + 20 * (number == 0)):
            city = random.choices(["Lyon", "Porto", "Graz", "Turku"], [50, 30, 15, 5])[0]
            email = f"{random.choice(_WORDS)}{len(riders)}@example.com"
            riders.append((len(riders) + 1, email, city, random.random() < 0.3, day))
        for hour in sorted(random.uniform(6, 23) for _ in range(_poisson(random, usual))):
            start = datetime.combine(day, time()) + timedelta(seconds=int(hour * 3600))
            km = round(random.lognormvariate(1.4, 0.7), 2)
            state = random.choices(["done", "cancelled", "disputed"], [90, 9.5, 0.5])[0]
            end = None if state == "cancelled" else start + timedelta(minutes=int(3 + km * 2.5))
            tip = round(random.expovariate(0.5), 2) if random.random() < 0.4 else 0
            rider = random.randint(1, len(riders))
            rides.append((len(rides) + 1, rider, start, end, km, int(300 + km * 140), tip, state))
            if random.random() < 0.3:
                words = " ".join(random.sample(_WORDS, random.randint(1, 4)))
                comment = words if random.random() < 0.5 else None
                id = f"{random.getrandbits(64):016x}"
                reviews.append((id, len(rides), random.randint(1, 5), comment, day))
    with duckdb.connect(database) as connection:
        connection.execute("create schema if not exists raw")
        for name, columns in _TYPES.items():
            file = database.with_name(f"{name}.csv")
            with file.open("w", newline="") as out:
                csv.writer(out).writerows(rows[name])
            connection.execute(f"create or replace table raw.{name} ({columns})")
            connection.execute(f"copy raw.{name} from '{file}' (header false)")
            file.unlink()


def _poisson(random, mean):
    count, product = 0, random.random()
    while product > math.exp(-mean):
        count, product = count + 1, product * random.random()
    return count
