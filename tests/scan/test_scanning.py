import pytest
from projects import WAREHOUSE

from lineal import InputError, Workspace
from lineal.model.assets import Column

TWO = {"sql/a.sql": "create table a as from r", "sql/marts/b.sql": "create table b as from a"}


def test_removed_code_loses_its_edges(folder):
    folder.write(TWO)
    folder.workspace.scan()
    (folder.root / "sql/marts/b.sql").unlink()
    folder.workspace.scan()
    assert folder.feeds() == {("r", "a")}
    assert [asset.name for asset in folder.workspace.ls()] == ["a", "r", "sql/a.sql"]


@pytest.mark.parametrize(
    "paths", [(".", "sql/marts"), ("sql/marts", "."), ("sql", "sql/marts/b.sql")]
)
@pytest.mark.parametrize("dialect", [None, "postgres"])
def test_a_file_that_two_scans_reach_counts_once(folder, paths, dialect):
    folder.write(TWO)
    folder.workspace.scan(paths[0], dialect="duckdb")
    folder.write({"sql/marts/b.sql": "create table b as select * from z"})
    folder.workspace.scan(paths[1], dialect=dialect)
    assert folder.feeds() == {("r", "a"), ("z", "b")}
    assert sum(asset.kind == "sql_file" for asset in folder.workspace.ls()) == 2
    assert len(folder.workspace.show("b").recipe.statements) == 1


def test_a_source_taken_out_of_the_configuration_is_forgotten(folder):
    folder.write({"x/a.sql": "create table a as from r", "y/b.sql": "create table b as from r"})
    folder.write({"lineal.toml": '[[sources]]\npath = "x"\n[[sources]]\npath = "y"'})
    folder.workspace.scan()
    folder.write({"lineal.toml": '[[sources]]\npath = "x"'})
    folder.workspace.scan()
    assert folder.feeds() == {("r", "a")}


def test_a_folder_elsewhere_is_scanned_again_with_no_argument(folder, tmp_path):
    folder.write(TWO)
    (tmp_path / "other").mkdir()
    with Workspace(tmp_path / "other") as workspace:
        workspace.scan(folder.root / "sql")
        folder.write({"sql/c.sql": "create table c as from a"})
        workspace.scan()
        assert [one.asset.name for one in workspace.impact("a").assets] == ["b", "c"]
        assert workspace.show("marts/b.sql").asset.kind == "sql_file"


def test_the_configuration_adds_owners_needs_and_assets(folder):
    folder.write(
        {
            "a.sql": "create table mart.a as from raw.r",
            "lineal.toml": """
                [assets.a]
                owner = "x@example.com"
                [assets."ml.churn"]
                kind = "ml_model"
                needs = ["mart.a"]
                [assets."raw.typo"]
                owner = "y@example.com"
            """,
        }
    )
    (finding,) = (one for one in folder.workspace.scan().findings if not one.of_columns)
    assert (str(finding.origin), "raw.typo" in finding.message) == ("lineal.toml:7", True)
    reached = [
        (r.asset.name, r.asset.kind, r.asset.owners) for r in folder.workspace.impact("r").assets
    ]
    assert reached == [("ml.churn", "ml_model", ()), ("mart.a", "table", ("x@example.com",))]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\n[assets.a]\nowenr = "x"', r"line 3: there is no key `owenr`.\nDid you mean `owner`"),
        ('[assets.raw.orders]\nowner = "x"', r'\[assets."raw.orders"\]'),
        ("[warehouse]\nurl = 3", "line 2: `url` is wrong"),
        ("[warehouse\n", "not valid TOML.*line 1"),
        ('[warehouse]\nurl = "shop.duckdb"', "duckdb:///"),
        ('[warehouse]\nurl = "duckdb:///${NOT_SET_ANYWHERE}"', "NOT_SET_ANYWHERE"),
        ('[[sources]]\npath = "nowhere"', "nowhere does not exist"),
        ('[[sources]]\npath = "sql"\ndialect = "duckbd"', "Did you mean duckdb"),
        ('[assets.a]\nchecks = ["delete from a"]', "must be one query"),
        ('[assets.a]\nchecks = ["select 1; drop table a"]', "must be one query"),
    ],
)
def test_a_bad_configuration_is_explained_and_changes_nothing(folder, text, said):
    folder.write(TWO)
    folder.workspace.scan()
    before = folder.workspace.export()
    folder.write({"lineal.toml": text, "sql/a.sql": "create table other as from r"})
    with pytest.raises(InputError, match=said):
        folder.workspace.scan()
    assert folder.workspace.export() == before


