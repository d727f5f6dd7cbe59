import json

import pytest
from workloads import NOTEBOOK, Read, wheel

from lineal.model.errors import InputError
from lineal.pycode.launches import HOLE
from lineal.sources.databricks import wheels
from lineal.sources.databricks.definitions import is_definition

LOAD = {"etl/load.py": NOTEBOOK}


def notebook(key="t", path="/Repos/ana/shop/etl/load", parameters=None, **rest):
    body = {"notebook_path": path, "base_parameters": parameters or {}}
    return {"task_key": key, "notebook_task": body, **rest}


def read(folder, document, files=LOAD):
    return Read(folder, {"job.json": json.dumps(document, indent=1), **files})


JOB = {"name": "j", "tasks": [notebook()]}
EXPORTED = {"job_id": 7, "creator_user_name": "maker@example.com", "settings": JOB}


@pytest.mark.parametrize(
    "document",
    [
        JOB,
        EXPORTED,
        [JOB],
        {"jobs": [EXPORTED], "has_more": False},
        {"job_id": 7, "new_settings": JOB},
        {"environments": {"default": {"workflows": [JOB]}}},
    ],
)
def test_each_form_of_a_job_is_read(folder, document):
    found = read(folder, document)
    assert found.kinds == {"j": "job", "j/t": "task"}
    assert found.launch("j/t").path == "etl/load.py"


@pytest.mark.parametrize("path", ["etl/load", "./etl/load.py", "../etl/load"])
def test_a_relative_path_starts_at_the_job_or_above_it(folder, path):
    job = json.dumps({"name": "j", "tasks": [notebook(path=path)]})
    assert Read(folder, {"jobs/j.json": job, **LOAD}).findings == []


def test_a_job_of_api_2_0_is_its_one_task(folder):
    cluster = {"spark_version": "7.3.x-scala2.12"}
    job = {
        "name": "j",
        "new_cluster": cluster,
        "spark_python_task": {"python_file": "dbfs:/etl/load.py"},
    }
    found = read(folder, job)
    assert found.launch("j/spark_python").path == "etl/load.py"
    assert found.failures == {
        "j/spark_python": ["code_on_dbfs"],
        "j/spark_python/cluster": ["old_runtime"],
    }


