"""The entities that `lineal.toml` lets Lineal write to."""

import re
from collections.abc import Sequence

from lineal.config import expand
from lineal.model.errors import InputError
from lineal.model.words import some

HOW = (
    "List them in lineal.toml, where * stands for any text:\n  [datahub]\n"
    '  write = ["urn:li:dataset:(urn:li:dataPlatform:postgres,shop.*,PROD)"]'
)


class Allowlist:
    """Only `*` is special, since URNs hold brackets."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._entries = [expand(entry).strip() for entry in entries]
        for entry in self._entries:
            if not entry.startswith(("urn:li:", "*")):
                raise InputError(f"In `write` under [datahub], {entry} is no URN.", HOW)
        patterns = (".*".join(map(re.escape, re.split(r"\*+", one))) for one in self._entries)
        self._pattern = re.compile("|".join(patterns), re.S)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __contains__(self, urn: str) -> bool:
        return self._pattern.fullmatch(urn) is not None

    def ensure(self, urns: Sequence[str]) -> None:
        if barred := [urn for urn in urns if urn not in self]:
            raise InputError(unlisted(barred), HOW)


def unlisted(urns: Sequence[str]) -> str:
    return f"`write` under [datahub] in lineal.toml does not list {some(urns, 3)}."
