"""A campaign as JSON. Scripts rely on it: fields may be added, never changed."""

from dataclasses import asdict
from typing import Any

from lineal.model.faults import Campaign, FaultResult


def campaign_document(campaign: Campaign) -> dict[str, Any]:
    return {
        "score": asdict(campaign.score),
        "improved": asdict(campaign.improved),
        "tests_written": campaign.tests_written,
        "new_tests": [asdict(test) for test in campaign.new_tests],
        "faults": [_fault(result) for result in campaign.faults],
        **asdict(campaign.options),
        **asdict(campaign.clean),
    }


def _fault(result: FaultResult) -> dict[str, Any]:
    own = asdict(result)
    return {
        **own.pop("fault"),
        **own,
        "improved_verdict": result.improved_verdict,
        "unpredicted": result.unpredicted,
    }
