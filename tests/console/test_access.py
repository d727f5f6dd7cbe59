"""Signing in, approving as a second person, and the audit log."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from servers import web
from serving import serving, token_for
from teams import team_at


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with team_at(tmp_path_factory.mktemp("team"), 'not_author = true\nexpires = "4h"') as made:
        made.workspace.scan()
        with serving(made.root) as made.server:
            yield made


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    button(page, "Sign in").click()


def visit_as(visit, team, name, path):
    tab = visit(team.server)
    sign_in(tab.go(path), team.tokens[name])
    tab.page.wait_for_url(tab.url + path)
    return tab


def test_signing_in_returns_to_the_page_and_an_ended_session_offers_the_way_back(team, visit):
    tab, token = visit(team.server), token_for(team.root, "val", "viewer")
    tab.expect_refusal(401)
    asked = f"/assets?q={quote('cle&an')}"
    page = tab.go(asked)
    sign_in(page, token[:-1])
    expect(page.get_by_role("alert")).to_have_text("The token is not one of this server's.")
    tab.check_access()
    sign_in(page, token)
    expect(button(page, "Signed in as val, viewer")).to_be_visible()
    assert (page.url, page.evaluate("document.cookie")) == (tab.url + asked, "")

    page.get_by_role("link", name="Recovery").click()
    expect(button(page, "Find the damage and plan")).to_be_disabled()
    expect(button(page, "Take a snapshot")).to_have_accessible_description(
        "This takes the role operator, and you are signed in as viewer."
    )
    team.workspace.revoke_token(token)
    page.get_by_role("link", name="Sign in").click()
    sign_in(page, team.tokens["vic"])
    button(page, "Signed in as vic, viewer").click()
    assert page.url == f"{tab.url}/recovery"
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert "/sign-in" in tab.go("/").url


def test_signing_in_leads_to_no_other_site_and_no_other_site_can_use_the_session(team, visit):
    tab = visit(team.server)
    tab.expect_refusal(403)
    with web(lambda _: (200, "elsewhere", {"Content-Type": "text/html"})) as other:
        place = other.url.removeprefix("http://")
        for asked in (
            other.url,
            f"//{place}",
            f"/\\{place}",
            f"/\t/{place}",
            "javascript:alert(1)",
        ):
            sign_in(tab.go("/sign-in", next=asked), team.tokens["ada"])
            tab.page.wait_for_url(f"{tab.url}/")
        assert other.requests == []
        order = "{method: 'POST', body: JSON.stringify({name: 'forged', role: 'admin'})"
        assert tab.page.evaluate(f"fetch('/api/v1/tokens', {order}}}).then(r => r.status)") == 403
        # Another port of one host is the same site, so the browser does send the cookie.
        tab.errors, own = [], tab.errors
        tab.page.goto(other.url)
        with tab.page.expect_request("**/tokens"):
            tab.page.evaluate(
                f"fetch('{tab.url}/api/v1/tokens', {order}, mode: 'no-cors', credentials: 'include'}}).catch(() => 0)"
            )
        tab.page.close()
        tab.errors = own
    assert "forged" not in [token.name for token in team.workspace.tokens()]


def test_plain_http_beyond_loopback_says_why_it_cannot_sign_in(team, browser):
    served = team.server.http.get("/sign-in")
    with browser.new_context(offline=True) as context:
        context.route(
            "**", lambda route: route.fulfill(body=served.text, headers=dict(served.headers))
        )
        page = context.new_page()
        page.goto("http://lineal.invalid/sign-in")
        expect(page.get_by_role("alert")).to_contain_text("will not keep it over plain HTTP")
        expect(page.get_by_label("Token")).to_be_disabled()


def test_a_second_person_approves_what_its_author_cannot_and_the_log_tells_of_it(team, visit):
    ana = visit_as(visit, team, "ana", "/recovery?asset=report")
    button(ana.page, "Plan the recovery of 1 asset").click()
    standing = ana.page.get_by_role("region", name="Approval")
    expect(standing).to_contain_text("1 approver, other than ana")
    expect(standing).to_contain_text("ana compiled this plan, and someone else must approve it.")
    expect(button(ana.page, "Approve…")).to_be_disabled()
    ana.check_access()
    plan = team.workspace.plans()[0].id

    ben = visit_as(visit, team, "ben", f"/plans/{plan}").page
    for name in ("Approve…", "Approve", "Withdraw approval", "Approve…", "Approve"):
        button(ben, name).click()
    expect(button(ben, "Run")).to_be_visible()
    ana.page.reload()
    button(ana.page, "Run").click()
    expect(ana.page.get_by_role("status", name="The run's status")).to_have_text("succeeded")
    assert team.workspace.runs()[0].approved_by == "ben"

    ana.page.get_by_role("link", name="Log", exact=True).click()
    ana.page.get_by_label("Filter by name, action or id").fill(plan)
    actions = ["run.started", "plan.approved", "plan.withdrawn", "plan.approved", "plan.compiled"]
    expect(ana.page.locator("tbody td:nth-child(3)")).to_have_text(actions)
    expect(ana.page.locator("tbody td:nth-child(2)")).to_have_text(
        ["ana", "ben", "ben", "ben", "ana"]
    )
    ana.check_access()
