"""Read a Mondrian schema into cubes."""

from dataclasses import replace

from lineal.files.xml import Element
from lineal.model.assets import Asset, Column, Origin
from lineal.model.names import Ref, fold
from lineal.model.secrets import scrub
from lineal.sources.draft import Use
from lineal.sources.reports import mondrian3
from lineal.sources.reports.cubes import MEASURES, Cube, names_in
from lineal.sources.reports.mondrian4 import PhysicalSchema
from lineal.sources.reports.reading import Reading
from lineal.sources.reports.relations import Relations


def read_schema(schema: Element, reading: Reading) -> list[Cube]:
    physical = PhysicalSchema(schema, reading) if schema.first("PhysicalSchema") else None
    cubes: dict[str, Cube] = {}
    for element in (*schema.all("Cube"), *schema.all("VirtualCube")):
        cube = _empty(schema, element, Origin(reading.origin.file, element.line))
        own = replace(reading, asset=cube.asset.id)
        if element.tag == "VirtualCube":
            _borrow(cube, element, schema, cubes, own)
        elif physical:
            physical.fill_cube(cube, element)
        else:
            mondrian3.fill_cube(cube, element, schema, own)
        _calculate(cube, element, own)
        reading.draft.add(replace(cube.asset, columns=tuple(map(Column, cube.columns))))
        for column, uses in cube.columns.items():
            origin = Origin(reading.origin.file, cube.lines[column])
            reading.draft.feed(uses, cube.asset.id, column, origin)
        cubes[cube.name] = cube
    return list(cubes.values())


def _empty(schema: Element, element: Element, origin: Origin) -> Cube:
    """Its name is exact, or a table called `sales` would be taken for the cube called so."""
    given = element.attributes
    parts = tuple(filter(None, (schema.attributes.get("name"), given.get("name") or "Unnamed")))
    ref = Ref(f"mondrian://{origin.file}", (".".join(parts),), exact=True)
    aliases, about = (Ref("cube", parts, exact=True),), scrub(given.get("description", ""))
    asset = Asset(ref, ref.name, "cube", origin, defined=True, aliases=aliases, description=about)
    return Cube(asset, parts[-1], default=given.get("defaultMeasure", ""))


def _borrow(
    cube: Cube, element: Element, schema: Element, cubes: dict[str, Cube], reading: Reading
) -> None:
    """A virtual cube has parts of the cubes that it names."""
    parts = [*element.all("VirtualCubeMeasure"), *element.all("VirtualCubeDimension")]
    named = {one.attributes.get("cubeName") for one in parts}
    for part in parts:
        name, home = part.attributes.get("name", ""), part.attributes.get("cubeName")
        bases = [base for key, base in cubes.items() if key == home or (not home and key in named)]
        before = sum(map(len, cube.columns.values()))
        for base in bases:
            if part.tag == "VirtualCubeMeasure":
                for column in base.columns_in(name):
                    cube.add_measure(column, [Use(base.asset.id, column)], part.line)
            else:
                cube.take_dimension(base, name, part.line)
        if sum(map(len, cube.columns.values())) > before:
            continue
        if not home and (dimension := mondrian3.shared(schema, name)):
            mondrian3.add_dimension(cube, name, dimension, reading, Relations(reading, []), [])
        else:
            reading.at(part.line).doubt(f"{name} is not in {home or 'any of its cubes'}.")


def _calculate(cube: Cube, element: Element, reading: Reading) -> None:
    """A calculated member comes from all that its formula's measures and levels do."""
    formulas: dict[str, tuple[Element, str]] = {}
    for one in element.descendants():
        if one.tag in ("CalculatedMember", "NamedSet"):
            given = one.attributes
            name, formula = given.get("name", ""), given.get("formula") or one.value("Formula")
            home = (given.get("dimension") or given.get("hierarchy") or MEASURES).strip("[]")
            if one.tag == "NamedSet":
                cube.names[name.lower(),] = cube.columns_in(formula)
            elif home.lower() == MEASURES:
                cube.add_measure(name, [], one.line)
                formulas[name] = one, formula
            else:
                cube.names[fold((home, name))] = cube.columns_in(formula)
    needs = {name: cube.columns_in(formula) for name, (_, formula) in formulas.items()}
    for name, (one, formula) in formulas.items():
        todo, shown = list(needs[name]), " ".join(formula.split())[:200]
        for column in todo:
            todo += (more for more in needs.get(column, ()) if more not in todo)
            for use in () if column in formulas else cube.columns[column]:
                is_direct = use.direct and column in cube.measures
                cube.columns[name].append(use._replace(direct=is_direct, expression=shown))
        for used in names_in(formula):
            if (
                used[0].lower() == MEASURES
                and not cube.columns_at(used)
                and _is_named(used, formula)
            ):
                message = f"{name} uses the measure {used[1]}, which {cube.name} does not have."
                reading.at(one.line).doubt(message, of_columns=True)


def _is_named(used: tuple[str, ...], formula: str) -> bool:
    """As a function such as CurrentMember is not."""
    return f"[{used[1]}]" in formula
