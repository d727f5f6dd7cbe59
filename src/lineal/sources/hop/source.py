"""The source of type `hop`."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lineal.config import expand
from lineal.files.folders import files_at, relative
from lineal.files.yaml import parse_yaml
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import canonical, digest
from lineal.model.words import count
from lineal.sources.base import Context, file_stamps
from lineal.sources.hop.diagrams import SUFFIXES
from lineal.sources.hop.shelf import Shelf, states


class HopSource:
    """Its revision lists every file and folder that it looked at, or looked for."""

    options = frozenset({"target", "vars"})
    by_file = True

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if any(_files(path, set())) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        stored = context.stored.get(spec.id)
        asked = json.loads(stored.revision) if stored and stored.revision else []
        return _digest(spec, context, file_stamps(spec, context, _files), asked)

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        # Here, since every scan loads every source, and these load the SQL parser.
        from lineal.sources.hop.drawing import Drawing
        from lineal.sources.hop.projects import Projects
        from lineal.sources.hop.reader import DiagramReader

        path, stamps = context.path(spec), file_stamps(spec, context, _files)
        top, shelf = path if path.is_dir() else path.parent, Shelf(context.root)
        if path.is_file() and shelf.diagram(spec.path) is None:
            raise InputError(f"{shelf.findings[0].origin}: {shelf.findings[0].message}")
        projects = Projects(shelf, top, expand(spec.options.get("target", "")), _given(spec))
        drawing = Drawing(relative(top, context.root))
        DiagramReader(shelf, drawing, projects, context.schema).read(
            sorted(stamps), lambda done: context.progress("Reading Hop files", done, len(stamps))
        )
        drawing.tell_all(shelf.findings)
        fragment, asked = drawing.fragment(), sorted(shelf.asked - stamps.keys())
        kinds = Counter(asset.kind for asset in fragment.assets)
        return replace(
            fragment,
            summary=", ".join(count(kinds[k], k) for k in ("pipeline", "workflow") if kinds[k]),
            digest=_digest(spec, context, stamps, asked),
            revision=canonical(asked),
        )


def _files(path: Path, excluded: set[Path]) -> Iterator[Path]:
    return files_at(path, SUFFIXES, excluded)


def _given(spec: SourceSpec) -> dict[str, str]:
    pairs = parse_yaml(expand(spec.options.get("vars", "")), "--vars").items()
    return {str(name): "" if value is None else str(value) for name, value in pairs}


def _digest(spec: SourceSpec, context: Context, stamps: dict[str, str], asked: list[str]) -> str:
    return digest(spec.options, stamps, states(context.root, asked))
