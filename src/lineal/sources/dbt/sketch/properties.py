"""What a project's YAML says: configuration, sources, exposures, groups and generic tests."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lineal.clients.dbt.project import Project
from lineal.files.yaml import read_yaml
from lineal.sources.dbt.sketch.files import File

Settings = dict[str, Any]

# In `dbt_project.yml`, any other key that holds keys and has no `+` is a folder.
_NESTED = frozenset("meta docs contract grants persist_docs column_types quoting labels".split())


class Entry(NamedTuple):
    """One item of a list such as `models:`."""

    file: File
    says: Settings


class Test(NamedTuple):
    name: str
    column: str
    arguments: Settings
    config: Settings


def read_entries(files: Sequence[File]) -> Mapping[str, list[Entry]]:
    """By the key of their list."""
    found: dict[str, list[Entry]] = defaultdict(list)
    for file in files:
        if file.path.suffix.lower() in (".yml", ".yaml"):
            for key, value in read_yaml(file.path).items():
                found[key] += [Entry(file, one) for one in named(value)]
    return found


def variables_of(root: Project) -> dict[str, Settings | None]:
    """What `var` finds, by package."""
    found: dict[str, Settings | None] = {}
    for package in (root, *root.packages()):
        name, values = package.setting("name"), Settings()
        for given in (package.variables(), root.variables()):
            values |= given | keyed(given.get(name))
        found[name] = values | root.given_vars
    return found


def named(value: object) -> list[Settings]:
    items = value if isinstance(value, list) else []
    return [{**one, "name": str(one["name"])} for one in map(keyed, items) if "name" in one]


def keyed(value: object) -> Settings:
    return {str(key): one for key, one in value.items()} if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


def inherited(projects: Sequence[Project], section: str, fqn: Sequence[str]) -> Iterator[Settings]:
    """What `dbt_project.yml` sets for a node and each folder above it, the weakest first."""
    for project in projects:
        level = keyed(project.settings.get(section))
        for part in (*fqn, ""):
            yield {
                key.lstrip("+ "): value
                for key, value in level.items()
                if key.startswith("+") or key in _NESTED or not isinstance(value, dict | None)
            }
            level = keyed(level.get(part))


def merged(*layers: Settings) -> Settings:
    config: Settings = {}
    for layer in layers:
        tags = [*listed(config.get("tags")), *map(str, listed(layer.get("tags")))]
        meta = keyed(config.get("meta")) | keyed(layer.get("meta"))
        config |= {key.replace("_hook", "-hook"): value for key, value in layer.items()}
        config |= {"tags": tags, "meta": meta}
    # YAML has dates, and a template may give any object.
    plain: Settings = json.loads(json.dumps(config, default=str, skipkeys=True))
    return plain


def config_of(says: Settings) -> Settings:
    """An entry's configuration, some of which older projects write beside its name."""
    beside = {key: one for key, one in says.items() if key in ("tags", "meta", "group")}
    return merged(beside, keyed(says.get("config")))


def description_of(says: Settings) -> str:
    text = str(says.get("description") or "")
    return "" if "{{" in text else text


def columns_of(says: Settings) -> dict[str, Settings]:
    return {
        one["name"]: {
            "name": one["name"],
            "data_type": str(one.get("data_type") or "") or None,
            "config": config_of(one),
        }
        for one in named(says.get("columns"))
    }


def tests_of(says: Settings) -> Iterator[Test]:
    for column, holder in (("", says), *((one["name"], one) for one in named(says.get("columns")))):
        for test in (*listed(holder.get("tests")), *listed(holder.get("data_tests"))):
            given = keyed(test) if isinstance(test, dict) else {str(test): {}}
            kind = given.get("test_name") or next(iter(given), "")
            body = given if "test_name" in given else keyed(given.get(kind))
            arguments = {**body, **keyed(body.get("arguments"))}
            beside = {k: one for k, one in body.items() if k in ("severity", "where", "enabled")}
            config = merged(beside, keyed(body.get("config")))
            yield Test(
                str(kind), column or str(arguments.get("column_name", "")), arguments, config
            )
