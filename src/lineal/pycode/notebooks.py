"""Divide a file into cells: a Databricks source notebook, a Jupyter notebook, or plain code."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lineal.model.errors import InputError

_HEADER = re.compile(r"\s*(#|--|//) ?Databricks notebook source", re.I)
_BY_SUFFIX = {"py": "python", "sql": "sql", "scala": "scala", "r": "r"}
# What a cell's first word makes of it. Any other magic, such as %pip, holds no code of ours.
_MAGICS = {
    **dict.fromkeys(("python", "py", "pyspark", "python3"), "python"),
    **dict.fromkeys(("sql", "sparksql"), "sql"),
    **dict.fromkeys(("scala", "spark"), "scala"),
    **dict.fromkeys(("r", "sparkr"), "r"),
    **{name: name for name in ("run", "fs", "sh", "csharp")},
    "bash": "sh",
}
_PROSE = frozenset({"md", "md-sandbox", "markdown", "skip", "html", "environment"})
_WRAPPERS = frozenset({"time", "timeit", "capture", "prun"})
_MAGIC = re.compile(r"\s*(%%?)([A-Za-z][\w-]*)")
_SOURCE = re.compile(r'(?<!\\)"(?:source|input)"\s*:\s*')
_DATABRICKS = "application/vnd.databricks.v1+notebook"


class Cell(NamedTuple):
    """`language` is also `run`, `fs` or `sh`. `line` is that of the text's first."""

    language: str
    text: str
    line: int


class Notebook(NamedTuple):
    kind: str
    cells: list[Cell]
    # The defaults of widgets that are saved with it.
    widgets: dict[str, str]


def is_notebook(head: str) -> bool:
    return _HEADER.match(head) is not None


def read_notebook(path: str, text: str) -> Notebook:
    suffix = path.rpartition(".")[2].lower()
    if suffix == "ipynb":
        return _jupyter(text)
    if header := _HEADER.match(text):
        by_mark = {"#": "python", "--": "sql", "//": "scala"}[header[1]]
        language = "r" if suffix == "r" else by_mark
        return Notebook("notebook", list(_source_cells(text, header[1], language)), {})
    language = _BY_SUFFIX.get(suffix, "python")
    return Notebook(
        "sql_file" if language == "sql" else "python_file", [Cell(language, text, 1)], {}
    )


def _source_cells(text: str, mark: str, default: str) -> Iterator[Cell]:
    # Text that was pasted from a web page has spaces that do not break.
    line, text = 1, text.replace("\xa0", " ")
    for part in re.split(rf"(?m)^{mark} COMMAND -{{3,}}[ \t]*$", text):
        body = re.sub(rf"(?im)^{mark} ?(?:Databricks notebook source|DBTITLE \d+,).*", "", part)
        if re.match(rf"(?:\s*{mark}(?! MAGIC).*\n)*+\s*{mark} MAGIC", body):
            body = re.sub(rf"(?m)^{mark}(?: MAGIC ?|.*)", "", body)
        yield from _cell(body, line, default)
        line += part.count("\n")


def _cell(text: str, line: int, default: str) -> Iterator[Cell]:
    language, magic = default, _MAGIC.match(text)
    if magic:
        word, rest = magic[2].lower(), text[magic.end() :]
        blank = "\n" * magic[0].count("\n")
        if word in _PROSE or (magic[1] == "%%" and word not in (*_MAGICS, *_WRAPPERS)):
            return
        if word == "run" and default == "python" and re.search(r"\n\s*(?!#|\$)\S", rest.strip()):
            pass  # To Jupyter it is one line among others.
        elif word in _MAGICS:
            options = magic[1] == "%%" and word != "run" and re.match(r"[ \t]+-\w[^\n]*", rest)
            language, text = _MAGICS[word], blank + rest[options.end() if options else 0 :]
        elif magic[1] == "%%":
            text = blank + "\n" + rest.partition("\n")[2]
        elif default != "python":
            return
    if stripped := text.strip():
        skipped = text[: text.index(stripped[0])]
        yield Cell(language, text[skipped.rfind("\n") + 1 :], line + skipped.count("\n"))


def _jupyter(text: str) -> Notebook:
    try:
        document = json.loads(text, strict=False)
        metadata = document.get("metadata") or {}
        listed = document.get("cells")
        if listed is None:
            listed = [cell for sheet in document["worksheets"] for cell in sheet["cells"]]
        default, places = _language(metadata), _places(text)
        cells: list[Cell] = []
        for cell in listed:
            source = cell.get("source", cell.get("input")) or ""
            line = next((at for value, at in places if value == source), 1) if source else 1
            if cell.get("cell_type") == "code":
                code = source if isinstance(source, str) else "".join(source)
                cells += _cell(re.sub(r"\r\n?", "\n", code), line, default)
        return Notebook("notebook", cells, dict(_widgets(metadata)))
    except json.JSONDecodeError as error:
        raise InputError(f"It is not JSON: {error.msg} on line {error.lineno}.") from error
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise InputError("It is JSON, but has no cells as Jupyter saves them.") from error


def _places(text: str) -> Iterator[tuple[Any, int]]:
    """Each cell's source, and the line of the file on which it starts."""
    decoder, line, at = json.JSONDecoder(strict=False), 1, 0
    for found in _SOURCE.finditer(text):
        line, at = line + text.count("\n", at, found.end()), found.end()
        try:
            yield decoder.raw_decode(text, at)[0], line + text.startswith("[\n", at)
        except json.JSONDecodeError:
            continue


def _language(metadata: dict[str, Any]) -> str:
    said = (
        (metadata.get(_DATABRICKS) or {}).get("language")
        or (metadata.get("language_info") or {}).get("name")
        or (metadata.get("kernelspec") or {}).get("language")
        or "python"
    ).lower()
    return _MAGICS.get(said, "python" if "python" in said else said)


def _widgets(metadata: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, widget in ((metadata.get(_DATABRICKS) or {}).get("widgets") or {}).items():
        default = (widget.get("widgetInfo") or {}).get("defaultValue") or widget.get("currentValue")
        if isinstance(default, str):
            yield name, default
