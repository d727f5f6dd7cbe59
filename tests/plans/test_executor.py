"""The executor, with actions that only record what they are asked to do."""

import threading
import time
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineal.model.plans import Gate, Plan, Site, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.plans.executor import Executor
from lineal.plans.ledger import Ledger
from lineal.store.database import Store
from lineal.store.records import Records


class Killed(BaseException):
    pass


class World:
    def __init__(self, plan):
        self.plan, self.failing = plan, set()
        self.built, self.performed, self.keys = set(), [], set()
        self.holder, self.violations = None, []
        self.store = Store(None)
        with self.store.writing() as connection:
            records = Records(connection)
            records.save_plan("p", "{}")
            records.open_run("r", records.approve("p", "test"))

    def close(self):
        self.store.close()

    def run(self, ledger=None, jobs=None):
        self.holder, self.verified = None, set()
        actions = {site: Recorder(self, site) for site in self.plan.sites}

        def report(result):
            if result.done:
                self.verified.add(result.id)

        executor = Executor(self.plan, actions, ledger or Ledger(self.store, "r"), jobs, report)
        executor.run()
        assert not self.violations
        return executor.results


class Recorder:
    capacity = 3

    def __init__(self, world, site):
        self.world, self.site = world, site

    def perform(self, step, gates, attempt):
        world = self.world
        if not set(step.parents) <= world.verified:
            world.violations.append(f"{step.id} started before its parents were verified")
        world.performed.append(step.id)
        world.keys.add((step.id, attempt.key))
        world.built.add(step.id)
        return self.inspect(step, gates, attempt)

    def inspect(self, step, gates, attempt):
        world = self.world
        if world.holder not in (None, self.site):
            world.violations.append(f"{self.site} worked while {world.holder} had the resource")
        world.holder = self.site
        if not all(set(gate.after) <= world.built for gate in gates):
            world.violations.append(f"{step.id} was checked before what its check reads was built")
        bad = step.id in world.failing or step.id not in world.built
        return Outcome(tuple(CheckResult(g.name, "failed" if bad else "passed") for g in gates))

    def release(self):
        self.world.holder = None
        return []

    def interrupt(self):
        pass


def plan_of(parents, sites=None, after=None):
    def step(id):
        site = (sites or {}).get(id, "x")
        gates = [Gate("exists", "exists", site)]
        gates += [Gate("sql", "shared", "x", after[id])] if id in (after or {}) else []
        return Step(id, id, "fake", "damaged", 1, tuple(parents[id]), site=site, gates=tuple(gates))

    return Plan("test", tuple(map(step, parents)), {name: Site("fake", ("one",)) for name in "xy"})


@st.composite
def plans(draw):
    ids = list("abcdefgh"[: draw(st.integers(1, 8))])
    earlier = {id: st.sets(st.sampled_from(ids[:n]), max_size=3) for n, id in enumerate(ids) if n}
    parents = {id: sorted(draw(earlier[id])) if id in earlier else [] for id in ids}
    after = {id: tuple(sorted(draw(choices))) for id, choices in earlier.items()}
    return plan_of(parents, {id: draw(st.sampled_from("xy")) for id in ids}, after)


@given(plans(), st.sets(st.sampled_from("abcdefgh"), max_size=2), st.integers(1, 4))
def test_a_failure_blocks_exactly_what_depends_on_it_and_a_resume_does_the_rest(
    plan, failing, jobs
):
    expected = {}
    for step in plan.all_steps:
        stopped = any(expected[parent] != "verified" for parent in step.parents)
        expected[step.id] = "blocked" if stopped else "failed" if step.id in failing else "verified"
    with closing(World(plan)) as world:
        world.failing = failing
        assert {id: result.status for id, result in world.run(jobs=jobs).items()} == expected
        world.failing = set()
        resumed = {id: (r.status, r.attempts) for id, r in world.run(jobs=jobs).items()}
        assert resumed == {id: ("verified", 1 + (was == "failed")) for id, was in expected.items()}
        assert len(world.keys) == len(expected)


DIAMOND = plan_of({"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"]})


@pytest.mark.parametrize("writes", range(8))
def test_a_run_killed_at_any_ledger_write_resumes(writes):
    class Dying(Ledger):
        def _append(self, *entry):
            if len(self.entries) == writes:
                raise Killed
            super()._append(*entry)

    with closing(World(DIAMOND)) as world:
        with pytest.raises(Killed):
            world.run(Dying(world.store, "r"))
        verified = set(world.verified)
        assert {result.status for result in world.run().values()} == {"verified"}
        assert all(Counter(world.performed)[id] == 1 for id in verified)


def test_a_verified_step_that_no_longer_holds_is_done_again_with_what_follows_it():
    with closing(World(DIAMOND)) as world:
        world.run()
        world.built.remove("b")
        attempts = {id: result.attempts for id, result in world.run().items()}
        assert attempts == {"a": 1, "b": 2, "c": 1, "d": 2}


def test_a_step_does_not_wait_for_the_rest_of_the_wave_before_it(monkeypatch):
    child_ran, perform = threading.Event(), Recorder.perform

    def slow(self, step, gates, attempt):
        if step.id == "slow" and not child_ran.wait(20):
            self.world.violations.append("child waited for slow")
        if step.id == "child":
            child_ran.set()
        return perform(self, step, gates, attempt)

    monkeypatch.setattr(Recorder, "perform", slow)
    with closing(World(plan_of({"slow": [], "quick": [], "child": ["quick"]}))) as world:
        assert world.run()["slow"].status == "verified"


def test_no_more_steps_run_at_once_than_jobs_allows(monkeypatch):
    active, most, perform = [], [], Recorder.perform

    def counted(self, step, gates, attempt):
        active.append(step.id)
        time.sleep(0.01)
        most.append(len(active))
        active.remove(step.id)
        return perform(self, step, gates, attempt)

    monkeypatch.setattr(Recorder, "perform", counted)
    with closing(World(plan_of({id: [] for id in "abcdef"}))) as world:
        world.run(jobs=2)
    assert max(most) <= 2