def test_the_yaml_that_the_jobs_page_exports_is_read(folder):
    text = f"resources:\n  jobs:\n    j: \n      tasks:\n        - task_key: t\n          notebook_task: {json.dumps(notebook()['notebook_task'])}"
    assert Read(folder, {"jobs/j.yml": text, **LOAD}).launch("j/t").path == "etl/load.py"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("manifest.json", '{"metadata": {"dbt_schema_version": "v12"}, "task_key": "a"}'),
        ("event.json", '{"eventTime": "2024", "run": {"facets": {"spark_version": "3.5.x-a"}}}'),
        ("package.json", '{"name": "x", "scripts": {"tasks": "y"}}'),
        ("adf.json", '{"activities": [{"typeProperties": {"notebook": {"path": "/a"}}}]}'),
        ("arm.json", '{"contentVersion": "1.0", "spark_version": "10.4.x-scala2.12"}'),
        ("schema.json", '{"additionalProperties": {"properties": {"notebook_task": {}}}}'),
        ("tasks.json", '{"version": "2.0.0", "tasks": [{"label": "build"}]}'),
        ("databricks.yml", "parameters:\n  - name: a\nsteps:\n  - script: b"),
        ("ci.yml", "resources:\n  pipelines:\n    - pipeline: a\njobs:\n  - job: b"),
    ],
)
def test_other_tools_files_are_not_claimed(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert not is_definition(tmp_path / name)


def test_lines_are_known_in_json_however_it_is_saved(folder):
    text = json.dumps({"name": 'a "{b}"\n', "tasks": [notebook(path="/nowhere")]}, indent=1)
    found = Read(folder, {"job.json": text.replace("\n", "\r\n").encode("utf-16")})
    assert found.findings == [("missing", 'a "{b}"/t', "job.json:7")]


def test_broken_json_is_a_finding_at_its_line_and_other_files_are_read(folder):
    found = read(folder, JOB, {"bad.json": '{"tasks": [\n{"task_key": "a",}]}', **LOAD})
    assert found.findings == [("unparsed", None, "bad.json:2")]
    assert "j/t" in found.launches


@pytest.mark.parametrize(
    ("extra", "owner"),
    [
        ({}, "maker@example.com"),
        ({"permissions": [{"level": "IS_OWNER", "user_name": "own"}]}, "own"),
        ({"access_control_list": [{"permission_level": "IS_OWNER", "group_name": "own"}]}, "own"),
        ({"owner": "own"}, "own"),
        ({"owner": "own", "run_as": "as"}, "as"),
        (
            {
                "permissions": [{"level": "IS_OWNER", "user_name": "own"}],
                "run_as": {"user_name": "as"},
            },
            "as",
        ),
    ],
)
def test_a_job_and_its_tasks_belong_to_whom_it_runs_as_else_its_owner_or_creator(
    folder, extra, owner
):
    found = read(folder, EXPORTED | {"settings": JOB | extra})
    assert found.assets["j"].owners == found.assets["j/t"].owners == (owner,)


def test_job_parameters_win_and_what_is_known_only_in_a_run_is_a_hole(folder):
    own = {
        "env": "dev",
        "table": "{{job.parameters.env}}.{{ task.name }}_{{job.start_time.iso_date}}",
    }
    script = {"python_file": "etl/load.py", "parameters": ["{{job.parameters.env}}"]}
    tasks = [notebook(parameters=own), {"task_key": "s", "spark_python_task": script}]
    found = read(
        folder, {"name": "j", "parameters": [{"name": "env", "default": "prod"}], "tasks": tasks}
    )
    assert found.launch("j/t").parameters == {"env": "prod", "table": f"prod.t_{HOLE}"}
    assert found.launch("j/s").arguments == ("prod",)


@pytest.mark.parametrize(
    ("inputs", "reference", "values"),
    [
        ('["a", "b"]', "{{input}}", ["a", "b"]),
        ('[{"name": "a"}, {"name": 2}]', "{{input.name}}", ["a", "2"]),
        ("{{tasks.find.values.tables}}", "{{input}}", [HOLE]),
    ],
)
def test_for_each_starts_its_task_with_each_input(folder, inputs, reference, values):
    inner = notebook("inner", parameters={"table": reference}, existing_cluster_id="c1")
    found = read(
        folder,
        {
            "name": "j",
            "tasks": [{"task_key": "t", "for_each_task": {"inputs": inputs, "task": inner}}],
        },
    )
    assert [one.parameters["table"] for one in found.launches["j/t"]] == values
    assert ("cluster c1", "j/t") in found.edges


def test_a_job_that_runs_another_gives_it_parameters_even_in_a_cycle(folder):
    def job(id, name, called, value):
        call = {
            "task_key": "call",
            "run_job_task": {"job_id": called, "job_parameters": {"x": value}},
        }
        return {"job_id": id, "settings": {"name": name, "tasks": [notebook(), call]}}

    found = read(folder, [job(1, "a", 2, "from a"), job(2, "b", 1, "from b")])
    assert {("b", "a/call"), ("a", "b/call")} <= found.edges
    # What `a` is given by `b` is one of its job parameters, and so is passed on in its turn.
    assert [one.parameters.get("x") for one in found.launches["b/t"]] == ["from a", None, "from b"]


def test_sql_tasks_use_files_queries_dashboards_and_warehouses(folder):
    bodies = {
        "f": {"file": {"path": "/Workspace/shop/sql/a.sql"}, "parameters": {"p": "1"}},
        "q": {"query": {"query_id": "q1"}},
        "d": {"dashboard": {"dashboard_id": "d1"}},
    }
    tasks = [
        {"task_key": key, "sql_task": body | {"warehouse_id": "w"}} for key, body in bodies.items()
    ]
    found = read(folder, {"name": "j", "tasks": tasks}, {"sql/a.sql": ""})
    assert (found.launch("j/f").path, found.launch("j/f").parameters) == ("sql/a.sql", {"p": "1"})
    assert {
        ("query q1", "j/q"),
        ("legacy dashboard d1", "j/d"),
        ("warehouse w", "j/f"),
    } <= found.edges


def test_what_cannot_be_followed_is_a_finding_about_its_task(folder):
    tasks = [
        {"task_key": "jar", "spark_jar_task": {"main_class_name": "A"}},
        {"task_key": "dbt", "dbt_task": {"commands": ["dbt build"]}},
        {
            "task_key": "if",
            "condition_task": {"op": "EQUAL_TO"},
            "depends_on": [{"task_key": "no"}],
        },
        {"task_key": "wheel", "python_wheel_task": {"package_name": "p", "entry_point": "e"}},
        notebook("key", job_cluster_key="no"),
    ]
    assert [one[:2] for one in read(folder, {"name": "j", "tasks": tasks}).findings] == [
        ("unparsed", "j/jar"),
        ("unresolved", "j/dbt"),
        ("unresolved", "j/if"),
        ("missing", "j/wheel"),
        ("unresolved", "j/key"),
    ]


def test_code_from_git_is_found_from_the_top_of_the_repository(folder):
    git = {"git_url": "https://ana:hunter2hunter2@git.example.com/shop.git", "git_branch": "main"}
    job = {"name": "j", "git_source": git, "tasks": [notebook(path="etl/load")]}
    found = Read(folder, {"conf/job.json": json.dumps(job), "conf/x/etl/load.py": "", **LOAD})
    assert found.launch("j/t").path == "etl/load.py"
    assert ("https://git.example.com/shop.git", "j/t") in found.edges
    assert "hunter2" not in repr(found.workloads)


def test_a_serverless_environment_installs_wheels(folder):
    task = {
        "task_key": "t",
        "environment_key": "e",
        "python_wheel_task": {"package_name": "shop", "entry_point": "go"},
    }
    spec = {"dependencies": ["pandas==2.2", "/Volumes/a/b/c/shop-1-py3-none-any.whl"]}
    job = {"name": "j", "tasks": [task], "environments": [{"environment_key": "e", "spec": spec}]}
    found = read(folder, job, {"shop-1-py3-none-any.whl": wheel({"shop/__init__.py": ""})})
    launch = found.launch("j/t")
    assert (launch.path, launch.function) == ("shop-1-py3-none-any.whl/shop/__init__.py", "go")
    assert ("shop-1-py3-none-any.whl", "j/t") in found.edges


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ({}, []),
        ({"spark_version": "11.2.x-scala2.12"}, ["old_runtime"]),
        ({"spark_version": "11.3.x-photon-scala2.12"}, []),
        ({"data_security_mode": "NONE"}, ["access_mode"]),
        ({"data_security_mode": "LEGACY_TABLE_ACL"}, ["access_mode"]),
        ({"data_security_mode": "USER_ISOLATION", "cluster_id": "c"}, []),
        ({"cluster_id": "c"}, ["access_mode"]),
        ({"spark_conf": {"spark.databricks.passthrough.enabled": True}}, ["access_mode"]),
        ({"spark_conf": {"spark.hadoop.javax.jdo.option.ConnectionURL": "x"}}, ["hive_metastore"]),
        ({"aws_attributes": {"instance_profile_arn": "arn:x"}}, ["instance_profile"]),
        ({"init_scripts": [{"dbfs": {"destination": "dbfs:/a.sh"}}]}, ["init_script_on_dbfs"]),
        ({"init_scripts": [{"volumes": {"destination": "/Volumes/a/b/c/a.sh"}}]}, []),
        (
            {"libraries": [{"jar": "dbfs:/a.jar"}, {"whl": "dbfs:/Volumes/a/b/c/a.whl"}]},
            ["library_on_dbfs"],
        ),
    ],
)
def test_a_cluster_fails_for_what_unity_catalog_cannot_use(folder, settings, codes):
    found = read(folder, {"cluster_name": "c", "spark_version": "15.4.x-scala2.12", **settings})
    assert found.failures.get("c", []) == codes


