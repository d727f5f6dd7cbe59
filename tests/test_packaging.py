import os
import re
import subprocess
import sys
import tarfile
import zipfile

import pytest
from projects import REPOSITORY


def build(source, target, folder, **env):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    return subprocess.run(command, cwd=source, env=os.environ | env, capture_output=True, text=True)


def test_a_wheel_without_the_console_holds_all_that_the_demo_needs(tmp_path):
    assert build(REPOSITORY, "wheel", tmp_path, LINEAL_SKIP_CONSOLE="1").returncode == 0
    site = tmp_path / "site"
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(site)
    assert (site / "lineal" / "py.typed").exists()
    assert not (site / "lineal" / "server" / "static").exists()
    code = (
        f"import sys; sys.path.insert(0, {str(site)!r}); import lineal.cli;"
        f"assert lineal.cli.__file__.startswith({str(site)!r}); lineal.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "demo", "--no-serve"], cwd=tmp_path)
    assert done.returncode == 0


def test_a_console_that_cannot_be_built_says_what_to_do(tmp_path):
    offline = {"npm_config_offline": "true", "npm_config_cache": str(tmp_path / "cache")}
    done = build(REPOSITORY, "wheel", tmp_path, LINEAL_SKIP_CONSOLE="", **offline)
    assert (done.returncode, list(tmp_path.glob("*.whl"))) == (1, [])
    assert "set LINEAL_SKIP_CONSOLE=1" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_wheel_from_the_sdist_has_the_console_and_all_that_its_page_loads(tmp_path):
    assert build(REPOSITORY, "sdist", tmp_path).returncode == 0
    with tarfile.open(*tmp_path.glob("*.tar.gz")) as sdist:
        assert [name for name in sdist.getnames() if re.search("node_modules|static", name)] == []
        sdist.extractall(tmp_path / "source", filter="data")
    done = build(*(tmp_path / "source").iterdir(), "wheel", tmp_path, LINEAL_SKIP_CONSOLE="")
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        page = wheel.read("lineal/server/static/index.html").decode()
        loaded = re.findall(r'(?:src|href)="(/[^"]+)"', page)
        assert any(path.endswith(".js") for path in loaded)
        assert {f"lineal/server/static{path}" for path in loaded} <= set(wheel.namelist())
