"""Turn the graph into a migration."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from lineal.files.folders import relative
from lineal.files.links import Links
from lineal.graph.provenance import distinct
from lineal.migrate.islands import islands
from lineal.migrate.mapping import read_mapping
from lineal.migrate.matching import match
from lineal.migrate.needs import Needs
from lineal.migrate.orphans import ONLY_FOR_ORPHANS, only_for_orphans, orphans
from lineal.migrate.owners import owners
from lineal.migrate.progress import with_progress
from lineal.migrate.scope import scope_of
from lineal.migrate.waves import Waves
from lineal.migrate.weights import critical_chain, waiting
from lineal.model.assets import Asset, Finding
from lineal.model.kinds import (
    BOX_KINDS,
    INFRASTRUCTURE_KINDS,
    is_file,
    is_machinery,
    is_runner,
)
from lineal.model.migration import Migrant, Migration, failures_of
from lineal.model.names import path_ref
from lineal.store.graph import GraphReader

_NO_JOBS = (
    "No job or pipeline has been scanned, so all code that no other code runs counts as an orphan."
)


def schedule(
    graph: GraphReader, root: Path, start: Asset | None = None, mapping: Path | None = None
) -> Migration:
    shown = relative(mapping, root) if mapping else ""
    moves, warnings = read_mapping(mapping, shown) if mapping else ([], [])
    every = graph.assets()
    assets = {id: one for id, one in sorted(every.items()) if not _stays(one) or one == start}
    boxes = {
        id: path_ref(one.origin.file or "").id for id, one in every.items() if one.kind in BOX_KINDS
    }
    boxes = {id: file for id, file in boxes.items() if id not in assets}
    # What a transform or an action needs, its file does.
    edges = (
        replace(edge, target=boxes[edge.target]) if edge.target in boxes else edge
        for edge in graph.edges_from(None)
    )
    needs = Needs(assets, edges)
    ids = scope_of(needs, start.id) if start else assets.keys()
    unused = orphans(needs)
    names = {id: asset.name for id, asset in assets.items()}
    waves = Waves({id: needs.parents[id] for id in assets if id in ids}, names, unused)
    weights = waiting(waves)
    migrants = list(
        _migrants(needs, waves, weights, unused, _findings(graph, assets, boxes), Links(root))
    )
    matched = match(moves, assets, shown) if mapping else None
    if matched:
        outdated = set(graph.edges_naming(matched.old_spellings))
        migrants = list(with_progress(migrants, needs, waves, matched, outdated))
    by_id = {one.id: one for one in migrants}
    if not any(map(is_runner, assets.values())):
        is_code = (
            is_file(assets[id]) and assets[id].kind not in ("sql_file", "pipeline") for id in unused
        )
        warnings += [_NO_JOBS] * any(is_code)
    return Migration(
        assets=tuple(migrants),
        critical_chain=tuple(by_id[id] for id in critical_chain(waves, weights)),
        edges=distinct((edge for edge in needs.edges if edge.target in ids), assets),
        named=assets,
        start=start.name if start else None,
        unmatched=tuple(matched.unmatched) if matched else (),
        warnings=tuple(warnings),
        revision=graph.revision(),
    )


def _stays(asset: Asset) -> bool:
    """A part of a file moves with it, and machines are not what is moved."""
    return asset.kind in BOX_KINDS | INFRASTRUCTURE_KINDS - {"connection"} and is_machinery(asset)


def narrowed(
    whole: Migration, owner: str | None = None, island: int | None = None, wave: int | None = None
) -> Migration:
    """Some of its assets, each with the place that it has in the whole."""
    if owner is None and island is None and wave is None:
        return whole
    wanted = None if owner is None else owner.strip().casefold()
    assets = tuple(
        one
        for one in whole.assets
        if island in (None, one.island)
        and wave in (None, one.wave)
        and (wanted is None or wanted in map(str.casefold, one.owners))
    )
    ids = {one.id for one in assets}
    return replace(whole, assets=assets, edges=tuple(e for e in whole.edges if e.target in ids))


def _migrants(
    needs: Needs,
    waves: Waves,
    weights: list[int],
    unused: dict[str, str],
    findings: Mapping[str, list[Finding]],
    links: Links,
) -> Iterator[Migrant]:
    assets, owned, island_of = needs.assets, owners(needs), islands(waves, needs.assets)
    notes = dict.fromkeys(only_for_orphans(needs, unused), ONLY_FOR_ORPHANS) | unused
    # What a live workspace's code makes is on that code's page, and in no file here.
    pages = {one.name: one.url for one in assets.values() if one.url and is_file(one)}

    def rank(at: int) -> tuple[int, int, int, str, str]:
        first = waves.units[at][0]
        return waves.wave[at], island_of[first], -weights[at], assets[first].name, first

    position = cycle = 0
    for at in sorted(range(len(waves.units)), key=rank):
        unit = waves.units[at]
        cycle += bool(unit[1:])
        for id in unit:
            asset, position = assets[id], position + 1
            link = links.of(asset)
            yield Migrant(
                id=id,
                name=asset.name,
                kind=asset.kind or "table",
                owners=owned[id],
                position=position,
                wave=waves.wave[at],
                island=island_of[id],
                orphan=id in unused,
                note=notes.get(id, ""),
                cycle=cycle if unit[1:] else None,
                waiting=weights[at],
                needs=tuple(sorted(waves.parents[id])),
                failures=failures_of(asset, findings.get(id, ())),
                link=link and pages.get(link, pages.get(link.rpartition(".")[0], link)),
            )


def _findings(
    graph: GraphReader, assets: Mapping[str, Asset], boxes: Mapping[str, str]
) -> dict[str, list[Finding]]:
    """By asset. One that names none is about the file that it is in."""
    files = {asset.origin.file: id for id, asset in assets.items() if is_file(asset)}
    found = defaultdict(list)
    for finding in graph.findings():
        if id := finding.asset or (finding.origin.file and files.get(finding.origin.file)):
            found[boxes.get(id, id)].append(finding)
    return found
