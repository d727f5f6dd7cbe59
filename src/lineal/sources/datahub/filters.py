"""Choose among a catalog's entities by platform, domain, environment and the start of the URN."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from lineal.clients.datahub.urns import ENVIRONMENTS, PLATFORM, parse
from lineal.config import FILTERS, DataHubSection, expand
from lineal.graph.order import closure
from lineal.sources.datahub.entities import Entity

_DOMAIN = "urn:li:domain:"


@dataclass(frozen=True, slots=True)
class Filters:
    """An entity must match one of the values of each that has any."""

    platform: tuple[str, ...] = ()
    domain: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    urn_prefix: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Mapping[str, str], section: DataHubSection) -> Self:
        """A scan's options, each with a value to a line, come before `lineal.toml`."""
        given = (options[k].split("\n") if k in options else getattr(section, k) for k in FILTERS)
        platform, domain, env, prefix = ([expand(v).strip() for v in each if v] for each in given)
        platforms = (name.removeprefix(PLATFORM) for name in platform)
        return cls(tuple(platforms), tuple(domain), tuple(map(str.upper, env)), tuple(prefix))

    def __bool__(self) -> bool:
        return any(getattr(self, key) for key in FILTERS)

    def __str__(self) -> str:
        chosen = ((key.replace("urn_", "URN "), getattr(self, key)) for key in FILTERS)
        return "; ".join(f"{key} {' or '.join(values)}" for key, values in chosen if values)

    def among(self, entities: Iterable[Entity]) -> Self:
        """With the URNs of the domains that it names, and of all the domains within those."""
        typed = {name.lower() for name in self.domain}
        urns = {name if name.startswith(_DOMAIN) else _DOMAIN + name for name in self.domain}
        within = defaultdict(list)
        for one in (one for one in entities if typed and one.type == "domain"):
            urns |= {one.urn} if typed & {one.title.lower(), parse(one.urn).name.lower()} else set()
            for parent in one.labels:
                within[parent].append(one.urn)
        return replace(self, domain=tuple(sorted(closure(urns, within))))

    @property
    def of_datasets(self) -> dict[str, list[str]]:
        """As much of it as DataHub's index can apply, by the names of its fields there."""
        platforms = {PLATFORM + name for one in self.platform for name in (one, one.lower())}
        fields = {"platform": platforms, "origin": self.env, "domains": self.domain}
        return {field: sorted(values) for field, values in fields.items() if values}

    def admits(self, entity: Entity) -> bool | None:
        """None if it has no platform or environment to go by, as a feature or a chart."""
        urn = parse(entity.urn)
        # A flow's cluster may be called anything.
        env = urn.env.upper() if urn.type == "dataset" or urn.env.upper() in ENVIRONMENTS else ""
        if self.urn_prefix and not entity.urn.startswith(self.urn_prefix):
            return False
        if self.domain and set(self.domain).isdisjoint(entity.labels):
            return False
        asked = ((urn.platform, self.platform), (env, self.env))
        judged = [(own.lower(), map(str.lower, wanted)) for own, wanted in asked if wanted]
        if any(own and own not in wanted for own, wanted in judged):
            return False
        return True if not judged or any(own for own, _ in judged) else None
