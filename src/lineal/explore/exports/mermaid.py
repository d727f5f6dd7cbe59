"""Write the graph as a Mermaid flowchart."""

import re

from lineal.explore.exports.picture import INK, picture
from lineal.explore.selection import Selection

# Beyond these, Mermaid draws an error in place of the chart, unless its host allows more.
_MOST_ARROWS, _MOST_CHARACTERS = 500, 50_000
# A label is read as Markdown, then as HTML. Either could take these for its own: most signs, an
# underscore beside no letter, and the dot of `1. ` or `www.`. To Mermaid itself, `direction TB`
# is a statement even in quotes.
_SPECIAL = re.compile(
    r"[^\w ./,·]|(?<![^\W_])_|_(?![^\W_])|\.(?= |$)|(?<=www)\.|^ | $|(?<=direction) ", re.I
)


def write(selection: Selection) -> str:
    cards, arrows = picture(selection)
    # Nodes are numbered, since a name could be a keyword, such as `end`.
    ids = {card.id: f"n{number}" for number, card in enumerate(cards)}
    lines = ["flowchart LR"]
    for card in cards:
        label = "<br>".join(map(_escaped, card.name + card.note)) or "#32;"
        lines.append(f'  {ids[card.id]}["{label}"]:::{card.colours.name}')
    for arrow in arrows:
        line = "-.->" if arrow.is_dashed else "-->"
        lines.append(f"  {ids[arrow.source]} {line} {ids[arrow.target]}")
    for one in dict.fromkeys(card.colours for card in cards):
        lines.append(f"  classDef {one.name} fill:{one.fill},stroke:{one.line},color:{INK}")
    named = (ids[card.id] for card in cards if card.is_named)
    lines += (f"  style {id} stroke:{INK},stroke-width:3px" for id in named)
    text = "\n".join([*lines, ""])
    if len(arrows) > _MOST_ARROWS or len(text) > _MOST_CHARACTERS:
        selection.warnings.append(
            f"Mermaid draws at most {_MOST_ARROWS} edges and {_MOST_CHARACTERS:,} characters by "
            f"default, and this has {len(arrows):,} and {len(text):,}. Export less, or use svg."
        )
    return text


def _escaped(line: str) -> str:
    return _SPECIAL.sub(lambda found: f"#{ord(found[0])};", line)
