"""Call an action for one task, within the step's time."""

import threading
from dataclasses import replace

from lineal.model.errors import LinealError
from lineal.model.plans import Step
from lineal.model.runs import Outcome
from lineal.model.secrets import scrub
from lineal.model.words import span
from lineal.plans.actions import Action, Attempt
from lineal.plans.progress import Task


def call_action(action: Action, step: Step, task: Task, attempt: Attempt) -> Outcome:
    def time_out() -> None:
        attempt.timed_out = True
        attempt.stop()

    timer = threading.Timer(min(step.limits.timeout, threading.TIMEOUT_MAX), time_out)
    timer.daemon = True
    timer.start()
    try:
        outcome = (action.perform if task.acts else action.inspect)(step, task.gates, attempt)
    except (LinealError, OSError) as error:
        outcome = Outcome(error=str(error))
    finally:
        timer.cancel()
    if attempt.timed_out and outcome.failed:
        passed = tuple(check for check in outcome.checks if check.status != "failed")
        said = (
            f"It timed out, and was stopped after {span(step.limits.timeout)}. To allow more, "
            "set its `timeout` in lineal.toml."
        )
        outcome = replace(outcome, checks=passed, error=said)
    return replace(outcome, error=scrub(outcome.error), log=scrub(outcome.log))
