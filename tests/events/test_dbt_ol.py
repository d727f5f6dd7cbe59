import os
import subprocess
from pathlib import Path

import pytest
from serving import serving

pytestmark = pytest.mark.dbt


@pytest.mark.parametrize(
    "mode", [[], pytest.param(["--consume-structured-logs"], marks=pytest.mark.slow)]
)
def test_what_dbt_ol_posts_lands_on_the_assets_of_a_scan(shop, dbt_program, mode):
    program = Path(dbt_program).with_name("dbt-ol")
    if not program.exists():
        pytest.skip("openlineage-dbt is not installed beside this dbt")
    plan = shop.workspace.recover("stg_payments")
    scanned, feeds = shop.workspace.export(), shop.feeds()
    with serving(shop.root) as server:
        environment = os.environ | {"OPENLINEAGE_URL": server.url}
        subprocess.run(
            [program, *mode, "build"],
            cwd=shop.root,
            env=environment,
            check=True,
            capture_output=True,
        )
    graph = shop.workspace.export()
    assert [one.id for one in graph.assets if one.kind != "job"] == [
        one.id for one in scanned.assets
    ]
    assert (shop.feeds(), graph.column_edges, graph.findings) == (
        feeds,
        scanned.column_edges,
        scanned.findings,
    )
    for source, target in (("raw.stock", "stock_levels"), ("order_payments", "fct_orders")):
        assert [run.status for run in shop.workspace.recorded_runs(target, source=source)] == [
            "complete"
        ]
    assert any(
        use.assertions for run in shop.workspace.recorded_runs("fct_orders") for use in run.inputs
    )
    assert shop.workspace.approve(plan).plan == plan.id
