"""What each type of task runs, and with which parameters."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lineal.model.assets import Asset
from lineal.pycode.launches import HOLE, Launch
from lineal.sources.databricks.estate import Definition, Estate
from lineal.sources.databricks.libraries import entry_point
from lineal.sources.databricks.names import (
    ref_by_id,
    ref_by_name,
    repository_key,
    without_credentials,
)
from lineal.sources.databricks.nodes import DefinitionError, Node, embedded
from lineal.sources.databricks.places import find_code
from lineal.sources.databricks.values import filled, settings_of

MOST_INPUTS = 200

_CATALOG_SETTINGS = tuple(
    f"spark.databricks.sql.initial.catalog.{x}" for x in ("namespace", "name")
)
_UNREAD = {"spark_jar_task": "It runs a JAR", "spark_submit_task": "It runs spark-submit"}


class Call(NamedTuple):
    """A task runs the job with this id."""

    job: str
    parameters: dict[str, str]


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    job: Definition
    cluster: Node
    libraries: Sequence[Node]
    # The job's, which win over the task's own.
    parameters: Mapping[str, str]
    # The values of dynamic references.
    known: Mapping[str, str]

    def named(self, own: Node) -> dict[str, str]:
        return settings_of(own, self.known) | dict(self.parameters)

    def listed(self, own: Node) -> tuple[str, ...]:
        return tuple(filled(one.text, self.known) for one in own)

    def launch(self, path: str) -> Launch:
        settings = settings_of(self.cluster["spark_conf"], {})
        catalog = next(filter(None, map(settings.get, _CATALOG_SETTINGS)), "")
        return Launch(
            path,
            settings=settings,
            environment=settings_of(self.cluster["spark_env_vars"], {}),
            catalog="" if HOLE in catalog else catalog,
        )


def read_task(estate: Estate, task: Task, node: Node) -> list[Call]:
    if loop := node["for_each_task"]:
        rounds = (replace(task, known={**task.known, **one}) for one in _inputs(estate, task, loop))
        return [call for one in rounds for call in _read(estate, one, loop["task"])]
    return _read(estate, task, node)


def _read(estate: Estate, task: Task, node: Node) -> list[Call]:
    type = next((key for key in node.fields if key.endswith("_task") and key in node), "")
    body, id, scope = node[type], task.id, task.job.scope
    estate.needs("warehouse", body["warehouse_id"], id, scope)
    match type:
        case "notebook_task":
            path = body["notebook_path"]
            if launch := _launch(estate, task, path, body):
                parameters = task.named(body["base_parameters"])
                estate.start(id, replace(launch, parameters=parameters), path.origin)
        case "spark_python_task":
            path = body["python_file"]
            if launch := _launch(estate, task, path, body):
                arguments = task.listed(body["parameters"])
                estate.start(id, replace(launch, arguments=arguments), path.origin)
        case "python_wheel_task":
            _read_wheel(estate, task, body)
        case "sql_task":
            _read_sql(estate, task, body)
        case "pipeline_task":
            estate.needs("pipeline", body["pipeline_id"], id, scope)
        case "dashboard_task":
            estate.needs("lakeview_dashboard", body["dashboard_id"], id, scope)
        case "run_job_task":
            if job := estate.needs("job", body["job_id"], id, scope):
                return [Call(job, task.named(body["job_parameters"]))]
        case "dbt_task":
            _repository(estate, task, body["project_directory"], body)
            message = "It runs dbt. Scan that project for its tables, which are not joined to it."
            estate.report("unresolved", message, id, body.origin)
        case "condition_task":
            pass
        case "":
            estate.report("unparsed", "It does not say what it runs.", id, node.origin)
        case _:
            what = _UNREAD.get(type, f"It is a {type}")
            estate.report("unparsed", f"{what}, which is not read.", id, body.origin)
    return []


def _read_wheel(estate: Estate, task: Task, body: Node) -> None:
    found = entry_point(estate, body, task.libraries, task.job.scope)
    if found is None:
        message = (
            f"It calls {body['entry_point'].text} in the package {body['package_name'].text}, "
            "of which neither a wheel nor the source was found."
        )
        estate.report("missing", message, task.id, body.origin)
        return
    # A job's parameters reach only a task that takes keywords.
    arguments = task.listed(body["parameters"]) or tuple(
        f"--{key}={value}" for key, value in task.named(body["named_parameters"]).items()
    )
    launch = replace(task.launch(found[0]), arguments=arguments, function=found[1])
    estate.start(task.id, launch, body.origin)


def _read_sql(estate: Estate, task: Task, body: Node) -> None:
    scope, path = task.job.scope, body["file"]["path"]
    parameters = task.named(body["parameters"])
    estate.needs("query", body["query"]["query_id"], task.id, scope)
    estate.needs("legacy_dashboard", body["dashboard"]["dashboard_id"], task.id, scope)
    if "file" in body and (launch := _launch(estate, task, path, body["file"])):
        estate.start(task.id, replace(launch, parameters=parameters), path.origin)
    if "alert" in body:
        estate.report("unparsed", "It runs an alert, which is not read.", task.id, body.origin)


def _launch(estate: Estate, task: Task, path: Node, body: Node) -> Launch | None:
    git = _repository(estate, task, path, body)
    if "{{" in path.text and HOLE not in (text := filled(path.text, task.known)):
        path = Node(text, path.origin)
    found = find_code(estate, path, task.id, task.job.scope, git)
    return task.launch(found) if found else None


def _repository(estate: Estate, task: Task, path: Node, body: Node) -> Node | None:
    """The job's `git_source`, if this task's code comes from it."""
    git, source = task.job.node["git_source"], body["source"].text
    is_elsewhere = path.text.startswith(("/", "${workspace.")) or ":/" in path.text
    if not git["git_url"].text or source == "WORKSPACE" or (is_elsewhere and source != "GIT"):
        return None
    url = without_credentials(git["git_url"].text)
    repository = Asset(
        ref_by_id("git_repo", repository_key(url)),
        url,
        "git_repo",
        git.origin,
        aliases=(ref_by_name("git_repo", url),),
        url=url.removesuffix(".git") if url.startswith("https://") and "${" not in url else "",
    )
    estate.uses(estate.add(repository), task.id, git.origin)
    return git


def _inputs(estate: Estate, task: Task, loop: Node) -> Iterator[dict[str, str]]:
    """What `{{input}}` and its fields are in each round. If that is not known, one round."""
    given = loop["inputs"]
    try:
        text = filled(given.text, task.known)
        inputs = list(embedded(Node(text, given.origin)) if text else given)
    except DefinitionError:
        inputs = []
    if len(inputs) > MOST_INPUTS:
        message = f"It has {len(inputs):,} inputs, of which the first {MOST_INPUTS} were followed."
        estate.report("unresolved", message, task.id, given.origin)
    for one in inputs[:MOST_INPUTS]:
        yield dict(_fields("input", one))
    if not inputs:
        yield {}


def _fields(name: str, node: Node) -> Iterator[tuple[str, str]]:
    is_text = isinstance(node.value, str)
    yield name, node.text if is_text else json.dumps(node.plain(), ensure_ascii=False)
    for key, one in node.fields.items():
        yield from _fields(f"{name}.{key}", one)
