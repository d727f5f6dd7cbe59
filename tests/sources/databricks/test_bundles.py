import time

import pytest
from workloads import NOTEBOOK, Read, wheel

from lineal.pycode.launches import HOLE
from lineal.sources.databricks.definitions import inputs_of

BUNDLE = {
    "databricks.yml": """\
        bundle:
          name: shop
        include:
          - resources/*.yml
        variables:
          catalog:
            default: dev
          table:
            default: ${var.catalog}.${bundle.name}.orders
          compute:
            type: complex
            default:
              spark_version: 10.4.x-scala2.12
              data_security_mode: SINGLE_USER
          shared:
            lookup:
              cluster: ${bundle.target} cluster
        targets:
          dev:
            default: true
          prod:
            run_as:
              service_principal_name: robot
            variables:
              catalog: main
            resources:
              jobs:
                nightly:
                  job_clusters:
                    - job_cluster_key: small
                      new_cluster:
                        spark_version: 15.4.x-scala2.12
                  tasks:
                    - task_key: load
                      notebook_task:
                        base_parameters:
                          mode: full
                    - task_key: audit
                      notebook_task:
                        notebook_path: src/load.py
        """,
    "resources/nightly.yml": """\
        resources:
          jobs:
            nightly:
              name: Nightly load
              permissions:
                - {level: CAN_VIEW, group_name: users}
                - {level: IS_OWNER, user_name: ingest@example.com}
              job_clusters:
                - job_cluster_key: small
                  new_cluster: ${var.compute}
              tasks:
                - task_key: load
                  job_cluster_key: small
                  notebook_task:
                    notebook_path: ../src/load.py
                    base_parameters:
                      table: ${var.table}
                      user: ${workspace.current_user.short_name}
                - task_key: refresh
                  depends_on: [{task_key: load}]
                  pipeline_task:
                    pipeline_id: ${resources.pipelines.silver.id}
                - task_key: report
                  existing_cluster_id: ${var.shared}
                  spark_python_task:
                    python_file: ${workspace.file_path}/src/report.py
                    parameters: [--schema, "${resources.pipelines.silver.schema}"]
        """,
    "resources/silver.yml": """\
        resources:
          pipelines:
            silver:
              name: Silver
              catalog: ${var.catalog}
              schema: silver
              root_path: ../src
              configuration: {raw: /Volumes/raw}
              libraries:
                - glob: {include: ../src/flows/**}
        """,
    "src/load.py": NOTEBOOK,
    "src/report.py": "",
    "src/flows/a.sql": "",
    "src/flows/more/b.py": "",
}


def one_task(task, rest=""):
    return f"bundle: {{name: b}}\nresources: {{jobs: {{j: {{tasks: [{{task_key: t, {task}}}]}}}}}}\n{rest}"


def test_a_bundle_gives_its_jobs_with_what_they_need(folder):
    read = Read(folder, BUNDLE)
    assert read.findings == []
    assert read.edges == {
        ("Nightly load/load", "Nightly load"),
        ("Nightly load/refresh", "Nightly load"),
        ("Nightly load/report", "Nightly load"),
        ("Nightly load/load", "Nightly load/refresh"),
        ("Nightly load/small", "Nightly load/load"),
        ("Silver", "Nightly load/refresh"),
        ("dev cluster", "Nightly load/report"),
    }
    assert read.launch("Nightly load/load").parameters == {"table": "dev.shop.orders", "user": HOLE}
    report = read.launch("Nightly load/report")
    assert (report.path, report.arguments) == ("src/report.py", ("--schema", "silver"))
    assert read.assets["Nightly load/report"].owners == ("ingest@example.com",)
    assert str(read.assets["Nightly load/refresh"].origin) == "resources/nightly.yml:19"
    (failure,) = read.assets["Nightly load/small"].failures
    assert (failure.code, str(failure.origin)) == ("old_runtime", "databricks.yml:13")


def test_a_pipeline_starts_each_file_of_its_glob_where_it_publishes(folder):
    first, second = Read(folder, BUNDLE).launches["Silver"]
    assert (first.path, second.path) == ("src/flows/a.sql", "src/flows/more/b.py")
    assert (first.catalog, first.schema, first.settings) == (
        "dev",
        "silver",
        {"raw": "/Volumes/raw"},
    )
    assert first.pipeline == second.pipeline != ""


def test_a_target_changes_variables_and_merges_tasks_and_clusters_by_key(folder):
    read = Read(folder, BUNDLE, "prod")
    wanted = {"table": "main.shop.orders", "user": HOLE, "mode": "full"}
    assert read.launch("Nightly load/load").parameters == wanted
    assert read.launch("Nightly load/audit").path == "src/load.py"
    assert read.failures == {}
    assert read.assets["Nightly load"].owners == read.assets["Silver"].owners == ("robot",)


def test_the_environment_wins_over_the_overrides_file_and_that_over_the_target(folder, monkeypatch):
    overrides = ".databricks/bundle/prod/variable-overrides.json"
    read = Read(folder, BUNDLE | {overrides: '{"catalog": "filed"}'}, "prod")
    assert read.launches["Silver"][0].catalog == "filed"
    assert folder.root / overrides in inputs_of(read.paths, folder.root)
    monkeypatch.setenv("BUNDLE_VAR_catalog", "set")
    assert Read(folder, target="prod").launches["Silver"][0].catalog == "set"


def test_an_unknown_target_is_a_finding_that_lists_the_others(folder):
    read = Read(folder, BUNDLE, "staging")
    assert read.findings == [("unresolved", None, "databricks.yml:18")]
    assert "no target called staging, so dev was read" in read.messages


