"""The executor on both engines, with actions that only record what they are asked to do."""

import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lineal.config import Config, TemporalSection
from lineal.model.access import account
from lineal.model.plans import Gate, Limits, Plan, Site, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.plans.documents import save_plan
from lineal.plans.leases import lease_of, take_lease
from lineal.plans.ledger import Ledger
from lineal.plans.runs import Request, Runs
from lineal.plans.temporal.conducting import HandedOnError
from lineal.plans.temporal.following import Follower
from lineal.plans.temporal.link import linked
from lineal.plans.temporal.worker import working
from lineal.store.database import Store
from lineal.store.records import Records


@pytest.fixture(params=["local", "temporal"])
def engine(request):
    """Temporal's link, or None."""
    if request.param == "local":
        yield None
    else:
        request.getfixturevalue("address")
        with linked(TemporalSection()) as link:
            yield link


class NoCatalogs:
    def ensure_fresh(self, plan):
        pass

    def actions(self, plan):
        return {}


class World:
    """It is also the project of a worker in this process."""

    def __init__(self, root, store, plan, link):
        self.failing, self.errors = set(), Counter()
        self.built, self.verified, self.performed, self.keys = set(), set(), [], set()
        self.holder, self.violations, self._link = None, [], link
        self.own_runs = Runs(store, root, root)
        with store.writing() as connection:
            self._plan = save_plan(Records(connection), plan)
        self.own_runs.approvals.approve(self._plan, account(), afresh=False)

    def plan(self, id):
        return self._plan

    def prepare(self, plan):
        return lambda sites, *_: {site: Recorder(self, site) for site in sites}

    def conduct(self, plan, order, handing, started):
        return self._carry(
            replace(self._request(order.jobs, order.done), handing=handing, started=started)
        )

    def run(self, jobs=None, done=(), report=lambda _: None):
        self.holder, self.verified = None, set()
        request = replace(self._request(jobs, done), report=report)
        if self._link:
            run = Follower(self._link, self.own_runs, self._plan, Config(), print).run(
                request, account()
            )
        else:
            run = self._carry(request)
        assert not self.violations
        self.last = run
        return {result.id: result for result in run.steps}

    def _request(self, jobs, done):
        return Request("test", NoCatalogs(), jobs, done)

    def _carry(self, request):
        def report(result):
            if result.done:
                self.verified.add(result.id)
            request.report(result)

        told = replace(request, report=report)
        return self.own_runs.run(self._plan, told, lambda: self.prepare(self._plan))


@contextmanager
def world_of(plan, link):
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        store = stack.enter_context(closing(Store(root / "store.sqlite")))
        world = World(root, store, plan, link)
        if link:
            stack.enter_context(working(link, store, lambda: nullcontext(world), ["default"], 4, 0))
        yield world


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
        if world.errors[step.id] >= attempt.number:
            return Outcome(error=f"error {attempt.number}")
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
        if self.world.holder == self.site:
            self.world.holder = None
        return []

    def interrupt(self):
        pass


def plan_of(parents, sites=None, after=None, resource="one", **changes):
    """`changes` are to some steps, by id."""

    def step(id):
        site = (sites or {}).get(id, "x")
        gates = [Gate("exists", "exists", site)]
        gates += [Gate("sql", "shared", "x", after[id])] if id in (after or {}) else []
        made = Step(id, id, "fake", "damaged", 1, tuple(parents[id]), site=site, gates=tuple(gates))
        return replace(made, **changes.get(id, {}))

    return Plan("test", tuple(map(step, parents)), {n: Site("fake", (resource,)) for n in "xy"})


@st.composite
def plans(draw):
    ids = list("abcdefgh"[: draw(st.integers(1, 8))])
    earlier = {id: st.sets(st.sampled_from(ids[:n]), max_size=3) for n, id in enumerate(ids) if n}
    parents = {id: sorted(draw(earlier[id])) if id in earlier else [] for id in ids}
    after = {id: tuple(sorted(draw(choices))) for id, choices in earlier.items()}
    resource = draw(st.sampled_from(["a server", "duckdb://a file"]))
    return plan_of(parents, {id: draw(st.sampled_from("xy")) for id in ids}, after, resource)


