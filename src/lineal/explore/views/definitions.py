"""Find the code that defines an asset, with its credentials masked."""

import re
from collections.abc import Iterable
from pathlib import Path

from lineal.files.folders import absolute
from lineal.files.text import MEGABYTE, read_text
from lineal.model.assets import Asset
from lineal.model.errors import InputError
from lineal.model.kinds import has_dbt_node
from lineal.model.secrets import scrub
from lineal.sql.text.masking import masked
from lineal.store.graph import GraphReader
from lineal.store.history import HistoryReader

_LONGEST = 100_000
# Up to a semicolon, with any comments and templating that lead it taken apart.
_PIECE = re.compile(
    r"\s*(?:--[^\n]*|/\*.*?\*/|\{[{%#].*?[}%#]\})|(?:'[^']*'|--[^\n]*|[^;])+;?|;", re.S
)


class Definitions:
    def __init__(self, root: Path, graph: GraphReader, history: HistoryReader) -> None:
        self._root, self._graph, self._history = root, graph, history

    def of(self, asset: Asset, jobs: Iterable[str] = ()) -> str | None:
        """Its own code, or else what the first of `jobs` that tells its SQL last ran."""
        told = (self._told_by(id) for id in (asset.id, *jobs))
        return _bounded(
            self._statements(asset) or self._file(asset) or next(filter(None, told), "")
        )

    def of_job(self, id: str) -> str | None:
        return _bounded(self._told_by(id))

    def _statements(self, asset: Asset) -> str:
        recipes = self._graph.recipes([asset.id]).get(asset.id, [])
        statements = recipes[0].statements if recipes else ()
        return "\n\n".join(scrub(one.sql).strip().removesuffix(";") + ";" for one in statements)

    def _file(self, asset: Asset) -> str:
        """Never one that only an event names: whoever sends events must not choose what is read."""
        is_of_dbt = has_dbt_node(asset)
        if asset.recorded or not asset.origin.file or not (is_of_dbt or asset.kind == "sql_file"):
            return ""
        path = absolute(self._root, asset.origin.file).resolve()
        try:
            is_code = path.suffix.lower() in (".sql", ".py") and path.is_file()
            return _masked(read_text(path, MEGABYTE)) if is_code else ""
        except InputError:
            return ""

    def _told_by(self, id: str) -> str:
        facet = self._history.facets(id).get("sql")
        query = facet.get("query") if isinstance(facet, dict) else None
        return _masked(query) if isinstance(query, str) else ""


def _masked(code: str) -> str:
    """A statement is known to hold credentials by how it begins, so each is masked by itself."""
    return scrub("".join(map(masked, _PIECE.findall(code[: 2 * _LONGEST])))).strip()


def _bounded(code: str) -> str | None:
    return f"{code[:_LONGEST]}\n-- The rest is not shown." if len(code) > _LONGEST else code or None
