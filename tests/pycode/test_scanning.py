import codecs
import io
import json
import zipfile

import pytest

HEAD = "# Databricks notebook source\n"
CELL = "\n\n# COMMAND ----------\n\n"


def scanned(folder, files, *paths, **options):
    folder.write(files)
    folder.workspace.scan(*paths, **options)
    return folder.workspace.export()


def edges(graph, kind):
    name = {asset.id: asset.name for asset in graph.assets}
    return {(name[edge.source], name[edge.target]) for edge in graph.edges if edge.kind == kind}


def failures(graph, name):
    (asset,) = (asset for asset in graph.assets if asset.name == name)
    return [(one.origin.line, one.code) for one in asset.failures]


def job(path, **parameters):
    task = {"notebook_path": path, "base_parameters": parameters}
    return json.dumps({"name": "nightly", "tasks": [{"task_key": "load", "notebook_task": task}]})


def test_each_failure_is_on_its_line(folder):
    lines = {
        'spark.table("hive_metastore.a.b")': "hive_metastore",
        'spark.table("a.c")': "unqualified",
        'spark.table("main.a.d").createOrReplaceTempView("v"); spark.table("v")': None,
        'spark.read.json(f"dbfs:/mnt/raw/{unknown}")': "dbfs_mount",
        'open("/dbfs/FileStore/a.csv")': "dbfs_root",
        'spark.read.load("/Volumes/a/b/c"); open("/tmp/a")': None,
        'spark.read.load("abfss://a@b.dfs.core.windows.net/c")': "direct_path",
        'dbutils.fs.mount(source="s3a://a", mount_point="/mnt/a")': "dbfs_mount",
        "def never(frame): return frame.rdd.map(str)": "rdd",
        "spark._jvm.System.gc()": "jvm",
        'sc.setLogLevel("WARN")': "spark_context",
        'spark.readStream.option("cloudFiles.schemaLocation", "/mnt/a")': "dbfs_mount",
        'frame.writeStream.start("/Volumes/a/b/d", checkpointLocation="dbfs:/a")': "dbfs_root",
        "unknown(sc)": "spark_context",
        "%pip install /dbfs/FileStore/a.whl": "dbfs_root",
        'print("frame.rdd at /mnt/a")  # spark._jvm': None,
        'spark.sql("drop table if exists hive_metastore.a.e")': "hive_metastore",
        'spark.sql("use catalog main"); spark.table("a.f")': None,
    }
    graph = scanned(folder, {"a.py": HEAD + "\n".join(lines)})
    expected = [(line, code) for line, code in enumerate(lines.values(), 2) if code]
    assert failures(graph, "a.py") == expected


def test_a_failure_is_the_callers_and_also_the_helpers_if_it_spells_the_name(folder):
    helper = "def load(spark, name):\n    spark.table(name)\n    spark.table('old.rates')\n"
    main = HEAD + "from helper import load\n\nload(spark, 'old.orders')"
    graph = scanned(folder, {"helper.py": helper, "main.py": main})
    assert failures(graph, "main.py") == [(4, "unqualified")] * 2
    assert failures(graph, "helper.py") == [(3, "unqualified")]
    assert edges(graph, "uses") == {("helper.py", "main.py")}