def test_a_task_gets_its_clusters_settings_but_no_credential(folder):
    conf = {
        "spark.hadoop.fs.azure.account.key.lake": "hunter2",
        "spark.databricks.sql.initial.catalog.name": "main",
    }
    cluster = {
        "cluster_id": "c1",
        "cluster_name": "c",
        "spark_version": "15.4.x-scala2.12",
        "policy_id": "p1",
    }
    cluster |= {"spark_conf": conf, "spark_env_vars": {"ENV": "prod", "DB_PASSWORD": "hunter2"}}
    job = {"name": "j", "tasks": [notebook(existing_cluster_id="c1")]}
    found = read(folder, job, {"cluster.json": json.dumps(cluster), **LOAD})
    launch = found.launch("j/t")
    assert (launch.catalog, launch.environment["ENV"]) == ("main", "prod")
    assert found.failures == {"c": ["storage_credential", "access_mode"]}
    assert {("cluster policy p1", "c"), ("c", "j/t")} <= found.edges
    assert "hunter2" not in repr(found.workloads)


RULES = {
    "spark_version": {"type": "fixed", "value": "9.1.x-scala2.12"},
    "data_security_mode": {"type": "forbidden"},
    "init_scripts.0.dbfs.destination": {"type": "fixed", "value": "dbfs:/a.sh"},
}


