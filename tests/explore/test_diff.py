import shutil

import hop_files as hop
import pytest
from lineage import columns, dataset, event, take
from pentaho import sql_report
from projects import Folder
from repositories import Repository

from lineal.model.errors import InputError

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


def changed(folder, before, after):
    """The review of writing `after` over a commit of `before`. None deletes a file."""
    folder.write(before)
    Repository(folder.root).commit("Start")
    for name in (name for name, text in after.items() if text is None):
        (folder.root / name).unlink()
    folder.write({name: text for name, text in after.items() if text is not None})
    return folder.workspace.diff("HEAD")


def view(name, query):
    return {f"{name}.sql": f"create view {name} as {query}"}


T = {"t.sql": "create table t (id int, x int)"}
NARROW = {"t.sql": "create table t (id int)"}
X_GONE = ("t", "x", "removed")
B = view("b", "select x from a")
NOTEBOOK = 'spark.table("raw").select("id", "x").filter("id > 0").write.saveAsTable("a")\n'
PROCEDURE = """create procedure p() language plpgsql as $$
begin if 1 > 0 then insert into t select id, x from s; end if; end $$"""
MIGRATED = {"V1__t.sql": T["t.sql"], "V2__copy.sql": "create table copy as select * from t"}
CASES = {
    "a slip in a column": (
        T | B | view("a", "select x from t"),
        view("a", "select xx as x from t"),
        {("a", "x", "altered")},
        {"a": "breaks", "b": "breaks"},
    ),
    "a slip in a table": (
        {"orders.sql": "create table orders (x int)"} | view("a", "select x from orders"),
        view("a", "select x from order_s"),
        {("a", "x", "altered"), ("a", None, "altered")},
        {"a": "may_break"},
    ),
    "a new reader of a removed column": (
        T,
        NARROW | view("a", "select x from t"),
        {X_GONE, ("a", None, "added")},
        {"a": "breaks"},
    ),
    "a new reader of a removed table": (
        T,
        {"t.sql": None} | view("a", "select x from t"),
        {("t", None, "removed"), ("a", None, "added")},
        {"a": "breaks"},
    ),
    "old mistakes that move": (
        T | {"a.sql": "create view a as select nope from t;\nselect ,, ( from"},
        {"a.sql": None, "z.sql": "\ncreate view a as select nope from t;\nselect ,, ( from"},
        set(),
        {},
    ),
    "a column beside a star": (
        view("m", "select *, 1 + k as x from raw") | view("a", "select * from m") | B,
        view("m", "select *, 1 + k as z from raw"),
        {(t, c, how) for t in "ma" for c, how in (("x", "removed"), ("z", "added"))},
        {"b": "may_break"},
    ),
    "a star in place of a list": (
        view("a", "select id, x from raw") | B,
        view("a", "select * from raw"),
        {("a", None, "altered")},
        {"b": "changes"},
    ),
    "a column that a CTE only names": (
        T | view("a", "with q as (select id, x from t) select id from q"),
        NARROW,
        {X_GONE},
        {"a": "breaks"},
    ),
    "a column that an insert lists": (
        T | {"load.sql": "insert into t (id, x) select id, x from raw"},
        NARROW,
        {X_GONE},
        {"t": "breaks", "load.sql": "breaks"},
    ),
    "an insert by position": (
        T | {"k.sql": "create table k (id int, x int); insert into k select * from t"},
        NARROW,
        {X_GONE},
        {"k": "breaks"},
    ),
    "a union by position": (
        T | view("a", "select * from t union all select 1, 2"),
        {"t.sql": "create table t (id int, x int, y int)"},
        {("t", "y", "added")},
        {"a": "breaks"},
    ),
    "a join beside a new column": (
        T | B | view("a", "select t.x from t left join u on t.id = u.id"),
        view("a", "select t.x, u.y from t join u on t.id = u.id"),
        {("a", None, "altered"), ("a", "y", "added")},
        {"b": "changes"},
    ),
    "a constant beside another column": (
        T | B | view("a", "select id + 1 as n, 'EUR' as x from t"),
        view("a", "select id + 2 as n, 'eur' as x from t"),
        {("a", "n", "altered"), ("a", "x", "altered")},
        {"b": "changes"},
    ),
    "a linter": (
        T | view("a", "select sum(s.x) x from t s") | {"q.sql": "select x from a"},
        view("a", "SELECT SUM(t.x) AS x\nFROM t")
        | {"q.sql": "SELECT x FROM a", "t.sql": "CREATE TABLE t (\nid INT, x INT) -- raw"},
        set(),
        {},
    ),
    "a query": (
        T | {"q.sql": "select x from t"},
        {"q.sql": "select x from t limit 1"},
        {("q.sql", None, "altered")},
        {},
    ),
    "a migration that drops": (
        MIGRATED | view("a", "select x from t"),
        {"V3__drop.sql": "drop table t"},
        {("t", None, "removed")},
        {"a": "breaks"},
    ),
    "a migration that renames": (
        MIGRATED | view("a", "select x from t"),
        {"V3__move.sql": "alter table t rename to u"},
        {("t", None, "removed"), ("u", None, "added")},
        {"a": "breaks"},
    ),
    "a migration that adds": (
        {"V1__t.sql": T["t.sql"]} | view("a", "select x from t"),
        {"V2__add.sql": "alter table t add column y int"},
        {("t", "y", "added")},
        {},
    ),
    "a drop before a create": (
        T | view("a", "select x from t"),
        {"t.sql": f"drop table if exists t; {T['t.sql']}"},
        set(),
        {},
    ),
    "a notebook's filter": (
        {"w.py": NOTEBOOK} | B,
        {"w.py": NOTEBOOK.replace("> 0", "> 9")},
        {("a", None, "altered")},
        {"b": "changes"},
    ),
    "a notebook's column": (
        {"w.py": NOTEBOOK} | B,
        {"w.py": NOTEBOOK.replace(', "x"', "")},
        {("a", None, "altered"), ("a", "x", "removed")},
        {"b": "may_break"},
    ),
    "a notebook's comment": (
        {"w.py": NOTEBOOK} | B,
        {"w.py": f"# Loads a.\n{NOTEBOOK}"},
        set(),
        {},
    ),
    "a procedure's condition": (
        T | view("a", "select x from t") | {"p.sql": PROCEDURE},
        {"p.sql": PROCEDURE.replace("1 > 0", "1 > 2")},
        {("t", None, "altered")},
        {"a": "changes"},
    ),
    "a drop of a table that is only read": (
        view("a", "select x from raw"),
        {"V2__drop.sql": "drop table raw"},
        {("raw", None, "removed")},
        {"a": "breaks"},
    ),
    "a notebook's SQL": (
        T | {"r.py": 'spark.sql("select id, x + 1 as y from t").write.saveAsTable("o")'},
        NARROW,
        {X_GONE},
        {"o": "breaks"},
    ),
    "a check": (
        T | {"lineal.toml": '[assets.t]\nchecks = ["select id from t where x < 0"]'},
        NARROW,
        {X_GONE},
        {"select id from t where x < 0": "breaks"},
    ),
}


