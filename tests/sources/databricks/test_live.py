import json
import socket
import sys

import pytest
from stand_in import LEGACY, TOKEN, StandIn
from workloads import NOTEBOOK, Graph, wheel

from lineal.clients import databricks
from lineal.model.migration import failures_of

ANA = "ana@example.com"
LOAD, REPORT = f"/Users/{ANA}/load", f"/Repos/{ANA}/shop/report.py"
WHEEL = "/Volumes/main/code/wheels/shop-1-py3-none-any.whl"
ORDERS = "hive_metastore.raw.orders"


def furnish(workspace):
    workspace.notebooks[LOAD] = (
        NOTEBOOK + f'spark.table("{ORDERS}").write.saveAsTable(dbutils.widgets.get("to"))'
    )
    workspace.notebooks["/Shared/flows"] = (
        "-- Databricks notebook source\nCREATE MATERIALIZED VIEW daily AS SELECT * FROM main.sales.orders"
    )
    workspace.ids[LOAD] = 900
    workspace.files[REPORT] = b'spark.table("main.sales.daily").show()'
    workspace.files["/Shared/notes.md"] = b"Not code."
    workspace.files["dbfs:/code/old.py"] = b"print(1)"
    workspace.files[WHEEL] = wheel(
        {"shop/__init__.py": 'def go():\n    spark.table("main.sales.big")'}
    )
    load = {"notebook_path": f"/Workspace{LOAD}", "base_parameters": {"to": "main.sales.orders"}}
    tasks = [
        {"task_key": "load", "notebook_task": load, "existing_cluster_id": "c1"},
        {
            "task_key": "flow",
            "pipeline_task": {"pipeline_id": "p1"},
            "depends_on": [{"task_key": "load"}],
        },
        {"task_key": "report", "spark_python_task": {"python_file": REPORT}},
        {"task_key": "old", "spark_python_task": {"python_file": "dbfs:/code/old.py"}},
        {
            "task_key": "go",
            "python_wheel_task": {"package_name": "shop", "entry_point": "go"},
            "existing_cluster_id": "c1",
        },
    ]
    flows = {
        "catalog": "main",
        "schema": "sales",
        "libraries": [{"notebook": {"path": "/Shared/flows"}}],
    }
    sheet = json.dumps({"datasets": [{"queryLines": ["select * from main.sales.daily"]}]})
    table = {
        "catalog_name": "main",
        "schema_name": "sales",
        "owner": "sales",
        "table_type": "MANAGED",
    }
    workspace.records |= {
        "2.2/jobs/list": [
            *(
                {"job_id": n, "creator_user_name": ANA, "settings": {"name": f"idle {n}"}}
                for n in range(1, 5)
            ),
            {
                "job_id": 5,
                "run_as_user_name": "robot",
                "settings": {"name": "nightly", "tasks": tasks},
            },
        ],
        "2.0/pipelines": [
            {"pipeline_id": "p1", "name": "silver", "creator_user_name": ANA, "spec": flows}
        ],
        "2.1/clusters/list": [
            {
                "cluster_id": "c1",
                "cluster_name": "team",
                "creator_user_name": ANA,
                "policy_id": "y1",
                "spark_version": "10.4.x-scala2.12",
                "spark_conf": {"fs.s3a.secret.key": "hunter2hunter2"},
            },
            {"cluster_id": "c2", "cluster_name": "job-5-run-1", "cluster_source": "JOB"},
        ],
        "2.0/libraries/all-cluster-statuses": [
            {"cluster_id": "c1", "library_statuses": [{"library": {"whl": WHEEL}}]}
        ],
        "2.0/policies/clusters/list": [
            {"policy_id": "y1", "name": "small", "definition": "{}", "creator_user_name": ANA}
        ],
        "2.0/global-init-scripts": [
            {"script_id": "s1", "name": "proxy", "enabled": True, "created_by": ANA}
        ],
        "2.0/sql/warehouses": [{"id": "w1", "name": "bi", "state": "STOPPED", "creator_name": ANA}],
        "2.0/sql/queries": [
            {
                "id": "q1",
                "display_name": "top",
                "warehouse_id": "w1",
                "owner_user_name": ANA,
                "catalog": "main",
                "query_text": "select * from sales.orders",
            }
        ],
        LEGACY: [
            {
                "id": "d1",
                "name": "Old",
                "user": {"email": ANA},
                "widgets": [{"visualization": {"query": {"id": "q1"}}}],
            }
        ],
        "2.0/lakeview/dashboards": [
            {
                "dashboard_id": "v1",
                "display_name": "New",
                "warehouse_id": "w1",
                "parent_path": f"/Users/{ANA}",
                "serialized_dashboard": sheet,
            }
        ],
        "2.0/repos": [
            {
                "id": 8,
                "path": f"/Repos/{ANA}/shop",
                "url": "https://git.example.com/shop",
                "unlisted": True,
            }
        ],
        "2.1/unity-catalog/catalogs": [{"name": "main"}, {"name": "system"}],
        "2.1/unity-catalog/schemas": [{"catalog_name": "main", "name": "sales"}],
        "2.1/unity-catalog/tables": [
            table | {"name": "orders", "columns": [{"name": "id", "type_text": "bigint"}]},
            table
            | {"name": "events", "table_type": "EXTERNAL", "storage_location": "s3://lake/events"},
            table
            | {"name": "big", "table_type": "VIEW", "view_definition": "select id from orders"},
        ],
    }