def test_a_broken_include_is_a_finding_and_the_rest_is_read(folder):
    read = Read(folder, BUNDLE | {"resources/bad.yml": "resources:\n  jobs: [\n"})
    assert read.findings == [("unparsed", None, "resources/bad.yml:3")]
    assert "Silver" in read.launches
    assert inputs_of(read.paths, folder.root) == [folder.root / "resources/bad.yml"]


def test_variables_with_no_value_or_in_a_cycle_are_findings_and_holes(folder):
    task = (
        'notebook_task: {notebook_path: n.py, base_parameters: {x: "a_${var.none}", y: "${var.a}"}}'
    )
    variables = "variables:\n  none: {description: d}\n  a: {default: '${var.b}'}\n  b: {default: 'x${var.a}'}"
    read = Read(folder, {"databricks.yml": one_task(task, variables), "n.py": NOTEBOOK})
    assert read.launch("j/t").parameters == {"x": f"a_{HOLE}", "y": f"x{HOLE}"}
    assert [code for code, *_ in read.findings] == ["unresolved", "unresolved"]
    assert "BUNDLE_VAR_none" in read.messages
    assert "var.a -> var.b -> var.a" in read.messages


def test_a_relative_path_does_not_take_a_file_of_that_name_elsewhere(folder):
    files = {"databricks.yml": one_task("notebook_task: {notebook_path: src/n.py}"), "old/n.py": ""}
    assert Read(folder, files).findings == [("missing", "j/t", "databricks.yml:2")]


def test_anchors_and_merge_keys_are_followed(folder):
    text = """\
        bundle: {name: b}
        definitions:
          old: &old {spark_version: 9.1.x-scala2.12, data_security_mode: NONE}
        resources:
          clusters:
            one: {data_security_mode: SINGLE_USER, <<: *old}
            two: *old
        """
    failures = Read(folder, {"databricks.yml": text}).failures
    assert failures == {"one": ["old_runtime"], "two": ["old_runtime", "access_mode"]}


def _doubling(first, step):
    return first + "".join(step.format(n=n, m=n - 1) for n in range(1, 60))


@pytest.mark.parametrize(
    "rest",
    [
        _doubling("a0: &a0 [x, x]\n", "a{n}: &a{n} [*a{m}, *a{m}]\n"),
        "deep: " + "[" * 100 + "]" * 100,
        _doubling("variables:\n  v0: xx\n", "  v{n}: '${{var.v{m}}}${{var.v{m}}}'\n"),
        _doubling("variables:\n  v0: xx\n", "  v{n}: ['${{var.v{m}}}', '${{var.v{m}}}']\n"),
    ],
    ids=["aliases", "nesting", "text", "lists"],
)
def test_what_grows_past_a_limit_is_refused_quickly(folder, rest):
    start = time.monotonic()
    read = Read(folder, {"databricks.yml": one_task("description: '${var.v30}'", rest)})
    assert time.monotonic() - start < 3
    assert [code for code, *_ in read.findings] == ["unparsed"]
    assert "limit" in read.messages


WHEEL_TASK = (
    "python_wheel_task: {package_name: my_shop, entry_point: etl, named_parameters: {day: '1'}}, "
    "libraries: [{whl: dist/*.whl}]"
)


@pytest.mark.parametrize(
    "project",
    [
        {"pyproject.toml": '[project]\nname = "my-shop"\n[project.scripts]\netl = "shop.main:run"'},
        {
            "pyproject.toml": '[tool.poetry]\nname = "my-shop"\n[tool.poetry.plugins.x]\netl = "shop.main:run"'
        },
        {
            "setup.cfg": "[metadata]\nname = my.shop\n[options.entry_points]\nx =\n  etl = shop.main:run"
        },
        {
            "setup.py": 'P = "shop"\nsetup(name="my_shop", entry_points={"x": [f"etl={P}.main:run"]})'
        },
    ],
)
def test_a_wheel_that_is_not_built_is_read_from_its_source(folder, project):
    read = Read(folder, {"databricks.yml": one_task(WHEEL_TASK), "src/shop/main.py": "", **project})
    launch = read.launch("j/t")
    assert (launch.path, launch.function, launch.arguments) == (
        "src/shop/main.py",
        "run",
        ("--day=1",),
    )
    assert ("dist/*.whl", "j/t") in read.edges
    assert inputs_of(read.paths, folder.root) == [folder.root / name for name in project]


def test_the_newest_built_wheel_gives_the_entry_point(folder):
    built = wheel(
        {"shop/cli.py": "", "my_shop-1.dist-info/entry_points.txt": "[x]\netl = shop.cli:go"}
    )
    files = {f"dist/my_shop-1.{minor}-py3-none-any.whl": built for minor in (9, 10)}
    read = Read(folder, {"databricks.yml": one_task(WHEEL_TASK), **files})
    newest, launch = "dist/my_shop-1.10-py3-none-any.whl", read.launch("j/t")
    assert (launch.path, launch.function) == (f"{newest}/shop/cli.py", "go")
    assert read.edges == {(newest, "j/t"), ("j/t", "j")}


def test_a_dashboard_is_read_once_through_its_bundle(folder):
    files = {
        "databricks.yml": """\
            bundle: {name: b}
            resources:
              dashboards:
                sales: {display_name: Sales, file_path: s.lvdash.json, warehouse_id: abc, dataset_catalog: main}
                gone: {file_path: gone.lvdash.json}
            """,
        "s.lvdash.json": '{"datasets": [\n{"query": "select 1 from a.b"}]}',
    }
    read = Read(folder, files)
    (snippet,) = read.workloads.snippets
    assert (snippet.asset.name, snippet.launch.catalog) == ("Sales", "main")
    assert str(snippet.origin) == "s.lvdash.json:2"
    assert read.edges == {("warehouse abc", "Sales")}
    assert read.findings == [("missing", "gone", "databricks.yml:5")]
