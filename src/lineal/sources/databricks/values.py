"""Parameters and settings as code receives them."""

import re
from collections.abc import Mapping

from lineal.model.secrets import is_secret_name
from lineal.pycode.launches import HOLE
from lineal.sources.databricks.nodes import Node

_LONGEST = 100_000
_PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}|\$\{[^{}]*\}")
_CREDENTIAL = re.compile(
    r"fs\.azure\.(account\.(key|oauth2\.client\.secret)|sas\.)|(fs|dfs)\.adls?\.oauth2\.credential"
    r"|fs\.s3[an]?\.(.*\.)?(access\.key|secret\.key|session\.token|aws\w+|assumed\.role\.arn)"
    r"|(fs\.gs|google\.cloud)\.auth\.service\.account\.(private\.key|json\.keyfile)"
    r"|^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY)$"
)


def filled(text: str, known: Mapping[str, str]) -> str:
    """With each `{{reference}}` replaced. What is only known later becomes a hole."""
    room = _LONGEST

    def value(found: re.Match[str]) -> str:
        nonlocal room
        given = known.get((found[1] or "").replace("`", ""), HOLE)
        room -= len(given)
        return given if room >= 0 else HOLE

    return _PLACEHOLDER.sub(value, text) if "{" in text else text


def settings_of(node: Node, known: Mapping[str, str]) -> dict[str, str]:
    """A credential is a hole, so that code cannot carry it into the name of a path."""
    return {
        key: HOLE if is_credential(key) or is_secret_name(key) else filled(text, known)
        for key, text in node.texts.items()
    }


def is_credential(setting: str) -> bool:
    """Whether it gives Spark a way into cloud storage."""
    return _CREDENTIAL.search(setting) is not None
