"""The example estate, through the commands that its README and the manual give."""

import re
import shlex
import shutil

import pytest
from projects import REPOSITORY, WAREHOUSE

EXAMPLE = REPOSITORY / "examples" / "lakehouse"


@pytest.fixture
def lakehouse(folder):
    shutil.copytree(
        EXAMPLE, folder.root, ignore=shutil.ignore_patterns(".lineal"), dirs_exist_ok=True
    )
    return folder


def test_it_holds_what_its_readme_says(lakehouse):
    lakehouse.workspace.scan()
    migration = lakehouse.workspace.migrate(mapping="mapping.csv")
    assets = {
        one.name.removeprefix("hive_metastore.").removeprefix("notebooks/"): one
        for one in migration.assets
    }
    island = {name: one.island for name, one in assets.items()}
    assert (
        len({island[name] for name in ("rides_nightly", "fleet_weekly", "docks_hourly")} - {0}) == 3
    )
    assert (island["shared-etl"], island["billing_monthly"]) == (0, island["rides_nightly"])
    cycle = {name for name, one in assets.items() if one.cycle == assets["billing.invoices"].cycle}
    assert cycle == {
        "billing.invoices",
        "billing.balances",
        "billing/invoices.sql",
        "billing/balances.py",
    }
    orphans = {name for name, one in assets.items() if one.orphan}
    assert orphans == {"scratch/rain_study.py", "scratch.rainy_trips", "fleet.parts_orders"}
    both = [(edge.source, edge.target) for edge in migration.edges if edge.provenance == "both"]
    assert both == [(assets["fleet.open_repairs"].id, assets["fleet.parts_needed"].id)]
    assert assets["billing/balances.py"].owners == ("finance@example.com",)
    assert [
        assets[name].status for name in ("rides.raw_trips", "rides.trips", "rides.station_usage")
    ] == ["moved", "ready", "blocked"]
    assert [row.old for row in migration.unmatched] == ["hive_metastore.rides.trips_2019"]
    codes = "hive_metastore unqualified dbfs_mount direct_path rdd jvm old_runtime access_mode init_script_on_dbfs missing unparsed unresolved unsupported moved"
    assert {failure.code for one in migration.assets for failure in one.failures} >= set(
        codes.split()
    )


@pytest.mark.parametrize("page", [EXAMPLE / "README.md", REPOSITORY / "docs" / "migration.md"])
def test_the_documented_commands_run(lakehouse, lineal, page):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S))
    for line in blocks.splitlines():
        words = shlex.split(line, comments=True)[1:]
        if "--table" in words:
            lakehouse.write({"lineal.toml": WAREHOUSE})
        result = lineal(lakehouse, *words)
        assert result.status == 0, (line, result.err)
        assert all(len(shown) <= 100 for shown in result.out.splitlines()[:-1]), line
    assert (lakehouse.root / "migration.csv").read_text().startswith("asset,type,owner,failures,")
