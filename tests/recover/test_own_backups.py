"""Restoring from the user's own Parquet and CSV files."""

import gzip
from datetime import date
from decimal import Decimal

import duckdb
import pytest
from projects import WAREHOUSE, step_of

from lineal import InputError
from lineal.model.assets import Column
from lineal.warehouses.imports import bare_shape, import_file

CSV = 'id,zip,price,day,note\n1,007,1.50,2025-01-31,"a,\n""é"""\n2,,2.00,2025-02-01,""\n'
ROWS = [
    (1, "007", Decimal("1.50"), date(2025, 1, 31), 'a,\n"é"'),
    (2, None, Decimal("2.00"), date(2025, 2, 1), ""),
]
TYPES = {
    "id": "INTEGER",
    "zip": "VARCHAR",
    "price": "DECIMAL(8,2)",
    "day": "DATE",
    "note": "VARCHAR",
}


def imported(tmp_path, data):
    (tmp_path / "in").write_bytes(data if isinstance(data, bytes) else data.encode())
    shape = bare_shape(("t",), [Column(*pair) for pair in TYPES.items()])
    copy = import_file(tmp_path / "in", "in.csv", ("t",), [shape], "duckdb", tmp_path)
    cast = ", ".join(f"{name}::{type}" for name, type in TYPES.items())
    return duckdb.sql(f"select {cast} from '{copy.file}'").fetchall()


@pytest.mark.parametrize(
    "saved",
    [
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("cp1252"),
        gzip.compress(CSV.encode(), mtime=0),
        CSV.replace('"\n', '"\r\n').replace("note\n", "note\r\n"),
        CSV.replace("id,zip", " ID ,Zip") + "\n,,,,\n",
        CSV.replace("1.50", "15e-1")
        .replace("\n2,", "\n2.0,")
        .replace("2.00", "1.9999999999999998"),
        CSV.replace("note\n", "note,extra\n").replace('"\n', '",x\n'),
        "Orders, as exported\n\n" + CSV,
        'sep=;\nid;zip;price;day;note\n1;007;1,5;31.01.2025;"a,\n""é"""\n2;;2;01.02.2025;""\n',
        'note\tday\tprice\tzip\tid\t\n"a,\n""é"""\t1/31/2025\t1.5\t007\t1.0\t\n""\t2/1/2025\t2\t\t2\t',
    ],
)
def test_a_csv_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    assert imported(tmp_path, saved) == ROWS


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (CSV[:-10], "corrupt"),
        (CSV[:50], "cut short"),
        (b"\x00\x01\xff" * 99, "neither Parquet nor text"),
        (b"PAR1 and no more", "corrupt"),
        ("", "is empty"),
        ("sku,on_hand\n1,2\n", "none of the columns"),
        (CSV.replace("01-31", "01-31 00:30"), "00:30 does not fit day"),
        (CSV.replace("\n1,", "\n1.5,"), "1.5 does not fit id"),
        (CSV.replace("1.50", '"1,500"').replace("2.00", "2"), "decimals or thousands"),
        (
            CSV.replace("2025-01-31", "3/1/2025").replace("2025-02-01", "2/1/2025"),
            "day first or month first",
        ),
    ],
)
def test_a_file_that_is_broken_or_ambiguous_is_refused_with_the_cause(tmp_path, saved, said):
    with pytest.raises(InputError, match=said):
        imported(tmp_path, saved)


@pytest.mark.parametrize("scanned_before", [True, False])
def test_a_dropped_table_comes_back_from_csv(estate, scanned_before):
    estate.write({"t.csv": CSV, "lineal.toml": WAREHOUSE + '[assets."raw.t"]\nrestore = "t.csv"'})
    if scanned_before:
        estate.sql(f"create table raw.t ({', '.join(map(' '.join, TYPES.items()))})")
        estate.workspace.scan()
        estate.sql("drop table raw.t")
    assert estate.recover("raw.t").status == "succeeded"
    rows = estate.sql("select * from raw.t order by id")
    assert (rows, isinstance(rows[0][2], Decimal)) == (ROWS, scanned_before)


def test_spaces_after_commas_and_marks_between_thousands_are_not_data(tmp_path):
    saved = 'id, zip, price, day, note\n1, 007,"1,234.50", N/A, a b\n'
    assert imported(tmp_path, saved) == [(1, "007", Decimal("1234.50"), None, "a b")]


def test_a_parquet_file_keeps_the_tables_keys_and_must_be_the_one_approved(estate):
    def save(rows):
        duckdb.sql(
            f"copy (select range::double as sku from range({rows})) to '{estate.root}/stock.parquet'"
        )

    estate.sql(
        "create or replace table raw.stock (sku int primary key); insert into raw.stock values (9)"
    )
    estate.write({"lineal.toml": WAREHOUSE + '[assets.stock]\nrestore = "stock.parquet"'})
    save(4)
    plan = estate.workspace.recover("stock")
    estate.workspace.approve(plan)
    save(2)
    assert "has changed" in step_of(estate.workspace.run(plan), "stock").message
    assert estate.sql("select * from raw.stock") == [(9,)]
    assert step_of(estate.recover("stock"), "levels").rows == 2
    with pytest.raises(Exception, match=r"(?i)duplicate key"):
        estate.sql("insert into raw.stock values (1)")
