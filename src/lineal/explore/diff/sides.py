"""The two drafts of a project: what code makes in each, and which of their assets are one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lineal.explore.code import files_of
from lineal.model.assets import Asset, Column, ColumnEdge, Traced, weakest
from lineal.model.kinds import has_dbt_node, is_defined, is_machinery, own_file
from lineal.model.names import fold, is_tail
from lineal.model.recipes import Recipe
from lineal.sql.essence import INLINED, Essence, essence_of
from lineal.store.survey import Survey


@dataclass(slots=True)
class Made:
    """How code makes an asset. Its inputs have the base's ids, and columns are in lower case."""

    asset: Asset
    recipes: list[Recipe]
    # The files behind it of which no recipe tells.
    files: set[str]
    # Those under None decide which rows it has.
    edges: dict[str | None, list[ColumnEdge]] = field(default_factory=lambda: defaultdict(list))
    inputs: dict[str, Traced] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, Column]:
        written = {} if self.asset.schema.complete else self.edges
        named = {key: Column(e[0].target_column or "") for key, e in written.items() if key}
        return named | {column.name.lower(): column for column in self.asset.columns}

    @property
    def is_certain(self) -> bool:
        """Whether it has no column but those."""
        return self.asset.schema.complete or set(self.inputs.values()) == {"columns"}


class Side:
    def __init__(self, graph: Survey, root: Path) -> None:
        self.graph, self.root = graph, root
        self.assets = graph.assets()
        self.recipes = graph.recipes(self.assets)
        self.nodes = {r.node: id for id, every in self.recipes.items() for r in every if r.node}
        self.scripts = {
            statement.origin.file
            for every in self.recipes.values()
            for recipe in every
            for statement in recipe.statements
        }

    def sql(self, id: str) -> list[tuple[str, str]]:
        """The statements behind an asset, each with its dialect."""
        return [(one.sql, r.dialect) for r in self.recipes.get(id, ()) for one in r.statements]

    def essence(self, id: str) -> Essence:
        return essence_of(self.sql(id), self._models)

    def made(self, moved: Mapping[str, str], left: Mapping[str, str]) -> dict[str, Made]:
        """Both give the base's id, where that is another. What is `left` is only read."""
        ids = {**moved, **left}
        edges = [edge for edge in self.graph.edges_from(None) if edge.kind in ("feeds", "writes")]
        targets = {edge.target for edge in edges}
        assets = [
            asset
            for id, asset in self.assets.items()
            if not is_machinery(asset) and (id in targets or is_defined(asset))
        ]
        files, made = files_of(self.graph, assets), dict[str, Made]()
        writers: dict[str, set[str | None]] = defaultdict(set)
        for edge in (edge for edge in edges if edge.kind == "writes"):
            writers[edge.target].add(own_file(self.assets[edge.source]))
        writing = {file for some in writers.values() for file in some}
        for asset in assets:
            told = {asset.origin.file, *asset.files} if has_dbt_node(asset) else set()
            own = {f for f in files[asset.id] if f not in told and f not in self.scripts}
            # A notebook that runs many counts as a writer for each, but they are not each other's.
            if len(writers[asset.id]) > 1:
                own = {file for file in own if file in writers[asset.id] or file not in writing}
            made[asset.id] = Made(asset, self.recipes.get(asset.id, []), own)
        for edge in edges:
            if edge.kind == "feeds" and edge.target in made:
                inputs, source = made[edge.target].inputs, ids.get(edge.source, edge.source)
                inputs[source] = weakest(edge.traced, inputs.get(source, edge.traced))
        for one in self.graph.column_edges_to(made):
            one = replace(one, source=ids[one.source]) if one.source in ids else one
            made[one.target].edges[one.target_column and one.target_column.lower()].append(one)
        return {moved.get(id, id): one for id, one in made.items()}

    @cached_property
    def _models(self) -> dict[str, str]:
        """dbt's unique id for each name that compiled SQL may call a model by."""
        names: dict[str, str] = {}
        for node, id in self.nodes.items():
            asset = self.assets[id]
            if asset.kind == "ephemeral":
                leaves = asset.ref.parts[-1], node.rpartition(".")[2]
                names |= {f"{INLINED}{leaf}".lower(): node for leaf in leaves}
            else:
                names[".".join(fold(asset.ref.parts))] = node
        return names


class Sides:
    """`old` and `new` are both by the base's ids. A dbt model is itself under any table's name."""

    def __init__(self, base: Side, head: Side, files: Collection[str]) -> None:
        self.base, self.head, self.files = base, head, frozenset(files)
        pairs = ((base.nodes.get(node, id), id) for node, id in head.nodes.items())
        taken = {*base.nodes.values()}
        self.moved = {old: new for old, new in pairs if old != new}
        # A new model may take the name that another gives up. Then it is that table's new maker.
        heirs = {id for node, id in head.nodes.items() if node not in base.nodes and id in taken}
        self.moved = {old: new for old, new in self.moved.items() if old not in heirs}
        self._back = {new: old for old, new in self.moved.items()}
        self.old = base.made({}, {})
        # With its maker gone, a table is known by whatever its readers call it.
        left = {
            name: id for id in self.old.keys() - head.assets.keys() for name in self.namesakes(id)
        }
        self.new = head.made(self._back, left)

    def in_base(self, id: str) -> str:
        return self._back.get(id, id)

    def in_head(self, id: str) -> str:
        return self.moved.get(id, id)

    def namesakes(self, id: str) -> list[str]:
        """What the head calls a table of the base that it does not make, however qualified."""
        name = fold(self.base.assets[id].ref.parts)
        alike: Iterable[Asset] = self.head.graph.ending_in([self.base.assets[id].ref.leaf])
        return [
            one.id
            for one in alike
            if one.id == id or (one.id not in self.base.assets and not is_defined(one))
            if is_tail(fold(one.ref.parts), name) or is_tail(name, fold(one.ref.parts))
        ]
