"""What the server counts for Prometheus. No label holds anything that a caller sent."""

from collections.abc import Iterable
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from lineal.model.runs import RunRecord, RunStatus

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        own = self._registry = CollectorRegistry()
        ProcessCollector(registry=own)
        self._requests = Counter(
            "lineal_http_requests",
            "Requests answered.",
            ("method", "route", "status"),
            registry=own,
        )
        self._seconds = Histogram(
            "lineal_http_request_duration_seconds",
            "From a request's arrival to the end of its answer.",
            ("method", "route"),
            buckets=_SECONDS,
            registry=own,
        )
        self._stored = Counter("lineal_events_stored", "Events acknowledged.", registry=own)
        self._rejected = Counter("lineal_events_rejected", "Events found bad.", registry=own)
        self.waiting = Gauge("lineal_events_waiting", "Events awaiting the store.", registry=own)
        self._runs = Gauge("lineal_runs", "Runs of plans in the store.", ("status",), registry=own)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def count_events(self, received: int, rejected: int) -> None:
        self._stored.inc(received - rejected)
        self._rejected.inc(rejected)

    def text(self, runs: Iterable[RunRecord]) -> bytes:
        statuses = [run.status for run in runs]
        for status in get_args(RunStatus):
            self._runs.labels(status).set(statuses.count(status))
        return generate_latest(self._registry)
