"""What both stores must do."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from lineage import event, take

from lineal import InputError
from lineal.explore import lookup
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


def test_lists_ignore_case_and_find_letters_of_any_alphabet(folder):
    long = "x" * 3_000
    names = ["Beta", "alpha", "MÜŞTERİ", "gamma_", "_first", f"{long}B", f"{long}a"]
    take(folder, event("job", "1", writes=names))

    def listed(*pattern, **page):
        found = folder.workspace.ls(*pattern, kind="table", **page)
        return [one.name.rpartition(".")[2] for one in found]

    assert listed() == ["_first", "alpha", "Beta", "gamma_", "MÜŞTERİ", f"{long}a", f"{long}B"]
    assert listed(limit=2, offset=1) == ["alpha", "Beta"]
    assert [listed(one) for one in ("BETA", "üş", "teri", "a_")] == [
        ["Beta"],
        ["MÜŞTERİ"],
        ["MÜŞTERİ"],
        ["gamma_"],
    ]


@pytest.mark.parametrize("typed", ["custoner_orders", "cvstomer_ordres"])
def test_among_many_names_one_slip_or_two_still_get_a_suggestion(folder, monkeypatch, typed):
    monkeypatch.setattr(lookup, "_FEW", 2)
    take(folder, event("job", "1", writes=["customer_orders", "refunds", "stock"]))
    with pytest.raises(InputError, match=r"Did you mean:\s+\S*customer_orders$"):
        folder.workspace.show(typed)
