"""Find programs in a project's own Python environment."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

_USUAL = (".venv", "venv", "env", ".env")


def project_programs(name: str, folders: Iterable[Path]) -> Iterator[str]:
    """`name` in each working virtual environment that lies directly in one of `folders`."""
    for folder in dict.fromkeys(folders):
        found = sorted(marker.parent for marker in folder.glob("*/pyvenv.cfg"))
        for environment in sorted(found, key=lambda path: path.name not in _USUAL):
            scripts = environment / ("Scripts" if os.name == "nt" else "bin")
            program = shutil.which(name, path=scripts)
            if program and shutil.which("python", path=scripts):
                yield program
