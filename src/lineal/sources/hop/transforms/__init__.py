"""What each type of transform does. A new type is a row in one of these modules' `RULES`."""

from lineal.sources.hop.rules import by_type
from lineal.sources.hop.transforms import (
    fields,
    files,
    graphs,
    joins,
    nested,
    scripts,
    services,
    tables,
)

TRANSFORMS = by_type(
    *(one.RULES for one in (fields, files, graphs, joins, nested, scripts, services, tables))
)
