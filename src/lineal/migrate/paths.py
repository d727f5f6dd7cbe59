"""Find the storage paths that lie inside others."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from lineal.model.assets import RELATION_KINDS, Asset

_GLOB = re.compile(r"[*?[]")


def nested_paths(assets: Mapping[str, Asset]) -> list[tuple[str, str]]:
    """Pairs of ids: a folder and a partition, file or glob in it; a glob and what it matches.

    The outer one may be a table that is known to lie there.
    """
    at: dict[str, str] = {}
    for id, asset in assets.items():
        if asset.kind == "path" or asset.kind in RELATION_KINDS:
            refs = (asset.ref, *asset.aliases, *asset.links)
            at |= {ref.id.rstrip("/"): id for ref in refs if ref.exact}
    places = sorted(at)
    pairs = {
        (at[folder], at[place])
        for place in places
        if assets[at[place]].kind == "path"
        for folder in _folders(place)
        if folder in at
    }
    pairs |= {(at[glob], at[place]) for glob in places for place in _matches(glob, places)}
    return sorted(pair for pair in pairs if pair[0] != pair[1])


def _folders(place: str) -> Iterator[str]:
    while place := place.rpartition("/")[0]:
        yield place


def _matches(glob: str, places: list[str]) -> Iterator[str]:
    """`places` are sorted."""
    if not (wild := _GLOB.search(glob)):
        return
    start = glob[: wild.start()]
    for at in range(bisect_left(places, start), len(places)):
        if not (place := places[at]).startswith(start):
            break
        if not _GLOB.search(place) and (
            fnmatchcase(place, glob) or fnmatchcase(place, f"{glob}/*")
        ):
            yield place
