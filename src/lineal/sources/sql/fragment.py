"""Turn scripts into a fragment."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from lineal.files.folders import natural
from lineal.model.assets import ColumnEdge, Edge, Finding, Origin, Traced, weakest
from lineal.model.fragments import Fragment
from lineal.model.names import fold, join_name
from lineal.model.recipes import Recipe
from lineal.model.stamps import digest
from lineal.sources.columns import column_edges, column_findings, traced
from lineal.sources.draft import Edges, put_edge
from lineal.sources.sql.drafts import drops_in, recipe_of
from lineal.sources.sql.mentions import Mentions
from lineal.sources.sql.surroundings import Surroundings
from lineal.sources.sql.update import Update
from lineal.sql.columns.flows import Place
from lineal.sql.columns.links import Links
from lineal.sql.order import overtaken
from lineal.sql.recipes import Build, build_of, statements_of
from lineal.sql.scripts import Write, is_numbered


def build_fragment(update: Update, surroundings: Surroundings) -> Fragment:
    """What comes from each resolved file is the same whichever others were resolved with it."""
    return _Builder(update, surroundings).build()


class _Builder:
    def __init__(self, update: Update, surroundings: Surroundings) -> None:
        self._update, self._context = update, surroundings.context
        self._dialects = {script.file: script.dialect for script, _ in update.resolved}
        own = [script for script, _ in update.resolved]
        self._scripts = sorted([*own, *update.others], key=lambda script: natural(script.file))
        self._definitions = update.definitions
        self._mentions = Mentions(surroundings, self._definitions)
        self._findings = [finding for script in own for finding in script.findings]
        self._edges: Edges = {}
        self._column_edges: list[ColumnEdge] = []
        self._writes: dict[str, list[Write]] = defaultdict(list)
        # By the id of their file.
        self._queries: dict[str, list[Write]] = defaultdict(list)

    def build(self) -> Fragment:
        for script, resolution in self._update.resolved:
            for write in script.writes:
                self._add(write, resolution.links[write.step])
        self._mentions.merge(write for script in self._update.others for write in script.writes)
        by_table: dict[str, list[Write]] = defaultdict(list)
        for id, writes in self._writes.items():
            if table := self._mentions.table_of(id, writes[0].effect.target):
                by_table[table] += writes
        builds = {id: self._build_of(id, writes) for id, writes in by_table.items()}
        self._heed_order(builds)
        recipes = [recipe for id, build in builds.items() if (recipe := self._recipe(id, build))]
        self._add_foreign_keys(builds)
        if self._context.drafting:
            recipes = [
                recipe_of(id, writes, self._definitions, self._dialects, self._context.root)
                for id, writes in (by_table | self._queries).items()
            ]
            self._findings += drops_in(self._scripts, self._mentions.table_named)
        return Fragment(
            assets=self._mentions.assets(self._update.estate),
            edges=tuple(self._edges.values()),
            column_edges=tuple(self._column_edges),
            recipes=tuple(recipes),
            findings=tuple(self._findings),
        )

    def _add(self, write: Write, links: Links) -> None:
        effect, origin, mentions = write.effect, write.statement.origin, self._mentions
        if effect.verb in ("drop", "suspect"):
            # Neither shows that there is such a table, so alone it makes no asset.
            self._writes[mentions.id_of(effect.target)].append(write)
            return
        inputs, target = self._inputs(write, links), mentions.written(write)
        for what in effect.reads.unknown:
            message = f"What this reads through {what} is only known when it runs."
            self._findings.append(Finding("unresolved", message, target, origin))
        if not inputs and target is None:
            return
        script = mentions.script(origin)
        mentions.note_failures(write, self._dialects[origin.file or ""])
        for source, known in inputs.items():
            # What it does to a table is told by the edges to that table.
            self._edge(Edge(source, script, "reads", None, origin, "columns" if target else known))
            if target is not None:
                self._edge(Edge(source, target, "feeds", script, origin, known))

        def at(line: int) -> Origin:
            return Origin(origin.file, line) if line else origin

        id_of = partial(mentions.read, origin=origin)
        self._column_edges += column_edges(links, target or script, id_of, at)
        self._findings += column_findings(links, target or script, at)
        if target is None:
            self._queries[script].append(write)
        else:
            self._edge(Edge(script, target, "writes", None, origin))
            self._writes[target].append(write)
            for name in sorted(write.spent):
                self._edge(
                    Edge(mentions.read(name, origin), target, "uses", None, origin, "columns")
                )

    def _inputs(self, write: Write, links: Links) -> dict[str, Traced]:
        """What a statement reads, itself or through the macros that it calls."""
        inputs: dict[str, Traced] = {}
        origin, target = write.statement.origin, fold(write.effect.target)
        for one in (write, *self._definitions.needed_by(write)):
            places: list[Place] = [*one.effect.reads.tables, *one.effect.reads.files]
            for place in places:
                # `create table staging.orders as from orders` does not read its own result.
                is_other = isinstance(place, tuple) and fold(place) == target[-1:] != target
                id = self._mentions.read(
                    place, origin, pinned=is_other and write.effect.verb == "create"
                )
                known = (
                    traced(links, place)
                    if (one is write or one.effect.function) and place not in write.veiled
                    else "table"
                )
                inputs[id] = weakest(known, inputs.get(id, known))
        return inputs

    def _build_of(self, id: str, writes: list[Write]) -> Build:
        writes.sort(key=lambda write: (natural(write.statement.origin.file or ""), write.place))
        if self._mentions.made[id].external:
            return Build(why_not="it is in an attached database")
        if self._mentions.made[id].kind != "path":
            return build_of(writes)
        if len(writes) > 1:
            return Build(why_not="several statements write it")
        return Build((writes[0],), "loaded")

    def _heed_order(self, builds: dict[str, Build]) -> None:
        """Within a script the order is certain. Between numbered files it is only likely."""
        id_of = self._mentions.table_named
        own = [script.writes for script, _ in self._update.resolved]
        numbered = [
            w for script in self._scripts if is_numbered(script.file) for w in script.writes
        ]
        runs = (run for run in (*own, numbered) if run[1:])
        pairs = {(id(a), id(b)): (a, b) for run in runs for a, b in overtaken(run, id_of)}
        for earlier, later in pairs.values():
            origin = later.statement.origin
            is_certain = (
                origin.file == earlier.statement.origin.file and later.effect.verb != "alter"
            )
            why = f"{join_name(later.effect.target)}, which {origin} then changes"
            self._overtake(builds, earlier, why, has_recipe=not is_certain)
        for write in (write for writes in own for write in writes):
            for name in sorted(write.reused):
                if id_of(name) != self._target(write):
                    why = f"{join_name(name)}, which the script then makes anew"
                    self._overtake(builds, write, why, has_recipe=False)

    def _target(self, write: Write) -> str | None:
        name = write.effect.target
        return self._mentions.table_named(name) if name else self._mentions.written(write)

    def _overtake(
        self, builds: dict[str, Build], write: Write, input: str, *, has_recipe: bool
    ) -> None:
        origin = write.statement.origin
        reader = self._target(write) if origin.file in self._dialects else None
        if reader is None or reader not in builds or write.effect.enclosed:
            return
        if not has_recipe:
            why = f"it is built from {input}"
            builds[reader] = Build(history=builds[reader].history, why_not=why)
        result = "A rebuild reads the result." if has_recipe else "So it has no recipe."
        message = f"{self._mentions.made[reader].name} is built from {input}. {result}"
        self._findings.append(Finding("order", message, reader, origin))

    def _recipe(self, id: str, build: Build) -> Recipe | None:
        asset = self._mentions.made[id]
        self._mentions.made[id] = replace(asset, history=build.history or None, note=build.why_not)
        if not build.writes:
            if build.doubt:
                message = f"{asset.name} has no recipe: {build.why_not}."
                self._findings.append(Finding("unresolved", message, id, asset.origin))
            return None
        statements = tuple(statements_of(build.writes, self._definitions))
        return Recipe(
            asset=id,
            action="sql",
            # Without files and lines: a statement that only moves is the same recipe.
            fingerprint=digest([statement.sql + statement.seal for statement in statements]),
            origin=build.writes[0].statement.origin,
            contents=build.contents,
            statements=statements,
            dialect=self._dialects[build.writes[0].statement.origin.file or ""],
        )

    def _add_foreign_keys(self, builds: dict[str, Build]) -> None:
        """No rows flow along one, but it ties together how two tables are rebuilt."""
        for child, build in builds.items():
            for write in build.writes:
                for parent in map(self._mentions.table_named, write.effect.reads.references):
                    if parent != child and parent in builds and builds[parent].writes:
                        self._edge(
                            Edge(parent, child, "uses", None, write.statement.origin, "columns")
                        )

    def _edge(self, edge: Edge) -> None:
        put_edge(self._edges, edge)
