"""Say of an asset what fits on one line: its name, kind, system and owners."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TypedDict

from lineal.clients.datahub.urns import parse
from lineal.graph.naming import JOBS, feed_columns, system_of
from lineal.model.assets import Asset
from lineal.model.kinds import BOX_KINDS, DIAGRAM_KINDS, is_file
from lineal.model.views import Brief, Tally
from lineal.store.survey import Survey

_WORD = re.compile(r"[\w.+-]{1,32}")
_BETTER_KNOWN = {"exposure": "dbt", "gs": "gcs", "awsathena": "athena"}


class BriefFields(TypedDict):
    id: str
    name: str
    kind: str
    system: str
    owners: tuple[str, ...]
    namespace: str


def briefs(graph: Survey, assets: Collection[Asset]) -> dict[str, Brief]:
    """By id, in the order given."""
    systems = systems_of(graph, assets)
    shared, found = graph.shared_names({asset.name for asset in assets}), {}
    for asset in assets:
        id, system = asset.id, systems[asset.id]
        namespace = asset.ref.namespace if asset.name in shared else ""
        found[id] = Brief(id, asset.name, asset.kind or "table", system, asset.owners, namespace)
    return found


def systems_of(graph: Survey, assets: Collection[Asset]) -> dict[str, str]:
    engines = graph.integrations([asset.id for asset in assets if asset.kind == "job"])
    return {one.id: _word(engines.get(one.id, "")) or _system(one) for one in assets}


def briefs_of(graph: Survey, ids: Collection[str]) -> list[Brief]:
    found = briefs(graph, graph.assets(ids).values())
    return [found[id] for id in ids]


def fields(brief: Brief) -> BriefFields:
    """For a value that says more than a brief."""
    return BriefFields(
        id=brief.id,
        name=brief.name,
        kind=brief.kind,
        system=brief.system,
        owners=(*brief.owners,),
        namespace=brief.namespace,
    )


def tallies(names: Iterable[str] | Counter[str]) -> list[Tally]:
    counted = sorted(Counter(names).items(), key=lambda pair: (-pair[1], pair[0]))
    return [Tally(name, count) for name, count in counted]


def _system(asset: Asset) -> str:
    ref = asset.ref
    if ref.id.startswith("urn:li:"):
        with suppress(ValueError):
            return _word(parse(ref.id).platform) or "datahub"
    if asset.kind in BOX_KINDS or (asset.kind in DIAGRAM_KINDS and is_file(asset)):
        return "pentaho" if (asset.origin.file or "").lower().endswith((".ktr", ".kjb")) else "hop"
    if ref.namespace:
        return _system_in(ref.namespace) or ("job" if asset.kind == "job" else "other")
    # SQL that was read with no warehouse does not say where its tables are.
    return (_word(feed_columns(ref)[0] or "") or "other") if ref.exact else "sql"


@lru_cache(maxsize=1 << 10)
def _system_in(namespace: str) -> str:
    word = _word(system_of(namespace.removeprefix(JOBS)))
    return _BETTER_KNOWN.get(word, word)


def _word(text: str) -> str:
    """Empty unless it is one: a namespace may be a path, or anything else."""
    return text.lower() if _WORD.fullmatch(text) else ""
