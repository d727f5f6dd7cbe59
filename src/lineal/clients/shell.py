"""Run a user's command line, so that it can be stopped and cannot outlive Lineal."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from lineal.clients.child import program_command

# Of what a command prints, the end is what says why it failed.
_MOST_BYTES = 200_000
_PIECE = re.compile(r"""\\.|\$\{\w+\}|['"]""", re.S)


def as_words(command: str) -> str:
    """Quote each `${NAME}`, so that the shell reads its value wherever it stands, and as text."""
    quote = ""

    def rewrite(found: re.Match[str]) -> str:
        nonlocal quote
        piece = found[0]
        if piece[0] == "$":
            return {"": f'"{piece}"', "'": f"'\"{piece}\"'", '"': piece}[quote]
        # In single quotes a backslash escapes nothing.
        mark = piece[-1] if len(piece) == 1 or quote == "'" else ""
        if mark in ("'", '"') and quote in ("", mark):
            quote = "" if quote else mark
        return piece

    return _PIECE.sub(rewrite, command)


class Command:
    """It starts at once."""

    def __init__(self, line: str, cwd: Path, env: Mapping[str, str]) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        (python, script), _ = program_command(sys.executable, "supervisor", {})
        reading, self._lifeline = os.pipe()
        self._is_held = [True]
        try:
            # In a session of its own, so that Ctrl-C reaches Lineal, which then ends it in order.
            self._process = subprocess.Popen(
                [python, "-I", "-S", script, line],
                cwd=cwd,
                env=env,
                stdin=reading,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        finally:
            os.close(reading)

    def wait(self) -> tuple[int, str]:
        """Its exit status, and what it printed."""
        status = self._process.wait()
        self.stop()
        with self._output as output:
            left_out = max(0, output.seek(0, os.SEEK_END) - _MOST_BYTES)
            output.seek(left_out)
            text = output.read().decode(errors="replace").rstrip()
        if left_out:
            # From the next whole line, so that no half of a secret escapes being masked.
            text = f"[{left_out:,} earlier bytes are left out]\n" + text.split("\n", 1)[-1]
        return status, text

    def stop(self) -> None:
        with contextlib.suppress(IndexError):
            self._is_held.pop()
            os.close(self._lifeline)
