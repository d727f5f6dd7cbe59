"""Who may approve a plan, and how many must."""

import io
import json
import os
import pwd
from pathlib import Path

import pytest
from serving import token_for
from teams import team_at

from lineal.model.stamps import micros_of, now, stamp_of
from lineal.plans import policies

TWO, OTHER = "approvers = 2", "not_author = true"


@pytest.fixture
def team(tmp_path):
    with team_at(tmp_path / "team") as made:
        yield made


@pytest.fixture
def by(team, lineal, monkeypatch):
    """A command line, with someone's token."""

    def run(name, *words):
        with monkeypatch.context() as patch:
            patch.setenv("LINEAL_TOKEN", team.tokens[name])
            result = lineal(team, *words)
        result.err = " ".join(result.err.split())
        return result

    return run


@pytest.fixture
def planned(team, by):
    def plan(policy, author="ana", asset="report"):
        team.policy(policy)
        return by(author, "recover", asset, "--plan-only", "--json").json["plan"]

    return plan


def evidence(run, name):
    return (Path(run["evidence"]) / name).read_text()


def test_with_no_token_the_approver_is_the_account_whatever_the_environment_says(
    team, lineal, monkeypatch
):
    for name in ("USER", "LOGNAME", "USERNAME"):
        monkeypatch.setenv(name, "the-boss")
    run = lineal(team, "recover", "report", "--yes", "--json").json
    approval = json.loads(evidence(run, "approval.json"))
    assert approval.keys() == {"id", "plan", "by", "at"}
    assert approval["by"] == pwd.getpwuid(os.getuid()).pw_name


def test_a_tokens_role_holds_on_the_command_line(team, by, planned):
    assert by("vic", "recover", "report", "--plan-only").status == 3
    plan = planned("", "opal")
    refused = by("opal", "recover", "report", "--yes")
    assert (refused.status, team.workspace.runs()) == (3, ())
    assert "opal has the role operator, and may not approve" in refused.err
    assert by("ana", "approve", plan, "--json").json.keys() == {
        "plan",
        "approved_by",
        "approved_at",
    }
    assert [by(*who).status for who in [("vic", "run", plan), ("ana", "token", "list")]] == [3, 3]
    assert by("opal", "run", plan).status == 0
    assert "lineal_tk_" not in (team.root / "seen.txt").read_text()
    told = [(one.actor, one.action) for one in team.workspace.log(plan)[0]]
    assert told[:2] == [("opal", "run.started"), ("ana", "plan.approved")]


@pytest.mark.parametrize("fault", ["revoked", "not one of this store's"])
def test_a_bad_token_is_refused_and_not_replaced_by_the_account(team, by, planned, fault):
    plan = planned("")
    team.workspace.revoke_token("ben")
    team.tokens["ben"] += "" if fault == "revoked" else "0"
    result = by("ben", "approve", plan)
    assert (result.status, fault in result.err) == (3, True)


def test_an_author_cannot_approve_by_any_command_spelling_or_recompiling(
    team, by, planned, monkeypatch
):
    plan = planned(OTHER)
    team.tokens["ANA"] = token_for(team.root, "ANA", "admin")
    assert planned(OTHER, "ben") == plan
    for words in [("ana", "approve", plan), ("ANA", "approve", plan), ("ben", "approve", plan)]:
        assert "compiled this plan" in by(*words).err
    refused = by("ana", "recover", "report", "--yes")
    assert (refused.status, "It needs 1 approver, other than ana, ben." in refused.err) == (3, True)
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdin", answer := io.StringIO("y\n"))
        answer.isatty = lambda: True
        assert by("ana", "recover", "report").status == 3
    for words in [
        ("run", plan),
        ("run", plan, "--step", "report"),
        ("export", plan, "--format", "airflow"),
    ]:
        assert by("ana", *words).status == 3
    assert team.workspace.runs() == ()
    assert by("cy", "approve", plan).status == by("ana", "run", plan).status == 0

    assert by("ana", "approve", plan).status == 3, "she is still the author of the saved plan"
    assert planned(OTHER, "cy") == plan
    assert by("ana", "approve", plan).status == 0, "the next incident has its own authors"


def test_two_people_are_not_one_with_two_tokens_and_both_show_everywhere(team, by, planned):
    plan = planned(TWO)
    refused = by("ana", "recover", "report", "--yes")
    assert (refused.status, "It needs 1 more approver, other than ana." in refused.err) == (3, True)
    team.tokens["Ana"] = token_for(team.root, "Ana", "approver")
    assert by("Ana", "approve", plan, "--json").json["needs"] == ["1 more approver, other than Ana"]
    assert team.workspace.plans()[0].status == "saved"
    assert "still needs" in by("vic", "plans", plan).out
    run = by("ben", "recover", "report", "--yes", "--json").json
    assert run["status"] == "succeeded"
    assert "approved by Ana, ben" in by("vic", "runs").out
    assert "Approved by Ana, ben" in evidence(run, "report.txt")
    assert "Compiled by ana, ben" in evidence(run, "report.html")
    assert [vote["by"] for vote in json.loads(evidence(run, "approval.json"))["votes"]] == [
        "Ana",
        "ben",
    ]