def test_columns_come_from_the_warehouse_and_outlive_the_table(folder):
    folder.write({"lineal.toml": WAREHOUSE, "a.sql": "create table a as from r"})
    folder.sql("create table r as select 1 as n; create table a as from r")
    folder.workspace.scan()
    folder.sql("drop table a")
    assert folder.workspace.scan().missing == ("a",)
    assert folder.workspace.show("a").asset.columns == (Column("n", "INTEGER"),)


def test_scanning_and_planning_leave_the_warehouses_bytes(folder):
    folder.write({"lineal.toml": WAREHOUSE, "a.sql": "create table a as from r"})
    folder.sql("create table r as select 1 as n")
    before = folder.database.read_bytes()
    folder.workspace.scan()
    folder.workspace.approve(folder.workspace.recover("a"))
    assert folder.database.read_bytes() == before


def test_a_file_that_is_not_text_is_a_finding(folder):
    folder.write(
        {
            "a.SQL": "create table a as select n from r".encode("utf-16"),
            "b.sql": b"\x00\x01\x02 abcdefgh",
        }
    )
    assert [(f.code, f.origin.file) for f in folder.workspace.scan().findings] == [
        ("unreadable", "b.sql")
    ]
    assert folder.feeds() == {("r", "a")}


def test_a_check_may_look_for_a_default_password(folder):
    check = "select * from users where password = 'changeme'"
    folder.write({"a.sql": "create table users (password text);"})
    folder.write({"lineal.toml": f'[assets.users]\nchecks = ["{check}"]\n'})
    folder.workspace.scan()
    assert [one.sql for one in folder.workspace.show("users").checks] == [check]


def test_the_warehouse_can_be_scanned_by_its_type_and_its_views_stay_views(folder, lineal):
    folder.sql("create table t (a int); create view v as from t")
    folder.write({"lineal.toml": '[warehouse]\nurl = "duckdb:///shop.duckdb"'})
    assert "--type database" in lineal(folder, "scan").err
    folder.workspace.scan(type="database")
    folder.write({"report.sql": "create table r as select a from v"})
    folder.workspace.scan()
    assert folder.workspace.show("v").asset.kind == "view"


def test_no_password_is_kept_as_a_variable_or_shown_from_a_url(folder, lineal):
    assert "look like a credential" in lineal(folder, "scan", "--vars", "{DB_PW: x}").err
    said = lineal(folder, "scan", "--forget", "postgresql://me:hunter/2@db/shop").err
    assert ("postgresql://db " in said, "hunter" in said) == (True, False)


def test_a_later_source_gives_an_earlier_one_the_columns_that_it_lacked(folder):
    folder.write({"a/a.sql": "create table a as from r", "b/r.sql": "create table r (k int)"})
    assert len(folder.workspace.scan("a").findings) == 1
    report = folder.workspace.scan("b")
    assert (report.findings, [one.path for one in report.sources]) == ((), ["b"])
    assert folder.column_lineage()[0] == {"a.k": {"r.k"}}


def test_an_option_that_no_source_takes_is_told_and_stops_a_plan(folder, lineal):
    folder.write(TWO)
    for words, status in ((["scan"], 0), (["recover", "a"], 2)):
        result = lineal(folder, *words, "--target", "prod")
        assert (result.status, "No source here (sql) takes --target" in result.err) == (
            status,
            True,
        )


def test_a_scan_shows_one_finding_of_each_kind(folder, lineal):
    folder.write({f"a{n}.sql": f"create table a{n} as select * from r{n}" for n in range(12)})
    folder.write({"z.sql": "create table z as select from from"})
    shown = lineal(folder, "scan").out
    assert ("a0.sql:1  and 11 like it" in shown, "syntax error" in shown) == (True, True)
