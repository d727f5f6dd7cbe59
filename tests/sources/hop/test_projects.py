"""Projects, variables, connections, and what is wrong with them."""

import json

import pytest
from hop_files import Scanned, box, fields, insert, pipeline, query, rdbms, run, variables, workflow

from lineal.model.errors import InputError

COPY = pipeline(query("select a from src"), insert("dst"))
TO_VARIABLE = pipeline(query("select a from src"), insert("${T}"))


def written(found):
    return {target for _, target in found.feeds}


def test_the_graph_runs_from_the_host_to_the_workflow(folder):
    files = {f"etl/{name}": text for name, text in rdbms().items()}
    files["etl/load/Copy.HPL"] = pipeline(query("select a from src"), insert("dst"), name="copier")
    files["etl/main.hwf"] = workflow(run("${PROJECT_HOME}/load/Copy.HPL"))
    found, p = Scanned(folder, files, "etl"), "load/Copy.HPL"
    assert found.edges("uses") == {
        ("db.example.com", "db"),
        *(("db", user) for user in (p, f"{p}#Read", f"{p}#Write", "src", "dst")),
        (f"{p}#Read", p),
        (f"{p}#Write", p),
        (p, "main.hwf#Run"),
        ("main.hwf#Start", "main.hwf#Run"),
        ("main.hwf#Start", "main.hwf"),
        ("main.hwf#Run", "main.hwf"),
    }
    assert found.edges("reads") == {("src", p), ("src", f"{p}#Read")}
    assert found.edges("writes") == {(p, "dst"), (f"{p}#Write", "dst")}
    assert found.edges("feeds") == {("src", "dst"), (f"{p}#Read", f"{p}#Write")}
    for typed in (p, "copier", "Copy", "Copy.HPL", "etl/load/Copy.HPL"):
        assert folder.workspace.show(typed).asset.id == "file:etl/load/Copy.HPL"
    assert str(folder.workspace.show("Copy.HPL#Write").asset.origin) == "etl/load/Copy.HPL:3"


def test_a_table_is_the_same_asset_as_in_sql(folder):
    sql = {"report.sql": "create table public.report as select a from public.dst"}
    found = Scanned(folder, {**rdbms(), "p.hpl": COPY, **sql})
    assert found.assets["dst"].id == "postgres://db.example.com:5432/shop.public.dst"
    assert "public.report" in {one.asset.name for one in folder.workspace.impact("src.a").assets}


@pytest.mark.parametrize(
    ("type", "settings", "id"),
    [
        ("MYSQL", {"port": ""}, "mysql://db.example.com:3306/shop.dst"),
        ("POSTGRESQL", {"attributes": {"PREFERRED_SCHEMA_NAME": "s"}}, "postgres://db.example.com:5432/shop.s.dst"),
        ("GENERIC", {"manualUrl": "jdbc:sqlserver://H:1500;databaseName=d;password=x"}, "mssql://h:1500/d.dbo.dst"),
        ("ORACLE", {"manualUrl": "jdbc:oracle:thin:u/x@//h:1521/svc", "username": "app"}, "oracle://h:1521/svc.app.dst"),
        ("DUCKDB", {"databaseName": "${PROJECT_HOME}/w.duckdb"}, "duckdb://w.duckdb/w.main.dst"),
    ],
)  # fmt: skip
def test_a_table_is_named_after_where_its_connection_leads(folder, type, settings, id):
    found = Scanned(folder, {**rdbms(type=type, **settings), "p.hpl": COPY})
    assert id in {asset.id for asset in found.graph.assets}


