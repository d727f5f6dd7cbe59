import os
import shlex
import sys
from pathlib import Path

import datahub_stand_in
import pytest
from datahub_stand_in import TOKEN, DataHub, shop


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", TOKEN)
    monkeypatch.setenv("HOME", str(tmp_path))
    with DataHub() as made:
        yield made


@pytest.fixture
def store(folder, hub):
    """The shop, healthy and with a snapshot, and allowed to write to its datasets."""
    shop.fill(hub)
    shop.build(folder)
    shop.configure(folder, hub, shop.EVERYTHING)
    folder.workspace.scan()
    assert folder.workspace.snapshot().healthy
    return folder


@pytest.fixture(scope="session")
def datahub_python():
    """That of an environment with DataHub's SDK and its MCP server."""
    if not os.environ.get("LINEAL_TEST_DATAHUB"):
        pytest.skip("LINEAL_TEST_DATAHUB names no Python; .ci/slow installs one")
    return Path(os.environ["LINEAL_TEST_DATAHUB"])


@pytest.fixture
def imitation():
    return shlex.join(
        [sys.executable, str(Path(datahub_stand_in.__file__).with_name("mcp_server.py"))]
    )


@pytest.fixture(
    params=["imitation", pytest.param("real", marks=[pytest.mark.datahub, pytest.mark.slow])]
)
def mcp(request, imitation):
    """The command of an MCP server."""
    if request.param == "imitation":
        return imitation
    return str(request.getfixturevalue("datahub_python").with_name("mcp-server-datahub"))
