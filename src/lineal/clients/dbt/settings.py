"""Work out single settings as dbt does: from their Jinja, or from the environment."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lineal.model.errors import InputError

if TYPE_CHECKING:
    from lineal.clients.dbt.jinja import Sandbox


@cache
def _jinja() -> "Sandbox":
    from jinja2 import StrictUndefined

    from lineal.clients.dbt.jinja import Sandbox

    return Sandbox(StrictUndefined)


def render(value: object, where: Path, variables: Mapping[str, Any]) -> str:
    text = str(value)
    if "{" not in text:
        return text

    def look_up(values: Mapping[str, Any], hint: str) -> Any:
        def get(name: str = "", default: object = None, var: str = "") -> object:
            name = name or var
            if name not in values and default is None:
                raise InputError(f"{where} needs {name}, which is not set.", hint.format(name))
            return values.get(name, default)

        return get

    try:
        _jinja().start()
        template = _jinja().template(text)
        return template.render(
            env_var=look_up(os.environ, "Set {} in the environment, as you do for dbt."),
            var=look_up(variables, "Give {} with --vars, as you do for dbt."),
        )
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot render a value in {where}: {error}.") from error


def dbt_variable(name: str) -> str | None:
    """One of dbt's own settings from the environment. Since 1.11 each has two spellings."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")
