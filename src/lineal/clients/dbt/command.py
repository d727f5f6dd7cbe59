"""Find the user's own `dbt`, and run it without touching their `target` and `logs`."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from lineal.clients.child import program_command
from lineal.clients.dbt.profile import Profile
from lineal.clients.dbt.project import Project
from lineal.clients.environments import project_programs
from lineal.model.errors import InputError
from lineal.model.secrets import child_environment, scrub

# Each would make a build load only part of the data, or reach further than the plan says.
_UNSET = re.compile(
    r"DBT_(ENGINE_)?(EMPTY|SAMPLE|FULL_REFRESH|STORE_FAILURES|EVENT_TIME_(START|END))"
)
# Python imports this at start-up. In the one that has dbt, it answers and exits before dbt loads.
_PROBE = """\
import importlib.util, json, os, sys
if importlib.util.find_spec("dbt_extractor"):
    print("\\n" + json.dumps([sys.executable, dict(os.environ)]), flush=True)
    os._exit(0)
"""


@dataclass(frozen=True, slots=True)
class Dbt:
    """`folder` is where its artifacts go."""

    program: str
    project: Project
    profile: Profile
    folder: Path

    def arguments(self, command: str) -> list[str]:
        given = self.project.options.get("vars")
        return [
            command,
            *("--project-dir", str(self.project.folder)),
            *("--profiles-dir", str(self.profile.folder)),
            *("--target", self.profile.target),
            *("--target-path", str(self.folder)),
            *(("--vars", given) if given else ()),
        ]

    def environment(self) -> dict[str, str]:
        ours = {
            "SEND_ANONYMOUS_USAGE_STATS": "false",
            "USE_COLORS": "false",
            "FAIL_FAST": "false",
            "QUIET": "true",
            "LOG_FORMAT": "text",
            "LOG_PATH": str(self.folder),
            # dbt's debug log holds every statement, with whatever secret was rendered into it.
            "LOG_LEVEL_FILE": "none",
            "WRITE_JSON": "true",
        }
        kept = {
            name: value
            for name, value in child_environment().items()
            if not _UNSET.fullmatch(name) and name.removeprefix("DBT_ENGINE_") not in ours
        }
        return {
            **kept,
            **{f"DBT_{name}": value for name, value in ours.items()},
            "DO_NOT_TRACK": "1",
        }

    def run(self, command: str, *flags: str) -> str | None:
        """None if it succeeds, or else what dbt said."""
        start, env = [self.program], self.environment()
        if self.profile.is_local_duckdb:
            # A dbt that is not a Python program can only be run as it is.
            with contextlib.suppress(InputError):
                python, inner = self.python()
                start, env = program_command(python, "dbt_read_only", inner)
        done = self._call([*start, *self.arguments(command), *flags], env)
        if done.returncode == 0:
            return None
        said = re.sub(
            r"\x1b\[[0-9;]*m|^\d\d:\d\d:\d\d  ", "", done.stdout + done.stderr, flags=re.M
        )
        said = said.rpartition("Encountered an error:")[2].partition("Traceback (most")[0] or said
        lines = [line.rstrip() for line in said.splitlines() if line.strip()]
        return scrub("\n".join(lines[-20:])) or f"It exited with status {done.returncode}."

    def python(self) -> tuple[str, dict[str, str]]:
        """The Python that this `dbt` runs on, and the environment that it runs in."""
        env = self.environment()
        if python := _interpreter(Path(self.program)):
            return python, env
        # It is a shim or a wrapper, as pyenv and asdf make. Start it, and see where it leads.
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sitecustomize.py").write_text(_PROBE)
            path = os.pathsep.join(filter(None, [folder, env.get("PYTHONPATH")]))
            asked = self._call([self.program, "--help"], {**env, "PYTHONPATH": path})
            said = asked.stdout.splitlines()
            try:
                python, env = json.loads(said[-1])
            except (ValueError, IndexError, TypeError):
                raise InputError(
                    f"{self.program} does not lead to a Python that has dbt Core.",
                    "Lineal drives dbt Core 1.7 or later. Name its `dbt` with LINEAL_DBT.",
                ) from None
            rest = [
                entry for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry != folder
            ]
            return str(python), {**env, "PYTHONPATH": os.pathsep.join(rest)}

    def _call(self, command: list[str], env: dict[str, str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                cwd=self.profile.cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except OSError as error:
            message = f"Cannot start {self.program}: {error.strerror}."
            raise InputError(
                message, "Install dbt again, or name another with LINEAL_DBT."
            ) from error


def find_dbt(project: Project, profile: Profile, state: Path) -> Dbt:
    """The one that is named, else the project's environment's, else PATH's, else Lineal's."""
    if named := project.options.get("dbt") or os.environ.get("LINEAL_DBT"):
        program = shutil.which(project.workspace / named) or shutil.which(named)
        missing = f"{named} is named as dbt, but there is no such program."
    else:
        program = (
            next(project_programs("dbt", [project.folder, project.workspace]), None)
            or shutil.which("dbt")
            or shutil.which("dbt", path=Path(sys.executable).parent)
        )
        missing = f"There is no `dbt` on PATH, or in a virtual environment in {project.folder}."
    if program is None:
        hint = "Activate the environment that has dbt, or set LINEAL_DBT to the program's path."
        raise InputError(missing, hint)
    return Dbt(str(Path(program).absolute()), project, profile, project.state_folder(state))


def _interpreter(program: Path) -> str | None:
    """The Python named by an entry-point script, as pip, pipx and uv write them."""
    with program.open("rb") as file:
        head = file.read(2000).decode(errors="replace")
    named = re.match(r"#!(/\S*/python[\d.]*)\s", head)
    return named[1] if named and "from dbt.cli.main import" in head else None
