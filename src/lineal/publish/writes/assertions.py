"""The tests that a campaign wrote, as custom assertions with their results."""

from collections import Counter
from typing import Any

from lineal.clients.datahub.api import Aspects
from lineal.clients.datahub.mcp import Mcp
from lineal.clients.datahub.urns import PLATFORM
from lineal.model.faults import NewTest
from lineal.model.secrets import scrub
from lineal.model.stamps import digest
from lineal.publish.writes.base import Seen, Write, stamp
from lineal.sources.datahub.entities import OURS

_INFO, _RESULT = "assertionInfo", "assertionRunEvent"
_RUN = "lineal_run"


class Assertions(Write):
    def make(self) -> None:
        tests = self._tests()
        self.api.put({urn: self._described(*tests[urn]) for urn in tests})
        self.api.put({urn: {_RESULT: self._result(urn, *tests[urn])} for urn in tests})

    def take_back(self) -> None:
        """One that a later campaign has written again is that one's."""
        held = self.api.get(self._tests(), [_INFO])
        self.api.delete([urn for urn, aspects in held if self._is_own(aspects)])

    def look(self) -> Seen:
        tests, seen = self._tests(), {}
        held = dict(self.api.get(tests, [_INFO, _RESULT]))
        for urn, (_, test) in tests.items():
            aspects = held.get(urn, {})
            seen[f"the assertion {test.name}"] = self._is_own(aspects)
            if not self.step.reverses:
                seen[f"the result of {test.name}"] = (
                    aspects.get(_RESULT, {}).get("runId") == self.run
                )
        return seen

    def look_through(self, mcp: Mcp) -> Seen:
        """It gives no run's id, and so a result is known by its time."""
        tests, time = self._tests(), stamp(self.outcome.at)["time"]
        told = mcp.entities(tests)

        def times(urn: str) -> list[int]:
            events = told.get(urn, {}).get("runEvents", {}).get("runEvents", ())
            return [event.get("timestampMillis") for event in events]

        return {
            f"the result of {test.name}": time == max(times(urn), default=None)
            for urn, (_, test) in tests.items()
        }

    def _tests(self) -> dict[str, tuple[str, NewTest]]:
        """Each with its dataset, by the URN of its assertion."""
        campaign, datasets = self.outcome.campaign, {name: u for u, name in self.names.items()}
        return {
            f"urn:li:assertion:lineal-{digest(dataset, test.path)[:24]}": (dataset, test)
            for test in (campaign.new_tests if campaign else ())
            if (dataset := datasets.get(test.asset))
        }

    def _is_own(self, aspects: Aspects) -> bool:
        return bool(aspects.get(_INFO, {}).get("customProperties", {}).get(_RUN) == self.run)

    def _described(self, dataset: str, test: NewTest) -> Aspects:
        # It names no field: a test is about several, and DataHub may not know them.
        info = {
            "type": "CUSTOM",
            "customAssertion": {"type": OURS, "entity": dataset, "logic": scrub(test.text)},
            "description": scrub(f"Fails if {'; or '.join(test.claims)}"),
            "customProperties": {_RUN: self.run, "file": test.path},
            "source": {"type": "EXTERNAL", "created": stamp(self.outcome.at)},
        }
        return {_INFO: info, "dataPlatformInstance": {"platform": f"{PLATFORM}lineal"}}

    def _result(self, urn: str, dataset: str, test: NewTest) -> dict[str, Any]:
        """A test is written only once it has passed on clean data. DataHub keeps one to a time."""
        faults = self.outcome.campaign.faults if self.outcome.campaign else ()
        caught = Counter(one.improved_by for one in faults)[test.name]
        facts = {"faults that only it catches": str(caught), "evidence": self.outcome.hash}
        return {
            "timestampMillis": stamp(self.outcome.at)["time"],
            "runId": self.run,
            "assertionUrn": urn,
            "asserteeUrn": dataset,
            "status": "COMPLETE",
            "result": {"type": "SUCCESS", "unexpectedCount": 0, "nativeResults": facts},
        }