# Each case is two scans, so the usual run takes every third one.
@pytest.mark.parametrize(
    "case",
    [pytest.param(name, marks=[pytest.mark.slow] * (n % 3 > 0)) for n, name in enumerate(CASES)],
)
def test_a_pull_request_is_judged_by_what_it_does(folder, case):
    before, after, changes, effects = CASES[case]
    review = changed(folder, before, after)
    assert (summary(review), review.problem) == ((changes, effects), None)


def test_a_syntax_error_is_a_problem_and_hides_only_what_comes_from_it(folder):
    before = T | B | view("a", "select * from t") | view("c", "select id from t")
    after = view("a", "select id,, ( x from t") | view("c", "select id, x from t")
    review = changed(folder, before, after)
    assert review.problem.startswith("a.sql:1: A statement was not read")
    assert summary(review) == ({("c", "x", "added")}, {})


def test_a_pipeline_with_no_column_lineage_is_altered_with_its_file(folder):
    def files(limit):
        write = hop.box(
            "W", "Neo4jCypherOutput", connection="graph", cypher=f"create (:Post {{n: {limit}}})"
        )
        return hop.NEO4J | {"p.hpl": hop.pipeline(write)}

    assert ("Post", None, "altered") in summary(changed(folder, files(1), files(2)))[0]