def test_environments_are_used_if_there_is_one_or_one_is_chosen(folder):
    files = {**rdbms(), "p.hpl": TO_VARIABLE, "config/dev-env.json": variables(T="dev")}
    assert written(Scanned(folder, files)) == {"dev"}
    several = Scanned(folder, {"config/prod-env.json": variables(T="${U}", U="prod")})
    assert written(several) == {"${T}"}
    assert "--target" in several.messages
    assert written(Scanned(folder, target="prod")) == {"prod"}
    assert written(Scanned(folder, target="config/dev-env.json")) == {"dev"}
    assert written(Scanned(folder, target="dev", vars="{T: mine}")) == {"mine"}
    assert "is called test" in Scanned(folder, target="test").messages


def test_an_unset_variable_is_told_once_for_a_file_and_not_taken_from_the_process(
    folder, monkeypatch
):
    monkeypatch.setenv("T", "leaked")
    boxes = query("select a from ${T}_in"), insert("%%T%%")
    found = Scanned(folder, {**rdbms(), "p.hpl": pipeline(*boxes)})
    assert found.feeds.keys() == {("${T}_in", "${T}")}
    assert found.findings == [("unresolved", "p.hpl", 2)]
    assert "--vars '{T: VALUE}'" in found.messages


def test_a_parameter_has_each_value_that_a_caller_gives_or_else_its_default(folder):
    child = pipeline(query("select a from ${T}_in"), insert("${T}"), parameters={"T": "default"})
    assert written(Scanned(folder, {**rdbms(), "p.hpl": child})) == {"default"}
    calls = (run("${PROJECT_HOME}/p.hpl", name, T=name) for name in ("x", "y"))
    found = Scanned(folder, {"w.hwf": workflow(*calls)})
    assert found.feeds.keys() == {("x_in", "x"), ("y_in", "y")}


@pytest.mark.parametrize(("source", "table"), [("Constant", "fixed"), ("RandomValue", "${T}")])
def test_a_variable_that_a_pipeline_sets_is_known_afterwards_if_constant(folder, source, table):
    setter = pipeline(
        box("Value", source, fields=fields({"name": "f", "nullif": "fixed"})),
        box("Set", "SetVariable", fields=fields({"field_name": "f", "variable_name": "T"})),
    )
    main = workflow(run("${PROJECT_HOME}/set.hpl", "Set"), run("${PROJECT_HOME}/p.hpl"))
    files = {"set.hpl": setter, "p.hpl": TO_VARIABLE, "w.hwf": main, "env.json": variables(T="old")}
    assert written(Scanned(folder, rdbms() | files)) == {table}


@pytest.mark.parametrize(("scope", "table"), [("JVM", "set"), ("CURRENT_WORKFLOW", "${T}")])
def test_a_variable_outlives_its_workflow_only_if_its_scope_does(folder, scope, table):
    one = {"variable_name": "T", "variable_value": "set", "variable_type": scope}
    files = {
        "inner.hwf": workflow(box("Set", "SET_VARIABLES", fields=fields(one))),
        "w.hwf": workflow(run("inner.hwf", "Inner", "WORKFLOW"), run("p.hpl")),
    }
    assert written(Scanned(folder, {**rdbms(), "p.hpl": TO_VARIABLE, **files})) == {table}


def test_kettle_has_its_connections_inline_or_shared_and_its_properties(folder):
    def connection(name):
        return {"name": name, "type": "POSTGRESQL", "server": "${HOST}", "database": name}

    steps = query("select a from src", connection="own"), insert("dst", connection="shared")
    by_name = box("Run", "TRANS", specification_method="rep_name", directory="/load", transname="t")
    shared = "<name>shared</name><type>MYSQL</type><server>my</server><database>d</database>"
    files = {
        "load/t.ktr": pipeline(*steps, kettle=True, connection=connection("own")),
        "j.kjb": workflow(by_name, kettle=True),
        ".kettle/kettle.properties": "# HOST=no\nHOST = pg.example.com\n",
        ".kettle/shared.xml": f"<sharedobjects><connection>{shared}</connection></sharedobjects>",
    }
    found = Scanned(folder, files)
    assert found.columns() == {"d.dst.a": {"own.public.src.a"}}
    assert {
        ("pg.example.com", "own"),
        ("my", "shared"),
        ("load/t.ktr", "j.kjb#Run"),
    } <= found.edges("uses")
    assert not found.findings


