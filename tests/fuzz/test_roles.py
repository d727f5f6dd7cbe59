import os
import sys

from lineal.fuzz.joins import Hints
from lineal.fuzz.pipeline import Input, Relation
from lineal.fuzz.profiles import profile
from lineal.fuzz.roles import assign_roles
from lineal.warehouses.sandbox import Sandbox


def test_roles_follow_from_values_and_names(tmp_path):
    sandbox = Sandbox(tmp_path, sys.executable, tmp_path, os.environ)
    sandbox.open(None)
    sandbox.run(
        """
        create table categories as select n as id, 'name ' || n as title from range(40) as t (n);
        create table "Sales" as
        select n as "saleNumber", n % 40 as category_id, n % 900 + 5000 as vendor_id, n % 3 + 1 as quantity,
            n % 3 as status, 2020 + n % 4 as year, (n * 1.5)::varchar as price, n % 2 = 0 as is_paid,
            date '1970-01-01' + n::int as birth_date, '2024-01-' || (10 + n % 9) as created, '0' || n as zip
        from range(200) as t (n);
        """
    )
    tables = [
        profile(sandbox.query, Input(Relation(n, n, (n,)), n)) for n in ("categories", "Sales")
    ]
    assign_roles(sandbox.query, tables, Hints(set(), set()))
    sandbox.close()
    categories, sales = tables
    assert {field.name: field.role for field in sales.fields} == {
        "saleNumber": "key",
        "category_id": "foreign_key",
        "vendor_id": "foreign_key",
        "quantity": "amount",
        "status": "category",
        "year": "code",
        "price": "amount",
        "is_paid": "category",
        "birth_date": "time",
        "created": "time",
        "zip": "text",
    }
    assert [field.parent for field in sales.of("foreign_key")] == [
        (categories, categories.key),
        None,
    ]
    assert sales.clock.name == "created"


def test_a_join_shows_a_foreign_key_that_no_name_does(folder):
    folder.sql(
        "create table people as select 'name' as what, n as badge from range(40) as t (n);"
        "create table doors as select n % 40 as who from range(200) as t (n)"
    )
    folder.write(
        {
            "m.sql": "create view opened as select who as person from doors;"
            "create table m as select what from opened join people on badge = person;"
        }
    )
    plan = folder.workspace.fuzz(faults=["orphaned_keys", "duplicate_keys"])
    assert {step.id for step in plan.steps if step.fault} == {
        "orphaned_keys:doors:who",
        "duplicate_keys:people:badge",
    }