@pytest.mark.parametrize("is_scanned", [False, True])
def test_reports_cubes_and_pipelines_break_and_their_users_are_told(folder, is_scanned):
    cube = (
        '<Cube name="Sales"><Table name="t"/><Measure name="X" column="x" aggregator="sum"/></Cube>'
    )
    folder.write(
        T
        | hop.rdbms()
        | {
            "sales.prpt": sql_report("select id, x from t", "x"),
            "starred.prpt": sql_report("select * from t", "x"),
            "ids.prpt": sql_report("select id from t", "id"),
            "shop.mondrian.xml": f'<Schema name="Shop">{cube}</Schema>',
            "p.hpl": hop.pipeline(hop.query("select id, x from t"), hop.insert("copy")),
            "picks.hpl": hop.pipeline(
                hop.query("select * from t"),
                hop.box("Pick", "SelectValues", fields=hop.fields("id", "x")),
                hop.insert("picked"),
            ),
            "usage.csv": "report,user,count\nsales.prpt,ann@example.com,3\nids.prpt,bob,1\n",
        }
    )
    Repository(folder.root).commit("Start")
    if is_scanned:
        folder.workspace.scan()
    folder.write(NARROW)
    review = folder.workspace.diff("HEAD")
    broken = {one.name for one in review.assets if one.effect == "breaks"}
    assert {
        "sales.prpt",
        "starred.prpt",
        "Shop.Sales",
        "p.hpl",
        "shop.public.copy",
        "shop.public.picked",
    } <= broken
    assert "ids.prpt" not in summary(review)[1]
    assert [one.name for one in review.people if one.views] == ["ann@example.com"]


def test_a_scanned_folder_may_move(folder):
    folder.write({f"etl/{name}": text for name, text in (T | view("a", "select x from t")).items()})
    Repository(folder.root).commit("Start")
    folder.workspace.scan("etl")
    shutil.move(folder.root / "etl", folder.root / "jobs")
    folder.write({"jobs/t.sql": NARROW["t.sql"]})
    assert summary(folder.workspace.diff("HEAD")) == ({X_GONE}, {"a": "breaks"})
    folder.workspace.scan("jobs")
    assert summary(folder.workspace.diff("HEAD")) == ({X_GONE}, {"a": "breaks"})


def test_a_shallow_detached_clone_is_refused_until_it_is_deepened(folder, repo, tmp_path_factory):
    repo.git("switch", "-c", "work")
    folder.edit("4_total.sql", "sum(", "avg(")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (folder.root / "module").mkdir()
    repo.commit("Average")
    repo.git("switch", "main")
    repo.commit("Meanwhile")
    with Folder(tmp_path_factory.mktemp("ci")) as clone:
        git = Repository(clone.root).git
        git("remote", "add", "origin", folder.root.as_uri())
        git("fetch", "--depth=1", "origin", "work", "main")
        git("switch", "--detach", "origin/work")
        with pytest.raises(InputError, match="no commit in common") as refused:
            clone.workspace.diff("origin/main")
        assert "fetch-depth" in refused.value.hint
        git("fetch", "--depth=2147483647", "origin", "+main:refs/remotes/origin/main")
        assert summary(clone.workspace.diff("origin/main"))[0] == {("total", "total", "altered")}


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


@pytest.mark.slow
def test_dbt_models_are_themselves_under_any_name_or_layout(project):
    model = "select o.id, o.status, sum(o.amount) as total from {{ ref('raw') }} o group by 1, 2"
    tested = "[{name: id, tests: [not_null]}, {name: status, tests: [not_null]}]"
    before = {
        ".gitignore": "*.duckdb\n",
        "seeds/raw.csv": "id,status,amount\n1,paid,2\n",
        "seeds/people.csv": "id,name\n1,Ann\n",
        "models/docs.md": "{% docs id %}A key.{% enddocs %}",
        "models/named.sql": model,
        "models/inlined.sql": model,
        "models/both.sql": "select n.total from {{ ref('named') }} n join {{ ref('inlined') }} i using (id)",
        "models/names.sql": "select name from {{ ref('people') }}",
        "models/tested.sql": "select id, status from {{ ref('raw') }}",
        "models/schema.yml": f"version: 2\nmodels: [{{name: tested, columns: {tested}}}]",
        "outside/board.sql": "create view board as select total from main.named",
    }
    project.change("create table people (id int, name text)")
    after = {
        "seeds/raw.csv": None,
        "seeds/sub/raw.csv": before["seeds/raw.csv"],
        "seeds/people.csv": "id,called\n1,Ann\n",
        "models/docs.md": None,
        "models/sub/keys.md": before["models/docs.md"],
        "models/named.sql": "{{ config(alias='other') }}\n" + model.replace("sum", "SUM"),
        "models/inlined.sql": "{{ config(materialized='ephemeral') }}\n" + model,
        "models/tested.sql": "select id from {{ ref('raw') }}",
    }
    changes, effects = summary(changed(project, before, after))
    assert {(asset.removeprefix("shop.main."), *rest) for asset, *rest in changes} == {
        ("named", None, "renamed"),
        ("inlined", None, "renamed"),
        ("people", "name", "removed"),
        ("people", "called", "added"),
        ("people", None, "altered"),
        ("tested", "status", "removed"),
    }
    assert effects == dict.fromkeys(
        ["board", "shop.main.names", "not_null_tested_status"], "breaks"
    )
