"""Trace each file that something starts, and each that nothing does."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lineal.graph.order import closure, units
from lineal.model.errors import InputError
from lineal.model.names import Name, fold, join_name
from lineal.pycode.launches import HOLE, Launch
from lineal.pycode.library import WHEEL, Library
from lineal.pycode.notebooks import is_notebook
from lineal.pycode.trace import Place, Trace
from lineal.pycode.tracing import Facts, Spread, Tracer, Tracing

_TEST = re.compile(r"(^|/)(tests?/|test_|conftest\.py)|_test\.py$")


@dataclass(slots=True)
class Analysis:
    facts: dict[str, Facts] = field(default_factory=dict)
    traces: list[tuple[Launch, Trace]] = field(default_factory=list)


def analyse(
    tracer: Tracer,
    launches: Iterable[Launch],
    idle: Collection[str],
    given: Mapping[str, str],
    spread: Spread,
    progress: Callable[[int, int], None],
) -> Analysis:
    """A file that others import or run is judged through them, unless a job also starts it.

    Which files those are only shows in the tracing, so some traces are dropped afterwards.
    """
    analysis, todo = Analysis(), list({repr(one): one for one in launches}.values())
    started = {launch.path for launch in todo}
    library = tracer.programs.library
    others = (path for path in library.paths if path not in started and path not in idle)
    todo = [_with(launch, given) for launch in (*todo, *map(Launch, filter(_is_code, others)))]
    # A module need not be traced if an earlier file imports it. All else can be, in any order.
    sure = [n for n, one in enumerate(todo) if one.path in started or not _is_module(library, one)]
    ahead: dict[int, Tracing] = {}
    for place, traced in spread(tracer, [todo[n] for n in sure]):
        ahead[sure[place]] = traced
        progress(len(ahead), len(todo))
    traces, callers, done = [], defaultdict[str, set[str]](set), len(ahead)
    for place, launch in enumerate(todo):
        if place not in ahead:
            progress(done := done + 1, len(todo))
            if callers[launch.path]:
                continue
        trace, facts, probed = ahead.pop(place) if place in ahead else tracer(launch)
        traces.append((launch, trace))
        analysis.facts |= facts
        callers.setdefault(launch.path, set())
        for path in probed:
            library.has(path)
        for path in (path for path in facts if path != launch.path):
            # A script is no less a script for having tests.
            if not (_TEST.search(launch.path) and facts[path].is_script):
                callers[path].add(launch.path)
    # Of files that only run each other, each is an entry.
    tops = (unit for unit in units(callers) if all(callers[path] <= {*unit} for path in unit))
    entries = started.union(*tops)
    analysis.traces = [(launch, trace) for launch, trace in traces if launch.path in entries]
    pipelines = defaultdict[object, list[Trace]](list)
    for launch, trace in analysis.traces:
        if trace.datasets or launch.pipeline:
            pipelines[launch.pipeline or id(trace)].append(trace)
    for members in pipelines.values():
        _look_through_views(members)
    return analysis


def _with(launch: Launch, given: Mapping[str, str]) -> Launch:
    def filled(own: Mapping[str, str]) -> dict[str, str]:
        return {**own, **{k: v for k, v in given.items() if HOLE in own.get(k, HOLE)}}

    return replace(launch, parameters=filled(launch.parameters), settings=filled(launch.settings))


def _is_module(library: Library, launch: Launch) -> bool:
    try:
        return launch.path.lower().endswith(".py") and not is_notebook(library.read(launch.path))
    except InputError:
        return False


def _is_code(path: str) -> bool:
    return path.endswith(".py") if WHEEL in path else not path.lower().endswith(".whl")


def _look_through_views(traces: Sequence[Trace]) -> None:
    def key(place: Place) -> Name | Place:
        return fold(place.parts) if place.kind == "table" and not place.system else place

    views = {fold(name): set(found) for trace in traces for name, found in trace.views.items()}
    for flow in (flow for trace in traces for flow in trace.flows):
        if key(flow.target) in views:
            views[fold(flow.target.parts)].add(flow.source)
    places = {place for found in views.values() for place in found}
    places |= {flow.source for trace in traces for flow in trace.flows}
    behind = {place: views[fold(place.parts)] for place in places if key(place) in views}
    declared = {join_name(name).lower() for trace in traces for name in trace.datasets}
    for trace in traces:
        veiled = {flow.step for flow in trace.flows if flow.source in behind}
        trace.flows = {
            flow._replace(source=source, step=None if flow.step in veiled else flow.step): None
            for flow in trace.flows
            for source in sorted(closure([flow.source], behind))
            if source not in behind and key(flow.target) not in views
        }
        for number in veiled - {None}:
            assert number is not None
            statement = trace.statements[number]
            trace.statements[number] = statement._replace(
                step=statement.step._replace(puts=(), names={})
            )
        trace.accesses = {one: None for one in trace.accesses if key(one.place) not in views}
        # Where a pipeline's own tables go is the pipeline's to say.
        trace.failures = {
            one: None
            for one in trace.failures
            if one.code != "unqualified" or one.about.lower() not in declared
        }
