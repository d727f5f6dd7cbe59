"""A real Temporal server on loopback, and workers for it, each a process."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from servers import free_port

PROGRAM = os.environ.get("LINEAL_TEST_TEMPORAL") or shutil.which("temporal")


@contextmanager
def server():
    """Gives its address."""
    if PROGRAM is None:
        pytest.skip("there is no temporal on the PATH, and LINEAL_TEST_TEMPORAL names none")
    port = free_port()
    words = [PROGRAM, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    address, quiet = (
        f"127.0.0.1:{port}",
        {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL},
    )
    with subprocess.Popen(words, **quiet) as process:
        try:
            ready = [
                PROGRAM,
                "operator",
                "namespace",
                "describe",
                "-n",
                "default",
                "--address",
                address,
            ]
            while subprocess.run(ready, **quiet).returncode:
                assert process.poll() is None, "Temporal did not start"
                time.sleep(0.2)
            yield address
        finally:
            process.kill()


def ask(address, *words):
    """What Temporal's own command says, as JSON."""
    command = [PROGRAM, *words, "--address", address, "--output", "json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout or "null")


def decoded(history):
    """Its text, and that of every payload in it."""
    text = json.dumps(history)
    payloads = re.findall(r'"data": "([^"]*)"', text)
    assert payloads
    return text + "".join(base64.b64decode(one).decode() for one in payloads)


class Workers:
    """Each has a log in `folder`, and its name in WORKER."""

    def __init__(self, folder):
        self._folder, self.processes = folder, {}

    def start(self, root, *names, options=()):
        for name in names:
            with (self._folder / f"{name}.log").open("w") as log:
                self.processes[name] = subprocess.Popen(
                    [sys.executable, "-m", "lineal", "-C", str(root), "worker", "--json", *options],
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env={**os.environ, "WORKER": name},
                )
        for name in names:
            assert self.processes[name].stdout.readline(), self.log(name)

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.communicate()