def test_what_is_broken_is_a_finding_and_the_rest_is_read(folder):
    files = {
        "good.hpl": COPY,
        "conflict.hpl": "<pipeline>\n<<<<<<< HEAD\n=======\n>>>>>>> other\n</pipeline>",
        "cut.hpl": "<pipeline>\n<transform>",
        "entity.ktr": '<!DOCTYPE a [<!ENTITY e "x">]>\n<transformation>&e;</transformation>',
        "other.hwf": "<html/>",
        "lost.hpl": pipeline(insert("t", connection="gone"), hops=[("Nobody", "Write")]),
        "w.hwf": workflow(
            run("${PROJECT_HOME}/gone.hpl"), run("w.hwf", "Self"), run("cut.hpl", "Cut")
        ),
        "metadata/rdbms/bad.json": "{\n,",
    }
    found = Scanned(folder, rdbms() | files)
    assert set(found.findings) == {
        ("conflict", "conflict.hpl", 2),
        ("unparsed", "cut.hpl", 2),
        ("unparsed", "entity.ktr", 1),
        ("unparsed", "other.hwf", 1),
        ("dangling", "lost.hpl", 1),
        ("dangling", "lost.hpl", 2),
        ("dangling", "w.hwf", 3),
        ("unparsed", "metadata/rdbms/bad.json", 2),
    }
    assert ("src", "dst") in found.feeds
    assert ("cut.hpl", "w.hwf#Cut") in found.edges("uses")
    with pytest.raises(InputError, match=r"conflict\.hpl:2"):
        Scanned(folder, None, "conflict.hpl", vars="{A: b}")


def test_a_change_to_an_environment_is_noticed_without_a_scan(folder):
    Scanned(folder, {**rdbms(), "p.hpl": TO_VARIABLE})
    folder.write({"env.json": variables(T="new")})
    folder.workspace._scanner(None).refresh({})
    assert ("shop.public.src", "shop.public.new") in folder.feeds()


def test_no_credential_reaches_the_store(folder, lineal):
    code = "var apiKey = 'sesame08'; var url = 'https://h/' + apiKey + '/x?t=sesame09'"
    scripted = {"jsScripts": {"jsScript": {"jsScript_script": code}}, "fields": fields("url")}
    boxes = (
        query("select a from src where b = '${DB_PASSWORD}' and c = '${PLAIN}'"),
        box("Header", "Constant", fields=fields({"name": "auth", "nullif": "Bearer sesame05"})),
        box("Get", "Rest", url="https://me:ses@me/06sesame@h/${API_TOKEN}?key=sesame07", httpPassword="sesame10", result={"name": "r"}),
        box("JS", "ScriptValueMod", **scripted),
        box("Again", "Rest", urlInField="Y", urlField="url", result={"name": "s"}),
        box("sftp://me:sesame11@h/out", "TextFileOutput", file={"name": "sftp://me:sesame11@h/out"}),
        insert("dst", connection="url"),
    )  # fmt: skip
    files = {
        **rdbms(password="Encrypted sesame01", databaseName="shop?password=sesame02"),
        **rdbms("url", manualUrl="jdbc:postgresql://u:sesame12@h/d?sslpassword=sesame03"),
        "env.json": variables(
            DB_PASSWORD="sesame04", API_TOKEN="sesame13", PLAIN="Encrypted sesame14"
        ),
        "p.hpl": pipeline(*boxes),
    }
    folder.write(files)
    result = lineal(folder, "scan", "--json")
    assert "d.public.dst" in json.dumps(lineal(folder, "export", "--format", "json").json)
    stored = b"".join(p.read_bytes() for p in (folder.root / ".lineal").rglob("*") if p.is_file())
    assert b"sesame" not in stored + (result.out + result.err).encode()
