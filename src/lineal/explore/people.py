"""Say how much each affected asset matters, and whom a change to them concerns."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lineal.explore.code import files_of
from lineal.model.answers import Lineage
from lineal.model.assets import Asset
from lineal.model.fragments import Usage
from lineal.model.inquiries import SEVERITIES, Person, Role, Severity, Viewing
from lineal.model.kinds import is_machinery, is_product
from lineal.store.commits import CommitReader
from lineal.store.graph import GraphReader

_CRITICAL_TAGS = frozenset({"critical", "tier1", "tier_1", "tier-1", "tier:1"})


def weighed(graph: GraphReader, commits: CommitReader, walked: Lineage) -> Lineage:
    """With its people, and the most severe first. Of two alike, the more used or the nearer."""
    assets = [walked.start, *(one.asset for one in walked.assets)]
    severities, views, people = concerned(graph, commits, assets)
    reached = [
        replace(one, severity=severities[one.asset.id], views=views[one.asset.id])
        for one in walked.assets
    ]
    reached.sort(key=lambda one: (SEVERITIES.index(severities[one.asset.id]), -one.views))
    return replace(walked, assets=tuple(reached), people=people)


def concerned(
    graph: GraphReader, commits: CommitReader, assets: Sequence[Asset]
) -> tuple[dict[str, Severity], Counter[str], tuple[Person, ...]]:
    """By id, the severity of each and how often it is looked at; and the people."""
    usage, views = graph.usage([asset.id for asset in assets]), Counter[str]()
    for one in usage:
        views[one.asset] += one.times
    severities = {asset.id: _severity(asset, views[asset.id]) for asset in assets}
    roll = _Roll()
    if commits.repositories:
        _add_developers(roll, files_of(graph, assets), commits)
    for asset in assets:
        for owner in asset.owners:
            roll.called(owner).owns.add(asset.id)
    for one in usage:
        roll.called(one.user).usage.append(one)
    names = {asset.id: asset.name for asset in assets}
    people = [one.person(names, severities) for one in roll.everyone]
    people.sort(key=_rank)
    return severities, views, tuple(people)


def _severity(asset: Asset, views: int) -> Severity:
    if views or not _CRITICAL_TAGS.isdisjoint(map(str.lower, asset.tags)):
        return "critical"
    if is_machinery(asset):
        return "low"
    return "high" if is_product(asset) or asset.history else "medium"


def _rank(one: Person) -> tuple[int | str, ...]:
    times = sum(view.times for view in one.views)
    return SEVERITIES.index(one.severity), -len(one.owns), -times, -one.commits, one.name.lower()


@dataclass(slots=True)
class _Someone:
    name: str
    email: str | None
    owns: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    commits: set[int] = field(default_factory=set)
    last: str = ""
    usage: list[Usage] = field(default_factory=list)

    def person(self, names: Mapping[str, str], severities: Mapping[str, Severity]) -> Person:
        def worst_first(ids: set[str]) -> tuple[str, ...]:
            ranked = sorted((SEVERITIES.index(severities[id]), names[id]) for id in ids)
            return tuple(name for _, name in ranked)

        places: dict[tuple[str, str], list[Usage]] = defaultdict(list)
        for one in self.usage:
            places[names[one.asset], one.place].append(one)
        views = (
            Viewing(*key, sum(u.times for u in same), max(u.last or "" for u in same) or None)
            for key, same in sorted(places.items())
        )
        ids = self.owns | self.changed | {one.asset for one in self.usage}
        has: dict[Role, object] = {
            "owner": self.owns,
            "developer": self.changed,
            "user": self.usage,
        }
        return Person(
            name=self.name,
            email=self.email,
            roles=tuple(role for role in has if has[role]),
            severity=min((severities[id] for id in ids), key=SEVERITIES.index),
            owns=worst_first(self.owns),
            changed=worst_first(self.changed),
            commits=len(self.commits),
            last_commit=self.last or None,
            views=tuple(sorted(views, key=lambda view: -view.times)),
        )


class _Roll:
    """Two are one person if they have the same address. A name alone is no evidence."""

    def __init__(self) -> None:
        self._by_key: dict[str, _Someone] = {}

    @property
    def everyone(self) -> list[_Someone]:
        return list(self._by_key.values())

    def called(self, text: str, name: str = "") -> _Someone:
        email = text if "@" in text[1:] and not text.startswith("@") else None
        return self._by_key.setdefault(text.casefold(), _Someone(name or text, email))


def _add_developers(roll: _Roll, files: Mapping[str, set[str]], commits: CommitReader) -> None:
    behind: dict[str, set[str]] = defaultdict(set)
    for id, own in files.items():
        for file in own:
            behind[file].add(id)
    for file, (name, email), numbers, last in commits.authors(behind):
        if (name or email) and not name.endswith("[bot]"):
            one = roll.called(email or name, name)
            one.changed |= behind[file]
            one.commits.update(numbers)
            one.last = max(one.last, last)
