import gzip
import json

import duckdb
import pytest
from workloads import NOTEBOOK, Graph

from lineal.model.migration import failures_of

HEADER = "workspace_id,entity_type,entity_id,source_table_full_name,source_path,source_type,target_table_full_name,target_path,target_type,event_time"
EXPORT = f"""\
{HEADER}
1,JOB,7,hive_metastore.raw.orders,null,TABLE,main.sales.orders,null,TABLE,2026-01-01
1,JOB,7,spark_catalog.raw.orders,null,TABLE,main.sales.orders,null,TABLE,2026-01-02
1,NOTEBOOK,9,null,s3a://lake/in/,PATH,hive_metastore.raw.orders,null,TABLE,2026-01-01
1,DASHBOARD_V3,v1,main.sales.big,null,VIEW,null,null,null,2026-01-01
1,null,null,main.sales.orders,null,TABLE,null,null,null,2026-01-01
"""
EDGES = {
    ("hive_metastore.raw.orders", "feeds", "main.sales.orders"),
    ("hive_metastore.raw.orders", "reads", "job 7"),
    ("job 7", "writes", "main.sales.orders"),
    ("s3a://lake/in", "feeds", "hive_metastore.raw.orders"),
    ("s3a://lake/in", "reads", "notebook 9"),
    ("notebook 9", "writes", "hive_metastore.raw.orders"),
    ("main.sales.big", "feeds", "lakeview dashboard v1"),
    ("main.sales.orders", "reads", "queries on main.sales.orders"),
}


def scanned(folder, files, *paths):
    folder.write(files)
    folder.workspace.scan(*paths)
    return Graph(folder)


def write_parquet(path, query):
    with duckdb.connect() as db:
        db.sql(query).write_parquet(str(path))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("export.csv", EXPORT.encode()),
        (
            "export.csv",
            f"Lineage;;\n\n{EXPORT.replace(',', ';').replace('null', '')}".replace(
                "\n", "\r\n"
            ).encode("utf-16"),
        ),
        (
            "export.csv",
            EXPORT.replace(HEADER, HEADER.title().replace("_", " "))
            .replace(",7,", ",7.0,")
            .encode("utf-8-sig"),
        ),
        ("part-0.csv.gz", gzip.compress(EXPORT.encode())),
    ],
    ids=["plain", "spreadsheet", "pandas", "gzip"],
)
def test_an_export_is_found_by_its_columns_however_it_was_saved(folder, name, data):
    graph = scanned(folder, {name: data, "seed.csv": "source,target\na,b"})
    assert graph.provenance == dict.fromkeys(EDGES, "observed")
    assert (graph.kinds["main.sales.big"], graph.kinds["notebook 9"]) == ("view", "notebook")
    assert [one.code for one in failures_of(graph.assets["hive_metastore.raw.orders"], ())] == [
        "hive_metastore"
    ]


@pytest.mark.parametrize("paths", [(), ("x.parquet",)])
def test_parquet_with_many_repeats_and_only_entity_metadata_is_read(folder, paths):
    write_parquet(
        folder.root / "x.parquet",
        "select {job_info: {job_id: '7', job_run_id: n::text}, notebook_id: null::text} as entity_metadata, "
        "'a.b.c' as source_table_full_name, 'a.b.d' as target_table_full_name from range(50000) t(n)",
    )
    edges = scanned(folder, {}, *paths).edges
    assert edges == {
        ("a.b.c", "feeds", "a.b.d"),
        ("a.b.c", "reads", "job 7"),
        ("job 7", "writes", "a.b.d"),
    }


@pytest.mark.parametrize(
    ("name", "text", "paths"),
    [
        ("pairs.csv", "Source Table,Target Table\nraw.a,mart.b", ["pairs.csv"]),
        ("lineage.csv", "src_schema,src_table,dst_schema,dst_table\nraw,a,mart,b", []),
    ],
)
def test_plain_pairs_are_lineage_if_the_file_is_named_or_says_so(folder, name, text, paths):
    assert scanned(folder, {name: text}, *paths).edges == {("raw.a", "feeds", "mart.b")}


