"""Show the lineage of one column as a tree, with the expression and the place of each hop."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

from lineal.cli.terminal import Piece, Screen
from lineal.model.answers import Hop, Lineage
from lineal.model.assets import Asset

Node = tuple[str, str | None]

# Past this depth a tree stops moving right.
_DEEPEST_INDENT = 10
_NARROWEST = 30
_TABLES = ("table", "view", "ephemeral")


def column_trees(screen: Screen, walked: Lineage, *, downstream: bool) -> None:
    """Upstream, the columns that shape a table's rows follow in a tree of their own."""
    assets = {one.asset.id: one.asset for one in walked.assets} | {walked.start.id: walked.start}
    onward: dict[Node, list[tuple[Node, Hop]]] = defaultdict(list)
    shown: set[tuple[Node, Node, str]] = set()
    sources = {(hop.source, hop.source_column) for hop in walked.hops}
    for hop in walked.hops:
        ends = (hop.source, hop.source_column), (hop.target, hop.target_column)
        near, far = ends if downstream else ends[::-1]
        # Where any column of a table may matter, what feeds each of them stands under the table.
        is_unnamed = near not in sources and near[0] != walked.start.id
        if not downstream and is_unnamed and (near[0], None) in sources:
            near = near[0], None
        # Where a column's value flows, that it also stands in the condition adds nothing.
        if (*ends, hop.expression) not in shown:
            shown.add((*ends, hop.expression))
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
        last = None
        for branch, rails, (id, column), hop in _tree(root, onward, placed):
            asset = assets[id]
            label = f"{asset.name}.{column}" if column else asset.name
            remark = _remark(asset, hop, downstream) if not column or hop.kind != "direct" else ""
            pieces: list[Piece] = [
                (branch, "dim"),
                (label, "name"),
                (remark and f"  {remark}", "warn"),
            ]
            if len(f"{branch}{label}  {remark}  {hop.origin}") <= screen.width:
                screen.line(*pieces, "  ", (str(hop.origin), "dim"))
            else:
                screen.line(*pieces)
                screen.line((f"{rails}{hop.origin}", "dim"))
            # Several columns in a row often come from one expression.
            is_copy = hop.expression.lower() == (hop.source_column or "").lower()
            if not is_copy and (hop.expression, hop.origin) != last:
                room = max(_NARROWEST, screen.width - len(rails))
                for part in textwrap.wrap(hop.expression, room, break_on_hyphens=False):
                    screen.line((rails, "dim"), part)
            last = hop.expression, hop.origin


def _remark(asset: Asset, hop: Hop, downstream: bool) -> str:
    if asset.kind not in _TABLES:
        return asset.kind
    if hop.kind == "table":
        return "all rows" if downstream and not hop.source_column else "any column"
    return "indirect" if hop.target_column else "all rows" if downstream else ""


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
