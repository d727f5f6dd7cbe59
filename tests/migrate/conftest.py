import pytest
from graphs import sketch


@pytest.fixture
def migrate(folder, lineal):
    """The JSON for a sketched graph, with its assets by name, in order."""

    def run(text, *words, **fields):
        sketch(folder.root, text, **fields)
        result = lineal(folder, "migrate", "--json", *words)
        assert result.status == 0, result.err
        return {**result.json, "assets": {one["name"]: one for one in result.json["assets"]}}

    return run
