"""The two workflows. Neither reads the store, and both are replayed: keep them small and stable."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from lineal.plans.temporal import messages
from lineal.plans.temporal.messages import Call, Invocation, Start

_LONGEST_RUN = timedelta(days=365)
# After this the workflow ends. The run can still be resumed, from its ledger.
_LONGEST_WAIT = timedelta(days=30)
_PICK_UP = timedelta(seconds=10)
# So that what is cancelled has sealed its evidence, or let go of its warehouse, when it ends.
_PATIENTLY = workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED


# The sandbox would import Lineal afresh for each of thousands of workflows.
@workflow.defn(name=messages.RUN, sandboxed=False)
class RunWorkflow:
    """Has each invocation of a plan conducted in turn, and stays while a manual step waits."""

    @workflow.init
    def __init__(self, start: Start) -> None:
        self._start = start
        self._asked: list[Invocation] = []

    @workflow.signal(name=messages.RESUME)
    def resume(self, invocation: Invocation) -> None:
        self._asked.append(invocation)
        self._start = Start(invocation.plan, invocation.patience, invocation.jobs)

    @workflow.signal(name=messages.DONE)
    def done(self, asset: str) -> None:
        id = messages.invocation_id(workflow.time(), workflow.uuid4().hex)
        last = self._start
        self._asked.append(Invocation(last.plan, id, last.patience, last.jobs, asset))

    @workflow.run
    async def run(self, start: Start) -> None:
        is_waiting = start.is_waiting
        while self._asked or is_waiting:
            if not self._asked and workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(replace(self._start, is_waiting=True))
            with suppress(TimeoutError):
                await workflow.wait_condition(lambda: bool(self._asked), timeout=_LONGEST_WAIT)
            if not self._asked:
                return
            invocation = self._asked.pop(0)
            is_waiting = await workflow.execute_activity(
                messages.CONDUCT,
                invocation,
                result_type=bool,
                start_to_close_timeout=_LONGEST_RUN,
                heartbeat_timeout=timedelta(seconds=invocation.patience),
                retry_policy=RetryPolicy(maximum_interval=timedelta(seconds=10)),
                cancellation_type=_PATIENTLY,
            )
            # It may have ended just before the cancellation reached it.
            if workflow.cancellation_reason() is not None:
                raise asyncio.CancelledError


@workflow.defn(name=messages.CALL, sandboxed=False)
class CallWorkflow:
    """Outlives the worker that asked for it, so that the next can take its answer."""

    @workflow.run
    async def run(self, call: Call) -> str:
        patience = timedelta(seconds=call.invocation.patience)
        answer: str = await workflow.execute_activity(
            call.activity,
            call,
            result_type=str,
            task_queue=call.queue,
            # With one try, it is for one worker alone, which takes it at once if it is there.
            schedule_to_start_timeout=min(patience, _PICK_UP) if call.tries == 1 else None,
            start_to_close_timeout=min(timedelta(seconds=call.seconds), _LONGEST_RUN),
            heartbeat_timeout=patience,
            retry_policy=RetryPolicy(maximum_attempts=call.tries),
            cancellation_type=_PATIENTLY,
        )
        return answer
