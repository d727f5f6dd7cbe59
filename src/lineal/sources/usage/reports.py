"""Find the asset that a row of usage names."""

import re
from contextlib import suppress
from functools import cached_property
from unicodedata import normalize

from lineal.files.folders import relative
from lineal.model.assets import Asset, Origin
from lineal.model.errors import InputError
from lineal.model.names import DECLARED, Ref, is_tail, join_name, path_ref, split_name
from lineal.sources.base import Context
from lineal.sources.reports.bundles import Bundle
from lineal.sources.reports.files import REPORT, is_report, report_files


def scanned_reports(context: Context) -> list[str]:
    folders = (context.path(spec) for spec in context.sources if spec.type == "reports")
    files = (path for folder in folders if folder.exists() for path in report_files(folder, set()))
    return sorted({relative(path, context.root) for path in files if is_report(path.name)})


class Reports:
    """A Pentaho report comes before a table of the same name, which nobody looks at."""

    def __init__(self, context: Context) -> None:
        self._root, self._headings = context.root, [*map(split_name, context.config.assets)]
        self._steps = {file: _steps(file) for file in scanned_reports(context)}

    def named(self, text: str, origin: Origin) -> Asset:
        """What is not one such report is left to be resolved as a typed name is."""
        files = self._by_path(_steps(text)) or self._titles.get(text.lower(), [])
        if len(files) == 1:
            return Asset(path_ref(files[0]), files[0], origin=origin)
        # Names in lineal.toml are not resolved against each other.
        headings = [one for one in self._headings if is_tail(split_name(text), one)]
        if len(headings) == 1:
            return Asset(Ref(DECLARED, headings[0]), join_name(headings[0]), origin=origin)
        is_dotted = re.fullmatch(r"[\w-]+(\.[\w-]+)+", text) and not is_report(text)
        # Exact, so that one that is not found is not looked for in the warehouse.
        ref = Ref(DECLARED, tuple(text.split(".")) if is_dotted else (text,), exact=True)
        return Asset(ref, text, origin=origin)

    def _by_path(self, steps: list[str]) -> list[str]:
        """Those whose paths end most like it: a server has its own folders above them."""
        for length in range(len(steps), 0, -1):
            if files := [f for f, own in self._steps.items() if own[-length:] == steps[-length:]]:
                return files
        return []

    @cached_property
    def _titles(self) -> dict[str, list[str]]:
        titles: dict[str, list[str]] = {}
        for file in self._steps:
            with suppress(InputError):  # The scan of the report says why.
                title = Bundle(self._root / file, file).about("title")
                titles.setdefault(title.lower(), []).append(file)
        return titles


def _steps(path: str) -> list[str]:
    return re.split(r"[/\\]", normalize("NFC", path).lower().removesuffix(REPORT))
