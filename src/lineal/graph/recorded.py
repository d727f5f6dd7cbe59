"""Join the names in lineage events to each other, and to the assets that scans know."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lineal.graph.naming import may_be_one, place_of, with_one_catalog
from lineal.model.assets import Asset, Finding
from lineal.model.names import DEFAULT_SCHEMAS, Name, Ref, fold, shared_start
from lineal.model.words import some

# The namespace of the jobs that Hop's logs and execution records become.
HOP_RUNS = "hop-runs"
# Of the aliases by which a job says what it is of Hop's: a file, or a name of any kind.
HOP_FILE, HOP_NAME = "hop-file", "hop"
_HOP_KINDS = ("pipeline", "workflow", "transform")
_EXPORTED = re.compile(r"\.(py|sql|scala|r|ipynb)$")


def join_recorded(names: Mapping[str, Asset], asset_of: dict[str, str]) -> list[Finding]:
    """Update `asset_of`. What a scan knows keeps its id, so that no event makes a plan stale."""
    if all(one.recorded and not one.links for one in names.values()):
        return []
    findings: list[Finding] = []
    roots = [names[id] for id in sorted(set(asset_of.values()))]
    made = {asset_of[id] for id in asset_of if names[id].defined}
    leader: dict[str, str] = {}

    def find(id: str) -> str:
        while id in leader:
            id = leader[id]
        return id

    def rank(id: str) -> tuple[bool | int | str, ...]:
        one = names[id]
        lesser = one.fate == "renamed", one.ref.exact, bool(one.links), -len(one.ref.parts)
        return one.recorded, id not in made, *lesser, id

    linked = [(id, a.id) for id in sorted(asset_of) for a in names[id].links if a.id in asset_of]
    same = (*_same_tables(roots, findings), *_same_notebooks(roots), *_same_in_hop(roots, findings))
    for ends in (*same, *linked):
        first, second = sorted((find(asset_of[id]) for id in ends), key=rank)
        if first != second and second not in made:
            leader[second] = first
    asset_of.update({id: find(root) for id, root in asset_of.items()} if leader else {})
    return findings


def _same_tables(roots: Sequence[Asset], findings: list[Finding]) -> Iterator[tuple[str, str]]:
    """A recorded name and a scanned one, where neither could as well be another."""
    scanned: dict[str, list[tuple[Asset, Ref]]] = defaultdict(list)
    for one in (one for one in roots if not one.recorded):
        for ref in (one.ref, *(alias for alias in one.aliases if alias.namespace != "dbt")):
            if not ref.exact:
                scanned[ref.leaf].append((one, ref))
    suitors: dict[tuple[str, Ref], list[Asset]] = defaultdict(list)
    for one in (one for one in roots if scanned and one.recorded and not one.ref.exact):
        found = [(s, ref) for s, ref in scanned.get(one.ref.leaf, ()) if _fits(one, s, ref)]
        found = [pair for pair in found if pair[1] is pair[0].ref] or found
        if len(found) == 1:
            suitors[found[0][0].id, found[0][1]].append(one)
        elif found:
            findings.append(_doubt(one.id, one.name, [pair[0].id for pair in found]))
    for (id, ref), listed in suitors.items():
        located = bool(place_of(ref.namespace)[1])
        fuller = {
            one.id: (_compared(one.ref), located or place_of(one.ref.namespace))
            for one in listed
            if len(one.ref.parts) > len(ref.parts) or (one.ref.namespace and not located)
        }
        is_one = len(set(fuller.values())) < 2
        yield from ((one.id, id) for one in listed if is_one or one.id not in fuller)
        if not is_one:
            doubt = _doubt(id, ref.name, list(fuller))
            findings += (replace(doubt, asset=about) for about in (id, *fuller))


def leaves_of(asset: Asset) -> set[str]:
    """Only mentions that share one of these can be one asset."""
    leaves = {ref.leaf for ref in (asset.ref, *asset.aliases, *asset.links)}
    return leaves | {f"notebook:{_steps(asset)[0]}"} if asset.kind == "notebook" else leaves


def _same_notebooks(roots: Sequence[Asset]) -> Iterator[tuple[str, str]]:
    """An event's notebook is a scanned workspace's at that path, or the file that ends most alike.

    A name alone is enough only where nothing else has it.
    """
    called: dict[str, list[tuple[Asset, Name]]] = defaultdict(list)
    for one in roots:
        if one.kind == "notebook" and one.ref.exact:
            called[(steps := _steps(one))[0]].append((one, steps))
    for group in called.values():
        told = [(one, steps) for one, steps in group if one.recorded and one.name[:1] == "/"]
        for one, steps in told:
            alike = {
                other.id: shared_start(steps, theirs)
                for other, theirs in group
                if not other.recorded and (other.name[:1] != "/" or steps == theirs)
            }
            most = max(alike.values(), default=0)
            best = [id for id, shared in alike.items() if shared == most]
            if len(best) == 1 and (most > 1 or len(told) == 1):
                yield one.id, best[0]


def _same_in_hop(roots: Sequence[Asset], findings: list[Finding]) -> Iterator[tuple[str, str]]:
    """A job of Hop's is the scanned file that ends most alike, or else the one of its name."""
    known: dict[tuple[str, str], list[Asset]] = defaultdict(list)
    for one in (one for one in roots if not one.recorded and one.kind in _HOP_KINDS):
        for name in (alias.name for alias in one.aliases if alias.namespace == one.kind):
            known[one.kind, name].append(one)
            known[HOP_NAME, name].append(one)
        if one.ref.namespace == "file":
            known[HOP_FILE, one.ref.name.rpartition("/")[2]].append(one)
    for job in (one for one in roots if known and one.recorded and one.kind == "job"):
        told = {alias.namespace: known.get((alias.namespace, alias.name)) for alias in job.aliases}
        found = told.pop(HOP_FILE, None)
        if found:
            alike = [shared_start(_steps(job), _steps(one)) for one in found]
            found = [one for one, n in zip(found, alike, strict=True) if n == max(alike)]
        found = found or next(filter(None, told.values()), [])
        if len(found) == 1:
            yield job.id, found[0].id
        elif found:
            message = (
                f"The runs of {job.name} could be those of {some(sorted(f.name for f in found))}, "
                "so they are kept apart. Give each of those a name of its own."
            )
            findings.append(Finding("unresolved", message, job.id))


def _steps(notebook: Asset) -> Name:
    """Its path from the end, without the suffix that an export adds."""
    return tuple(_EXPORTED.sub("", notebook.ref.name.lower()).split("/")[::-1])


def _compared(ref: Ref) -> Name:
    return fold(with_one_catalog(ref.parts))


def _doubt(id: str, name: str, candidates: list[str]) -> Finding:
    message = (
        f"{name} could be any of {some(sorted(candidates))}, so events and scans are not joined "
        "there. Qualify the name, or say where the tables are under [warehouse] in lineal.toml."
    )
    return Finding("unresolved", message, id)


def _fits(recorded: Asset, scanned: Asset, ref: Ref) -> bool:
    mine, theirs = _compared(recorded.ref), _compared(ref)
    short, long = sorted((mine, theirs), key=len)
    if long[-len(short) :] != short or not may_be_one(recorded.ref.namespace, ref.namespace):
        return False
    if ref.name.lower() in recorded.apart:
        return False
    is_placed = short is mine or scanned.defined or scanned.pinned or ref.namespace
    return not (len(short) == 1 < len(long) and is_placed) or long[-2] in DEFAULT_SCHEMAS
