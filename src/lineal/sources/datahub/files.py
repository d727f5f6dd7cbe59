"""Read metadata files, as DataHub's file sink writes them: snapshots, proposals and patches."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lineal.clients.datahub.api import Aspects, key_aspect
from lineal.clients.datahub.urns import parse
from lineal.files.folders import files_at
from lineal.files.streams import start_of
from lineal.files.text import MEGABYTE, read_text
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.sources.datahub.entities import ASPECTS, Entity, read_entity
from lineal.sources.datahub.patches import patched

# Marks each record of a file that Lineal wrote.
PUBLISHED = "lineal-publish"

_MOST_BYTES = 1024 * MEGABYTE
_SIGN = re.compile(r'\s*[\[{#/`].*?("proposedSnapshot"\s*:\s*\{|"entityUrn"\s*:\s*"urn:li:)', re.S)
_SPACE = re.compile(r"[\s,]*")
# By the name that a snapshot gives it, in lower case.
_ASPECT_NAMES = {name.lower(): name for names in ASPECTS.values() for name in names} | {
    "trainingdata": "mlModelTrainingData"
}


def metadata_files(path: Path, excluded: set[Path]) -> Iterator[Path]:
    """In a folder, Lineal's own are passed over: they would outlive the code that they tell of."""
    if path.is_dir():
        files = files_at(path, (".json", ".jsonl"), excluded)
        yield from (
            one for one in files if _SIGN.match(head := _head(one)) if PUBLISHED not in head
        )
    elif path.is_file() and _SIGN.match(_head(path)):
        yield path


class Records:
    """The entities as they are once each record has been applied, in order."""

    def __init__(self) -> None:
        self._aspects: dict[str, Aspects] = {}
        self._origins: dict[str, Origin] = {}
        self.findings: list[Finding] = []

    def add(self, path: Path, file: str) -> None:
        """Nothing is taken from a file that is not JSON to its end."""
        for line, record in list(_records(read_text(path, _MOST_BYTES), file)):
            origin = Origin(file, line)
            try:
                self._apply(record, origin)
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                message = f"This record was not read: {why}."
                self.findings.append(Finding("unparsed", message, None, origin))

    def entities(self) -> dict[str, Entity]:
        return {
            urn: read_entity(urn, aspects, self._origins[urn])
            for urn, aspects in self._aspects.items()
        }

    def _apply(self, record: Any, origin: Origin) -> None:
        if not isinstance(record, dict):
            raise TypeError("it is no JSON object")
        if "proposedSnapshot" in record:
            (snapshot,) = record["proposedSnapshot"].values()
            held = self._entity(snapshot["urn"], origin)
            for type, value in (pair for one in snapshot["aspects"] for pair in one.items()):
                if name := _ASPECT_NAMES.get(type.rpartition(".")[2].lower()):
                    held[name] = value
        elif "bucket" not in record:  # Usage, as older versions wrote it.
            self._propose(record, origin)

    def _propose(self, record: dict[str, Any], origin: Origin) -> None:
        urn, change = record["entityUrn"], record["changeType"]
        if not (name := record.get("aspectName") or "") and record.get("aspect"):
            raise KeyError("aspectName")
        if change == "CREATE_ENTITY" and urn in self._aspects:
            return
        held, type = self._entity(urn, origin), parse(urn).type
        if change == "DELETE" and name in ("", key_aspect(type)):
            held.clear()
            held["status"] = {"removed": True}
        elif name not in ASPECTS.get(type, ()) or (change == "CREATE" and name in held):
            return
        elif change == "DELETE":
            held.pop(name, None)
        else:
            aspect = record["aspect"]
            value = aspect["json"] if "json" in aspect else json.loads(aspect["value"])
            held[name] = patched(held.get(name) or {}, value) if change == "PATCH" else value

    def _entity(self, urn: str, origin: Origin) -> Aspects:
        if parse(urn).type not in ASPECTS:
            return {}
        self._origins.setdefault(urn, origin)
        return self._aspects.setdefault(urn, {})


def _head(path: Path) -> str:
    head = start_of(path, 1 << 16)
    return "" if "dbt_schema_version" in head[:400] else head


def _records(text: str, file: str) -> Iterator[tuple[int, Any]]:
    """Of an array, or of objects that follow each other; each with its line."""
    text, decode = text.rstrip(), json.JSONDecoder().raw_decode
    is_array = text.lstrip().startswith("[")
    at, line, counted = text.index("[") + 1 if is_array else 0, 1, 0
    hint = "Have DataHub's file sink write it again."
    if is_array and not text.endswith("]"):
        raise InputError(f"{file} is cut short: its list of records does not end.", hint)
    while (at := _SPACE.match(text, at).end()) < len(text) - is_array:  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, at = decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(f"{file}:{error.lineno} is not JSON: {error.msg}.", hint) from None
        except (ValueError, RecursionError):
            raise InputError(f"{file}:{line} nests too deeply, or has an endless number.") from None
        yield line, record