@pytest.fixture
def workspace(monkeypatch, tmp_path):
    """No test may reach any address but the stand-in's."""
    look_up, others = socket.getaddrinfo, []
    with StandIn() as made:

        def only_the_stand_in(host, port, *rest, **named):
            if (host, port) != ("127.0.0.1", made.port):
                others.append((host, port))
                raise OSError("Not the stand-in.")
            return look_up(host, port, *rest, **named)

        monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
        monkeypatch.setenv("DATABRICKS_TOKEN", TOKEN)
        monkeypatch.setenv("DATABRICKS_CONFIG_FILE", str(tmp_path / "profiles"))
        furnish(made)
        yield made
    assert others == []


def unread(graph):
    return [
        one.message
        for one in graph.findings
        if one.code == "unread" and "no SQL warehouse" not in one.message
    ]


@pytest.mark.own_store
def test_every_kind_is_read_with_its_owner_and_link_and_nothing_is_changed(folder, workspace):
    folder.workspace.scan(workspace.url)
    graph = Graph(folder)
    expected = {
        LOAD: ("notebook", ANA, f"#workspace{LOAD}"),
        REPORT: ("python_file", ANA, f"#workspace{REPORT}"),
        f"/Repos/{ANA}/shop": ("git_repo", ANA, f"#workspace/Repos/{ANA}/shop"),
        "nightly": ("job", "robot", "jobs/5"),
        "idle 4": ("job", ANA, "jobs/4"),
        "nightly/go": ("task", "robot", "jobs/5/tasks/go"),
        "silver": ("pipeline", ANA, "pipelines/p1"),
        "team": ("cluster", ANA, "compute/clusters/c1"),
        "small": ("cluster_policy", ANA, "compute/policies/y1"),
        "proxy": ("init_script", ANA, "settings/workspace/compute"),
        "bi": ("warehouse", ANA, "sql/warehouses/w1"),
        "top": ("query", ANA, "sql/editor/q1"),
        "Old": ("legacy_dashboard", ANA, "sql/dashboards/d1"),
        "New": ("lakeview_dashboard", ANA, "sql/dashboardsv3/v1"),
        "main.sales.orders": ("table", "sales", "explore/data/main/sales/orders"),
        "main.sales.big": ("view", "sales", "explore/data/main/sales/big"),
    }
    for name, (kind, owner, page) in expected.items():
        asset = folder.workspace.show(name).asset
        assert (asset.name, asset.kind, asset.owners, asset.url) == (
            name,
            kind,
            (owner,),
            f"{workspace.url}/{page}",
        )
    assert {
        (LOAD, "uses", "nightly/load"),
        ("nightly/load", "uses", "nightly/flow"),
        ("/Shared/flows", "uses", "silver"),
        (f"/Repos/{ANA}/shop", "uses", "nightly/report"),
        ("dbfs:/code/old.py", "uses", "nightly/old"),
        (WHEEL, "uses", "team"),
        (WHEEL, "uses", "nightly/go"),
        ("proxy", "uses", "team"),
        ("small", "uses", "team"),
        ("top", "uses", "Old"),
        ("bi", "uses", "New"),
        ("s3://lake/events", "feeds", "main.sales.events"),
        (ORDERS, "feeds", "main.sales.orders"),
        ("main.sales.orders", "feeds", "main.sales.daily"),
        ("main.sales.orders", "feeds", "main.sales.big"),
        ("main.sales.orders", "reads", "top"),
        ("main.sales.big", "reads", WHEEL),
        ("main.sales.daily", "feeds", "New"),
    } <= graph.edges
    assert {"job-5-run-1", "/Shared/notes.md"}.isdisjoint(graph.assets)
    assert {one.code for one in graph.assets["team"].failures} == {
        "old_runtime",
        "access_mode",
        "storage_credential",
    }
    assert graph.assets["main.sales.orders"].schema.types == ("bigint",)
    assert [one.message for one in graph.findings] == [
        "Could not read recorded lineage or the Hive metastore: no SQL warehouse is running. "
        "Set DATABRICKS_WAREHOUSE_ID to have one started."
    ]
    assert {line.split()[0] for line in workspace.requests} == {"GET"}
    stored = b"".join(
        path.read_bytes() for path in (folder.root / ".lineal").rglob("*") if path.is_file()
    )
    assert b"nightly" in stored
    assert TOKEN.encode() not in stored
    assert b"hunter2" not in stored