def test_what_lineal_wrote_is_not_read_back_as_observed(folder, lineal):
    scanned(folder, {"a.sql": "create table b as from a"})
    assert lineal(folder, "migrate", "-o", folder.root / "lineage.parquet").status == 0
    assert set(scanned(folder, {}).provenance.values()) == {"parsed"}


def test_an_edge_that_code_shows_too_is_both_and_goes_with_its_file(folder):
    graph = scanned(
        folder, {"a.sql": "insert into main.sales.orders select * from raw.orders", "x.csv": EXPORT}
    )
    edge = "hive_metastore.raw.orders", "feeds", "main.sales.orders"
    assert graph.provenance[edge] == scanned(folder, {}).provenance[edge] == "both"
    (folder.root / "x.csv").unlink()
    assert scanned(folder, {}).provenance["raw.orders", "feeds", "main.sales.orders"] == "parsed"


def test_column_lineage_narrows_an_impact(folder):
    ends = "source_table_full_name,target_table_full_name"
    columns = f"{ends},source_column_name,target_column_name\na.b.c,a.b.d,x,y\na.b.c,a.b.d,p,q"
    scanned(folder, {"tables.csv": f"{ends}\na.b.c,a.b.d", "columns.csv": columns})
    (reached,) = folder.workspace.impact("a.b.c.x").assets
    assert (reached.asset.name, reached.columns, reached.whole) == ("a.b.d", ("y",), False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (EXPORT.replace(",7,", ",2.30984E+13,"), "a spreadsheet has rounded"),
        (EXPORT + "1,JOB\n", "2 values for 10 columns"),
    ],
    ids=["rounded", "cut"],
)
def test_a_damaged_export_is_an_error_if_named_and_else_a_finding(folder, lineal, text, said):
    graph = scanned(folder, {"bad.csv": text, "good.csv": EXPORT})
    assert graph.edges == EDGES
    assert [(one.origin.file, said in one.message) for one in graph.findings] == [("bad.csv", True)]
    folder.write({"other/bad.csv": text})
    result = lineal(folder.root / "other", "scan", "bad.csv")
    assert (result.status, said in " ".join(result.err.split())) == (2, True)


def spark_event(inputs, outputs, type="COMPLETE", run="1", **properties):
    told = {f"spark.databricks.{key.replace('_', '.')}": value for key, value in properties.items()}
    facets = {"environment-properties": {"environment-properties": told}} if told else {}
    return json.dumps(
        {
            "eventType": type,
            "eventTime": f"2026-01-0{run}T00:00:0{int(type == 'COMPLETE')}Z",
            "run": {"runId": run, "facets": facets},
            "job": {"namespace": "default", "name": "dbc-1.append_data_exec_v1"},
            "inputs": inputs,
            "outputs": outputs,
        }
    )


def stored_table(namespace, path, catalog, name):
    link = {"namespace": catalog, "name": name, "type": "TABLE"}
    return {"namespace": namespace, "name": path, "facets": {"symlinks": {"identifiers": [link]}}}


@pytest.mark.parametrize(
    "source",
    [
        stored_table(
            "dbfs",
            "/user/hive/warehouse/raw.db/orders",
            "dbfs:/user/hive/warehouse/raw.db",
            "raw.orders",
        ),
        stored_table(
            "abfss://c@a.dfs.core.windows.net",
            "/raw/orders",
            "abfss://c@a.dfs.core.windows.net/raw",
            "raw.orders",
        ),
        stored_table("s3://lake", "raw/orders", "hive://metastore:9083", "raw.orders"),
        stored_table("s3://lake", "raw/orders", "unity-catalog", "spark_catalog.raw.orders"),
    ],
)
def test_sparks_tables_are_those_of_the_system_tables(folder, source):
    target = stored_table("s3://uc", "tables/1f", "unity-catalog", "main.sales.orders")
    graph = scanned(
        folder, {"x.csv": EXPORT, "events.jsonl": spark_event([source], [target], job_id="7")}
    )
    job = "dbc-1.append_data_exec_v1"
    assert graph.edges - EDGES == {
        ("hive_metastore.raw.orders", "reads", job),
        (job, "writes", "main.sales.orders"),
        (job, "uses", "job 7"),
    }


