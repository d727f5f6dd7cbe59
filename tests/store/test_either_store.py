"""What both stores must do."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from lineage import event, take

from lineal.plans.locks import AlreadyRunningError
from lineal.store.history import HistoryReader
from lineal.workspace.folder import locks_of

PLAN = "0123456789abcdef"


def test_a_read_is_one_view_whatever_is_written_meanwhile(folder):
    take(folder, event("j", "1", writes=["a"]))
    with folder.workspace._store().reading() as connection:
        before = HistoryReader(connection).summary()
        take(folder, event("j", "2", writes=["b"]))
        assert HistoryReader(connection).summary() == before
    assert (before.events, folder.workspace.summary().events) == (1, 2)


def test_a_turn_keeps_out_other_threads(folder):
    take(folder, event("j", "1"))
    inside, most = [], []

    def work(_):
        with locks.turn("work"):
            inside.append(1)
            threading.Event().wait(0.02)
            most.append(len(inside))
            inside.pop()

    with locks_of(folder.root) as locks, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
    assert most == [1] * 8


def test_a_plan_has_one_runner_and_is_free_once_that_has_ended(folder):
    take(folder, event("j", "1"))
    with locks_of(folder.root) as locks:
        with locks.running(PLAN), locks.running("f" * 16):  # noqa: SIM117
            with pytest.raises(AlreadyRunningError), locks.running(PLAN):
                pass
        with locks.running(PLAN):
            pass
