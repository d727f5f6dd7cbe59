"""Add what follows from several sources together: owners by CODEOWNERS, and what runs where."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from sqlalchemy import Connection

from lineal.files.folders import hash_file, relative
from lineal.files.git import Tops
from lineal.files.text import read_text
from lineal.graph.hosts import MACHINE_KINDS, hosting
from lineal.model.assets import Asset, Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, ScannedSource
from lineal.model.kinds import own_file
from lineal.model.stamps import digest
from lineal.sources.git.codeowners import CodeOwners, codeowners_in
from lineal.store.fragments import replace_fragments, save_source
from lineal.store.survey import Survey
from lineal.store.tables import DERIVED


def derive(connection: Connection, root: Path) -> None:
    """Inside the scan's transaction, so that it never describes code that is gone."""
    graph, tops = Survey(connection), Tops()
    places = {file: tops.place(root, file) or (str(root), file) for file in graph.files()}
    found = {top: file for top, _ in set(places.values()) if (file := codeowners_in(Path(top)))}
    hashes = sorted(map(hash_file, found.values()))
    before = graph.derived_from()
    if before == digest(graph.revision(), hashes):
        return
    machines = graph.of_kinds(MACHINE_KINDS)
    if not (before or found or machines):
        return
    findings: list[Finding] = []
    rules = {top: _read(file, root, findings) for top, file in found.items()}
    edges, doubts = hosting(machines, graph.located(), graph.contained()) if machines else ([], [])
    fragment = Fragment(
        assets=tuple(_owned(graph, places, rules)),
        edges=tuple(edges),
        findings=(*findings, *doubts),
    )
    replace_fragments(connection, [(ScannedSource(DERIVED, "", False), fragment)])
    save_source(connection, ScannedSource(DERIVED, digest(graph.revision(), hashes), False))


def _read(file: Path, root: Path, findings: list[Finding]) -> CodeOwners:
    shown = relative(file, root)
    try:
        owners = CodeOwners(read_text(file))
    except InputError as error:
        findings.append(Finding("unparsed", f"{error.message} {error.hint}", None, Origin(shown)))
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
