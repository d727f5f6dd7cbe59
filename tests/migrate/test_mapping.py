"""What a mapping says has moved, and the ways in which people save one."""

import pytest
from graphs import sketch

ESTATE = """
    hive_metastore.sales.raw -reads- notebook:clean -writes- sales.clean -reads- notebook:join
    crm.people -reads- join -writes- /mnt/stage -reads- notebook:last -writes- sales.gold
    last -uses- task:j/t -uses- job:j
"""
TWO = {"hive_metastore.sales.raw": "main.shop.raw", "sales.clean": "main.shop.clean"}


@pytest.fixture
def mapped(migrate, folder):
    def run(csv, text=ESTATE, **fields):
        folder.write({"map.csv": csv if isinstance(csv, bytes) else csv.encode()})
        return migrate(text, "--mapping", "map.csv", **fields)

    return run


def standing(found):
    return {
        name: " ".join([one["status"], *one["blocked_by"]]) for name, one in found["assets"].items()
    }


def test_an_asset_is_blocked_by_the_nearest_tables_that_have_not_moved(mapped):
    found = mapped("old,new\nsales.raw,main.shop.raw\n")
    held = "blocked crm.people sales.clean"
    assert standing(found) == {
        "hive_metastore.sales.raw": "moved",
        **dict.fromkeys(("crm.people", "clean", "sales.clean"), "ready"),
        **dict.fromkeys(("join", "/mnt/stage", "last", "sales.gold", "j/t", "j"), held),
    }
    assert found["assets"]["clean"]["failures"] == [
        {
            "code": "moved",
            "message": "hive_metastore.sales.raw has moved. Name main.shop.raw instead.",
            "file": "sketch",
            "line": 1,
        }
    ]


@pytest.mark.parametrize(
    "csv",
    [
        "sales.raw,main.shop.raw\nhive_metastore.sales.clean,main.shop.clean",
        "Source Table;Target Table;Owner\r\n sales.raw ; main.shop.raw ;ana\r\n;;\r\nSALES.Clean;main.shop.clean;bo\r\n",
        "Our plan, 2026\n\ntarget\tsource\nmain.shop.raw\t`sales`.`raw`\nmain.shop.clean\tspark_catalog.sales.clean\n",
        "sales.raw,main.shop.raw,ask Ana\nsales.clean,main.shop.clean,\n",
        "# moved so far\nsales.raw,main.shop.raw,\nsales.clean,main.shop.clean,\ncrm.people,,\n",
        "workspace_name,catalog_name,src_schema,dst_schema,src_table,dst_table\nw,main,sales,shop,raw,raw\nw,main,sales,shop,clean,clean\nw,main,crm,crm,people,\n",
        "sourceCatalog,sourceSchema,sourceTable,targetCatalog,targetSchema\nhive_metastore,sales,raw,main,shop\nhive_metastore,sales,clean,main,shop\n",
        "database,table,new name\nsales,raw,main.shop.raw\nsales,clean,main.shop.clean\ncrm,people,TBD\n",
        "Hive table,Unity Catalog table\nsales.raw,main.shop.raw\nHive table,Unity Catalog table\nsales.clean,main.shop.clean\n",
        'old,new\n"sales.raw","main.shop.raw"\nsales.clean,main.shop.clean\nsales.raw,main.shop.raw\n'.encode(
            "utf-16"
        ),
    ],
)
def test_every_layout_gives_the_same_moves(mapped, csv):
    found = mapped(csv)
    moved = {
        name: one["moves_to"] for name, one in found["assets"].items() if one["status"] == "moved"
    }
    assert (moved, found["unmatched"]) == (TWO, [])


@pytest.mark.parametrize("header", ["old,new,Migration status\n", ""])
def test_a_status_says_that_a_listed_table_has_not_moved(mapped, header):
    rows = "sales.raw,m.s.raw,Done\nsales.clean,m.s.clean,in progress\ncrm.people,m.s.people,\nsales.gold,m.s.gold,soonish\n"
    found = mapped(header + rows)
    assert [name for name, said in standing(found).items() if said == "moved"] == [
        "hive_metastore.sales.raw"
    ]
    assert found["assets"]["sales.clean"]["moves_to"] == "m.s.clean"
    assert found["assets"]["join"]["failures"] == []
    assert "'soonish'" in found["warnings"][0]


def test_a_status_may_be_a_flag_that_was_saved_as_a_decimal(mapped):
    found = mapped("old,new,moved\nsales.raw,m.s.raw,1.0\nsales.clean,m.s.clean,0.0\n")
    moved = [name for name, said in standing(found).items() if said == "moved"]
    assert (moved, found["warnings"]) == (["hive_metastore.sales.raw"], [])