def test_a_rate_limit_is_waited_out(folder, workspace):
    workspace.refusals = {"page_token=2": [429, 0], "export": [429, 429, 0]}
    folder.workspace.scan(workspace.url)
    graph = Graph(folder)
    assert workspace.refusals == {"page_token=2": [0], "export": [0]}
    assert {"idle 3", "nightly/go"} <= graph.assets.keys()
    assert unread(graph) == []


def test_a_rate_limit_that_does_not_end_fails_the_scan_and_keeps_the_graph(
    folder, workspace, lineal, monkeypatch
):
    folder.workspace.scan(workspace.url)
    workspace.refusals = {"jobs/list": [429]}
    monkeypatch.setattr(databricks, "PATIENCE", 1)
    result = lineal(folder, "scan", workspace.url)
    assert (result.status, "too busy" in result.err) == (2, True)
    assert "nightly" in Graph(folder).assets


def test_what_may_not_be_read_is_a_finding_and_the_rest_is_read(folder, workspace):
    denied = ("global-init", "list?path=/Repos", f"export?format=SOURCE&path={LOAD}", "job_id=5")
    workspace.refusals = {piece: [403] for piece in denied}
    folder.workspace.scan(workspace.url)
    graph = Graph(folder)
    assert sorted(unread(graph)) == [
        f"Could not read {what}: Refused with 403."
        for what in (LOAD, "all of nightly", "the folder /Repos", "the global init scripts")
    ]
    assert [one.code for one in folder.workspace.show(LOAD).findings] == ["unread"]
    assert {"nightly/flow", "silver", "main.sales.big"} <= graph.assets.keys()


def test_a_credential_that_is_refused_is_an_error_that_does_not_show_it(
    folder, workspace, lineal, monkeypatch, tmp_path
):
    monkeypatch.delenv("DATABRICKS_TOKEN")
    (tmp_path / "profiles").write_text(f"[prod]\nhost = {workspace.url}\ntoken = dapi-is-wrong\n")
    result = lineal(folder, "scan", "databricks://prod")
    assert (result.status, "does not accept the credential" in result.err) == (2, True)
    assert "is-wrong" not in result.err
    workspace.refusals = {"/api/": [403]}
    (tmp_path / "profiles").write_text(f"[prod]\nhost = {workspace.url}\ntoken = {TOKEN}\n")
    assert "gives nothing" in lineal(folder, "scan", "databricks://prod").err
    assert "no other profile" in " ".join(lineal(folder, "scan", "databricks://other").err.split())


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["http://shop.example", "--type", "databricks"], "plain http"),
        (["https://shop.example/a?token=hunter2"], "--type: aws, bigquery, database, databricks"),
        (["https://token:hunter2@shop.example", "--type", "databricks"], "holds a credential"),
    ],
)
def test_a_url_that_would_give_away_the_credential_is_refused(
    folder, workspace, lineal, words, said
):
    result = lineal(folder, "scan", *words)
    assert (result.status, said in " ".join(result.err.split()), "hunter2" in result.err) == (
        2,
        True,
        False,
    )


def test_without_the_sdk_the_error_names_the_extra(folder, workspace, lineal, monkeypatch):
    monkeypatch.setitem(sys.modules, "databricks.sdk", None)
    result = lineal(folder, "scan", workspace.url)
    assert (result.status, ".[databricks]" in result.err) == (2, True)


