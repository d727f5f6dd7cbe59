"""Freeze a plan into a document named by its hash, and read it back."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lineal.model.documents import dump, load
from lineal.model.errors import InputError, RefusedError
from lineal.model.plans import Plan
from lineal.model.stamps import canonical, digest
from lineal.model.words import some
from lineal.store.records import Records

FORMAT = 1
_ID_LENGTH = 16


def save_plan(records: Records, plan: Plan) -> Plan:
    """The plan, with its id."""
    content = {"format": FORMAT, **dump(replace(plan, id="", left_out=(), also_missing=()))}
    id = digest(content)[:_ID_LENGTH]
    surroundings = {"left_out": plan.left_out, "also_missing": plan.also_missing}
    records.save_plan(id, canonical(content), canonical(surroundings))
    return replace(plan, id=id)


def plan_document(records: Records, id: str) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(records.plan(id)[0])
    if digest(content)[:_ID_LENGTH] != id:
        message = f"Plan {id} has been altered: its content no longer has that hash."
        raise RefusedError(message, "Make a new plan.")
    if content["format"] > FORMAT:
        raise InputError(f"Plan {id} was written by a newer Lineal.", "Upgrade Lineal.")
    return content


def load_plan(records: Records, text: str) -> Plan:
    """The plan whose id is `text`, or starts with it."""
    id = complete_id(text, records.plan_ids(), "plan")
    return load(
        Plan, {**plan_document(records, id), **json.loads(records.surroundings(id)), "id": id}
    )


def stale(plan: Plan, why: str) -> RefusedError:
    return RefusedError(
        f"Plan {plan.id} is stale: {why}",
        f"Nothing was run. Make a new plan with `lineal {plan.kind}`.",
    )


def complete_id(text: str, ids: Sequence[str], noun: str) -> str:
    found = [id for id in ids if text.strip() and id.startswith(text.strip().lower())]
    if not found:
        raise InputError(f"There is no {noun} {text}.", f"`lineal {noun}s` lists them.")
    if len(found) > 1:
        raise InputError(
            f"{text} is ambiguous: it starts several {noun}s.", f"They are {some(found)}."
        )
    return found[0]
