"""The script that starts a whole deployment, used as the docs say."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
import pytest
import temporal
from projects import REPOSITORY
from servers import free_port

from lineal.demo import Demo


@pytest.mark.own_store
@pytest.mark.slow
def test_an_outage_is_recovered_through_the_server_by_the_workers(tmp_path, lineal, monkeypatch):
    if not (temporal.PROGRAM and list(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        pytest.skip("it needs Temporal's and PostgreSQL's programs")
    shop = Demo.at(tmp_path / "shop", seed=1)
    healthy, desk = shop.tables(), tmp_path / "desk"
    desk.mkdir()
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)
        ports = {
            f"{name}_PORT": str(free_port())
            for name in ("POSTGRES", "TEMPORAL", "TEMPORAL_UI", "LINEAL")
        }
        path = os.pathsep.join(
            [
                *(str(Path(one).parent) for one in (sys.executable, temporal.PROGRAM)),
                os.environ["PATH"],
            ]
        )
        env = os.environ | ports | {"LINEAL_TEAM_DIR": home, "PATH": path}
        words = [REPOSITORY / "scripts" / "team", shop.folder]
        with subprocess.Popen(words, env=env, stdout=subprocess.PIPE, text=True) as script:
            try:
                assert any("export LINEAL_SERVER" in line for line in script.stdout)
                url, token = (
                    f"http://127.0.0.1:{ports['LINEAL_PORT']}",
                    Path(home, "token").read_text().strip(),
                )
                monkeypatch.setenv("LINEAL_SERVER", url)
                monkeypatch.setenv("LINEAL_TOKEN", token)
                assert lineal(desk, "snapshot").status == 0
                shop.damage()
                run = lineal(desk, "recover", "--yes", "--json").json
                assert (run["status"], shop.tables()) == ("succeeded", healthy)
                assert lineal(desk, "verify", run["run"]).status == 0
                with httpx2.Client(
                    headers={"Authorization": f"Bearer {token}"}, trust_env=False
                ) as http:
                    ledger = http.get(f"{run['evidence']}/ledger.json").json()
                assert all(line["data"]["worker"] for line in ledger if line["event"] == "begin")
            finally:
                script.send_signal(signal.SIGINT)
        assert script.returncode == 0
        assert all(
            "Stopped." in Path(home, f"{name}.log").read_text() for name in ("server", "worker-1")
        )
        assert not Path(home, "postgres", "postmaster.pid").exists()