def test_afresh_carries_no_vote_over_from_the_run_that_it_abandons(team, by, planned):
    plan = planned(TWO)
    team.write({"broken": ""})
    assert [by(name, "approve", plan).status for name in ("ben", "cy")] == [0, 0]
    assert by("ana", "run", plan).status == 1
    assert by("ben", "recover", "report", "--yes").status == 3
    assert [vote.by for vote in team.workspace.review(plan).votes] == ["ben"]


def test_an_owner_of_each_tagged_asset_is_needed(team, by, planned):
    plan = planned('owner_tags = "pii"', asset="clean")
    by("ben", "approve", plan)
    assert "It needs an owner of clean (@Olga or omar@example.com)" in by("ben", "run", plan).err
    assert by("olga", "approve", plan, "--json").json["needs"] == []
    untagged = planned('owner_tags = "pii"', asset="report")
    assert by("ben", "approve", untagged).status == by("ben", "run", untagged).status == 0


def test_an_owner_who_is_the_author_counts_as_owner_and_not_as_the_other_person(by, planned):
    plan = planned(f'owner_tags = "pii"\n{OTHER}', "olga", "clean")
    assert by("olga", "approve", plan, "--json").json["needs"] == ["1 approver, other than olga"]
    assert by("ben", "approve", plan, "--json").json["needs"] == []


def test_a_tagged_asset_with_no_owner_cannot_be_approved(team, by):
    team.policy('owner_tags = "pii"')
    team.edit("lineal.toml", 'owner = ["@Olga", "omar@example.com"]', "")
    refused = by("ada", "recover", "clean", "--yes")
    assert (refused.status, "which has none" in refused.err) == (3, True)


def test_an_approval_expires_but_not_under_an_invocation_and_is_renewed_for_the_same_run(
    team, by, planned, monkeypatch
):
    plan = planned('expires = "2h"')
    team.write({"broken": ""})
    by("ben", "approve", plan)
    first = by("ana", "run", plan, "--json").json["run"]
    with monkeypatch.context() as patch:
        patch.setattr(policies, "now", lambda: stamp_of(micros_of(now()) + 7201 * 10**6))
        assert "The approval of ben does not count: it has expired" in by("ana", "run", plan).err
        approvals, saved = team.workspace._runs().approvals, team.workspace.plan(plan)
        assert approvals.in_force(saved, under_way=True)[0].by == "ben"
        by("ben", "withdraw", plan)
        assert approvals.in_force(saved, under_way=True)[0].by == "ben"
        assert by("ana", "run", plan).status == 3
    by("cy", "approve", plan)
    (team.root / "broken").unlink()
    assert by("ana", "run", plan, "--json").json["run"] == first
    assert [(run.status, run.approved_by) for run in team.workspace.runs()] == [("succeeded", "cy")]


def test_an_approval_is_withdrawn_by_its_giver_or_an_admin_or_with_its_token(team, by, planned):
    plan = planned("")
    assert by("ben", "withdraw", plan).status == 2
    for undoing in [
        ("ben", "withdraw", plan),
        ("ada", "withdraw", plan, "--all"),
        ("ada", "token", "revoke", "ben"),
    ]:
        by("ben", "approve", plan)
        assert team.workspace.plans()[0].status == "approved"
        assert [by("cy", "withdraw", plan, *flag).status for flag in ([], ["--all"])] == [2, 3]
        assert by(*undoing).status == 0
        assert (by("ana", "run", plan).status, team.workspace.plans()[0].status) == (3, "saved")
    assert by("cy", "approve", plan, "--json").json["approved_by"] == "cy"


def test_the_strictest_policy_since_a_plan_was_made_holds_until_an_admin_resets_it(
    team, by, planned
):
    plan = planned(OTHER)
    assert planned("") == plan
    assert by("ana", "approve", plan).status == 3
    by("ben", "approve", plan)
    team.policy(TWO)
    assert by("ana", "run", plan).status == 3
    team.policy("")
    assert by("ana", "withdraw", plan, "--reset-policy").status == 3
    assert by("ada", "withdraw", plan, "--reset-policy").status == 0
    assert by("ana", "approve", plan).status == 0
    assert team.workspace.log("policy.reset")[0][0].actor == "ada"


@pytest.mark.parametrize(
    "policy",
    ["approvers = 0", "not_autor = true", 'expires = "soon"', "approvers = ", 'exempt = "recover"'],
)
def test_a_policy_that_cannot_be_read_lets_nothing_run(team, by, planned, policy):
    plan = planned("")
    by("ben", "approve", plan)
    team.policy(policy)
    refused = by("ben", "run", plan)
    assert (refused.status, "lineal.toml" in refused.err, team.workspace.runs()) == (2, True, ())
    assert team.workspace.plans()[0].status == "saved"


def test_undo_with_no_terminal_and_work_on_a_copy_are_under_the_policy_unless_exempt(team, by):
    team.workspace.snapshot()
    team.sql("delete from raw.orders where id > 3")
    run = by("ana", "recover", "raw.orders", "--yes", "--json").json["run"]
    team.policy(OTHER)
    assert [by("ana", *words).status for words in [("undo", run), ("drill", "clean", "--yes")]] == [
        3,
        3,
    ]
    assert team.sql("select count(*) from raw.orders") == [(9,)]
    team.policy(f'{OTHER}\nexempt = "drill"')
    assert by("ana", "drill", "raw.orders", "--yes").status == 0
