"""Tell an OpenLineage collector of a recovery: one run for each step, and one for the whole."""

import os
import uuid
from collections.abc import Iterator
from dataclasses import replace

from lineal.clients.openlineage import Emitter
from lineal.graph.naming import openlineage_name
from lineal.model.plans import RESTORE, Plan, Step
from lineal.model.runs import Run, StepResult
from lineal.model.stamps import now
from lineal.recover.estate import Estate
from lineal.sources.openlineage.writing import Document, event, facet, named, schema_facet


class LineageReport:
    """Steps that only check are left out, since they write nothing."""

    def __init__(self, emitter: Emitter, plan: Plan) -> None:
        self._emitter, self._plan = emitter, plan
        self._namespace = os.environ.get("OPENLINEAGE_NAMESPACE") or "lineal"
        self._whole, self._job = str(uuid.uuid4()), (self._namespace, f"lineal.{plan.kind}")
        self._steps = {step.id: step for step in plan.steps if step.acts}
        self._datasets: dict[str, tuple[list[Document], Document]] = {}
        # The run of each step that is under way.
        self._open: dict[str, str] = {}
        self._is_under_way = False
        self._warnings: list[str] = []

    def begin(self, estate: Estate) -> None:
        estate.load(self._steps, survey=False)
        for id, step in self._steps.items():
            if id in estate.assets:
                read = () if step.action == RESTORE else _inputs(estate, id)
                inputs = [self._dataset(estate, one) for one in sorted(set(read))]
                self._datasets[id] = inputs, self._dataset(estate, id)
        self._emit_whole("START", {})
        self._is_under_way = True

    def take(self, result: StepResult) -> None:
        if result.id not in self._datasets:
            return
        step = self._steps[result.id]
        if result.status == "running" and step.id not in self._open:
            self._open[step.id] = str(uuid.uuid4())
            self._emit_step("START", step)
        elif result.status != "running" and step.id in self._open:
            kind = "COMPLETE" if result.done else "FAIL" if result.status == "failed" else "ABORT"
            self._emit_step(kind, step, result)
            del self._open[step.id]

    def conclude(self, run: Run) -> tuple[Run, dict[str, str]]:
        if self._is_under_way:
            self._end(run)
        return replace(run, warnings=(*run.warnings, *self._warnings)), {}

    def _end(self, run: Run) -> None:
        self._is_under_way = False
        for id in self._open:
            self._emit_step("ABORT", self._steps[id])
        is_cut = bool(self._open) or (run.status == "waiting" and not run.asked)
        kind = "ABORT" if is_cut else "FAIL" if run.status == "failed" else "COMPLETE"
        self._emit_whole(kind, {"run": run.id, "status": run.status})
        self._warnings += filter(None, [self._emitter.close()])

    def _dataset(self, estate: Estate, id: str) -> Document:
        ref, warehouse = estate.assets[id].ref, estate.is_table(id) and estate.warehouse(id)
        if warehouse and len(ref.parts) < 3:
            return named((warehouse.namespace, warehouse.key(ref.parts)))
        return named(openlineage_name(ref, warehouse.namespace if warehouse else self._namespace))

    def _emit_whole(self, kind: str, told: Document) -> None:
        run = {
            "runId": self._whole,
            "facets": {"lineal": facet("RunFacet", plan=self._plan.id, **told)},
        }
        job = named(self._job, facets={"jobType": _job_type("PLAN")})
        self._emitter.emit(event("RunEvent", now(), eventType=kind, run=run, job=job))

    def _emit_step(self, kind: str, step: Step, result: StepResult | None = None) -> None:
        inputs, output = self._datasets[step.id]
        parent = facet("ParentRunFacet", run={"runId": self._whole}, job=named(self._job))
        own = facet("RunFacet", plan=self._plan.id, action=step.action)
        facets = {"parent": parent, "lineal": own | ({"status": result.status} if result else {})}
        if result and not result.done and result.message:
            error = facet(
                "ErrorMessageRunFacet", message=result.message, programmingLanguage="text"
            )
            facets["errorMessage"] = error
        about = {"jobType": _job_type(step.action.upper())}
        if step.owners:
            about["ownership"] = facet(
                "OwnershipJobFacet", owners=[{"name": o} for o in step.owners]
            )
        self._emitter.emit(
            event(
                "RunEvent",
                now(),
                eventType=kind,
                run={"runId": self._open[step.id], "facets": facets},
                job=named((self._namespace, f"{self._job[1]}.{output['name']}"), facets=about),
                inputs=inputs,
                outputs=[output | _observed(result) if result else output],
            )
        )


def _inputs(estate: Estate, id: str) -> Iterator[str]:
    """An ephemeral model is no dataset, and stands for what it reads."""
    estate.load(estate.parents[id], survey=False)
    for parent in estate.parents[id]:
        if (parent, id) not in estate.foreign_keys:
            yield from _inputs(estate, parent) if estate.is_inline(parent) else [parent]


def _observed(result: StepResult) -> Document:
    facets = {"schema": schema_facet(result.columns)} if result.columns else {}
    checks = [
        {"assertion": check.name, "success": check.status == "passed"}
        for check in result.checks
        if check.status != "skipped"
    ]
    if checks:
        facets["dataQualityAssertions"] = facet(
            "DataQualityAssertionsDatasetFacet", assertions=checks
        )
    rows = facet("OutputStatisticsOutputDatasetFacet", rowCount=result.rows)
    return {
        "facets": facets,
        "outputFacets": {} if result.rows is None else {"outputStatistics": rows},
    }


def _job_type(kind: str) -> Document:
    return facet("JobTypeJobFacet", processingType="BATCH", integration="LINEAL", jobType=kind)