@pytest.mark.parametrize("policy", [RULES, {"name": "job", "definition": json.dumps(RULES)}])
def test_a_policy_fails_for_what_it_imposes(folder, policy):
    found = read(folder, policy)
    assert found.kinds == {"job": "cluster_policy", "dbfs:/a.sh": "init_script"}
    assert found.failures["job"] == ["init_script_on_dbfs", "old_runtime"]
    assert found.edges == {("dbfs:/a.sh", "job")}


def test_a_pipeline_with_no_catalog_publishes_to_the_hive_metastore(folder):
    libraries = [
        {"notebook": {"path": "/Shared/etl/load"}},
        {"glob": {"include": "/Workspace/x/flows/**"}},
    ]
    spec = {"name": "p", "target": "sales", "libraries": libraries}
    found = read(folder, {"pipeline_id": "p1", "spec": spec}, {"a/flows/b.sql": "", **LOAD})
    assert [(one.path, one.catalog, one.schema) for one in found.launches["p"]] == [
        ("etl/load.py", "hive_metastore", "sales"),
        ("a/flows/b.sql", "hive_metastore", "sales"),
    ]
    assert found.failures == {"p": ["hive_metastore"]}


def test_a_dashboards_datasets_are_sql_with_their_defaults(folder):
    default = {"keyword": "t", "defaultSelection": {"values": {"values": [{"value": "a.b"}]}}}
    dataset = {"queryLines": ["select 1 -- one\n", "from identifier(:t)"], "parameters": [default]}
    (snippet,) = Read(
        folder, {"Sales.lvdash.json": json.dumps({"datasets": [dataset]}, indent=1)}
    ).workloads.snippets
    assert (snippet.asset.name, snippet.asset.kind) == ("Sales", "lakeview_dashboard")
    assert (snippet.text, snippet.origin.line) == ("select 1 -- one\nfrom identifier(:t)", 5)
    assert snippet.launch.parameters == {"t": "a.b"}


def test_a_wheel_gives_its_code_in_any_encoding_and_nothing_else():
    latin = "# coding: latin-1\r\nx = 'é'".encode("latin-1")
    members = {
        "a/b.py": latin,
        "a/data.csv": "",
        "../c.py": "",
        "a-1.dist-info/entry_points.txt": "[x]",
    }
    assert wheels.wheel_members(wheel(members)) == {
        "a/b.py": "# coding: latin-1\nx = 'é'",
        "a-1.dist-info/entry_points.txt": "[x]",
    }


def test_a_wheel_that_is_damaged_or_too_large_is_refused(monkeypatch):
    with pytest.raises(InputError, match="cut short"):
        wheels.wheel_members(wheel({"a.py": "x = 1"})[:-9])
    monkeypatch.setattr(wheels, "MOST_CODE", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        wheels.wheel_members(wheel({"a.py": " " * (2 << 20)}))
