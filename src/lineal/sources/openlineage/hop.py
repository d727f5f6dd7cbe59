"""Allow for the ways in which Apache Hop's events differ from other producers'."""

from msgspec import Raw
from msgspec.structs import replace

from lineal.graph.recorded import HOP_FILE, HOP_NAME
from lineal.model.names import Ref
from lineal.sources.openlineage import facets as f
from lineal.sources.openlineage.events import Dataset, Facets, Message, encode

_JOB = "hopJob"


def is_from_hop(message: Message) -> bool:
    """By its default namespace, or by who made the one facet that all its events have."""
    if message.run is None or message.job is None:
        return False
    nominal = (message.run.facets or {}).get("nominalTime")
    return message.job.namespace == "hop" or (
        nominal is not None and b"/apache/hop/" in bytes(nominal)
    )


def is_of_an_action(message: Message) -> bool:
    """Hop tells of an action as a run of its workflow, within a run of that same workflow."""
    parent = f.read(message.run.facets if message.run else None, "parent", f.Parent)
    return bool(parent and message.job and parent.job.name == message.job.name)


def job_facets(message: Message) -> Facets:
    """Without the SQL, which is that of one transform, and fills none of the job's outputs."""
    assert message.job is not None
    own = {name: raw for name, raw in (message.job.facets or {}).items() if name != "sql"}
    return own | {_JOB: Raw(encode(f.HopJob(name=message.job.name)))}


def as_others_say_it(message: Message) -> Message:
    """By default Hop names a file by its last part alone, in the job's namespace."""

    def located(dataset: Dataset) -> Dataset:
        source = f.read(dataset.facets, "dataSource", f.DataSource)
        uri = source.uri if source and message.job else None
        is_file = (
            uri and "://" in uri and message.job and dataset.namespace == message.job.namespace
        )
        return replace(dataset, namespace="", name=uri) if is_file else dataset

    inputs, outputs = (list(map(located, side or ())) for side in (message.inputs, message.outputs))
    return replace(message, inputs=inputs, outputs=outputs)


def hosts_of(run: f.HopRun) -> list[str]:
    """A machine's own name is often a short one, by which nothing else knows it."""
    is_local = (run.address or "").startswith("127.") or run.address == "::1"
    return [name for name in (run.host, None if is_local else run.address) if name]


def aliases_of(facets: Facets) -> tuple[Ref, ...]:
    """Those by which `graph/recorded.py` finds the scanned file."""
    job = f.read(facets, _JOB, f.HopJob)
    if job is None:
        return ()
    names = {job.kind or HOP_NAME: job.name, HOP_FILE: job.file.rpartition("/")[2]}
    return tuple(Ref(space, (name,), exact=True) for space, name in names.items() if name)
