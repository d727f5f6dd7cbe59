"""Open a report's archive: its title, its queries, and the fields that each part shows."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lineal.files.archives import read_archive
from lineal.files.text import text_of
from lineal.files.xml import Element, parse_xml
from lineal.model.errors import InputError

_IN_FORMULA = re.compile(r'"[^"]*"|\["((?:[^"]|"")*)"\]|\[([^\]]*)\]')
_IN_MESSAGE = re.compile(r"\$\(((?:\[[^\]]*\]|[^,)\[])++)")
_NAMES_A_FIELD = re.compile(r"field|column|dividend|divisor|data(source|set)|function", re.I)
_SHOWING = ("field", "data-field", "title-field")


@dataclass(slots=True)
class Part:
    """The report or a sub-report. `folder` is where it is in the archive."""

    folder: str
    query: str = ""
    # Its data sources, which the parts within it share.
    sources: list[Element] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    # The fields that each of its functions and formulas uses.
    functions: dict[str, list[str]] = field(default_factory=dict)
    # The fields of the enclosing part that it is handed, by its own name for each.
    handed: dict[str, str] = field(default_factory=dict)


class Bundle:
    def __init__(self, path: Path, file: str) -> None:
        self._file, self.members = file, read_archive(path, file, (".xml", ".ktr"))
        if not any(name == "layout.xml" or "datasources/" in name for name in self.members):
            raise InputError(f"{file} holds no Pentaho report.")

    def xml(self, member: str) -> Element:
        """One that is not there is empty."""
        if member not in self.members:
            return Element("", 0)
        shown = f"{self._file}/{member}"
        return parse_xml(text_of(self.members[member], shown), shown)

    def about(self, key: str) -> str:
        return self.xml("meta.xml").value(f"meta/{key}")

    def parts(self) -> list[Part]:
        """Each comes after the one that it is in."""
        folders = {re.sub(r"(datasources/)?[^/]*$", "", name, count=1) for name in self.members}
        return [self._part(folder) for folder in sorted(folders | {""})]

    def _part(self, folder: str) -> Part:
        data, layout = self.xml(f"{folder}datadefinition.xml"), self.xml(f"{folder}layout.xml")
        chosen = [one.attributes.get("report-query") for one in data.all("data-source")]
        part = Part(folder, next(filter(None, chosen), layout.attributes.get("query", "")))
        sources = (name for name in self.members if name.startswith(f"{folder}datasources/"))
        part.sources = [self.xml(name) for name in sorted(sources) if name.endswith(".xml")]
        for one in data.all("expression"):
            part.functions[one.attributes.get("name", "")] = list(_used_by(one))
        for one in data.all("parameter-mapping/input-parameter"):
            name = one.attributes.get("name", "")
            part.handed[one.attributes.get("alias") or name] = name
        others = (self.xml(f"{folder}{name}.xml") for name in ("styles", "wizard-specification"))
        shown = (name for page in (layout, *others) for name in _shown_in(page))
        part.shown = [*dict.fromkeys(filter(None, shown))]
        return part


def beside(member: str, name: str) -> str:
    """The member that another refers to by `name`."""
    return posixpath.normpath(posixpath.join("/", member, name)).lstrip("/")


def _shown_in(page: Element) -> Iterator[str]:
    for one in page.descendants():
        given = one.attributes
        if one.tag != "label":  # It may keep the field of what it was before.
            yield from (given[key] for key in _SHOWING if key in given)
        if one.tag == "value" or given.get("name") == "value":
            yield from _in_message(one.text)
        if one.tag == "expression" or (one.tag, given.get("name")) == (
            "attribute-expression",
            "value",
        ):
            yield from _used_by(one)


def _used_by(function: Element) -> Iterator[str]:
    """A formula names its fields, and any other function has them among its properties."""
    formulas = [function.attributes.get(key, "") for key in ("formula", "initial")]
    for one in (one for one in function.descendants() if one.tag == "property"):
        name = one.attributes.get("name", "")
        if "formula" in name.lower():
            formulas.append(one.text)
        elif _NAMES_A_FIELD.search(name):
            yield one.text.strip()
        yield from _in_message(one.text)
    for formula in formulas:
        yield from filter(
            None, (a.replace('""', '"') or b for a, b in _IN_FORMULA.findall(formula))
        )


def _in_message(text: str) -> list[str]:
    return [name.strip() for name in _IN_MESSAGE.findall(text)]