def test_a_failure_blocks_exactly_what_depends_on_it_and_a_resume_does_the_rest(engine):
    @settings(max_examples=4 if engine else 25, suppress_health_check=list(HealthCheck))
    @given(plans(), st.sets(st.sampled_from("abcdefgh"), max_size=2), st.integers(1, 4))
    def check(plan, failing, jobs):
        expected = {}
        for step in plan.all_steps:
            stopped = any(expected[parent] != "verified" for parent in step.parents)
            own = "failed" if step.id in failing else "verified"
            expected[step.id] = "blocked" if stopped else own
        with world_of(plan, engine) as world:
            world.failing = failing
            assert {id: result.status for id, result in world.run(jobs).items()} == expected
            if "failed" in expected.values():
                world.failing = set()
                resumed = {id: (r.status, r.attempts) for id, r in world.run(jobs).items()}
                attempts = {id: 1 + (was == "failed") for id, was in expected.items()}
                assert resumed == {id: ("verified", number) for id, number in attempts.items()}
            assert len(world.keys) == len(expected)

    check()


DIAMOND = {"a": [], "b": ["a"], "c": ["a"], "d": ["b", "c"]}


@pytest.mark.parametrize("ends", [0, 1, 3])
def test_a_run_killed_as_it_records_any_step_goes_on_from_there(engine, ends, monkeypatch):
    end, ended = Ledger.end, []

    def dying(self, result, **how):
        ended.append(result.id)
        if len(ended) == ends + 1:
            raise HandedOnError
        end(self, result, **how)

    monkeypatch.setattr(Ledger, "end", dying)
    with world_of(plan_of(DIAMOND), engine) as world:
        if not engine:
            with pytest.raises(HandedOnError):
                world.run()
        assert {result.status for result in world.run().values()} == {"verified"}
        # Temporal has it taken over, and the answers that were on their way still count.
        once = DIAMOND if engine else ended[:ends]
        assert all(Counter(world.performed)[id] == 1 for id in once)


def test_a_worker_lost_just_after_it_has_sealed_a_success_is_no_failure(address, monkeypatch):
    conduct, lost = World.conduct, [HandedOnError]

    def dying(self, *arguments):
        run = conduct(self, *arguments)
        if lost:
            raise lost.pop()
        return run

    monkeypatch.setattr(World, "conduct", dying)
    with linked(TemporalSection()) as link, world_of(plan_of({"a": []}), link) as world:
        assert (world.run()["a"].status, world.last.status) == ("verified", "succeeded")
        assert (world.performed, Path(world.last.evidence).is_dir()) == (["a"], True)


def test_a_takeover_does_not_repeat_an_action_because_its_check_was_tried_again(
    address, monkeypatch
):
    retry, inspect, errors = Ledger.retry, Recorder.inspect, [Outcome(error="busy")]

    def dying(self, *arguments):
        retry(self, *arguments)
        raise HandedOnError

    def flaky(self, step, gates, attempt):
        return errors.pop() if errors and self.site == "y" else inspect(self, step, gates, attempt)

    monkeypatch.setattr(Ledger, "retry", dying)
    monkeypatch.setattr(Recorder, "inspect", flaky)
    plan = plan_of({"a": []}, a={"limits": Limits(retries=1), "gates": (Gate("sql", "far", "y"),)})
    with linked(TemporalSection()) as link, world_of(plan, link) as world:
        assert (world.run()["a"].status, world.performed, errors) == ("verified", ["a"], [])


@pytest.mark.parametrize("is_late", [False, True])
def test_only_a_takeover_that_comes_late_checks_what_was_done(address, monkeypatch, is_late):
    end, lost = Ledger.end, [HandedOnError]

    def dying(self, result, **how):
        end(self, result, **how)
        if lost:
            world.built.remove("a")
            lease = lease_of(world.own_runs.store, world.plan("").id)
            take_lease(
                world.own_runs.store, world.plan("").id, lease.invocation, 0 if is_late else 60
            )
            if not is_late:
                world.own_runs.approvals.withdraw(
                    world.plan(""), account(), everyone=True, reset_policy=False
                )
            raise lost.pop()

    monkeypatch.setattr(Ledger, "end", dying)
    with linked(TemporalSection()) as link, world_of(plan_of({"a": []}), link) as world:
        assert (world.run()["a"].attempts, world.last.status) == (1 + is_late, "succeeded")


@pytest.mark.parametrize("begins", range(4))
def test_a_run_killed_before_it_records_a_start_has_not_acted(begins, monkeypatch):
    begin, begun = Ledger.begin, []

    def dying(self, step):
        begun.append(step)
        if len(begun) == begins + 1:
            raise HandedOnError
        begin(self, step)

    monkeypatch.setattr(Ledger, "begin", dying)
    with world_of(plan_of(DIAMOND), None) as world:
        with pytest.raises(HandedOnError):
            world.run()
        assert begun[-1] not in world.performed
        attempts = {id: result.attempts for id, result in world.run().items()}
        assert attempts == Counter(world.performed)