def test_a_line_of_a_jupyter_notebook_is_that_of_its_file(folder):
    cells = [
        {"cell_type": "code", "source": ["x = 1\n"], "outputs": [{"source": "no cell"}]},
        {"cell_type": "code", "source": ["%sql\n", "\n", "select * from ${nothing}.a"]},
    ]
    text = json.dumps({"cells": cells, "metadata": {}}, indent=1)
    (finding,) = scanned(folder, {"a.ipynb": text.encode()}).findings
    assert "nothing" in text.splitlines()[finding.origin.line - 1]
    assert "{nothing}.a" in finding.message


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"cells": [1]}', '{"cells": [{"source": 1, "cell_type": "code"}]}', "\0"]
)
def test_a_broken_notebook_is_a_finding_and_the_rest_is_read(folder, text):
    graph = scanned(folder, {"a.ipynb": text, "b.py": "spark.table('s.a')"})
    assert [(one.code, one.origin.file) for one in graph.findings] == [("unparsed", "a.ipynb")]
    assert edges(graph, "reads") == {("s.a", "b.py")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_notebook_reads_the_same_however_it_is_saved(folder, encoding):
    python = HEAD + "# é" + CELL + "# MAGIC %sql\n# MAGIC select * from s.a"
    sql = "-- Databricks notebook source\ncreate widget text s default 's';\nselect * from $s.b"
    files = {"a.py": python, "B.SQL": sql}
    graph = scanned(
        folder, {k: codecs.encode(v.replace("\n", "\r\n"), encoding) for k, v in files.items()}
    )
    assert edges(graph, "reads") == {("s.a", "a.py"), ("s.b", "B.SQL")}
    assert not graph.findings


def test_sql_in_code_has_column_lineage(folder):
    code = (
        'spark.sql("select id, amount * rate as net from s.a").createOrReplaceTempView("v")\n'
        'spark.sql("select net as total from v").write.saveAsTable("s.b")\n'
        'spark.table("s.b").withColumn("x", 1).write.saveAsTable("s.c")'
    )
    notebook = "-- Databricks notebook source\ncreate table s.d as\nselect\n  * from s.b"
    graph = scanned(folder, {"a.py": code, "b.sql": notebook})
    found = {(e.source, e.source_column, e.target, e.target_column) for e in graph.column_edges}
    assert found == {
        ("s.a", "amount", "s.b", "total"),
        ("s.a", "rate", "s.b", "total"),
        ("s.b", "total", "s.d", "total"),
    }
    reached = {one.asset.name for one in folder.workspace.impact("s.a.rate").assets}
    assert {"s.b", "s.c", "s.d"} <= reached


def test_a_job_that_is_scanned_apart_gives_the_notebook_its_parameters(folder):
    notebook = (
        HEAD + 'dbutils.widgets.text("env", "dev")\nspark.table(dbutils.widgets.get("env") + ".a")'
    )
    files = {"code/load.py": notebook, "jobs/a.json": job("/Repos/a/b/code/load", env="prod")}
    assert edges(scanned(folder, files, "code"), "reads") == {("dev.a", "load.py")}
    assert edges(scanned(folder, {}, "jobs"), "reads") == {("prod.a", "load.py")}
    (folder.root / "jobs" / "a.json").unlink()
    (folder.root / "jobs").rmdir()
    assert edges(scanned(folder, {}, "code"), "reads") == {("dev.a", "load.py")}


def test_vars_give_what_no_job_does(folder):
    files = {
        "a.sql": "-- Databricks notebook source\nselect * from ${catalog}.${env}.t${n}",
        "job.json": job("a", env="prod"),
    }
    graph = scanned(folder, files, vars="{catalog: main, env: dev, n: 1}")
    assert edges(graph, "reads") == {("main.prod.t1", "a.sql")}


def test_one_notebook_is_scanned_with_what_it_runs(folder):
    files = {
        "a.py": HEAD + "# MAGIC %run ./names" + CELL + "spark.table(T)",
        "names.py": HEAD + "T = 's.a'",
    }
    graph = scanned(folder, files, "a.py")
    assert edges(graph, "reads") == {("s.a", "a.py")}
    assert edges(graph, "uses") == {("names.py", "a.py")}


def test_a_wheel_is_read_from_its_entry_points(folder):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as wheel:
        wheel.writestr("shop/__init__.py", "")
        wheel.writestr("shop/main.py", "def run():\n    spark.table('a.b').rdd\nNAME = 'a.c'")
        wheel.writestr("shop-1.dist-info/entry_points.txt", "[x]\nrun = shop.main:run")
    files = {
        "shop-1-py3-none-any.whl": data.getvalue(),
        "a.py": HEAD + "from shop.main import NAME\nspark.table(NAME)",
    }
    graph = scanned(folder, files)
    wheel = "shop-1-py3-none-any.whl"
    assert edges(graph, "reads") == {("a.b", wheel), ("a.c", "a.py")}
    assert edges(graph, "uses") == {(wheel, "a.py")}
    assert {code for _, code in failures(graph, wheel)} == {"rdd", "unqualified"}


def test_a_script_is_still_an_entry_when_its_tests_import_it(folder):
    script = "def main():\n    spark.table('s.a')\nif __name__ == '__main__':\n    main()"
    graph = scanned(folder, {"load.py": script, "a_test.py": "import load"})
    assert edges(graph, "reads") == {("s.a", "load.py")}


def test_python_that_touches_no_data_is_no_asset_outside_databricks(folder):
    files = {
        "a.py": "import pandas, names\npandas.read_csv(names.A)",
        "names.py": "A = 'a.csv'",
        "setup.py": "while True: pass",
    }
    graph = scanned(folder, files)
    assert {asset.name for asset in graph.assets} == {"a.py", "names.py", "a.csv"}


def test_a_table_and_its_copy_in_a_catalog_are_two(folder):
    graph = scanned(folder, {"a.py": "spark.table('s.a').write.saveAsTable('main.s.a')"})
    assert edges(graph, "feeds") == {("s.a", "main.s.a")}


def test_spellings_of_a_path_are_one_asset_and_a_schema_places_its_tables(folder):
    files = {
        "a.py": "spark.sql(\"create schema s location '/mnt/s/'\")\nspark.range(1).write.saveAsTable('s.t')",
        "b.py": "spark.read.load('/mnt/s/t/')",
        "c.py": "import pandas\npandas.read_parquet('/dbfs/mnt/s/t')",
    }
    scanned(folder, files)
    assert {one.asset.name for one in folder.workspace.impact("s.t").assets} == {
        "/mnt/s/t",
        "b.py",
        "c.py",
    }


def test_the_files_of_a_pipeline_share_its_views_and_its_schema(folder):
    pipeline = {
        "name": "p",
        "catalog": "c",
        "target": "s",
        "libraries": [{"notebook": {"path": "/a"}}, {"file": {"path": "/b.sql"}}],
    }
    files = {
        "a.py": HEAD + "import dlt\n@dlt.view\ndef v():\n    return spark.table('c.raw.a')",
        "b.sql": "create or refresh live table t as select * from live.v",
        "p.json": json.dumps(pipeline),
    }
    graph = scanned(folder, files)
    assert edges(graph, "feeds") == {("c.raw.a", "c.s.t")}
    assert not graph.findings


def test_scanning_runs_nothing_and_stores_no_secret(folder):
    code = (
        "open('ran', 'w').write('x'); __import__('os').system('touch ran')\n"
        "spark.read.jdbc('jdbc:mysql://root:hunter2a@db/a?password=hunter2b', 's.t')\n"
        "spark.read.csv('https://a.example.com/b.csv?sig=hunter2c')\n"
        "spark.read.csv(f'ftp://me:hunter2d@a.example.com/{x}')\n"
        "spark.read.csv('s3a://KEY:hunter2/e@bucket/a')\n"
        "spark.sql(\"create table s.u as select aes_decrypt(a, 'hunter2f') as a from s.v\")\n"
        "spark.sql(f\"insert {x} ( user 'me', password 'hunter2g' (\")\n"
    )
    graph = scanned(folder, {"a.py": code})
    assert ("s.t", "a.py") in edges(graph, "reads")
    assert not (folder.root / "ran").exists()
    for file in (folder.root / ".lineal").rglob("*.*"):
        assert b"hunter2" not in file.read_bytes(), graph


def test_a_dbt_project_among_notebooks_that_cannot_be_read_stops_only_its_own_scan(folder, lineal):
    files = {"a.py": HEAD + "spark.table('s.a')", "deep/dbt_project.yml": "name: a\nprofile: a"}
    files["deep/models/broken.yml"] = "models: ["
    for _ in range(2):
        graph = scanned(folder, files)
        assert [(one.code, one.origin.file) for one in graph.findings] == [("unread", "deep")]
        assert edges(graph, "reads") == {("s.a", "a.py")}
    for words, cause in ((("scan", "deep"), "broken.yml"), (("recover", "s.a"), "profiles.yml")):
        result = lineal(folder, *words)
        assert (result.status, cause in result.err) == (2, True)


TOO_MUCH = {
    "a key of keys": "key = ()\nfor _ in range(60): key = key, key\n{key: 1}",
    "a dictionary in itself": "own = {}\nfor n in range(300): own[n] = own\nunknown(own)",
    "a path of paths": "from pathlib import Path\nat = Path('a')\nfor _ in range(40): at /= at",
    "replacing": "text = 'a' * 999\nfor _ in range(5): text = text.replace('a', text, 999)",
    "alternatives": "import re\nre.sub('(a|a)' * 40 + 'b', '', 'a' * 60)",
    "a set": "seen = set()\nfor _ in range(50): seen.update(range(9999))",
    "open comments": "spark.sql('select /* ' * 40_000)",
    "open quotes": """spark.sql("select '" + "\\\\' " * 60_000)""",
    "an open widget": "spark.sql('select ${' + ' ' * 20_000 + 'x')",
    "a long statement": "spark.sql('insert into a.b values ' + '(1),' * 200_000 + '(1)')",
}


@pytest.mark.parametrize("code", TOO_MUCH.values(), ids=TOO_MUCH)
def test_what_would_take_hours_costs_one_statement(folder, code):
    graph = scanned(folder, {"a.py": f"{HEAD}{code}\nspark.table('a.after')"})
    assert edges(graph, "reads") == {("a.after", "a.py")}


def test_notebooks_that_each_start_the_next_thrice_end_in_a_finding(folder):
    files = {f"{n}.py": HEAD + f"dbutils.notebook.run('{n + 1}')\n" * 3 for n in range(14)}
    assert any("too much to follow" in one.message for one in scanned(folder, files).findings)


def test_what_a_helper_cannot_work_out_is_told_once(folder):
    helper = "def log(spark):\n    spark.table(f'{unknown}.log')\n"
    main = HEAD + "from helper import log\n" + "log(spark)\n" * 5
    graph = scanned(folder, {"helper.py": helper, "main.py": main})
    assert [one.origin.line for one in graph.findings] == [3]


def test_a_pasted_cell_may_have_spaces_that_do_not_break(folder):
    cell = "# MAGIC %sql\n" + "# MAGIC select * from a.b".replace(" ", "\xa0")
    graph = scanned(folder, {"a.py": (HEAD + cell).encode()})
    assert edges(graph, "reads") == {("a.b", "a.py")}


def test_spark_finds_one_file_however_many_slashes_join_its_path(folder):
    code = "spark.table('s.a').write.save('s3://b/c//d')\nspark.read.load('s3://b/c/d').show()"
    graph = scanned(folder, {"a.py": HEAD + code})
    assert [asset.id for asset in graph.assets if asset.kind == "path"] == ["s3://b/c/d"]
