from contextlib import ExitStack

import pytest
from browsing import PROGRAM, chromium, visiting
from library import stock
from projects import Folder
from serving import serving


# Not for the session: its event loop would be in the way of other tests' own.
@pytest.fixture(scope="module")
def browser():
    if not PROGRAM:
        pytest.skip("there is no chromium on PATH; .ci/run installs one")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """`visit(server, theme=, width=)` opens a tab. A console error in it fails the test."""
    with ExitStack() as tabs:
        yield lambda server, **options: tabs.enter_context(visiting(browser, server.url, **options))


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A server on the estate of tests/library.py, which tests only read."""
    with Folder(tmp_path_factory.mktemp("library")) as folder:
        stock(folder)
        with serving(folder.root) as server:
            yield server
