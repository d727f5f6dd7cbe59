"""Keep a plan for Temporal while no process holds its lock, as between a worker and the next."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from lineal.store.database import Store
from lineal.store.handovers import Handovers, plans_with

_NAME = "lease"


@dataclass(frozen=True, slots=True)
class Lease:
    """Workers act only for the invocation that it names. `until` is in seconds since 1970."""

    invocation: str
    until: float

    @property
    def is_live(self) -> bool:
        return time.time() < self.until


def lease_of(store: Store, plan: str) -> Lease | None:
    return Handovers(store, plan).get(_NAME, Lease)


def is_leased(store: Store, plan: str) -> bool:
    lease = lease_of(store, plan)
    return lease is not None and lease.is_live


def is_leased_to(store: Store, plan: str, invocation: str) -> bool:
    """Even if its time has run out."""
    lease = lease_of(store, plan)
    return lease is not None and lease.invocation == invocation


def leased_plans(store: Store) -> Iterator[str]:
    return (plan for plan in plans_with(store, _NAME) if is_leased(store, plan))


def take_lease(store: Store, plan: str, invocation: str, seconds: float) -> None:
    Handovers(store, plan).put(_NAME, Lease(invocation, time.time() + seconds))


def end_lease(store: Store, plan: str) -> bool:
    """Says whether there was one."""
    if lease := lease_of(store, plan):
        Handovers(store, plan).remove(_NAME)
    return lease is not None
