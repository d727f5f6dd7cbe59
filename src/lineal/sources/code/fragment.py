"""Turn code, and the workloads that start it, into a fragment."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

from lineal.model.assets import Asset, Edge, Failure, Finding, Origin
from lineal.model.fragments import Fragment
from lineal.model.names import fold, is_tail
from lineal.pycode.analysis import analyse
from lineal.pycode.interpreter import trace_sql
from lineal.pycode.launches import Launch
from lineal.pycode.library import holder_of
from lineal.pycode.trace import Place, Remark, Spot, Trace
from lineal.pycode.tracing import Tracer, Tracing
from lineal.sources.base import Context
from lineal.sources.code.columns import Columns
from lineal.sources.code.files import Files
from lineal.sources.code.places import mention, named
from lineal.sources.code.summary import summary_of
from lineal.sources.code.wheels import entry_points
from lineal.sources.draft import Edges, put_edge
from lineal.sources.pool import in_parallel
from lineal.sources.workloads import Snippet, Workloads

T = TypeVar("T", Finding, Failure)
# These are about the text of one file, whoever runs it.
_OF_THE_TEXT = ("unparsed", "missing")
_MOST_ALIKE = 3
# That take as long to read as a usual notebook.
_CHARACTERS_OF_SQL = 5_000


def code_fragment(
    files: Files,
    workloads: Workloads,
    context: Context,
    idle: Collection[str] = (),
    given: Mapping[str, str] | None = None,
) -> Fragment:
    """It holds the library's files, and all that `workloads` does.

    The files in `idle` count only if something starts them. `given` are values for the widgets
    and settings that no job gives one.
    """
    return _Builder(files, workloads).build(context, idle, given or {})


def _on_every_core(tracer: Tracer, launches: Sequence[Launch]) -> Iterator[tuple[int, Tracing]]:
    jobs = [(launch,) for launch in launches]
    return ((n, one) for n, one, _ in in_parallel(tracer, jobs, lambda _: _CHARACTERS_OF_SQL))


class _Builder:
    def __init__(self, files: Files, workloads: Workloads) -> None:
        self._workloads, self._tracer = workloads, Tracer(files.library)
        self._programs = self._tracer.programs
        self._asset = cache(files.asset)
        self._id = cache(lambda path: self._asset(path).id)
        self._mentions: dict[tuple[str, str], Asset] = {}
        self._edges: Edges = {}
        self._findings: dict[Finding, None] = dict.fromkeys(workloads.findings)
        self._failures: dict[str, dict[Failure, None]] = defaultdict(dict)
        self._apart: dict[str, set[str]] = defaultdict(set)

    def build(self, context: Context, idle: Collection[str], given: Mapping[str, str]) -> Fragment:
        workloads = self._workloads
        launches = [one.launch for one in workloads.started]
        launches += [*entry_points(self._programs.library, launches)]
        progress = partial(context.progress, "Reading code")
        analysis = analyse(self._tracer, launches, idle, given, _on_every_core, progress)
        snippets = [(one, self._trace(one)) for one in workloads.snippets]
        traces = [(launch.path, trace) for launch, trace in analysis.traces]
        columns = Columns(traces, context)
        for _, trace in traces:
            self._add(trace, columns)
        self._add_locations({name: at for _, one in traces for name, at in one.schemas.items()})
        for snippet, trace in snippets:
            self._add_snippet(snippet, trace)
        for one in workloads.started:
            self._edge(Edge(self._id(one.launch.path), one.by, "uses", None, one.origin))
        kinds = {self._id(path): (path, facts.kind) for path, facts in analysis.facts.items()}
        for path, facts in analysis.facts.items():
            id = self._id(path)
            self._findings |= {replace(_held(one), asset=id): None for one in facts.findings}
            self._failures[id] |= dict.fromkeys(map(_held, facts.failures))
        for path in (path for path in self._programs.library.paths if path not in idle):
            kinds.setdefault(self._id(path), (path, ""))
        code = [self._file(path, kind) for path, kind in kinds.values()]
        own = [self._failing(one) for one in (*workloads.assets, *(s.asset for s, _ in snippets))]
        return Fragment(
            assets=(*dict.fromkeys(own), *code, *self._data(columns)),
            edges=(*workloads.edges, *self._edges.values()),
            column_edges=tuple(dict.fromkeys(e for _, one in traces for e in columns.edges(one))),
            findings=tuple(self._findings),
            summary=summary_of(
                Counter(one.kind for one in {a.id: a for a in (*code, *own)}.values()),
                [trace for _, trace in traces],
            ),
        )

    def _trace(self, snippet: Snippet) -> Trace:
        launch = replace(snippet.launch, path=snippet.origin.file or "")
        return trace_sql(self._programs, launch, snippet.text, 1)

    def _file(self, path: str, kind: str) -> Asset:
        asset = self._asset(path)
        return self._failing(replace(asset, kind=asset.kind or kind or "python_file"))

    def _failing(self, asset: Asset) -> Asset:
        found = sorted(self._failures.get(asset.id, ()), key=lambda one: one.origin.line or 0)
        return replace(asset, failures=(*asset.failures, *found)) if found else asset

    def _data(self, columns: Columns) -> Iterator[Asset]:
        for (id, _), asset in self._mentions.items():
            asset = (
                replace(asset, apart=tuple(sorted(self._apart[id]))) if id in self._apart else asset
            )
            yield columns.described(asset) if asset.defined else asset

    def _add(self, trace: Trace, columns: Columns) -> None:
        for verb, place, site, makes in trace.accesses:
            id = self._mention(mention(place, _origin(site.runners[-1]), makes))
            for runner in site.runners:
                code, origin = self._id(runner.file), _origin(runner)
                if verb == "write":
                    self._edge(Edge(code, id, "writes", None, origin))
                elif verb == "read":
                    self._edge(Edge(id, code, "reads", None, origin))
        self._add_needs(trace)
        for flow in trace.flows:
            runner = flow.site.runners[-1]
            origin, (source, first), (target, second) = (
                _origin(runner),
                named(flow.source),
                named(flow.target),
            )
            for place, id in ((flow.source, source), (flow.target, target)):
                if (id, origin.file or "") not in self._mentions:
                    self._mention(mention(place, origin))
            via = self._id(runner.file)
            self._edge(Edge(source, target, "feeds", via, origin, columns.traced(trace, flow)))
            if len(first.ref.parts) < len(second.ref.parts) and is_tail(
                first.ref.parts, second.ref.parts
            ):
                self._apart[source].add(second.name.lower())
        for path, spot in trace.uses:
            if self._id(path) != self._id(spot.file):
                self._edge(Edge(self._id(path), self._id(spot.file), "uses", None, _origin(spot)))
        self._add_findings(trace)
        for remark in trace.failures:
            self._fail(remark)

    def _add_findings(self, trace: Trace) -> None:
        """What a helper cannot work out is told once, and a line tells of few alternatives."""
        told, counts = set[tuple[str, str, Spot]](), Counter[tuple[Spot, Spot, str]]()
        for remark in trace.findings:
            inner = remark.site.spot
            for spot in (inner,) if remark.code in _OF_THE_TEXT else remark.site.roots:
                if (spot.file, remark.message, inner) in told:
                    continue
                told.add((spot.file, remark.message, inner))
                counts[sort := (spot, inner, remark.message.partition(": ")[0])] += 1
                if counts[sort] <= _MOST_ALIKE:
                    message, asset = self._told(remark, spot), self._id(spot.file)
                    self._findings[Finding(remark.code, message, asset, _origin(spot))] = None

    def _add_locations(self, schemas: dict[str, str]) -> None:
        """Code may write a table by its name, and read it by the path that its schema gives it."""
        known = {id for id, _ in self._mentions}
        written = {edge.target for edge in self._edges.values() if edge.kind == "writes"}
        for (id, _), table in self._mentions.items():
            parts = fold(table.ref.parts)
            if table.defined and len(parts) == 2 and parts[0] in schemas:
                path = named(Place("path", (f"{schemas[parts[0]].rstrip('/')}/{parts[1]}",)))[0]
                if path in known:
                    self._edge(Edge(id, path, "feeds", None, table.origin))
                if path in written:
                    self._edge(Edge(path, id, "feeds", None, table.origin))

    def _add_needs(self, trace: Trace) -> None:
        """Code that only maintains a table needs it all the same."""
        for verb, place, site, _ in trace.accesses:
            id, code = named(place)[0], self._id(site.runners[-1].file)
            others = (id, code, "reads", None, None), (code, id, "writes", None, None)
            if verb == "use" and not any(key in self._edges for key in others):
                self._edge(Edge(id, code, "uses", None, _origin(site.runners[-1])))

    def _fail(self, remark: Remark) -> None:
        """It is the caller's, whose arguments make the name; and the helper's, if it spells it."""
        spots = [remark.site.runners[-1]]
        inner = remark.site.spot
        if inner.file != spots[0].file and remark.about in self._programs.get(inner.file).text:
            spots.append(inner)
        for spot in spots:
            failure = Failure(remark.code, self._told(remark, spot), _origin(spot))
            self._failures[self._id(spot.file)][failure] = None

    def _told(self, remark: Remark, at: Spot) -> str:
        inner = remark.site.spot
        if inner.file == at.file and holder_of(at.file) == at.file:
            return remark.message
        name = self._asset(inner.file).name + inner.file.removeprefix(holder_of(inner.file))
        return f"{remark.message} (In {name}:{inner.line}.)"

    def _add_snippet(self, snippet: Snippet, trace: Trace) -> None:
        own, origin = snippet.asset.id, snippet.origin
        for verb, place, _, makes in trace.accesses:
            id = self._mention(mention(place, origin, makes))
            if verb == "write":
                self._edge(Edge(own, id, "writes", None, origin))
            elif verb == "read":
                is_fed = snippet.asset.kind.endswith(("dashboard", "view"))
                self._edge(Edge(id, own, "feeds" if is_fed else "reads", None, origin))
        for flow in trace.flows:
            ends = (self._mention(mention(place, origin)) for place in (flow.source, flow.target))
            self._edge(Edge(next(ends), next(ends), "feeds", own, origin))
        self._findings |= {
            Finding(one.code, one.message, own, origin): None for one in trace.findings
        }
        self._failures[own] |= {
            Failure(one.code, one.message, origin): None for one in trace.failures
        }

    def _mention(self, asset: Asset) -> str:
        key = asset.id, asset.origin.file or ""
        if key not in self._mentions or (asset.defined and not self._mentions[key].defined):
            self._mentions[key] = asset
        return key[0]

    def _edge(self, edge: Edge) -> None:
        put_edge(self._edges, edge)


def _origin(spot: Spot) -> Origin:
    file = holder_of(spot.file)
    return Origin(file, spot.line if file == spot.file else None)


def _held(one: T) -> T:
    """What is in a wheel is told of the wheel."""
    file = one.origin.file or ""
    if holder_of(file) == file:
        return one
    inside = file.removeprefix(f"{holder_of(file)}/")
    return replace(
        one,
        message=f"{one.message} (In {inside}:{one.origin.line}.)",
        origin=Origin(holder_of(file)),
    )
