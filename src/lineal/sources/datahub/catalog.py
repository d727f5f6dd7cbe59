"""Decide which of a catalog's entities are in the graph, and which of them are one asset."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from lineal.clients.datahub.urns import parse
from lineal.graph.order import closure
from lineal.model.names import is_tail, split_name
from lineal.sources.datahub.entities import ASPECTS, ASSET_ASPECTS, RUN, Entity, Link
from lineal.sources.datahub.filters import Filters

DBT = "dbt"


class Catalog:
    """`groups` has the entities of each asset that is kept, by the URN of the first."""

    def __init__(self, entities: Mapping[str, Entity], filters: Filters) -> None:
        self.entities, self.filters = entities, filters.among(entities.values())
        self._live = [one for one in entities.values() if not one.removed]
        self._tables = dict(sorted(self._twins(), reverse=True))
        named = {urn for one in self._live if one.type != RUN for urn in one.names}
        named |= {
            source for urn in named if parse(urn).type == RUN for source, _ in self[urn].links
        }
        members: dict[str, list[Entity]] = defaultdict(list)
        for one in map(self.__getitem__, sorted(named, key=lambda urn: (urn in self._tables, urn))):
            if one.type in ASSET_ASPECTS and not one.removed:
                members[self.leader(one.urn)].append(one)
        self.outside = members.keys() - self._admitted(members) if filters else set()
        self.groups = {urn: group for urn, group in members.items() if urn not in self.outside}

    def __getitem__(self, urn: str) -> Entity:
        return self.entities.get(urn) or Entity(urn, exists=False)

    def leader(self, urn: str) -> str:
        """A dbt node stands for its table."""
        return self._tables.get(urn, urn)

    def kept(self) -> Iterator[Entity]:
        return (one for group in self.groups.values() for one in group)

    def jobs_outside(self) -> Iterator[Entity]:
        return (one for one in self._live if one.urn in self.outside and one.type == "dataJob")

    def links(self) -> Iterator[Link]:
        """Between leaders, whether they are kept or not."""
        links = (link for one in self._live for link in one.links)
        return ((self.leader(source), self.leader(target)) for source, target in links)

    def assertions(self) -> Iterator[Entity]:
        """Of what is kept. Those that Lineal wrote are tests that the project has anyway."""
        made = (one for one in self._live if one.subject and not one.is_ours)
        return (one for one in made if self.leader(one.subject) in self.groups)

    def unread(self) -> set[str]:
        """What is named by an entity that is kept, and is not among `entities`."""
        named = {u for e in self.kept() for u in (*e.names, *e.owners, *e.labels)}
        named |= {urn for e in self.kept() for _, urn in e.column_labels}
        return {urn for urn in named - self.entities.keys() if parse(urn).type in ASPECTS}

    def _twins(self) -> Iterator[tuple[str, str]]:
        """Each dbt node and its table.

        The server joins a node and the table of its name that it copies, so a file need not.
        """
        for one in (one for one in self._live if one.type == "dataset"):
            declared = ((one.urn, sibling) for sibling in one.siblings)
            for pair in (*declared, *filter(_are_namesakes, one.links)):
                node, table = sorted(pair, key=lambda urn: parse(urn).platform != DBT)
                is_pair = parse(node).platform == DBT != parse(table).platform
                if is_pair and not (self[node].removed or self[table].removed):
                    yield node, table

    def _admitted(self, members: Mapping[str, list[Entity]]) -> set[str]:
        """What the filters cannot judge goes with what it is linked to.

        A job stays if it leads from one of these to another: it may be all that links them.
        """
        verdicts = {urn: set(map(self.filters.admits, group)) for urn, group in members.items()}
        undecided: dict[str, set[str]] = defaultdict(set)
        links = list(self.links())
        for ends in links:
            for near, far in (ends, ends[::-1]):
                undecided[near].update([far] if None in verdicts.get(far, ()) else [])
        kept = closure((urn for urn, found in verdicts.items() if True in found), undecided)
        data = {urn for urn in kept if parse(urn).type == "dataset"}
        reading = {target for source, target in links if source in data}
        writing = {source for source, target in links if target in data}
        return kept | {urn for urn in reading & writing if parse(urn).type == "dataJob"}


def _are_namesakes(link: Link) -> bool:
    """But for a platform instance, with which either name may start."""
    first, second = map(parse, link)
    if DBT not in (first.platform, second.platform) or first.env != second.env:
        return False
    short, long = sorted((split_name(first.name), split_name(second.name)), key=len)
    return first.type == second.type and len(long) - len(short) < 2 and is_tail(short, long)
