import re
from collections import defaultdict
from dataclasses import fields

import typer.main
from projects import REPOSITORY

from lineal.cli.app import app
from lineal.config import SECTIONS
from lineal.demo import Demo

DOCS = REPOSITORY / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)[1]


def test_every_command_is_documented_with_its_options():
    rows = re.findall(r"^\| `lineal (\w+)(.*)", (DOCS / "commands.md").read_text(), re.M)
    documented = defaultdict(set)
    for name, row in rows:
        documented[name].update(re.findall(r"--[a-z-]+", row))
    for name, command in typer.main.get_command(app).commands.items():
        params = (
            p for one in (command, *getattr(command, "commands", {}).values()) for p in one.params
        )
        options = {word for param in params for word in param.opts if word[:2] == "--"}
        assert options - {"--json"} <= documented.pop(name)
    assert documented == {}


def test_every_configuration_key_is_documented():
    text = (DOCS / "configuration.md").read_text()
    text += "".join(
        (DOCS / f"{page}.md").read_text() for page in ("http", "datahub", "access", "temporal")
    )
    keys = {key.name for kind in SECTIONS.values() for key in fields(kind)}
    assert {key for key in keys if f"`{key}`" not in text and f"{key} = " not in text} == set()


def test_the_examples_run_on_the_demo(tmp_path, monkeypatch):
    Demo.at(tmp_path / "shop", seed=1)
    monkeypatch.chdir(tmp_path / "shop")
    (tmp_path / "shop" / "lineal.toml").write_text(example("configuration.md", "toml"))
    names = {}
    exec(example("commands.md", "python"), names)
    assert "amount_cents x100" in names["missed"]
    assert "weekly_report" in [step.asset for step in names["run"].steps]