def test_tables_in_the_new_catalog_have_moved_and_so_has_code_that_names_only_those(mapped):
    text = """
        main.shop.orders -reads- notebook:new -writes- main.gold.daily
        system.billing.usage -reads- new
        other.shop.items -reads- notebook:old
    """
    found = mapped("sales.orders,main.shop.orders", text)
    assert {name for name, said in standing(found).items() if said != "moved"} == {
        "other.shop.items",
        "old",
    }
    assert found["unmatched"] == []


def test_rows_that_match_nothing_or_several_are_reported(mapped, lineal, folder):
    text = "a.raw.x\nb.raw.x\nshop.raw.y\n/mnt/lake -reads- notebook:n"
    found = mapped(
        "old,new\nraw.x,m.s.x\n\nraw.y,m.s.y\nraw.gone,m.s.z\ndbfs:/mnt/lake/,/Volumes/m/s/v\n",
        text,
    )
    assert [(row["line"], row["old"], row["why"]) for row in found["unmatched"]] == [
        (2, "raw.x", "it could be any of a.raw.x, b.raw.x"),
        (5, "raw.gone", "no asset has its name"),
    ]
    assert [standing(found)[name] for name in ("shop.raw.y", "/mnt/lake")] == ["moved", "moved"]
    assert "line 5  raw.gone" in lineal(folder, "migrate", "--mapping", "map.csv").out


def test_a_cycle_does_not_block_itself(mapped):
    text = "s.a -reads- notebook:merge -writes- s.b -reads- merge -uses- task:j/t"
    assert standing(mapped("s.a,m.s.a", text)) == {
        "s.a": "moved",
        "merge": "ready",
        "s.b": "ready",
        "j/t": "blocked s.b",
    }


@pytest.mark.parametrize(
    ("csv", "said"),
    [
        ("", "map.csv is empty"),
        ("sales.raw\nsales.clean\n", "no column of old tables beside one of new"),
        ("sales,raw,main,sales,raw\n", "map.csv:1 has 5 columns, and no header"),
        ("old,new\nsales.raw,a.b.c\nhive_metastore.sales.raw,a.b.d\n", "on lines 2 and 3"),
        ("main.shop.raw,hive_metastore.sales.raw\n", "add the header `new,old`"),
        ("old,new\n,a.b.c\n", "map.csv:2 maps nothing to a.b.c"),
        ('old,new\n"sales.raw,a.b.c\n', "ends inside quotes"),
    ],
)
def test_a_mapping_that_could_be_misread_is_refused(folder, lineal, csv, said):
    sketch(folder.root, ESTATE)
    folder.write({"map.csv": csv})
    result = lineal(folder, "migrate", "--mapping", "map.csv")
    assert result.status == 2
    assert said in " ".join(result.err.split())


def test_the_mapping_is_never_overwritten(folder, lineal):
    sketch(folder.root, ESTATE)
    folder.write({"map.csv": "a.b,c.d.e"})
    assert lineal(folder, "migrate", "--mapping", "map.csv", "-o", "./map.csv").status == 2
    assert (folder.root / "map.csv").read_text() == "a.b,c.d.e"


def test_old_code_is_told_the_new_name_though_the_scan_took_both_for_one_table(folder):
    head = "# Databricks notebook source\n"
    folder.write(
        {
            "old.py": f'{head}spark.table("sales.orders").show()',
            "new.py": f'{head}spark.table("main.sales.orders").show()',
            "map.csv": "hive_metastore.sales.orders,main.sales.orders",
        }
    )
    folder.workspace.scan()
    found = {one.name: one for one in folder.workspace.migrate(mapping="map.csv").assets}
    assert [found[name].status for name in ("main.sales.orders", "new.py", "old.py")] == [
        "moved",
        "moved",
        "ready",
    ]
    (told,) = (one for one in found["old.py"].failures if one.code == "moved")
    assert (told.message.endswith("Name main.sales.orders instead."), str(told.origin)) == (
        True,
        "old.py:2",
    )


def test_a_table_that_has_moved_is_no_longer_told_to(folder, migrate):
    folder.write({"m.csv": "old,new\nraw.a,main.raw.a\n"})
    found = migrate("hive_metastore.raw.a -feeds- hive_metastore.raw.b", "--mapping", "m.csv")
    assert [bool(one["failures"]) for one in found["assets"].values()] == [False, True]
