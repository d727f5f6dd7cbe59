import pytest
from serving import serving


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Started in an empty folder, and shared: each test sends events under names of its own."""
    names = "--allow-host", "Lineal.example.com", "--allow-host", "proxy.example.com:8443"
    # As in many a cluster. That plug-in is not installed, and the server must start all the same.
    env = {"OTEL_PROPAGATORS": "b3"}
    with serving(tmp_path_factory.mktemp("collector"), *names, env=env) as started:
        yield started
        assert "fault in Lineal" not in started.log
