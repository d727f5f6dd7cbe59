import os
from contextlib import closing

import pytest
import temporal


@pytest.fixture(scope="session")
def temporal_server():
    with temporal.server() as address:
        yield address


@pytest.fixture
def address(temporal_server, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_server)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", os.devnull)
    return temporal_server


@pytest.fixture
def workers(address, tmp_path):
    with closing(temporal.Workers(tmp_path)) as made:
        yield made
    for name in made.processes:
        print(f"worker {name}:\n{made.log(name)}")
