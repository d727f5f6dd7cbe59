"""Decide which sources a scan reads, and which it forgets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lineal.clients.datahub.server import TYPE as DATAHUB
from lineal.clients.datahub.server import configured_address, spelled
from lineal.clients.web import origin
from lineal.config import FILE, Config, expand
from lineal.files.folders import absolute, is_storable, printable, relative
from lineal.model.commits import GIT
from lineal.model.documents import dump
from lineal.model.errors import InputError
from lineal.model.fragments import ScannedSource, SourceSpec
from lineal.model.secrets import is_secret_variable, scrub
from lineal.model.words import some
from lineal.sources.base import Source
from lineal.sources.databricks.recorded import TableLineageSource
from lineal.sources.datahub import DataHubSource
from lineal.sources.declared import SPEC as DECLARED
from lineal.sources.logs import LogSource
from lineal.sources.remote import UrlSource


@dataclass(slots=True)
class Selection:
    """`read` maps an id to the source, and to whether a scan with no argument found it."""

    read: dict[str, tuple[SourceSpec, bool]] = field(default_factory=dict)
    forget: set[str] = field(default_factory=set)
    # Those that, if they cannot be read, are a finding and do not stop the others.
    incidental: set[str] = field(default_factory=set)


class Selector:
    def __init__(
        self,
        root: Path,
        config: Config,
        types: Mapping[str, Source],
        stored: Sequence[ScannedSource],
        has_events: bool,
    ) -> None:
        self._has_events = has_events
        self._root, self._config, self._types = root, config, types
        self._stored = {source.spec.id: source for source in stored}
        self.typed: dict[str, str] = {}

    def select(self, paths: Sequence[str], type: str | None, options: dict[str, str]) -> Selection:
        selection, paths = Selection(), paths or self._usual(type)
        found = self._found(paths, type, options)
        selection.read = {spec.id: (spec, not paths) for spec in found}
        if not found and not self._config.assets:
            found = self._others()
            selection.read = {spec.id: (spec, False) for spec in found}
        selection.incidental = self._incidental(found, paths)
        if (self._root / FILE).exists():
            selection.read[DECLARED.id] = (DECLARED, True)
        for id, source in self._stored.items():
            unwanted = source.discovered and not paths and type in (None, source.spec.type)
            if id not in selection.read and (unwanted or not self._exists(source.spec)):
                selection.forget.add(id)
        for spec, _ in list(selection.read.values()):
            self._settle_overlaps(spec, selection)
        self._read_jointly(selection)
        return selection

    def without(self, paths: Sequence[str], type: str | None) -> Selection:
        """Forget what was scanned at each of `paths`."""
        specs = [s.spec for s in self._stored.values() if s.spec != DECLARED]
        scanned = f"These were: {some(sorted({spec.path for spec in specs}), 20)}." * bool(specs)
        if not paths:
            raise InputError("Name the path or the URL that was scanned.", scanned)
        selection = Selection()
        for place in map(self._place, paths):
            found = [s for s in specs if type in (None, s.type) and self._is_at(s, place)]
            if not found:
                shown = origin(place) if isinstance(place, str) else place
                raise InputError(f"{shown} was not scanned.", scanned)
            selection.forget.update(spec.id for spec in found)
        self._read_jointly(selection)
        return selection

    def like(self, others: Sequence[ScannedSource], moved: Sequence[SourceSpec]) -> Selection:
        """The code here, with the options that a copy of this folder was scanned with.

        What may have `moved` is looked for in the whole folder.
        """
        sections = (self._place(expand(section.path)) for section in self._config.sources)
        settings = dict(zip(sections, map(dump, self._config.sources), strict=True))
        specs = {
            spec.id: spec
            for place, given in (settings or {self._root: {}}).items()
            if isinstance(place, Path) and place.exists()
            for spec in self._at(place, given.get("type"), given)
            if settings
            or not others
            or any(one.discovered and one.spec != DECLARED for one in others)
        }
        for lost in (one for one in moved if one.type in self._types):
            specs |= {spec.id: spec for spec in self._at(self._root, lost.type, lost.options)}
        for spec in (one.spec for one in others if not one.spec.is_url and self._exists(one.spec)):
            specs[spec.id] = spec
        specs |= {DECLARED.id: DECLARED} if (self._root / FILE).exists() else {}
        logs = [name for name, source in self._types.items() if isinstance(source, LogSource)]
        code = [spec for spec in specs.values() if spec.type not in logs]
        selection = Selection({spec.id: (spec, True) for spec in code})
        selection.incidental = self._incidental(code, ())
        for spec in code:
            self._settle_overlaps(spec, selection)
        return selection

    def _usual(self, type: str | None) -> list[str]:
        """The URL that a type stands for, if `lineal.toml` lists none."""
        if any("://" in section.path for section in self._config.sources):
            return []
        if type == "database" and self._config.warehouse:
            return [expand(self._config.warehouse.url)]
        return ["aws://"] * (type == "aws")

    def _is_at(self, spec: SourceSpec, place: Path | str) -> bool:
        if isinstance(place, Path):
            return not spec.is_url and self._path(spec).is_relative_to(place)
        source = self._types.get(spec.type) if spec.is_url else None
        return spec.path == place or bool(
            source and spec.path in self._paths(source, place, named=True)
        )

    def _incidental(self, found: list[SourceSpec], paths: Sequence[str]) -> set[str]:
        """Projects that nobody named, deep in a repository of other things, and never yet read."""
        if all(spec.type == "dbt" for spec in found):
            return set()
        named = (*paths, *(expand(section.path) for section in self._config.sources))
        places = {self._root, *map(self._place, named)}
        return {
            spec.id
            for spec in found
            if spec.type == "dbt" and self._path(spec) not in places
            if spec.id not in self._stored or not self._stored[spec.id].digest
        }

    def _read_jointly(self, selection: Selection) -> None:
        """The sources of a type that `is_joint` depend on each other's files."""
        touched = {spec.type for spec, _ in selection.read.values()}
        touched |= {self._stored[id].spec.type for id in selection.forget & self._stored.keys()}
        for id, source in self._stored.items():
            is_joint = getattr(self._types.get(source.spec.type), "is_joint", False)
            if is_joint and source.spec.type in touched and id not in selection.forget:
                selection.read.setdefault(id, (source.spec, source.discovered))

    def _exists(self, spec: SourceSpec) -> bool:
        """Whether a URL is still there is not asked."""
        return spec.is_url or self._path(spec).exists()

    def _found(
        self, paths: Sequence[str], type: str | None, options: dict[str, str]
    ) -> list[SourceSpec]:
        sections = self._config.sources
        configured = {self._place(expand(section.path)): dump(section) for section in sections}
        places = [self._place(path) for path in paths] or [*configured] or [self._root]
        # `[datahub]` adds to what is scanned, and does not take the place of the folder.
        catalog = configured_address(self._config.datahub)
        places += [catalog] if catalog and not paths and catalog not in places else []
        specs: list[SourceSpec] = []
        for place in places:
            is_catalog = isinstance(place, str) and catalog in (place, spelled(place) or None)
            settings = {"type": DATAHUB} if is_catalog else configured.get(place, {})
            # `--type` picks among the URLs of lineal.toml, and sends no credential to another's.
            if isinstance(place, str) and type and settings.get("type") not in (None, type):
                continue
            found = self._at(place, type or settings.get("type"), {**settings, **options})
            is_known = catalog or self._config.assets or self._has_events or self._others()
            has_graph = not paths and not sections and is_known
            if not found and not has_graph and not (type and len(places) > 1 and not paths):
                raise self._nothing(place, type)
            specs += found
        return specs

    def _others(self) -> list[SourceSpec]:
        """Sources that were scanned by their path, and are still there."""
        specs = (source.spec for source in self._stored.values() if not source.discovered)
        return [spec for spec in specs if self._exists(spec)]

    def _at(self, place: Path | str, type: str | None, options: dict[str, str]) -> list[SourceSpec]:
        if type is not None and type not in self._types:
            known = ", ".join(sorted([*self._types, GIT]))
            raise InputError(f"There is no type of source called {type}.", f"The types: {known}.")
        if isinstance(place, Path) and not place.exists():
            raise InputError(f"{place} does not exist.", "Give a project's folder or a file in it.")
        if isinstance(place, Path) and not is_storable(relative(place, self._root)):
            raise InputError(f"The name {printable(str(place))} is not UTF-8.", "Rename it.")
        _refuse_secrets(options.get("vars", ""))
        found = [
            SourceSpec(
                name,
                path,
                {key: value for key, value in options.items() if key in source.options},
            )
            for name, source in self._types.items()
            if type in (None, name)
            for path in self._paths(source, place, named=type is not None)
        ]
        if isinstance(place, str):
            self.typed.update((spec.id, place) for spec in found)
            return found if len(found) < 2 else [max(found, key=self._is_meant)]
        if not place.is_file():
            return found
        # dbt takes any JSON file for a manifest, and `lineage_events` any Parquet file for its own.
        for kind in (DataHubSource, TableLineageSource, LogSource):
            if sure := [spec for spec in found if isinstance(self._types[spec.type], kind)]:
                return sure
        others = [spec for spec in found if spec.type != "dbt"]
        return others if others and place.suffix.lower() == ".json" else found

    def _is_meant(self, spec: SourceSpec) -> bool:
        """Of several types at one URL: as it was scanned before, or else as the type finds."""
        if earlier := [
            one.spec.type for one in self._stored.values() if one.spec.path == spec.path
        ]:
            return spec.type in earlier
        source = self._types[spec.type]
        return isinstance(source, UrlSource) and source.is_at(spec.path)

    def _paths(self, source: Source, place: Path | str, *, named: bool) -> list[str]:
        if isinstance(place, Path):
            return [relative(path, self._root) for path in source.find(place, self._root)]
        address = source.address(place, named=named) if isinstance(source, UrlSource) else None
        return [address] if address else []

    def _settle_overlaps(self, spec: SourceSpec, selection: Selection) -> None:
        """A file that two scans reach must count once."""
        if spec.id not in selection.read or spec == DECLARED or spec.is_url:
            return
        # An event counts once anyway, and a file may be named that a folder's scan passes over.
        if isinstance(self._types[spec.type], LogSource):
            return
        chosen = {id: one for id, (one, _) in selection.read.items()}
        known = {id: source.spec for id, source in self._stored.items()} | chosen
        for id, other in known.items():
            if id == spec.id or id in selection.forget or other.type != spec.type or other.is_url:
                continue
            mine, theirs = self._path(spec), self._path(other)
            if not self._types[spec.type].by_file:
                # A project and the manifest in it are two views of one thing. The later scan wins.
                nested = mine.is_relative_to(theirs) or theirs.is_relative_to(mine)
                if nested and id not in chosen and (mine.is_file() or theirs.is_file()):
                    selection.forget.add(id)
            elif theirs.is_relative_to(mine) and other.options in ({}, spec.options):
                selection.read.pop(id, None)
                selection.forget.add(id)
            elif mine.is_relative_to(theirs) or theirs.is_relative_to(mine):
                # Both are read again: the outer covers the inner, or else leaves it to its options.
                if id not in selection.read:
                    selection.read[id] = (other, self._stored[id].discovered)
                if mine.is_relative_to(theirs) and spec.options in ({}, other.options):
                    selection.read.pop(spec.id)
                    selection.forget.add(spec.id)
                    return

    def _nothing(self, place: Path | str, type: str | None) -> InputError:
        if isinstance(place, str):
            kinds = [name for name, one in self._types.items() if isinstance(one, UrlSource)]
            return InputError(
                f"No {type or 'installed'} source reads this URL: {origin(place)}",
                f"Give a folder or a file, or say what it is with --type: {', '.join(kinds)}.",
            )
        wanted = f"{type} source" if type else "dbt project, SQL, notebook, pipeline, report or log"
        hint = (
            "Run `lineal scan` in your project, or give its path. `lineal demo` makes one to try."
        )
        if self._config.warehouse:
            hint = "`lineal scan --type database` reads the warehouse's own tables and views."
        return InputError(f"Found nothing to scan: there is no {wanted} in {place}.", hint)

    def _path(self, spec: SourceSpec) -> Path:
        return absolute(self._root, spec.path)

    def _place(self, path: str) -> Path | str:
        """A URL stays text."""
        if "://" in path:
            return path if path.endswith("://") else path.rstrip("/")
        return absolute(self._root, Path(path).expanduser())


def _refuse_secrets(given: str) -> None:
    """Variables are stored with the source and in its plans, so that a run can repeat them."""
    keys = [piece.rpartition(",")[2] for piece in given.split(":")[:-1]]
    names = {key.strip(" {\"'") for key in keys} - {"key"}
    if "${" not in given and (scrub(given) != given or any(map(is_secret_variable, names))):
        raise InputError(
            "The variables look like a credential, and would be stored.",
            "Write ${NAME} in its place, in single quotes: Lineal reads it from the environment.",
        )
