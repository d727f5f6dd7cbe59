"""The JSON that commands print. Scripts rely on it: fields may be added, never changed."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from lineal.model.graph_documents import Document as Document
from lineal.model.graph_documents import asset as asset
from lineal.model.graph_documents import edge, failure, finding

if TYPE_CHECKING:
    from lineal.model.answers import Details, Lineage, ScanReport
    from lineal.model.backups import Backup, Snapshot
    from lineal.model.migration import Migrant, Migration
    from lineal.model.plans import Plan, Step
    from lineal.model.runs import Run

NO_RUN: Document = {
    "plan": None,
    "run": None,
    "status": "succeeded",
    "evidence": None,
    "steps": [],
}
_MOST_WAITED_ON = 100


def scan(report: "ScanReport") -> Document:
    return {**asdict(report), "findings": [finding(one) for one in report.findings]}


def details(shown: "Details") -> Document:
    return {
        **asset(shown.asset),
        "description": shown.asset.description,
        "aliases": [ref.id for ref in shown.asset.aliases],
        "history": bool(shown.asset.history),
        "upstream": [one.name for one in shown.upstream],
        "downstream": [one.name for one in shown.downstream],
        "recipe": asdict(shown.recipe) if shown.recipe else None,
        "no_recipe": None if shown.recipe else shown.asset.note or None,
        "checks": [asdict(check) for check in shown.checks],
        "findings": [finding(one) for one in shown.findings],
        "dropped": shown.asset.fate == "dropped",
        "runs": [asdict(one) for one in shown.runs],
        "facets": shown.facets,
        "edges": [asdict(one) for one in shown.edges],
        "link": shown.link,
        "failures": [failure(one) for one in shown.failures],
    }


def migration(found: "Migration") -> Document:
    return {
        "assets": [_migrant(one) for one in found.assets],
        "critical_chain": [one.name for one in found.critical_chain],
        "most_waited_on": [one.name for one in found.most_waited_on[:_MOST_WAITED_ON]],
        "unmatched": [asdict(row) for row in found.unmatched],
        "warnings": found.warnings,
    }


def _migrant(one: "Migrant") -> Document:
    fields = {name: getattr(one, name) for name in one.__slots__}
    return fields | {"failures": [failure(each) for each in one.failures]}


def lineage(walked: "Lineage") -> Document:
    names = {one.id: one.name for one in (walked.start, *(one.asset for one in walked.assets))}
    return {
        "asset": walked.start.name,
        "column": walked.column,
        "assets": [
            {
                "id": one.asset.id,
                "name": one.asset.name,
                "kind": one.asset.kind,
                "depth": one.depth,
                "owners": one.asset.owners,
                "columns": one.columns,
                "whole": one.whole or walked.column is None,
                **({"severity": one.severity, "views": one.views} if one.severity else {}),
            }
            for one in walked.assets
        ],
        "hops": [
            {**edge(hop), "source": names[hop.source], "target": names[hop.target]}
            for hop in walked.hops
        ],
        "people": [asdict(one) for one in walked.people],
        "at": walked.at,
        "truncated": walked.truncated,
        "findings": [finding(one) for one in walked.findings],
    }


def plan(saved: "Plan") -> Document:
    return {
        "plan": saved.id,
        "kind": saved.kind,
        "steps": [_step(step) for step in saved.steps],
        "kept": [_step(step) for step in saved.kept],
        "left_out": saved.left_out,
        "also_missing": saved.also_missing,
        "databases": saved.databases,
        "warnings": saved.warnings,
        **(_campaign(saved) if saved.fuzz else {}),
    }


def _campaign(saved: "Plan") -> Document:
    assert saved.fuzz is not None
    return {**asdict(saved.fuzz), "faults": [asdict(s.fault) for s in saved.steps if s.fault]}


def run(finished: "Run") -> Document:
    from lineal.fuzz.reports import campaign_document
    from lineal.plans.evidence import run_document

    campaign = finished.campaign
    return run_document(finished) | (campaign_document(campaign) if campaign else {})


def _step(step: "Step") -> Document:
    return {
        "id": step.id,
        "asset": step.asset,
        "action": step.action,
        "wave": step.wave,
        "needs": step.needs,
        "role": step.role,
        "owners": step.owners,
        "command": step.command or None,
        "sql": step.fault.sql if step.fault else [one.sql for one in step.statements],
        "checks": [gate.name for gate in step.gates if not gate.skip],
        "skipped_checks": {gate.name: gate.skip for gate in step.gates if gate.skip},
        "note": step.note,
        "finding": step.finding or None,
        "backup": _backup(step.backups[0]) if step.backups else None,
        "urns": [target.urn for target in step.targets],
        **asdict(step.limits),
    }


def snapshot(taken: "Snapshot") -> Document:
    tables = [
        {
            "asset": table.asset,
            "columns": [asdict(column) for column in table.columns],
            "rows": table.rows,
            "checksum": table.checksum or None,
            "checks": [asdict(check) for check in table.checks],
            "backup": _backup(table.backup) if table.backup else None,
        }
        for table in taken.tables
    ]
    return {"snapshot": taken.id, **asdict(replace(taken, tables=())), "tables": tables}


def _backup(one: "Backup") -> Document:
    from lineal.model.stamps import age

    return {
        "snapshot": one.snapshot or None,
        "location": one.location or None,
        "sha256": one.sha256 or None,
        "taken": one.taken or None,
        "age_seconds": round(age(one.taken)) if one.taken else None,
        "rows": one.rows,
        "summary": one.source,
    }
