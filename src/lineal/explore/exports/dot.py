"""Write the graph for Graphviz."""

from lineal.explore.exports.picture import ARROW, INK, picture
from lineal.explore.selection import Selection
from lineal.model.words import visible


def write(selection: Selection) -> str:
    cards, arrows = picture(selection)
    lines = [
        "digraph lineage {",
        "  rankdir=LR;",
        '  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11];',
        f'  edge [color="{ARROW}", arrowsize=0.7];',
    ]
    for card in cards:
        # In a label, Graphviz reads both backslash escapes and HTML's entities.
        label = "\\n".join(_quoted(line).replace("&", "&amp;") for line in card.name + card.note)
        line = f'color="{INK}", penwidth=2.5' if card.is_named else f'color="{card.colours.line}"'
        lines.append(
            f'  {_id(card.id)} [label="{label}", fillcolor="{card.colours.fill}", {line}];'
        )
    for arrow in arrows:
        style = " [style=dashed]" if arrow.is_dashed else ""
        lines.append(f"  {_id(arrow.source)} -> {_id(arrow.target)}{style};")
    return "\n".join([*lines, "}", ""])


def _id(id: str) -> str:
    # Backslashes are doubled first, so that a line end and a typed `\n` stay two nodes.
    return f'"{visible(_quoted(id))}"'


def _quoted(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')
