"""Tell the folders that tools fill from a person's own, which may have the same names."""

import os
from pathlib import Path

_ALWAYS = frozenset(
    "node_modules site-packages __pycache__ dbt_packages dbt_modules dbt_internal_packages".split()
)
_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt")

_PYTHON = ("../../setup.py", "../../setup.cfg", "../../pyproject.toml")
_GRADLE = ("../../build.gradle", "../../build.gradle.kts")
_DBT = ("../partial_parse.msgpack", "../graph.gpickle", "../run_results.json", "../manifest.json")
_MSBUILD = ("../*.sqlproj", "../*.csproj")
# A folder's name, with its parent's where that matters, and what shows that a build made it.
# One sign is enough, if each of its patterns is found.
_OUTPUTS = {
    "compiled": _DBT,
    "run": _DBT[:3],
    "build/lib": _PYTHON,
    "build/classes": _GRADLE,
    "build/resources": _GRADLE,
    "target": ("../pom.xml", "../build.sbt"),
    "dist": ("*.js", "*/PKG-INFO", "*.whl ../pyproject.toml", "*.whl ../setup.py"),
    "obj": _MSBUILD,
    "Debug": ("*.dacpac", "*.dll"),
    "Release": ("*.dacpac", "*.dll"),
    "_build": ("doctrees", ".doctrees", "jupyter_execute"),
}


def is_generated(folder: Path) -> bool:
    """Whether it is an environment, installed packages or a build's copy of the code."""
    name = folder.name
    if name in _ALWAYS or name.endswith((".egg-info", ".dist-info")):
        return True
    # As in `build/lib.linux-x86_64-cpython-311`.
    signs = _OUTPUTS.get(name) or _OUTPUTS.get(f"{folder.parent.name}/{name.split('.')[0]}", ())
    is_output = any(all(any(folder.glob(one)) for one in sign.split()) for sign in signs)
    return is_output or any(os.access(f"{folder}/{marker}", os.F_OK) for marker in _MARKERS)
