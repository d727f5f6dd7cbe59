"""Run the engine in a process of its own, which can be killed and whose crash harms nobody."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any


def ask(request: dict[str, Any], folder: Path, seconds: float | None = None) -> dict[str, Any]:
    """The reply. If there is none, one with an `error` that says why."""
    # -P and the absolute paths keep a project's own files from being imported.
    path = os.pathsep.join(entry for entry in sys.path if Path(entry).is_absolute())
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "lineal.explore.cypher.engine"],
            input=json.dumps(request).encode(),
            capture_output=True,
            cwd=folder,
            env={**os.environ, "PYTHONPATH": path},
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return {"error": "Interrupted."}
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        return {"error": " ".join([_ending(done.returncode), *last]), "crashed": True}
    reply: dict[str, Any] = json.loads(done.stdout.rstrip().rpartition(b"\n")[2])
    return reply


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "it was killed, perhaps for want of memory."
    if status < 0:
        return f"it crashed ({(signal.strsignal(-status) or 'no reason given').lower()})."
    return "it failed."
