"""Run one of `programs/` on some Python, and exchange requests with it from any thread."""

import contextlib
import itertools
import json
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from lineal.model.errors import LinealError, QueryError

Row = list[Any]


def program_command(
    python: str, program: str, env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """What starts one of `programs/`, and an environment in which it finds the others."""
    script = Path(__file__).resolve().parent / "programs" / f"{program}.py"
    return [python, str(script)], {k: v for k, v in env.items() if k != "PYTHONSAFEPATH"}


class Child:
    def __init__(
        self, label: str, python: str, program: str, cwd: Path, env: Mapping[str, str]
    ) -> None:
        self._label = label
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        command, env = program_command(python, program, env)
        try:
            # In a session of its own, so that Ctrl-C reaches Lineal, which then ends it in order.
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                encoding="utf-8",
                start_new_session=True,
            )
        except OSError as error:
            self._errors.close()
            raise LinealError(f"Cannot start {label} with {python}: {error.strerror}.") from error
        self._ids = itertools.count()
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._lock = threading.Lock()
        self._ended = ""
        # Called from another thread, with how many things the program has done.
        self.on_progress: Callable[[int], None] = lambda _: None
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return not self._ended

    def ask(self, op: str, **fields: object) -> dict[str, Any]:
        """The reply, or QueryError if that is an error, or LinealError if the child ends."""
        assert self._process.stdin is not None
        future: Future[dict[str, Any]] = Future()
        with self._lock:
            if self._ended:
                raise LinealError(self._ended)
            id = next(self._ids)
            self._waiting[id] = future
            # If it has just died, the listener is about to say so.
            with contextlib.suppress(OSError, ValueError):
                self._process.stdin.write(json.dumps({"id": id, "op": op, **fields}) + "\n")
                self._process.stdin.flush()
        reply = future.result()
        if "error" in reply:
            raise QueryError(reply["error"].strip())
        return reply

    def query(self, *statements: str) -> Sequence[Row]:
        """Run statements on one connection, and return the rows of the last."""
        rows: list[Row] = self.ask("query", sql=statements)["rows"]
        return rows

    def stop(self) -> dict[str, Any]:
        """Let it finish, and wait until it has let go of its files."""
        try:
            reply = self.ask("stop")
        except LinealError:
            reply = {}
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(60)
        self.kill()
        return reply

    def kill(self, grace: float = 0) -> None:
        """With `grace`, it first has so many seconds to notice that we have gone."""
        assert self._process.stdin is not None
        if grace:
            with self._lock, contextlib.suppress(OSError):
                self._process.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(grace)
        self._process.kill()
        self._listener.join()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        assert self._process.stdin is not None
        for line in self._process.stdout:
            # Whatever starts with Python, such as a sitecustomize, may print before we listen.
            with contextlib.suppress(ValueError, KeyError, TypeError):
                reply = json.loads(line)
                if "id" in reply:
                    self._waiting.pop(reply["id"]).set_result(reply)
                else:
                    # If nobody reads what it prints, the replies must still be taken.
                    with contextlib.suppress(OSError):
                        self.on_progress(reply["progress"])
        status = self._process.wait()
        self._errors.seek(0)
        last = self._errors.read().decode(errors="replace").strip().splitlines()[-12:]
        with self._lock:
            self._ended = "\n".join([f"{self._label} stopped with status {status}.", *last])
            for future in self._waiting.values():
                future.set_exception(LinealError(self._ended))
            for file in (self._errors, self._process.stdout, self._process.stdin):
                with contextlib.suppress(OSError):
                    file.close()
