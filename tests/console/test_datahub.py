"""Plans that write to DataHub, in the browser."""

import pytest
from datahub_stand_in import TOKEN, DataHub, shop
from playwright.sync_api import expect
from serving import serving


@pytest.fixture
def hub(folder, monkeypatch):
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", TOKEN)
    with DataHub() as made:
        shop.fill(made)
        shop.build(folder)
        shop.configure(folder, made, shop.EVERYTHING)
        folder.workspace.scan()
        yield made


@pytest.mark.slow
def test_what_is_written_is_shown_and_a_failed_write_resumes(folder, hub, visit):
    plan, campaign = folder.workspace.recover("clean"), folder.workspace.fuzz(write_tests=True)
    hub.refusals = {"PATCH": [403]}
    with serving(folder.root) as server:
        tab = visit(server)
        page = tab.go("/fuzz", plan=campaign.id)
        expect(page.get_by_text(shop.RAW)).to_be_visible()
        tab.go(f"/plans/{plan.id}")
        expect(page.get_by_text("It raises an incident on clean.")).to_be_visible()
        expect(page.get_by_text(shop.REVENUE)).to_be_visible()
        tab.drawn()
        tab.check_access()
        page.get_by_role("button", name="Approve…").click()
        page.get_by_role("button", name="Approve and run").click()
        expect(page.get_by_text("Recovered, but DataHub has not been told")).to_be_visible()
        hub.refusals = {}
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_role("status", name="The run's status")).to_have_text("succeeded")
        tab.go_to_asset(shop.CHART)
        expect(tab.card("revenue")).to_be_visible()
        assert TOKEN not in server.log
