"""Read XML into elements that know their line. No entity is expanded, and nothing is fetched."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from lineal.model.errors import InputError

DEEPEST = 200
MOST_ELEMENTS = 1_000_000

_CONFLICT = re.compile(r"^<{7}(?: .*)?$", re.M)
_CONFLICT_END = re.compile(r"^>{7}(?: .*)?$", re.M)


class BadXmlError(InputError):
    """`code` and `problem` are those of the finding that it makes in a folder."""

    def __init__(self, shown: str, line: int, code: str, problem: str, hint: str) -> None:
        super().__init__(f"{shown}:{line}: {problem}", hint)
        self.line, self.code, self.problem = line, code, f"{problem} {hint}"


@dataclass(slots=True, eq=False)
class Element:
    """`tag` and the names of `attributes` have no prefix. A `path` is tags between slashes."""

    tag: str
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    text: str = ""
    children: list["Element"] = field(default_factory=list)

    def all(self, path: str) -> list["Element"]:
        found = [self]
        for tag in path.split("/"):
            found = [child for one in found for child in one.children if child.tag == tag]
        return found

    def first(self, *paths: str) -> "Element | None":
        return next((one for path in paths for one in self.all(path)), None)

    def value(self, *paths: str) -> str:
        """The first text at any of `paths` that is not blank, without the space around it."""
        texts = (one.text.strip() for path in paths for one in self.all(path))
        return next(filter(None, texts), "")

    def descendants(self) -> Iterator["Element"]:
        """In the order of the file."""
        todo = self.children[::-1]
        while todo:
            yield (one := todo.pop())
            todo += one.children[::-1]


def parse_xml(text: str, shown: str) -> Element:
    """`text` is decoded already, so whatever encoding it declares is ignored."""
    if (found := _CONFLICT.search(text)) and _CONFLICT_END.search(text, found.end()):
        line = text.count("\n", 0, found.start()) + 1
        problem = "It has the markers of a merge conflict, and was not read."
        raise BadXmlError(shown, line, "conflict", problem, "Finish the merge.")
    body = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(body))
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    stack, texts, total = [Element("", 0)], [list[str]()], 0

    def refuse(problem: str, hint: str) -> NoReturn:
        raise BadXmlError(shown, parser.CurrentLineNumber + skipped, "unparsed", problem, hint)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal total
        if (total := total + 1) > MOST_ELEMENTS:
            refuse(f"It has over {MOST_ELEMENTS:,} elements.", "Split it.")
        if len(stack) > DEEPEST:
            refuse(f"Its elements are nested over {DEEPEST} deep.", "Check how it was written.")
        plain = {name.rpartition(":")[2]: value for name, value in attributes.items()}
        element = Element(tag.rpartition(":")[2], parser.CurrentLineNumber + skipped, plain)
        stack[-1].children.append(element)
        stack.append(element)
        texts.append([])

    def end(_tag: str) -> None:
        stack.pop().text = "".join(texts.pop())

    def entity(name: str, *_: object) -> None:
        refuse(f"It has the entity {name}, and entities are not expanded.", "Write its text out.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda data: texts[-1].append(data)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    try:
        parser.Parse(body.encode("utf-8", "replace"), True)
    except expat.ExpatError as error:
        problem = f"It is not well-formed XML: {expat.ErrorString(error.code)}."
        hint = "Save it again from the program that made it."
        raise BadXmlError(shown, error.lineno + skipped, "unparsed", problem, hint) from None
    return stack[0].children[0]
