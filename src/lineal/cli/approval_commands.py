"""The commands that approve a plan, and take that back."""

from dataclasses import asdict
from typing import Annotated

import typer

from lineal.cli.options import Json, open_workspace
from lineal.cli.plan_commands import PlanId
from lineal.cli.terminal import Screen, print_json


def approve(context: typer.Context, plan: PlanId, json: Json = False) -> None:
    """Approve one run of a saved plan."""
    from lineal.cli import plan_views

    workspace, screen = open_workspace(context), Screen()
    approval = workspace.approve(plan)
    review = workspace.review(approval.plan)
    if json:
        said = {"plan": approval.plan, "approved_by": approval.by, "approved_at": approval.at}
        print_json(said | (asdict(review) if review.policy else {}))
    elif review.needs:
        screen.line((f"Plan {approval.plan} has your approval, and needs more.", "bold"))
        plan_views.review(screen, review)
        screen.next(["plans", approval.plan])
    else:
        screen.line((f"Plan {approval.plan} is approved by {approval.by}, for one run.", "bold"))
        screen.next(["run", approval.plan])


def withdraw(
    context: typer.Context,
    plan: PlanId,
    everyone: Annotated[bool, typer.Option("--all", help="Everyone's, as an admin.")] = False,
    reset_policy: Annotated[
        bool, typer.Option("--reset-policy", help="That, and go by lineal.toml's present policy.")
    ] = False,
    json: Json = False,
) -> None:
    """Take back your approval of a plan. A run that is under way is not stopped."""
    from lineal.cli import plan_views

    review = open_workspace(context).withdraw(plan, everyone=everyone, reset_policy=reset_policy)
    if json:
        print_json(asdict(review))
        return
    screen = Screen()
    outcome = "cannot be started or resumed" if review.needs else "is still approved by others"
    screen.line((f"Withdrawn. Plan {review.plan} {outcome}.", "bold"))
    plan_views.review(screen, review)
    screen.next(["plans", review.plan])


COMMANDS = (approve, withdraw)