def test_a_recovery_neither_asks_nor_forgets_a_workspace(folder, workspace):
    listed = f'[[sources]]\npath = "{workspace.url}/"\n[[sources]]\npath = "sql"\n'
    folder.write({"lineal.toml": listed, "sql/a.sql": "create table a as select 1 as x"})
    folder.sql("create table a as select 1 as x")
    folder.workspace.scan()
    workspace.requests.clear()
    folder.write({"sql/b.sql": "create table b as from a"})
    folder.workspace.recover("b")
    folder.write({"lineal.toml": listed + 'dialect = "duckdb"\n'})
    folder.workspace.recover("b")
    assert (workspace.requests, "nightly" in Graph(folder).assets) == ([], True)
    folder.write({"lineal.toml": '[[sources]]\npath = "sql"\n'})
    folder.workspace.scan()
    assert "nightly" not in Graph(folder).assets


def test_a_scan_with_no_argument_reads_again_the_workspace_that_was_named(folder, workspace):
    folder.workspace.scan(workspace.url)
    for name in ("idle 1", "idle 2"):
        del workspace.records["2.2/jobs/list"][0]
        folder.workspace.scan()
        assert name not in Graph(folder).assets


def test_a_running_warehouse_gives_recorded_lineage_in_chunks_and_parts(folder, workspace):
    workspace.records["2.0/sql/warehouses"].append({"id": "w2", "name": "up", "state": "RUNNING"})
    load = {
        "entity_type": "NOTEBOOK",
        "entity_id": "900",
        "source_table_full_name": ORDERS,
        "target_table_full_name": "main.sales.orders",
    }
    reads = [
        {"entity_type": "JOB", "entity_id": "5", "source_table_full_name": f"main.sales.t{n}"}
        for n in range(8)
    ]
    workspace.lineage = {
        "table_lineage": [load, load, *reads],
        "column_lineage": "[INSUFFICIENT_PERMISSIONS] No.",
    }
    workspace.most_rows = 5
    folder.workspace.scan(workspace.url)
    graph = Graph(folder)
    assert {(f"main.sales.t{n}", "reads", "nightly") for n in range(8)} <= graph.edges
    assert graph.provenance[ORDERS, "reads", LOAD] == "both"
    assert graph.provenance[ORDERS, "feeds", "main.sales.orders"] == "both"
    assert unread(graph) == [
        "Could not read system.access.column_lineage: [INSUFFICIENT_PERMISSIONS] No."
    ]
    assert {(id, text.split()[0]) for id, text in workspace.statements} == {
        ("w2", "SELECT"),
        ("w2", "SHOW"),
    }


def test_a_warehouse_that_is_named_lists_the_hive_metastore(folder, workspace):
    columns = "Schema: root\n |-- id: long (nullable = true)\n |-- at: struct (nullable = true)\n |    |-- x: long (nullable = true)\n"
    workspace.shown = {
        "SHOW SCHEMAS IN hive_metastore": [["raw"]],
        "SHOW TABLE EXTENDED IN hive_metastore.`raw` LIKE '*'": [
            [
                "raw",
                "orders",
                "false",
                f"Table: orders\nOwner: root\nType: EXTERNAL\nLocation: dbfs:/mnt/orders\n{columns}",
            ],
            [
                "raw",
                "recent",
                "false",
                f"Type: VIEW\nView Text: select id\nfrom orders\nView Original Text: x\n{columns}",
            ],
        ],
    }
    folder.write({"lineal.toml": f'[[sources]]\npath = "{workspace.url}"\nwarehouse = "bi"'})
    folder.workspace.scan()
    graph = Graph(folder)
    orders = graph.assets[ORDERS]
    assert (orders.owners, orders.schema.names) == (("root",), ("id", "at"))
    assert [one.code for one in failures_of(orders, ())] == ["hive_metastore", "table_on_dbfs"]
    assert ("dbfs:/mnt/orders", "feeds", ORDERS) in graph.edges
    assert (ORDERS, "feeds", "hive_metastore.raw.recent") in graph.edges


def test_a_workspace_is_forgotten_without_being_asked(folder, workspace, lineal):
    folder.write({"sql/a.sql": "create table mart.a as select 1 as n"})
    folder.workspace.scan("sql", workspace.url)
    made = next(one for one in folder.workspace.migrate().assets if one.name == "main.sales.daily")
    assert made.link == f"{workspace.url}/#workspace/Shared/flows"
    asked = len(workspace.requests)
    assert lineal(folder, "scan", "--forget", f"{workspace.url}/jobs").status == 0
    assert set(Graph(folder).assets) == {"a.sql", "mart.a"}
    again = lineal(folder, "scan", "--forget", workspace.url)
    assert (again.status, "These were: sql." in again.err) == (2, True)
    assert lineal(folder, "scan", "--forget").status == 2
    assert folder.workspace.forget("sql").assets == 0
    assert len(workspace.requests) == asked
