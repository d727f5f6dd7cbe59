"""Find the tables behind one step of a Kettle transformation, which a report takes as its query."""

from lineal.files.xml import Element
from lineal.sources.database.places import Place
from lineal.sources.draft import Use
from lineal.sources.hop.connections import from_kettle
from lineal.sources.reports.connections import place_of
from lineal.sources.reports.reading import Reading
from lineal.sources.selects import Selected


def rows_of(transformation: Element, step: str, what: str, reading: Reading) -> Selected:
    """By column if the step is itself a query. With no `step`, every step counts."""
    steps = {one.value("name"): one for one in transformation.all("step")}
    hops = [hop for hop in transformation.all("order/hop") if hop.value("enabled") != "N"]
    if step and step not in steps:
        reading.doubt(f"{what} names the step {step}, which its transformation does not have.")
    before = [step] if step in steps else list(steps)
    for name in before:
        earlier = {hop.value("from") for hop in hops if hop.value("to") == name}
        before += sorted(earlier.intersection(steps).difference(before))
    tables: list[str] = []
    for one in map(steps.__getitem__, before):
        place = _place(transformation, one.value("connection"))
        if one.value("type") in ("TableInput", "DBJoin"):
            selected = reading.select(what, one.value("sql"), place)
            if before == [step]:
                return selected
            tables += selected.tables
        elif one.value("type") == "DBLookup" and one.value("lookup/table"):
            table = tuple(filter(None, (one.value("lookup/schema"), one.value("lookup/table"))))
            tables += [found[0]] if (found := reading.table(place, table)) else []
    if not tables:
        reading.doubt(f"{what} is a transformation that reads no table by SQL or by a lookup.")
    return Selected(tables, shaping=[Use(table) for table in tables])


def _place(transformation: Element, name: str) -> Place:
    for one in transformation.all("connection"):
        if one.value("name") == name:
            return place_of(from_kettle(one, "", {}, str))
    return Place()
