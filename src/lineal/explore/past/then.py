"""Make the graph that recorded runs made at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from sqlalchemy import Connection

from lineal.explore.lookup import find_asset_or_column
from lineal.graph.naming import JOBS, dataset_named
from lineal.model.assets import Asset
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment
from lineal.sources.feed.fragments import feed_fragments
from lineal.sources.openlineage.jobs import job_fragment
from lineal.sources.openlineage.tally import Subject, decode_shape, decode_subject
from lineal.store.database import Store
from lineal.store.events import EventLog
from lineal.store.fragments import replace_recorded
from lineal.store.graph import GraphReader
from lineal.store.past import PastReader


@contextmanager
def graph_at(connection: Connection, time: str, text: str) -> Iterator[tuple[GraphReader, str]]:
    """It is in memory, and has the asset that `text` names even if no run had touched it yet.

    With it comes that name, as it must be asked for there. Assets are as they are known now.
    """
    present = GraphReader(connection)
    if PastReader(connection).last_time(None) is None:
        hint = "Scan OpenLineage events, or point a producer at `lineal serve`."
        raise InputError("--at goes by recorded runs, and there are none.", hint)
    fragments = _fragments(connection, time)
    ids = present.asset_ids({one.id for fragment in fragments.values() for one in fragment.assets})
    assets = present.assets(set(ids.values()))
    merged = {written: _unmergeable(assets[id]) for written, id in ids.items()}
    fragments = {key: _respelled(fragment, merged) for key, fragment in fragments.items()}
    # It may since have been dropped, and be known only to the past.
    with suppress(InputError):
        start, column = find_asset_or_column(present, text)
        fragments[""] = Fragment(assets=(_unmergeable(start),))
        text = text if column else start.id
    with closing(Store(None)) as store, store.writing() as memory:
        replace_recorded(memory, fragments)
        yield GraphReader(memory), text


def _fragments(connection: Connection, time: str) -> dict[str, Fragment]:
    log, past = EventLog(connection), PastReader(connection)

    def subjects(ids: Collection[str]) -> dict[str, Subject]:
        return {id: decode_subject(data) for id, data in log.subjects(ids)}

    keys: dict[str, list[int]] = defaultdict(list)
    for job, key in past.shapes_at(time):
        keys[job].append(key)
    shapes = dict(log.shapes({key for own in keys.values() for key in own}))
    jobs = {
        id: job_fragment(subject, [decode_shape(shapes[key]) for key in keys[id]], subjects)
        for id, subject in subjects(keys).items()
    }
    edges = [edge for job in jobs.values() for edge in job.edges]
    named = subjects({end for edge in edges for end in (edge.source, edge.target)})
    mentions = (
        dataset_named(one.namespace, one.name).mention()
        for id, one in named.items()
        if not id.startswith(JOBS)
    )
    return (
        jobs
        | {"datasets": Fragment(assets=tuple(mentions))}
        | feed_fragments(past.writes_until(time))
    )


def _unmergeable(asset: Asset) -> Asset:
    """Its columns may have been others then."""
    return replace(asset, links=(), partial=True, fate="")


def _respelled(fragment: Fragment, merged: Mapping[str, Asset]) -> Fragment:
    def id(written: str) -> str:
        return merged[written].id if written in merged else written

    return Fragment(
        assets=tuple(merged.get(one.id, one) for one in fragment.assets),
        edges=tuple(
            replace(e, source=id(e.source), target=id(e.target), via=e.via and id(e.via))
            for e in fragment.edges
        ),
        column_edges=tuple(
            replace(e, source=id(e.source), target=id(e.target)) for e in fragment.column_edges
        ),
    )
