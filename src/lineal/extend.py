"""What another package needs, to add a source. Like `lineal` itself, these names are kept."""

from lineal.files.text import read_text
from lineal.model.assets import Asset, Column, ColumnEdge, Edge, Finding, Origin
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.names import Ref
from lineal.sources.base import Context, Source

__all__ = [
    "Asset",
    "Column",
    "ColumnEdge",
    "Context",
    "Edge",
    "Finding",
    "Fragment",
    "Origin",
    "Ref",
    "Source",
    "SourceSpec",
    "read_text",
]
