"""Take the `run_results.json` that a user's own dbt leaves for a record of its last run."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lineal.model.errors import InputError
from lineal.model.history import Assertion, RecordedRun, RecordedStatus, Use
from lineal.model.secrets import scrub
from lineal.model.stamps import micros_of, stamp_of
from lineal.store.graph import GraphReader

_COMMANDS = ("build", "run", "test", "seed", "snapshot", "retry")
_BUILT = {"success": True, "error": False}
_PASSED = {"pass": True, "warn": True, "fail": False, "error": False}


def last_invocations(graph: GraphReader, root: Path) -> Iterator[RecordedRun]:
    """One for each model that was built, and one for the tests of each."""
    for spec in (source.spec for source in graph.sources() if source.spec.type == "dbt"):
        from lineal.clients.dbt.project import Project

        try:
            is_project = (root / spec.path).is_dir()
            folder = Project.at(spec.path, root, spec.options).target_folder if is_project else None
            file = (folder or (root / spec.path).parent) / "run_results.json"
            if file.is_file():
                yield from [*_runs(graph, file, spec.options.get("target"))]
        except (InputError, KeyError, TypeError, ValueError, AttributeError):
            continue  # dbt may be writing it, and nothing rests on it.


def _runs(graph: GraphReader, file: Path, target: str | None) -> Iterator[RecordedRun]:
    from lineal.clients.dbt.manifest import read_artifact

    document = read_artifact(file)
    command, about = document["args"]["which"], document["metadata"]
    if command not in _COMMANDS or (
        target and document["args"].get("target") not in (None, target)
    ):
        return
    results = {one["unique_id"]: one for one in document["results"]}
    id, actor = str(about["invocation_id"]), f"dbt {command}"
    for asset in graph.ending_in({node.rpartition(".")[2].lower() for node in results}):
        for node in (ref.name for ref in asset.aliases if ref.namespace == "dbt"):
            if (result := results.get(node)) and (ok := _BUILT.get(result["status"])) is not None:
                rows = (result.get("adapter_response") or {}).get("rows_affected")
                wrote = Use(
                    asset.id, asset.name, rows=rows if isinstance(rows, int) and rows >= 0 else None
                )
                error = None if ok else scrub(str(result.get("message")))
                span = _span(result, about)
                status: RecordedStatus = "complete" if ok else "failed"
                yield RecordedRun(id, None, actor, status, *span, (), (wrote,), actor, error=error)
    tested = defaultdict(list)
    has_tests = any(node.startswith("test.") for node in results)
    for checked, checks in graph.checks(None if has_tests else ()).items():
        for check in checks:
            if (result := results.get(check.node)) and result["status"] in _PASSED:
                tested[checked].append((check.name, result))
    for checked, outcomes in tested.items():
        said = tuple(Assertion(name, None, _PASSED[one["status"]]) for name, one in outcomes)
        span = max(_span(one, about) for _, one in outcomes)
        read = Use(checked, checked, assertions=said)
        yield RecordedRun(id, None, actor, "complete", *span, (read,), (), actor)


def _span(result: dict[str, Any], about: dict[str, Any]) -> tuple[str, str]:
    said = (
        one.get(end) for one in result.get("timing") or () for end in ("started_at", "completed_at")
    )
    times = sorted(map(micros_of, [*filter(None, said)] or [about["generated_at"]]))
    return stamp_of(times[0]), stamp_of(times[-1])