def test_a_spark_run_that_names_only_its_notebook_removes_nothing(folder):
    path = {"namespace": "dbfs", "name": "/mnt/a"}
    events = [
        spark_event([], [], "START", notebook_path="/Workspace/Shared/load"),
        spark_event([path], []),
        spark_event([], [], run="2", notebook_path="/Shared/other"),
    ]
    assert ("dbfs:/mnt/a", "reads", "/Shared/load") in scanned(
        folder, {"e.jsonl": "\n".join(events)}
    ).edges


LOAD = NOTEBOOK + 'spark.read.load("/mnt/in/").write.saveAsTable("spark_catalog.raw.orders")'


@pytest.mark.parametrize("order", [("code", "e.jsonl"), ("e.jsonl", "code")])
def test_a_spark_event_bears_out_the_notebook_that_it_ran_in(folder, order):
    source = {"namespace": "dbfs", "name": "/mnt/in"}
    target = stored_table(
        "dbfs", "/user/hive/warehouse/raw.db/orders", "dbfs:/user/hive/warehouse", "raw.orders"
    )
    event = spark_event([source], [target], notebook_path="/Repos/ana/shop/etl/load")
    folder.write({"code/etl/load.py": LOAD, "code/old/load.py": NOTEBOOK, "e.jsonl": event})
    graph = [scanned(folder, {}, path) for path in order][-1]
    (table,) = (name for name, kind in graph.kinds.items() if kind == "table")
    assert {edge for edge, known in graph.provenance.items() if known == "both"} == {
        ("/mnt/in", "reads", "etl/load.py"),
        ("etl/load.py", "writes", table),
        ("/mnt/in", "feeds", table),
    }


def test_an_export_joins_the_job_with_that_id_and_sparks_name_for_the_metastore(folder):
    task = {"task_key": "nightly", "notebook_task": {"notebook_path": "/Shared/load"}}
    job = json.dumps({"job_id": 7, "settings": {"name": "nightly", "tasks": [task]}})
    graph = scanned(folder, {"job.json": job, "load.py": LOAD, "x.csv": EXPORT})
    orders = "hive_metastore.raw.orders"
    assert {("load.py", "writes", orders), (orders, "reads", "nightly")} <= graph.edges
    assert folder.workspace.show("nightly").asset.kind == "job"
    assert folder.workspace.show("nightly/nightly").asset.kind == "task"


def test_a_job_that_is_named_is_not_taken_for_a_dbt_manifest(folder):
    job = json.dumps({"name": "j", "tasks": [{"task_key": "t", "condition_task": {"op": "x"}}]})
    assert scanned(folder, {"job.json": job}, "job.json").kinds == {"j": "job", "j/t": "task"}


def test_an_unknown_type_of_entity_is_reported_and_its_rows_are_kept(folder):
    graph = scanned(folder, {"export.csv": EXPORT.replace("NOTEBOOK", "NOTBOOK")})
    assert ("notbook 9", "writes", "hive_metastore.raw.orders") in graph.edges
    (finding,) = graph.findings
    assert "NOTBOOK" in finding.message
    assert finding.origin.file == "export.csv"


@pytest.mark.parametrize("path", ["/Workspace/Repos/ana/shop/etl/load", "etl/load.py"])
def test_a_notebook_that_an_export_names_by_its_path_is_the_scanned_one(folder, path):
    code = NOTEBOOK + 'spark.range(1).write.saveAsTable("hive_metastore.raw.orders")'
    graph = scanned(folder, {"export.csv": EXPORT.replace(",9,", f",{path},"), "etl/load.py": code})
    assert graph.provenance["etl/load.py", "writes", "hive_metastore.raw.orders"] == "both"
