"""Open a folder of SQL on a copy of its database."""

from collections import defaultdict
from contextlib import suppress
from itertools import groupby

from lineal.fuzz.checks import CHECKS_FOLDER
from lineal.fuzz.inputs import add_input, local_name
from lineal.fuzz.pipeline import Input, Model, Pipeline, Relation, first_words
from lineal.fuzz.scope import Scope
from lineal.graph.order import units
from lineal.model.assets import RELATION_KINDS
from lineal.model.errors import QueryError
from lineal.model.recipes import Recipe, Statement
from lineal.warehouses.recipes import create_schemas, interleaved, set_search_path, true_text
from lineal.warehouses.sandbox import Sandbox
from lineal.warehouses.tables import kind_of, quoted


def open_sql(scope: Scope, sandbox: Sandbox) -> Pipeline:
    sandbox.open(scope.warehouse.path if scope.warehouse else None)
    return _Reader(scope, sandbox).read()


class _Reader:
    def __init__(self, scope: Scope, sandbox: Sandbox) -> None:
        self._scope, self._sandbox = scope, sandbox
        self._catalog = sandbox.query("select current_database()")[0][0]
        self._pipeline = Pipeline(scope.root / CHECKS_FOLDER / "lineal", is_dbt=False)
        self._tables = {
            id: Relation(id, one.name, local_name(one.ref.parts, self._catalog), one.kind == "view")
            for id, one in sorted(scope.assets.items())
            if (one.kind or "table") in RELATION_KINDS and not one.ref.exact
        }
        self._recipes: dict[str, Recipe] = {
            id: recipes[0]
            for id, recipes in scope.recipes.items()
            if id in self._tables and len({recipe.fingerprint for recipe in recipes}) == 1
        }

    def read(self) -> Pipeline:
        scope, pipeline = self._scope, self._pipeline
        self._prepare()
        derived = {id for id in self._tables if (scope.feeders[id] - {id}) & self._tables.keys()}
        entries = {id: scope.parents[id] for id in self._tables if id not in derived}
        for id in (id for unit in units(entries) for id in unit):
            self._add_input(id)
        # A table cannot be dropped while another refers to it, so such tables are built as one.
        tied: dict[str, set[str]] = defaultdict(set)
        for id in derived & self._recipes.keys():
            for parent in scope.parents[id] - scope.feeders[id]:
                tied[parent].add(id)
        for unit in units({id: scope.parents[id] | tied[id] for id in derived}):
            pipeline.models.append(self._model(unit))
        for id, asset in sorted(scope.assets.items()):
            if asset.kind == "path" and scope.feeders[id]:
                why = "it is a file, and no file is written"
                pipeline.models.append(
                    Model(id, asset.name, frozenset(scope.feeders[id]), not_covered=why)
                )
        return pipeline

    def _prepare(self) -> None:
        """Make the schemas, macros, types and sequences that the database may lack."""
        recipes = self._recipes.values()
        every = [statement for recipe in recipes for statement in recipe.statements]
        shared = (self._text(one, r) for r in recipes for one in r.statements if one.shared)
        schemas = create_schemas((self._tables[id].table for id in self._recipes), self._catalog)
        for sql in dict.fromkeys([set_search_path(every, self._scope.root), *schemas, *shared]):
            with suppress(QueryError):  # It is there already, or a model will say so.
                self._sandbox.run(sql)

    def _add_input(self, id: str) -> None:
        relation = self._tables[id]
        try:
            if id in self._recipes and not kind_of(self._sandbox.query, relation.table):
                self._model([id]).build(self._sandbox)
            input = Input(relation, quoted(*relation.table), reloaded=id in self._recipes)
            add_input(self._pipeline, self._sandbox, input)
        except QueryError as error:
            self._pipeline.not_covered[relation.name] = f"it cannot be read: {first_words(error)}"

    def _model(self, unit: list[str]) -> Model:
        scope = self._scope
        parts = units({id: scope.parents[id] for id in unit})
        outputs = tuple(self._tables[id] for part in parts for id in part)
        parents = frozenset(parent for id in unit for parent in scope.parents[id]) - set(unit)
        name = ", ".join(output.name for output in outputs)
        if lacking := [id for id in unit if id not in self._recipes]:
            why = scope.assets[lacking[0]].note or "no one script here builds it"
            return Model(unit[0], name, parents, outputs, not_covered=f"it has no recipe: {why}")
        statements = ["begin"]
        for output in reversed(outputs):
            kind = "view" if output.is_view else "table"
            if (found := kind_of(self._sandbox.query, output.table)) not in (None, kind):
                self._sandbox.run(f"drop {found} {quoted(*output.table)}")
            statements.append(f"drop {kind} if exists {quoted(*output.table)}")
        own = interleaved([[self._recipes[id].statements for id in part] for part in parts])
        for _, group in groupby((s for s in own if not s.shared), key=lambda s: s.origin.file):
            texts = [self._text(statement, self._recipes[unit[0]]) for statement in group]
            # A script's USE must reach neither the next script nor the tests.
            moves = any(text[:3].lower() in ("use", "set") for text in texts)
            statements += texts + [f"use {quoted(self._catalog, 'main')}"] * moves
        return Model(unit[0], name, parents, outputs, statements=(*statements, "commit"))

    def _text(self, statement: Statement, recipe: Recipe) -> str:
        return true_text(statement, recipe.dialect, self._scope.root)
