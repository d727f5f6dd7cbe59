"""List everywhere that a column, or whatever has a tag, comes from and goes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineal.explore.audit.starts import has_tag, starts_of
from lineal.explore.columns import Node, column_walk
from lineal.explore.past.dossier import Archive, Dossier
from lineal.graph.order import units
from lineal.model.answers import Hop
from lineal.model.assets import Asset
from lineal.model.commits import Commit
from lineal.model.inquiries import Audit, Passage
from lineal.model.kinds import has_dbt_node
from lineal.model.stamps import now
from lineal.model.words import count, some

_RUNS = 10


def audit(archive: Archive, text: str | None, tag: str | None) -> Audit:
    graph = archive.graph
    starts, tag = starts_of(graph, text, tag)
    inward = column_walk(graph, downstream=False).spread(starts, _carries)
    inward = [hop for hop in inward if _carries(hop)]
    outward = column_walk(graph, downstream=True).spread(
        [*starts, *_copied(starts, inward)], _carries
    )
    hops = _in_order(list(dict.fromkeys([*inward, *outward])))
    ids = {id for id, _ in starts} | {id for hop in hops for id in (hop.source, hop.target)}
    auditor = _Auditor(archive, graph.assets(ids), tag)
    nodes = dict.fromkeys([*starts, *(end for hop in hops if _carries(hop) for end in _ends(hop))])
    moving = [_ends(hop) for hop in hops if _carries(hop) and hop.source != hop.target]
    left, entered = {source for source, _ in moving}, {target for _, target in moving}
    # Where a step takes a whole asset, it takes each of its columns.
    left |= {node for node in nodes if (node[0], None) in left}
    entered |= {(id, None) for id, _ in entered}
    steps = (
        *(auditor.entry(node) for node in nodes if node not in entered),
        *map(auditor.flow, hops),
        *(auditor.exit(node) for node in nodes if node not in left),
        *auditor.viewers({id for id, _ in nodes}),
    )
    names = tuple(auditor.name(node) for node in starts)
    return Audit(tag or text or "", tag, now(), names, steps, tuple(auditor.gaps(hops)))


def _carries(hop: Hop) -> bool:
    return hop.kind != "indirect"


def _ends(hop: Hop) -> tuple[Node, Node]:
    return (hop.source, hop.source_column), (hop.target, hop.target_column)


def _copied(starts: Sequence[Node], inward: Sequence[Hop]) -> list[Node]:
    """A column that comes from just one other holds that one's data, wherever else that goes."""
    sources: dict[Node, set[Node]] = defaultdict(set)
    for hop in inward:
        source, target = _ends(hop)
        sources[target].add(source)
    found = list(starts)
    for node in found:
        own = {(id, column) for id, column in sources.get(node, ()) if id != node[0]}
        is_copy = len({(column or "").lower() for _, column in own}) == 1
        found += (one for one in sorted(own, key=repr) if is_copy and one[1] and one not in found)
    return found[len(starts) :]


def _in_order(hops: list[Hop]) -> list[Hop]:
    """Each after those that lead to it."""
    parents: dict[str, set[str]] = {id: set() for hop in hops for id in (hop.source, hop.target)}
    for hop in hops:
        parents[hop.target].add(hop.source)
    ordered = units({id: sorted(parents[id]) for id in sorted(parents)})
    place = {id: at for at, unit in enumerate(ordered) for id in unit}
    return sorted(hops, key=lambda hop: (place[hop.target], place[hop.source], repr(hop)))


class _Auditor:
    def __init__(self, archive: Archive, assets: dict[str, Asset], tag: str | None) -> None:
        self._archive, self._assets, self._tag = archive, assets, tag
        self._dossier = Dossier(archive, assets.values(), None)
        self._runs = self._dossier.runs(assets, _RUNS)
        edges = [edge for edge in archive.graph.edges_to(assets) if edge.via]
        names = archive.graph.names_of({edge.via or "" for edge in edges})
        self._movers: dict[tuple[str, str], dict[str | None, str]] = defaultdict(dict)
        for edge in edges:
            self._movers[edge.source, edge.target][edge.origin.file] = names[edge.via or ""]
        self._commits: dict[str, Commit] = {}
        for commit in self._dossier.all_commits()[::-1]:
            self._commits |= dict.fromkeys(commit.files, commit)

    def name(self, node: Node) -> str:
        return ".".join(filter(None, (self._assets[node[0]].name, node[1])))

    def entry(self, node: Node) -> Passage:
        step = Passage("entry", None, None, self._assets[node[0]].name, node[1])
        return self._last_run(self._at(step, node), node[0], None)

    def exit(self, node: Node) -> Passage:
        return self._at(Passage("exit", self._assets[node[0]].name, node[1], None, None), node)

    def flow(self, hop: Hop) -> Passage:
        source, target = self._assets[hop.source], self._assets[hop.target]
        movers = self._movers.get((hop.source, hop.target), {})
        is_dbts = target.defined and has_dbt_node(target)
        changes = filter(None, map(self._commits.get, (hop.origin.file or "", *target.files)))
        commit = max(changes, key=lambda one: one.landed, default=None)
        step = Passage(
            "flow",
            *(source.name, hop.source_column, target.name, hop.target_column),
            how=hop.kind,
            transformation=hop.expression or None,
            actor=movers.get(hop.origin.file)
            or some([*movers.values()])
            or ("dbt" if is_dbts else None),
            code=str(hop.origin) or None,
            changed_by=commit.person if commit else None,
            changed_at=commit.landed if commit else None,
            commit=commit.hash if commit else None,
        )
        step = self._at(step, (hop.target, hop.target_column))
        return self._last_run(
            step if _carries(hop) else replace(step, tagged=None), hop.target, hop.source
        )

    def viewers(self, ids: set[str]) -> Iterator[Passage]:
        for one in sorted(
            self._archive.graph.usage(ids), key=lambda u: (u.asset, -u.times, u.user)
        ):
            said = f"viewed {count(one.times, 'time')}{f' from {one.place}' * bool(one.place)}"
            step = Passage("viewed", self._assets[one.asset].name, None, None, None, None, said)
            yield replace(
                step, system=self._dossier.system(one.asset), actor=one.user, time=one.last
            )

    def gaps(self, hops: Sequence[Hop]) -> Iterator[str]:
        if vague := sorted({self._assets[hop.target].name for hop in hops if hop.kind == "table"}):
            yield f"Which columns reach {some(vague, 10)} is not known, so any may."
        for one in self._archive.graph.findings(self._assets):
            yield f"{one.origin or self._assets[one.asset or ''].name}: {one.message}"

    def _at(self, step: Passage, node: Node) -> Passage:
        asset = self._assets[node[0]]
        tagged = has_tag(asset, node[1], self._tag) if self._tag else None
        return replace(
            step, system=self._dossier.system(node[0]), owners=asset.owners, tagged=tagged
        )

    def _last_run(self, step: Passage, id: str, source: str | None) -> Passage:
        """The newest to complete that may have taken this step."""
        for run in self._runs[id]:
            is_it = not (source and run.inputs) or any(use.asset == source for use in run.inputs)
            if run.status == "complete" and is_it:
                actor = run.actor + f", run by {run.user}" * bool(run.user)
                return replace(step, actor=actor, time=run.ended)
        return step
