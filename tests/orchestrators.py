"""Real orchestrators, each in an environment of its own, with a temporary home and no telemetry."""

import os
import signal
import subprocess
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from servers import free_port
from waiting import wait_until


def is_up(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=5):
        return True
    return False


class Orchestrator:
    def __init__(self, name, home):
        python = os.environ.get(f"LINEAL_TEST_{name.upper()}")
        if not python:
            pytest.skip(f"LINEAL_TEST_{name.upper()} names no Python; .ci/slow installs one")
        self.name, self.home, self.bin = name, home, Path(python).parent
        self.file = home / "dags" / "exported.py"
        self.file.parent.mkdir(parents=True)
        (home / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
        own = ("AIRFLOW", "DAGSTER", "PREFECT")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(own)} | {
            "HOME": str(home),
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
            **{f"{tool}_HOME": str(home) for tool in own},
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
            "PREFECT_SERVER_UI_ENABLED": "false",
            # What is exported must override these.
            "AIRFLOW__CORE__DEFAULT_TASK_RETRIES": "2",
            "PREFECT_TASKS_DEFAULT_RETRIES": "2",
        }

    @contextmanager
    def started(self, program, *words, log="output"):
        with (self.home / log).open("w") as output:
            process = subprocess.Popen(
                [self.bin / program, *map(str, words)],
                cwd=self.home,
                env=self.env,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    @property
    def output(self):
        return (self.home / "output").read_text()

    def command(self, *words):
        with self.started(self.name, *words) as process:
            assert process.wait(300) == 0, self.output

    @contextmanager
    def ready(self):
        if self.name == "airflow":
            self.command("db", "migrate")
        if self.name != "prefect":
            yield
            return
        port = free_port()
        url = self.env["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
        words = ("server", "start", "--host", "127.0.0.1", "--port", port, "--no-services")
        with self.started("prefect", *words, log="server"):
            wait_until(lambda: is_up(f"{url}/health"), 120)
            yield

    def running(self, name):
        """Starts the DAG, job or flow that is in `file`."""
        words = {
            "airflow": ("airflow", "dags", "test", name),
            "dagster": ("dagster", "job", "execute", "-f", self.file, "-j", name),
            "prefect": ("python", self.file),
        }
        return self.started(*words[self.name])

    def succeeds(self, name):
        with self.running(name) as process:
            return process.wait(300) == 0
