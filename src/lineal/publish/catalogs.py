"""What a workspace does with DataHub: bind plans to it, report to it, publish and retract."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from lineal.clients.datahub.api import Api
from lineal.clients.datahub.server import (
    THROUGH_MCP,
    TYPE,
    DataHubError,
    Server,
    configured_address,
    usual_address,
)
from lineal.clients.datahub.urns import parse
from lineal.config import DataHubSection, load_config
from lineal.model.assets import NOWHERE
from lineal.model.catalog import Target
from lineal.model.errors import InputError
from lineal.model.fragments import Listing, SourceSpec
from lineal.model.plans import Plan, Step
from lineal.model.runs import Finished
from lineal.model.words import count, some
from lineal.plans.actions import Action
from lineal.plans.documents import stale
from lineal.plans.runs import Runs
from lineal.plans.standing import finished
from lineal.publish import binding, history, steps
from lineal.publish.action import DataHubAction
from lineal.publish.allowlist import HOW, Allowlist, unlisted
from lineal.publish.datasets import lacking
from lineal.sources.datahub.catalog import DBT, Catalog
from lineal.sources.datahub.filters import Filters
from lineal.sources.datahub.over_http import OverHttp
from lineal.store.graph import GraphReader

PUBLISH, RETRACT = "publish", "retract"

_NAME_IT = 'Name it in lineal.toml:\n  [datahub]\n  url = "https://HOST/api/gms"'


@dataclass(frozen=True, slots=True)
class Catalogs:
    runs: Runs

    @property
    def section(self) -> DataHubSection:
        return load_config(self.runs.root).datahub

    def live(self) -> list[SourceSpec]:
        with self._graph() as graph:
            return [s.spec for s in graph.sources() if s.spec.type == TYPE and s.spec.is_url]

    def content(self) -> list[Listing]:
        """As of the last scan."""
        with self._graph() as graph:
            return graph.listings(None)

    def tagged(self, ids: Collection[str], tag: str) -> dict[str, str]:
        """The URN of the tag, for each of these assets that carries it in DataHub."""
        with self._graph() as graph:
            return {
                listing.asset: urn
                for listing in graph.listings(ids)
                for urn, name in listing.tags.items()
                if tag.lower() in (urn.lower(), parse(urn).name.lower(), name.lower())
            }

    def joined(
        self,
        plan: Plan,
        names: Mapping[str, str],
        affected: Collection[str],
        tagged: Mapping[str, str],
    ) -> Plan:
        """Bound to DataHub, and with its write-back. `names` has its assets, by id."""
        live, section = self.live(), self.section
        with self._graph() as graph:
            listings = graph.listings(names) if live else []
        plan = binding.bound(plan, live, listings, affected, tagged)
        if not (section.write and listings):
            return plan
        address = self._address()
        there = [one for one in listings if one.source == SourceSpec(TYPE, address).id]
        left_open = list(history.left_open(self.runs, plan, address))
        return steps.with_write_backs(plan, address, section, there, names, left_open)

    def outdated(self, plan: Plan, say: Callable[[str], None]) -> list[str]:
        """The ids of the sources in which what a plan was just compiled from has changed."""
        ids = []
        for one in plan.bindings:
            try:
                if changes := binding.changes(one, self.section, self.runs.root):
                    say(f"In DataHub, {some(changes, 3)}; reading it again")
                    ids.append(one.source.id)
            except DataHubError as error:
                say(f"{error.message} The plan is from the last scan, and needs DataHub to run.")
        return ids

    def ensure_fresh(self, plan: Plan) -> None:
        if plan.kind == PUBLISH:
            with self._graph() as graph:
                if graph.revision() != plan.fingerprint["graph"]:
                    raise stale(plan, "the graph has changed")
        if plan.bindings:
            binding.ensure_unchanged(plan, self.section, self.runs.root)

    def actions(self, plan: Plan) -> dict[str, Action]:
        def outcome(run: str) -> Finished | None:
            return finished(self.runs, run)

        if site := plan.sites.get(steps.SITE):
            root = self.runs.root
            return {steps.SITE: DataHubAction(site.settings["url"], self.section, root, outcome)}
        return {}

    def publication(self, targets: Sequence[Target], revision: str) -> Plan | None:
        """Of what DataHub lacks, and may be written to; None if it lacks nothing."""
        section, address = self.section, self._address()
        if not (allowlist := Allowlist(section.write)):
            raise InputError("Nothing says which of DataHub's entities Lineal may write to.", HOW)
        reader = OverHttp(Api(Server.at(address, section)), NOWHERE)
        there = reader.these([target.urn for target in targets])
        # Their dbt nodes, which may have the lineage.
        near = {urn for one in there.values() for urn in one.names}
        near |= reader.around([target.urn for target in targets]) or set()
        there |= reader.these({urn for urn in near - there.keys() if parse(urn).platform == DBT})
        due = list(lacking(targets, Catalog(there, Filters())))
        allowed = [one for one in due if one.urn in allowlist]
        barred = [one.urn for one in due if one.urn not in allowlist]
        if not allowed:
            allowlist.ensure(barred)
            return None
        step = steps.write_back(steps.PUBLISH, allowed, section)
        sizes = (
            count(sum(len(one.upstreams) for one in allowed), "table edge"),
            count(sum(len(one.flows) for one in allowed), "column edge"),
            count(sum(bool(one.new) for one in allowed), "new dataset"),
        )
        step = replace(step, note=f"{step.note}: {', '.join(sizes)}")
        warnings = (unlisted(barred),) if barred else ()
        return Plan(PUBLISH, (step,), steps.site_at(address), {"graph": revision}, warnings)

    def retraction(self, named: Sequence[str]) -> Plan | None:
        """Of what these runs wrote, or all that are not yet taken back; None if that is nothing."""
        chosen, section = {self.runs.find(text).id for text in named}, self.section
        planned: list[Step] = []
        addresses: set[str] = set()
        for ledger, plan, written in history.written(self.runs, chosen):
            with self.runs.locks.alone(plan.id):  # It refuses while that is running.
                addresses.add(plan.sites[steps.SITE].settings["url"])
            planned += steps.retraction(ledger.run, written, section)
        if len(addresses) > 1:
            hint = "Name the runs of one at a time: `lineal retract RUN`."
            raise InputError(
                f"These runs wrote to several DataHubs: {some(sorted(addresses))}.", hint
            )
        if not planned:
            return None
        Allowlist(section.write).ensure(sorted({t.urn for step in planned for t in step.targets}))
        return Plan(RETRACT, tuple(steps.in_turn(planned)), steps.site_at(*addresses))

    def _address(self) -> str:
        """Of the one DataHub that is written to."""
        address = configured_address(self.section)
        scanned = [spec.path for spec in self.live() if spec.path != THROUGH_MCP]
        if address not in ("", THROUGH_MCP):
            return address
        if len(scanned) > 1 or not (address := next(iter(scanned), usual_address())):
            raise InputError("Cannot tell which DataHub to write to.", _NAME_IT)
        return address

    @contextmanager
    def _graph(self) -> Iterator[GraphReader]:
        with self.runs.store.reading() as connection:
            yield GraphReader(connection)
