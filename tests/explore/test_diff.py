import pytest
from lineage import columns, dataset, event, take
from projects import Folder
from repositories import Repository

SQL = {
    "1_raw.sql": "create table raw.orders (id int, amount int, note text, status text);",
    "2_clean.sql": "create table clean as select id, amount, note, status from raw.orders;",
    "3_all.sql": "create view everything as select * from clean;",
    "4_total.sql": "create table total as select sum(amount) as total from everything;",
    "5_ids.sql": "create table ids as select id from clean where status = 'paid';",
    "6_twice.sql": "create table twice as select total * 2 as twice from total;",
    "lineal.toml": '[assets.twice]\nowner = "a|b"\n',
}


@pytest.fixture
def repo(folder):
    folder.write(SQL)
    made = Repository(folder.root)
    made.commit("Start")
    return made


def summary(review):
    changes = {(c.asset, c.column, c.change) for c in review.changes}
    return changes, {one.name: one.effect for one in review.assets}


@pytest.mark.parametrize(
    ("edits", "changes", "effects"),
    [
        (
            [("2_clean.sql", "amount, ", "")],
            {("clean", "amount", "removed"), ("everything", "amount", "removed")},
            {"total": "breaks", "twice": "breaks"},
        ),
        (
            [("2_clean.sql", "note, ", "")],
            {("clean", "note", "removed"), ("everything", "note", "removed")},
            {},
        ),
        (
            [("2_clean.sql", ", status", "")],
            {("clean", "status", "removed"), ("everything", "status", "removed")},
            {"ids": "breaks"},
        ),
        (
            [("4_total.sql", "as total", "as revenue"), ("6_twice.sql", "total *", "revenue *")],
            {
                ("total", "total", "removed"),
                ("total", "revenue", "added"),
                ("twice", "twice", "altered"),
            },
            {},
        ),
        ([("4_total.sql", "sum(", "avg(")], {("total", "total", "altered")}, {"twice": "changes"}),
        (
            [("4_total.sql", "everything;", "everything where id > 5;")],
            {("total", None, "altered")},
            {"twice": "changes"},
        ),
        (
            [("4_total.sql", SQL["4_total.sql"], "")],
            {("total", None, "removed")},
            {"twice": "breaks"},
        ),
    ],
)
def test_what_breaks_is_what_still_asks_for_a_column(folder, repo, edits, changes, effects):
    for edit in edits:
        folder.edit(*edit)
    assert summary(folder.workspace.diff("HEAD")) == (changes, effects)


def test_a_new_type_may_break_its_readers(folder, repo):
    folder.edit("1_raw.sql", "amount int", "amount text")
    changes, effects = summary(folder.workspace.diff("HEAD"))
    assert ("raw.orders", "amount", "retyped") in changes
    assert (effects["twice"], "ids" in effects) == ("may_break", False)


def test_it_is_markdown_with_an_exit_status_and_touches_nothing(folder, repo, lineal):
    assert (
        lineal(folder, "diff", "HEAD").status,
        "No column" in lineal(folder, "diff", "HEAD").out,
    ) == (0, True)
    folder.edit("2_clean.sql", "amount, ", "")
    folder.write({"7_new.sql": "create table fresh as select id from clean"})
    before = folder.files()
    result = lineal(folder, "diff", "main")
    assert (result.status, folder.files()) == (1, before)
    assert not (folder.root / ".lineal").exists()
    assert "**This change breaks 2 assets downstream.**" in result.out
    assert "| twice | table | breaks | medium | twice | everything.amount | a\\|b |" in result.out
    assert "| fresh |  | added |" in result.out
    assert lineal(folder, "diff", "main", "--fail-on", "never").status == 0
    for bad in ("nowhere", "--output=x"):
        refused = lineal(folder, "diff", "--", bad)
        assert (refused.status, "knows no commit" in refused.err) == (2, True)


def test_a_branch_is_compared_with_where_it_parted(folder, repo):
    repo.git("switch", "-c", "work")
    folder.edit("4_total.sql", "sum(", "avg(")
    repo.commit("Average")
    repo.git("switch", "main")
    folder.edit("5_ids.sql", "select id", "select id, amount")
    repo.commit("Meanwhile")
    expected = {("total", "total", "altered")}
    assert summary(folder.workspace.diff("main...work"))[0] == expected
    assert summary(folder.workspace.diff("main..work"))[0] == expected | {
        ("ids", "amount", "removed")
    }
    repo.git("switch", "work")
    assert summary(folder.workspace.diff("main"))[0] == expected


def test_readers_that_only_events_know_of_break_too(folder, repo):
    folder.workspace.scan()
    take(
        folder,
        event(
            "copy",
            "r",
            reads=["clean"],
            writes=[dataset("far.away", columnLineage=columns(n="clean.note"))],
        ),
    )
    folder.edit("2_clean.sql", "note, ", "")
    review = folder.workspace.diff("HEAD")
    assert summary(review)[1] == {"far.away": "breaks"}
    assert [one.email for one in review.people] == ["dev1@example.com"]


def test_a_workspace_may_be_a_part_of_the_repository(folder):
    folder.write(
        {f"etl/{name}": text for name, text in SQL.items()}
        | {"other/x.sql": "create table x (a int)"}
    )
    Repository(folder.root).commit("Start")
    folder.edit("etl/2_clean.sql", ", status", "")
    folder.edit("other/x.sql", "a int", "b int")
    with Folder(folder.root / "etl") as inner:
        review = inner.workspace.diff("HEAD")
    assert summary(review)[1] == {"ids": "breaks"}
    assert "No lineage was found in ../other/x.sql" in review.notes[-1]


@pytest.mark.slow
def test_dbt_is_compiled_on_both_sides(shop, lineal):
    shop.write({".gitignore": "target\nlogs\n*.duckdb\nprofiles.yml\n"})
    Repository(shop.root).commit("Start")
    shop.edit("models/staging/stg_orders.sql", ", status", "")
    shop.edit("macros/money.sql", "100", "1000")
    before = shop.files()
    review = shop.workspace.diff("HEAD")
    effects = {one.name.rpartition(".")[2]: one.effect for one in review.assets}
    assert (effects["daily_revenue"], effects["revenue_dashboard"], effects["fct_orders"]) == (
        "breaks",
        "breaks",
        "changes",
    )
    assert shop.files() == before
    (shop.root / "models/staging/stg_orders.sql").unlink()
    result = lineal(shop, "diff", "HEAD")
    assert (result.status, "stg_orders" in result.out, "cannot be read" in result.out) == (
        1,
        True,
        True,
    )
