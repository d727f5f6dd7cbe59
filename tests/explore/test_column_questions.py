import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

FILES = {
    "raw.sql": "create table raw.orders (id int, amount int, status text, note text);\n"
    "create table raw.people (id int, name text)",
    "staging.sql": """\
        create view stg.orders as
        with cleaned as (
            select id, status, note,
                   amount  -- in cents
                     / 100 as euros
            from raw.orders
        )
        select * from cleaned""",
    "marts.sql": """\
        create table mart.revenue as
        select count(*) as orders,
               round(sum(euros), 2) as total
        from stg.orders
        where id > 0 and status = 'paid';
        create table mart.notes as select id, note from stg.orders;
        create table mart.people as select name from raw.people""",
    "reports/total.sql": "select total from mart.revenue",
    "reports/count.sql": "select orders from mart.revenue",
    "lineal.toml": '[assets.board]\nkind = "dashboard"\nneeds = ["mart.revenue"]\n'
    '[assets.wall]\nkind = "dashboard"\nneeds = ["mart.notes"]',
}


@pytest.fixture
def estate(folder):
    folder.write(FILES)
    assert folder.workspace.scan().findings == ()
    return folder


def reached(lineal, folder, *words):
    assets = lineal(folder, *words, "--json").json["assets"]
    return {asset["name"]: (asset["depth"], asset["columns"]) for asset in assets}


def test_impact_lists_only_what_a_column_reaches(estate, lineal):
    assert reached(lineal, estate, "impact", "raw.orders.AMOUNT") == {
        "stg.orders": (1, ["euros"]),
        "mart.revenue": (2, ["total"]),
        "board": (3, []),
        "reports/total.sql": (3, []),
    }
    assert reached(lineal, estate, "impact", "raw.people.id") == {}


def test_a_filter_reaches_every_column_and_all_that_follows(estate, lineal):
    assert reached(lineal, estate, "impact", "raw.orders.status") == {
        "stg.orders": (1, ["status"]),
        "mart.revenue": (2, ["orders", "total"]),
        "board": (3, []),
        "reports/count.sql": (3, []),
        "reports/total.sql": (3, []),
    }


def test_depth_cuts_the_walk_and_says_so(estate, lineal):
    answer = lineal(estate, "impact", "raw.orders.amount", "--depth", "1", "--json").json
    assert ([a["name"] for a in answer["assets"]], answer["truncated"]) == (["stg.orders"], True)


def test_trace_gives_each_hop_its_expression_file_and_line(estate, lineal):
    hops = lineal(estate, "trace", "revenue.total", "--json").json["hops"]
    keys = "source", "source_column", "target_column", "kind", "expression", "file", "line"
    assert {tuple(hop[key] for key in keys) for hop in hops} == {
        ("stg.orders", "euros", "total", "direct", "round(sum(euros), 2) as total", "marts.sql", 3),
        ("raw.orders", "amount", "euros", "direct", "amount / 100 as euros", "staging.sql", 4),
        ("stg.orders", "id", None, "indirect", "where id > 0", "marts.sql", 5),
        ("stg.orders", "status", None, "indirect", "where status = 'paid'", "marts.sql", 5),
        ("raw.orders", "id", "id", "direct", "id", "staging.sql", 3),
        ("raw.orders", "status", "status", "direct", "status", "staging.sql", 3),
    }


def test_trace_is_a_tree_of_values_and_then_of_rows(estate, lineal):
    assert lineal(estate, "trace", "revenue.total").out.splitlines()[:12] == [
        "2 assets are upstream of mart.revenue.total.",
        "",
        "mart.revenue.total",
        "└─ stg.orders.euros  marts.sql:3",
        "   │  round(sum(euros), 2) as total",
        "   └─ raw.orders.amount  staging.sql:4",
        "         amount / 100 as euros",
        "",
        "The rows of mart.revenue",
        "├─ stg.orders.id  marts.sql:5",
        "│  │  where id > 0",
        "│  └─ raw.orders.id  staging.sql:3",
    ]


def test_steps_through_ctes_are_shown_in_order(folder):
    folder.write(
        {
            "a.sql": "create table t as with a as (select n + 1 as m from r), b as (select m from a)\nselect m * 2 as v from b"
        }
    )
    folder.workspace.scan()
    (hop,) = folder.workspace.trace("t.v").hops
    assert (hop.expression, hop.origin.line) == ("n + 1 as m → m * 2 as v", 1)


def test_a_count_is_traced_to_the_filters_of_its_input(folder, lineal):
    folder.write(
        {
            "a.sql": "create table a as select k from r where n > 0; create table b as select count(*) as c from a, o"
        }
    )
    folder.workspace.scan()
    assert reached(lineal, folder, "trace", "b.c") == {"a": (1, []), "o": (1, []), "r": (2, ["n"])}
    assert reached(lineal, folder, "impact", "r.n")["b"] == (2, ["c"])


def test_a_star_with_no_schema_passes_columns_by_name(folder, lineal):
    folder.write(
        {
            "a.sql": "create table a as select *, 1 as one from r; create table b as select x, y, one from a"
        }
    )
    (finding,) = folder.workspace.scan().findings
    assert (finding.code, "the columns of r are not known" in finding.message) == (
        "unresolved",
        True,
    )
    assert reached(lineal, folder, "impact", "r.x") == {"a": (1, ["x"]), "b": (2, ["x"])}
    assert reached(lineal, folder, "trace", "b.y") == {"a": (1, ["y"]), "r": (2, ["y"])}
    assert reached(lineal, folder, "trace", "b.one") == {"a": (1, ["one"])}


def test_what_is_in_doubt_is_followed_by_table(folder, lineal):
    folder.write({"a.sql": "create table a as select x from r, q"})
    folder.workspace.scan()
    answer = lineal(folder, "impact", "q.x", "--json").json
    assert [(a["name"], a["whole"]) for a in answer["assets"]] == [("a", True)]
    assert [hop["kind"] for hop in answer["hops"]] == ["table"]
    assert "x could come from more than one input" in answer["findings"][0]["message"]


def test_a_misspelt_column_gets_a_suggestion(estate, lineal):
    result = lineal(estate, "impact", "raw.orders.amuont")
    assert (result.status, "Did you mean amount?" in result.err) == (2, True)


def test_a_long_scan_shows_a_bar_in_a_terminal_only(folder, lineal):
    folder.write(
        {
            f"{n}.sql": f"create table t{n} as select {'k + ' * 300} 1 as k from r"
            for n in range(200)
        }
    )
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "lineal", "scan", "--json", "--dialect", "duckdb"]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=folder.root, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as scan:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert json.load(scan.stdout)["findings"] == []
    os.close(screen)
    assert b"Reading SQL" in shown
    assert lineal(folder, "scan", "--dialect", "postgres").err == ""


@pytest.mark.parametrize(
    ("change", "source", "column"),
    [
        ("insert into s by name select * from q", "q.one", "one"),
        ("alter table s alter a type int", "r.a", "a"),
        ("alter table s rename a to c", "r.a", "c"),
    ],
)
def test_a_star_with_no_schema_is_followed_through_later_changes(
    folder, lineal, change, source, column
):
    folder.write(
        {
            "a.sql": f"create table s as select *, 1 as one from r; {change}; create table u as select {column} from s"
        }
    )
    folder.workspace.scan(dialect="duckdb")
    table, _, name = source.partition(".")
    assert reached(lineal, folder, "impact", source)["u"] == (2, [column])
    assert reached(lineal, folder, "trace", f"u.{column}")[table] == (2, [name])
