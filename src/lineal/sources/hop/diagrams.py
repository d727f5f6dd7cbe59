"""Read a pipeline or a workflow, of Hop's or of Kettle's, into boxes and the hops between them."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from lineal.files.xml import BadXmlError, Element
from lineal.model.assets import Finding, Origin
from lineal.model.names import path_ref
from lineal.model.secrets import scrub_by_form

SUFFIXES = (".hpl", ".hwf", ".ktr", ".kjb")
_KINDS = {
    "pipeline": "pipeline",
    "transformation": "pipeline",
    "workflow": "workflow",
    "job": "workflow",
}
_BOXES = "transform step actions/action entries/entry"


@dataclass(slots=True, eq=False)
class Box:
    """A transform or an action. `before` and `after` name its neighbours along enabled hops."""

    name: str
    type: str
    element: Element
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    has_disabled_hop: bool = False


class Hop(NamedTuple):
    source: str
    target: str
    line: int


@dataclass(slots=True, eq=False)
class Diagram:
    """`file` is its path from the workspace, and `name` is what it calls itself."""

    file: str
    kind: str
    name: str
    root: Element
    boxes: dict[str, Box] = field(default_factory=dict)
    hops: list[Hop] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def id(self) -> str:
        return path_ref(self.file).id

    @property
    def box_kind(self) -> str:
        return "transform" if self.kind == "pipeline" else "action"

    @property
    def parameters(self) -> dict[str, str]:
        """Each with its default."""
        listed = elements(self.root, "info/parameters/parameter parameters/parameter")
        return {one.value("name"): one.value("default_value") for one in listed}

    def running(self) -> list[Box]:
        """The boxes that would run, each after those that lead to it, but for loops."""
        starts = [box for box in self.boxes.values() if self.kind == "workflow" and _is_start(box)]
        if not starts:
            # One with no hop at all runs alone. One whose hops are all disabled does not.
            live = (b for b in self.boxes.values() if b.before or b.after or not b.has_disabled_hop)
            starts = sorted(live, key=lambda box: bool(box.before))
        done, seen = list[Box](), set[str]()
        for start in starts:
            stack = [] if start.name in seen else [(start, iter(start.after))]
            seen.add(start.name)
            while stack:
                name = next((name for name in stack[-1][1] if name not in seen), None)
                if name is None:
                    done.append(stack.pop()[0])
                else:
                    seen.add(name)
                    stack.append((self.boxes[name], iter(self.boxes[name].after)))
        return done[::-1]


def elements(parent: Element, paths: str) -> list[Element]:
    """`paths` has spaces between them, since tags differ from one version to another."""
    return [one for path in paths.split() for one in parent.all(path)]


def is_on(parent: Element, paths: str) -> bool:
    return any(one.text.strip().lower() in ("y", "t", "true") for one in elements(parent, paths))


def read_diagram(root: Element, file: str) -> Diagram:
    if root.tag not in _KINDS:
        problem = f"It is no pipeline or workflow: its outermost element is <{root.tag}>."
        raise BadXmlError(file, root.line, "unparsed", problem, "Give it another suffix.")
    name = root.value("info/name", "name")
    if not name or is_on(root, "info/name_sync_with_filename name_sync_with_filename"):
        name = PurePosixPath(file).stem
    diagram = Diagram(file, _KINDS[root.tag], name, root)
    # By the name as it is written, since two may differ only in the spaces at their ends.
    written: dict[str, Box] = {}
    for element in elements(root, _BOXES):
        if (name := _exact(element, "name")) not in written:
            shown = scrub_by_form(name if name.strip() in diagram.boxes else name.strip())
            shown += " " * (shown in diagram.boxes)
            written[name] = diagram.boxes[shown] = Box(shown, element.value("type"), element)
        elif element.value("nr") in ("", "0"):  # Kettle draws an action twice by numbering it.
            message = f"Two {diagram.box_kind}s are called {name}; only the first was read."
            _tell(diagram, "unparsed", f"{message} Rename one.", element)
    for element in elements(root, "order/hop hops/hop"):
        _add_hop(diagram, element, written)
    if diagram.kind == "workflow" and written and not any(map(_is_start, written.values())):
        message = "It has no Start action, and is read as if one led to its first actions. Add one."
        _tell(diagram, "unresolved", message, root)
    return diagram


def _exact(element: Element, tag: str) -> str:
    return "".join(one.text for one in element.all(tag)[:1])


def _add_hop(diagram: Diagram, element: Element, written: dict[str, Box]) -> None:
    source, target = (
        written[name].name if name in written else name.strip()
        for name in (_exact(element, "from"), _exact(element, "to"))
    )
    hop = Hop(source, target, element.line)
    ends = [diagram.boxes[name] for name in hop[:2] if name in diagram.boxes]
    if element.value("enabled").lower() in ("n", "no", "false"):
        for box in ends:
            box.has_disabled_hop = True
    elif len(ends) < 2:
        lost = hop.target if hop.source in diagram.boxes else hop.source
        message = (
            f"The hop from {hop.source} to {hop.target} leads nowhere: there is no "
            f"{diagram.box_kind} called {lost}. Remove the hop, or draw it again."
        )
        _tell(diagram, "dangling", message, element)
    elif hop.target not in ends[0].after:
        ends[0].after.append(hop.target)
        ends[1].before.append(hop.source)
        diagram.hops.append(hop)


def _tell(diagram: Diagram, code: str, message: str, element: Element) -> None:
    diagram.findings.append(Finding(code, message, diagram.id, Origin(diagram.file, element.line)))


def _is_start(box: Box) -> bool:
    """In Kettle a dummy action has the same type."""
    return box.type.upper() in ("SPECIAL", "START") and not is_on(box.element, "dummy")
