"""Write assets and edges as GraphML, for networkx, Gephi and yEd."""

import json
from collections.abc import Mapping, Sequence

from lineal.explore.exports.escaping import xml
from lineal.explore.selection import Selection

_KEYS = {
    "node": ("label", "name", "kind", "owners", "tags", "columns", "description", "file", "line"),
    "edge": ("kind", "via", "traced", "basis", "provenance", "file", "line"),
}


def write(selection: Selection) -> str:
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
    ]
    for part, names in _KEYS.items():
        for name in names:
            type = "long" if name == "line" else "string"
            about = f'for="{part}" attr.name="{name}" attr.type="{type}"'
            lines.append(f'  <key id="{part}_{name}" {about}/>')
    lines.append('  <graph id="lineage" edgedefault="directed">')
    for asset in selection.with_commits.assets:
        lists = map(_list, (asset.owners, asset.tags, [column.name for column in asset.columns]))
        where = asset.origin.file, asset.origin.line
        values = asset.name, asset.name, asset.kind, *lists, asset.description, *where
        lines.append(_element("node", {"id": asset.id}, values))
    for number, edge in enumerate(selection.with_commits.edges):
        ends = {"id": f"e{number}", "source": edge.source, "target": edge.target}
        about_edge = edge.kind, edge.via, edge.traced, edge.basis, edge.provenance
        lines.append(_element("edge", ends, (*about_edge, edge.origin.file, edge.origin.line)))
    return "\n".join([*lines, "  </graph>", "</graphml>", ""])


def _element(part: str, attributes: Mapping[str, str], values: Sequence[object]) -> str:
    head = " ".join(f'{name}="{xml(value)}"' for name, value in attributes.items())
    data = (
        f'      <data key="{part}_{name}">{xml(str(value))}</data>\n'
        for name, value in zip(_KEYS[part], values, strict=True)
        if value
    )
    return f"    <{part} {head}>\n{''.join(data)}    </{part}>"


def _list(items: Sequence[str]) -> str:
    """GraphML has no lists, and any separator could be in a name."""
    return json.dumps(items, ensure_ascii=False) if items else ""
