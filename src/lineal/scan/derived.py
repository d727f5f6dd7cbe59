"""Add what follows from several sources together: owners by CODEOWNERS, and what runs where."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from lineal.files.folders import hash_file, relative
from lineal.files.git import Tops
from lineal.files.text import read_text
from lineal.graph.hosts import MACHINE_KINDS, hosting
from lineal.model.assets import Asset, Edge, Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, ScannedSource
from lineal.model.kinds import DIAGRAM_KINDS, own_file
from lineal.model.names import DECLARED
from lineal.model.stamps import digest
from lineal.scan.strays import strays
from lineal.sources.git.codeowners import CodeOwners, codeowners_in
from lineal.store.fragments import replace_fragments, save_source
from lineal.store.survey import Survey
from lineal.store.tables import DERIVED


def derive(connection: Connection, root: Path) -> None:
    """Inside the scan's transaction, so that it never describes code that is gone."""
    graph, tops = Survey(connection), Tops()
    places = {file: tops.place(root, file) or (str(root), file) for file in graph.files()}
    homes = {top for top, _ in places.values()}
    found = {top: file for top in homes if (file := codeowners_in(Path(top)))}
    findings = strays((one.spec for one in graph.sources()), root)
    hashes = sorted([*map(hash_file, found.values()), *map(repr, findings)])
    before = graph.derived_from()
    if before == digest(graph.revision(), hashes):
        return
    hosts, reports = graph.of_kinds({*MACHINE_KINDS, "host"}), _unknown_reports(graph)
    if not (before or found or hosts or reports or findings):
        return
    rules = {top: _read(file, root, findings) for top, file in found.items()}
    edges, doubts = _hosting(graph, hosts) if hosts else ([], [])
    fragment = Fragment(
        assets=(*_owned(graph, places, rules), *reports),
        edges=tuple(edges),
        findings=(*findings, *doubts),
    )
    replace_fragments(connection, [(ScannedSource(DERIVED, "", False), fragment)])
    save_source(connection, ScannedSource(DERIVED, digest(graph.revision(), hashes), False))


def _hosting(graph: Survey, hosts: list[Asset]) -> tuple[list[Edge], list[Finding]]:
    located, contained = graph.located(), graph.contained()
    writes = [tie for tie in graph.ties_to({id for _, id in located}) if tie.kind == "writes"]
    kinds = graph.kinds_of({tie.source for tie in writes})
    writers = defaultdict(list)
    for tie in sorted(writes, key=lambda tie: tie.source):
        # Hop's files hang from their connections themselves.
        is_hops = kinds[tie.source] in DIAGRAM_KINDS and tie.target not in contained
        if is_hops or kinds[tie.source] == "job":
            writers[tie.target].append(tie.source)
    return hosting([one for one in hosts if one.kind != "host"], located, contained, writers)


def _unknown_reports(graph: Survey) -> list[Asset]:
    """What only usage names is a report. Usage cannot say so: it may name an asset of any kind."""
    usage = {one.spec.id for one in graph.sources() if one.spec.type == "usage"}
    named = [one for one in graph.mentions_in(DECLARED, usage) if one.ref.exact] if usage else []
    ids = graph.asset_ids({one.id for one in named})
    alone = graph.assets({one.id for one in named if ids.get(one.id) == one.id})
    unknown = {one for one in named if one.id in alone and not alone[one.id].defined}
    return [replace(one, kind="report") for one in sorted(unknown, key=repr)]


def _read(file: Path, root: Path, findings: list[Finding]) -> CodeOwners:
    shown = relative(file, root)
    try:
        owners = CodeOwners(read_text(file))
    except InputError as error:
        findings.append(Finding("unparsed", error.with_hint, None, Origin(shown)))
        return CodeOwners("")
    for line, word in owners.problems:
        message = f"{word} is no owner. Write @user, @org/team or an address."
        findings.append(Finding("unparsed", message, None, Origin(shown, line)))
    return owners


def _owned(
    graph: Survey, places: Mapping[str, tuple[str, str]], rules: Mapping[str, CodeOwners]
) -> Iterator[Asset]:
    owners = {file: rules[top].of(path) for file, (top, path) in places.items() if top in rules}
    for one in graph.made_by_scans() if owners else ():
        if names := owners.get(own_file(one) or ""):
            yield Asset(one.ref, one.name, origin=one.origin, owners=names, partial=True)
