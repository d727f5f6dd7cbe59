"""Show the lineage of one column as a tree, with the expression and the place of each hop."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

from lineal.cli.terminal import Piece, Screen
from lineal.model.answers import Hop, Lineage

Node = tuple[str, str | None]

# Past this depth a tree stops moving right.
_DEEPEST_INDENT = 10


def column_trees(screen: Screen, walked: Lineage, *, downstream: bool) -> None:
    """Upstream, the columns that shape a table's rows follow in a tree of their own."""
    assets = {one.asset.id: one.asset for one in walked.assets} | {walked.start.id: walked.start}
    onward: dict[Node, list[tuple[Node, Hop]]] = defaultdict(list)
    for hop in walked.hops:
        ends = (hop.source, hop.source_column), (hop.target, hop.target_column)
        near, far = ends if downstream else ends[::-1]
        onward[near].append((far, hop))
    start: Node = next(iter(onward), (walked.start.id, walked.column))
    start = start if start[0] == walked.start.id and start[1] else (walked.start.id, walked.column)
    whole = [node for node in onward if node[1] is None and not downstream]
    placed = {start}
    for root in (start, *whole):
        if root != start and root in placed:
            continue
        name = assets[root[0]].name
        screen.line()
        screen.line((f"{name}.{root[1]}", "name") if root[1] else f"The rows of {name}")
        for branch, rails, (id, column), hop in _tree(root, onward, placed):
            asset = assets[id]
            label: list[Piece] = [(f"{asset.name}.{column}" if column else asset.name, "name")]
            if not column:
                label.append(
                    (
                        "  "
                        + (
                            "all rows"
                            if asset.kind in ("table", "view", "ephemeral") and downstream
                            else asset.kind
                        ),
                        "warn" if hop.kind == "indirect" else "dim",
                    )
                )
            _show(screen, branch, rails, label, hop)


def _tree(
    root: Node, onward: dict[Node, list[tuple[Node, Hop]]], placed: set[Node]
) -> Iterator[tuple[str, str, Node, Hop]]:
    """Each node is opened once, where values flow to it if they do. Yields its two margins too."""
    opened: dict[Node, Hop] = {}
    reached = [root]
    for kinds in (("direct",), ("direct", "indirect", "table")):
        for near in reached:
            for far, hop in onward.get(near, ()):
                if far not in placed and hop.kind in kinds:
                    placed.add(far)
                    opened[far] = hop
                    reached.append(far)

    def below(near: Node, rails: str) -> list[tuple[Node, Hop, str, bool]]:
        # A whole asset is named once, however many ways lead to it.
        hops = [
            (far, hop)
            for far, hop in onward.get(near, ())
            if hop.kind != "table" or opened.get(far) is hop
        ]
        return [(far, hop, rails, n == 0) for n, (far, hop) in enumerate(reversed(hops))]

    todo = below(root, "")
    while todo:
        node, hop, rails, last = todo.pop()
        inner = rails + ("   " if last else "│  ")
        children = below(node, inner[: 3 * _DEEPEST_INDENT]) if opened.get(node) is hop else []
        yield f"{rails}{'└─' if last else '├─'} ", inner + ("│  " if children else "   "), node, hop
        todo += children


def _show(screen: Screen, branch: str, rails: str, label: list[Piece], hop: Hop) -> None:
    is_copy = hop.expression.lower() == (hop.source_column or "").lower()
    expression = "" if is_copy else hop.expression
    if hop.kind == "indirect" and hop.target_column:
        label.append(("  indirect", "warn"))
    place = str(hop.origin) if hop.origin.line else hop.origin.file or ""
    screen.line((branch, "dim"), *label, "  ", (place, "dim"))
    for part in textwrap.wrap(
        expression, max(30, screen.width - len(rails)), break_on_hyphens=False
    ):
        screen.line((rails, "dim"), part)
