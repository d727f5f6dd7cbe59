"""Decide which names stand for the same asset, from evidence and in no particular order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lineal.graph.naming import LOCAL, METASTORE, SPARKS_METASTORE
from lineal.graph.recorded import join_recorded
from lineal.model.assets import Asset, Finding
from lineal.model.kinds import is_inspected
from lineal.model.names import DECLARED, DEFAULT_SCHEMAS, Name, Ref, fold, is_tail


@dataclass(frozen=True, slots=True)
class Merged:
    """`asset_of` maps each id as written to the id of its asset."""

    assets: list[Asset]
    asset_of: dict[str, str]
    findings: list[Finding]


def merge(mentions: Iterable[Asset]) -> Merged:
    """Merge mentions. They must include all that share a leaf, by name or alias, with any one."""
    by_id: dict[str, list[Asset]] = defaultdict(list)
    for mention in mentions:
        by_id[mention.id].append(mention)
    names = {id: combine(group) for id, group in by_id.items()}
    declared = [n for n in names.values() if n.ref.namespace == DECLARED and not n.recorded]
    found_names = [n for n in names.values() if n.ref.namespace != DECLARED or n.recorded]
    # By each namespace in which a shorter name could stand for it, and each tail.
    ending_in: dict[tuple[str, Name], list[Asset]] = defaultdict(list)
    spaces = {name.ref.namespace for name in found_names}
    for name in found_names:
        parts, space = fold(name.ref.parts), name.ref.namespace
        for vaguer in spaces.intersection(("", space, space.partition("://")[0])):
            for start in range(len(parts)):
                ending_in[vaguer, parts[start:]].append(name)
            if len(parts) == 3 and parts[0] == METASTORE:
                ending_in[vaguer, (SPARKS_METASTORE, *parts[1:])].append(name)
    fuller = {
        name.id: [
            other
            for other in ending_in[name.ref.namespace, fold(name.ref.parts)]
            if _shortens(name, other)
        ]
        for name in found_names
    }
    matches = {id: [one for one in found if not fuller[one.id]] for id, found in fuller.items()}
    asset_of = {id: found[0].id if len(found) == 1 else id for id, found in matches.items()}
    has_events = any(name.recorded or name.links for name in found_names)
    findings = join_recorded(names, asset_of) if has_events else []

    known: dict[str, list[Asset]] = defaultdict(list)
    for asset in _assets(by_id, names, asset_of) if declared else ():
        for leaf in {ref.leaf for ref in (asset.ref, *asset.aliases)}:
            known[leaf].append(asset)
    for name in declared:
        # No event may take away the meaning of a heading in `lineal.toml`.
        near = known.get(name.ref.leaf, [])
        found = matching(name.ref.parts, [one for one in near if not one.recorded])
        found = matches[name.id] = found or matching(name.ref.parts, near)
        asset_of[name.id] = found[0].id if len(found) == 1 else name.id
    # Nor may it change the id of an asset that `lineal.toml` alone defines.
    owned = {
        asset_of[name.id]: name.id
        for name in sorted(declared, key=lambda name: name.id)
        if name.defined and names[asset_of[name.id]].recorded
    }
    asset_of = {id: owned.get(root, root) for id, root in asset_of.items()} if owned else asset_of

    findings += [_ambiguous(names[id], found) for id, found in matches.items() if len(found) > 1]
    findings += (
        _unknown(name)
        for name in declared
        if not (matches[name.id] or name.defined or name.columns)
    )
    return Merged(_assets(by_id, names, asset_of), asset_of, findings)


def matching(typed: Name, assets: Sequence[Asset]) -> list[Asset]:
    """What a typed name can mean: a whole name, else the tail of one, else the tail of an alias.

    A job is often called after its table, and so is meant only if nothing else is. A task is often
    called after its job, and comes last.
    """
    data = [asset for asset in assets if asset.kind not in ("job", "task")]
    jobs = [asset for asset in assets if asset.kind == "job"]
    return _matching(typed, data) or _matching(typed, jobs) or _matching(typed, assets)


def _matching(typed: Name, assets: Sequence[Asset]) -> list[Asset]:
    return (
        [asset for asset in assets if fold(asset.ref.parts) == fold(typed)]
        or [asset for asset in assets if is_tail(typed, asset.ref.parts)]
        or [asset for asset in assets if any(is_tail(typed, ref.parts) for ref in asset.aliases)]
    )


def same_as(mention: Asset, others: Iterable[Asset]) -> list[Asset]:
    """Those of `others` that `mention` is a name of. None, if it could be one of several tables."""
    named = [other for other in others if other.ref.leaf == mention.ref.leaf]
    same = [other for other in named if other.id == mention.id]
    fuller = [o for o in named if is_tail(mention.ref.parts, o.ref.parts) and _shortens(mention, o)]
    shorter = [
        o for o in named if is_tail(o.ref.parts, mention.ref.parts) and _shortens(o, mention)
    ]
    is_one = len({fold(other.ref.parts[-3:]) for other in fuller if other.id != mention.id}) < 2
    return list(dict.fromkeys([*same, *(fuller if is_one else ()), *shorter]))


def combine(mentions: Sequence[Asset]) -> Asset:
    """One asset from what several sources say: the user's word first, then its maker's."""
    if len(mentions) == 1:
        return mentions[0]
    is_tied = len(set(map(_rank, mentions))) < len(mentions)
    ranked = sorted(sorted(mentions, key=repr) if is_tied else mentions, key=_rank)
    made = sorted(ranked, key=lambda mention: mention.ref.namespace == DECLARED)
    described = min(
        made, key=lambda one: (not one.observed, not one.columns, one.partial, bool(one.fate))
    )
    scanned = [one for one in made if not one.recorded and one.ref.namespace != DECLARED]
    kinds = [one.kind for one in ranked if not (scanned and one.recorded)]
    if not any(one.defined or one.ref.namespace == DECLARED for one in ranked):
        # Code that only reads a view cannot tell that it is one.
        kinds[:0] = (one.kind for one in ranked if is_inspected(one))
    if not scanned and ranked[0].recorded:  # An event calls a table whatever it cannot tell.
        kinds.sort(key=lambda kind: kind == "table")
    fates = sorted({one.fate for one in ranked if one.recorded})
    return replace(
        made[0],
        kind=next(filter(None, kinds), ""),
        defined=any(mention.defined for mention in ranked),
        pinned=any(mention.pinned for mention in ranked),
        aliases=tuple(dict.fromkeys(ref for mention in made for ref in mention.aliases)),
        owners=tuple(sorted({owner for mention in ranked for owner in mention.owners})),
        tags=tuple(sorted({tag for mention in ranked for tag in mention.tags})),
        columns=described.columns,
        partial=described.partial,
        observed=described.observed,
        description=next((mention.description for mention in ranked if mention.description), ""),
        history=next((mention.history for mention in ranked if mention.history is not None), None),
        may_be_empty=any(mention.may_be_empty for mention in ranked),
        external=any(mention.external for mention in ranked),
        note=next((mention.note for mention in ranked if mention.note), ""),
        task=next((mention.task for mention in ranked if mention.task), ""),
        recorded=all(mention.recorded for mention in ranked),
        links=tuple(dict.fromkeys(ref for mention in made for ref in mention.links)),
        fate=fates[0] if fates else "",
        url=next((mention.url for mention in ranked if mention.url), ""),
        failures=tuple(dict.fromkeys(one for mention in ranked for one in mention.failures)),
        apart=tuple(sorted({id for mention in ranked for id in mention.apart})),
        files=tuple(sorted({file for mention in ranked for file in mention.files})),
        column_tags=tuple(sorted({pair for mention in ranked for pair in mention.column_tags})),
    )


def _rank(mention: Asset) -> tuple[bool | str | int, ...]:
    declared, origin = mention.ref.namespace == DECLARED, mention.origin
    place = origin.file or "", origin.line or 0, mention.name
    return not declared, mention.recorded, not mention.defined, not mention.kind, *place


def _assets(
    by_id: dict[str, list[Asset]], names: dict[str, Asset], asset_of: dict[str, str]
) -> list[Asset]:
    groups: dict[str, list[Asset]] = defaultdict(list)
    for id, asset_id in asset_of.items():
        groups[asset_id] += by_id[id]
    assets = []
    for id, group in sorted(groups.items()):
        fullest = merged = names[id]
        if len(group) > len(by_id[id]):
            merged = replace(combine(group), ref=fullest.ref, name=fullest.name)
            if others := [one for one in group if one.recorded and one.id != id]:
                merged = _with_recorded_names(merged, fullest, others)
        assets.append(merged if merged.kind else replace(merged, kind="table"))
    return assets


def _with_recorded_names(merged: Asset, own: Asset, others: list[Asset]) -> Asset:
    """They become aliases, and the fullest spelling of its own name is shown."""
    refs = sorted({one.ref for one in others}, key=repr)
    # A DuckDB's catalog is only the name of its file.
    telling = (ref for ref in refs if not ref.exact and not ref.namespace.startswith("duckdb"))
    fuller = [ref for ref in telling if is_tail(own.ref.parts, ref.parts[1:])]
    is_table = not own.ref.exact and merged.kind == "path"
    return replace(
        merged,
        name=max(fuller, key=lambda ref: len(ref.parts)).name if fuller else own.name,
        kind=own.kind if is_table else merged.kind,
        aliases=tuple(dict.fromkeys((*merged.aliases, *refs))),
        fate="" if merged.fate == "renamed" else merged.fate,
    )


def _shortens(short: Asset, long: Asset) -> bool:
    """Whether `short`, a tail of `long`, is a less qualified way to write it."""
    a, b = short.ref, long.ref
    if a.exact or b.exact or short is long or not _within(a, b):
        return False
    if short.apart and b.name.lower() in short.apart:
        return False
    # Events and scans are joined afterwards; and the feed's keys are whole names.
    if short.recorded != long.recorded or a.namespace == LOCAL:
        return False
    # `create table orders as select * from raw.orders` makes a second table. So does any bare name
    # in a known database: there the engine, not a guess, supplies the schema.
    if len(a.parts) == 1 < len(b.parts) and (short.defined or short.pinned or a.namespace):
        return b.parts[-2].lower() in DEFAULT_SCHEMAS
    return True


def _within(vague: Ref, exact: Ref) -> bool:
    return vague.namespace in ("", exact.namespace, exact.namespace.partition("://")[0])


def _ambiguous(name: Asset, candidates: list[Asset]) -> Finding:
    listed = ", ".join(sorted(candidate.name for candidate in candidates))
    message = f"{name.name} could be any of {listed}, so it is kept apart. Qualify the name."
    return Finding("unresolved", message, name.id, name.origin)


def _unknown(name: Asset) -> Finding:
    message = f"Nothing else knows of {name.name}. Check its spelling, or give it a kind."
    return Finding("unresolved", message, name.id, name.origin)