def test_a_verified_step_that_no_longer_holds_is_done_again_with_what_follows_it(engine):
    with world_of(plan_of({**DIAMOND, "e": []}), engine) as world:
        world.failing = {"e"}
        world.run()
        world.built.remove("b")
        attempts = {id: result.attempts for id, result in world.run().items()}
        assert attempts == {"a": 1, "b": 2, "c": 1, "d": 2, "e": 2}


def test_an_error_is_tried_again_as_often_as_the_step_allows_under_one_key(engine):
    limits = {"limits": Limits(retries=2, backoff=0.01)}
    with world_of(plan_of({"a": [], "b": []}, a=limits, b=limits), engine) as world:
        world.errors = Counter(a=2, b=3)
        results = world.run()
    assert (results["a"].status, results["a"].attempts) == ("verified", 3)
    assert (results["b"].status, results["b"].attempts, results["b"].message) == (
        "failed",
        3,
        "error 3",
    )
    assert len(world.keys) == 2


def test_a_step_is_stopped_when_its_time_is_up(engine, monkeypatch):
    def endless(self, step, gates, attempt):
        return Outcome(error="stopped" if attempt.stopped.wait(60) else "")

    monkeypatch.setattr(Recorder, "perform", endless)
    with world_of(plan_of({"a": []}, a={"limits": Limits(timeout=0.1)}), engine) as world:
        assert world.run()["a"].message.startswith("It timed out")


def test_a_manual_step_holds_back_what_follows_until_a_person_says_that_it_is_done(engine):
    manual = {"action": "manual", "confirm": True, "gates": ()}
    with world_of(plan_of({"a": [], "b": ["a"], "c": []}, a=manual), engine) as world:
        statuses = {id: result.status for id, result in world.run().items()}
        assert statuses == {"a": "waiting", "b": "blocked", "c": "verified"}
        assert world.last.status == "waiting"
        world.run(done=["a"])
        assert (world.last.status, sorted(world.performed)) == ("succeeded", ["b", "c"])


def test_an_interrupted_run_stops_its_steps_seals_its_evidence_and_resumes(engine, monkeypatch):
    perform, began, stopped = Recorder.perform, threading.Event(), []

    def slow(self, step, gates, attempt):
        if step.id == "slow" and attempt.number == 1:
            began.set()
            stopped.append(attempt.stopped.wait(60))
            return Outcome(error="stopped")
        began.wait(60)
        return perform(self, step, gates, attempt)

    def interrupt(result):
        if result.done:
            raise KeyboardInterrupt

    monkeypatch.setattr(Recorder, "perform", slow)
    with world_of(plan_of({"slow": [], "quick": []}), engine) as world:
        with pytest.raises(KeyboardInterrupt):
            world.run(report=interrupt)
        (record,) = world.own_runs.runs()
        assert (stopped, record.status, record.stopped) == ([True], "failed", True)
        assert not world.own_runs.vault.verify(record.id).problems
        assert {id: result.attempts for id, result in world.run().items()} == {
            "slow": 2,
            "quick": 1,
        }


def test_a_step_does_not_wait_for_the_rest_of_the_wave_before_it(engine, monkeypatch):
    child_ran, perform = threading.Event(), Recorder.perform

    def slow(self, step, gates, attempt):
        if step.id == "slow" and not child_ran.wait(20):
            self.world.violations.append("child waited for slow")
        if step.id == "child":
            child_ran.set()
        return perform(self, step, gates, attempt)

    monkeypatch.setattr(Recorder, "perform", slow)
    with world_of(plan_of({"slow": [], "quick": [], "child": ["quick"]}), engine) as world:
        assert world.run()["slow"].status == "verified"


def test_no_more_steps_run_at_once_than_jobs_allows(engine, monkeypatch):
    active, most, perform = [], [], Recorder.perform

    def counted(self, step, gates, attempt):
        active.append(step.id)
        time.sleep(0.1)
        most.append(len(active))
        active.remove(step.id)
        return perform(self, step, gates, attempt)

    monkeypatch.setattr(Recorder, "perform", counted)
    with world_of(plan_of({id: [] for id in "abcdef"}), engine) as world:
        world.run(jobs=2)
    assert max(most) <= 2
