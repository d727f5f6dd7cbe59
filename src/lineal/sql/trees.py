"""Read the effects of a statement that queries or changes tables from its syntax tree."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from lineal.model.assets import Column
from lineal.model.secrets import scrub
from lineal.sql.effects import Effect, Verb
from lineal.sql.habits import Habits
from lineal.sql.outline.changes import GENERATED, Changes
from lineal.sql.outline.excerpts import Excerpts
from lineal.sql.outline.parts import Put
from lineal.sql.outline.queries import Queries
from lineal.sql.reads import Reads, reads_of, reads_of_table, table_name
from lineal.sql.targets import changed_table

_CHANGES = (exp.Insert, exp.Merge, exp.Update, exp.Delete)


class Trees:
    def __init__(self, habits: Habits, excerpts: Excerpts, variables: Collection[str]) -> None:
        self._habits, self._changes = habits, Changes(Queries(habits, excerpts, variables))

    def effects(self, tree: exp.Expr) -> list[Effect]:
        """PostgreSQL lets a CTE change a table."""
        holders = (tree, tree.args.get("expression"))
        clauses = (h.args.get("with_") for h in holders if isinstance(h, exp.Expr))
        bodies = (cte.this for clause in clauses if clause for cte in clause.expressions)
        nested = [
            e for body in bodies if isinstance(body, _CHANGES) for e in self._change(body, tree)
        ]
        own = self._effects(tree)
        return nested + [effect for effect in own if not (nested and effect.verb == "query")]

    def assignments(self, query: exp.Expr, names: Sequence[str]) -> list[Effect]:
        """A variable is a temporary table, of one column unless it holds a row."""
        puts = self._changes.query(query)
        return [
            Effect(
                "create",
                (f"@{name}",),
                reads_of(query, self._habits),
                [self._changes.one_column(puts[0].query, names, name)]
                if names[1:] and puts
                else puts,
                fills=True,
            )
            for name in names
        ]

    def _effects(self, tree: exp.Expr) -> list[Effect]:
        this, changes = tree.args.get("this"), self._changes
        match tree:
            case exp.Create():
                return self._create(tree)
            case exp.Insert() if isinstance(this, exp.Directory):
                return [self._export(this.name, tree, changes.query(tree.expression))]
            case exp.Insert() | exp.Merge() | exp.Update() | exp.Delete():
                return self._change(tree, tree)
            case exp.MultitableInserts():
                return self._inserts(tree)
            case exp.TruncateTable():
                return [Effect("clear", table_name(table)) for table in tree.expressions]
            case exp.Drop():
                return [
                    Effect("drop", table_name(table)) for table in tree.args.get("tables") or ()
                ]
            case exp.Alter():
                return self._alter(tree)
            case exp.Comment() if isinstance(this, exp.Column):
                return [Effect("annotate", tuple(part.name for part in this.parts[:-1]))]
            case exp.Comment():
                return [Effect("annotate", table_name(this))]
            case exp.Copy():
                return self._copy(tree)
            case exp.LoadData():
                listed = tree.args.get("inpath") or tree.args["files"].find(exp.Array) or tree
                paths = [scrub(one.name) for one in listed.find_all(exp.Literal)]
                return [Effect("add", table_name(this), Reads(files=paths), changes.files(paths))]
            case exp.Export():
                return [self._export(_option(tree, "uri"), tree, changes.query(tree.this))]
            case exp.Cache() if tree.expression:
                effect = self._write("create", tree, this, changes.query(tree.expression))
                effect.temporary = effect.fills = True
                return [effect]
            case exp.Cache():
                return [Effect("session")]
            case exp.Use():
                return [self._use(tree)]
            case exp.Query() | exp.Pivot() | exp.Values():
                return [self._query(tree)]
        return []

    def _query(self, tree: exp.Expr) -> Effect:
        first = tree
        while isinstance(first, exp.SetOperation):
            first = first.this
        puts, into = self._changes.query(tree), first.args.get("into")
        if not into:
            return Effect("query", reads=reads_of(tree, self._habits), puts=puts)
        effect = self._write("create", tree, into.this, puts)
        effect.fills, effect.temporary = True, bool(into.args.get("temporary"))
        return effect

    def _change(self, node: exp.Expr, statement: exp.Expr) -> list[Effect]:
        if isinstance(node, exp.Update):
            return self._update(node, statement)
        puts, where = self._changes.change(node), node.args.get("where")
        verb: Verb = "overwrite" if node.args.get("overwrite") else "add"
        if isinstance(node, exp.Insert):
            return [self._write(verb, statement, node.this, puts, node)]
        effects = []
        for named in node.args.get("tables") or [node.this]:
            table = changed_table(node, named)[0]
            if isinstance(node, exp.Delete):
                alone = table is named and not (node.args.get("using") or named.args.get("joins"))
                is_all = alone and (not where or where.this.sql() in ("TRUE", "1 = 1"))
                verb = "clear" if is_all and not node.args.get("limit") else "change"
            effects.append(self._write(verb, statement, table, puts, node, named))
        return effects

    def _update(self, node: exp.Update, statement: exp.Expr) -> list[Effect]:
        """MySQL's can set columns in any of the tables that it joins."""
        joined = {
            join.this.alias_or_name.lower(): join.this for join in node.this.args.get("joins") or ()
        }
        by_table: dict[int, tuple[exp.Expr, exp.Expr, list[tuple[str, exp.Expr]]]] = {}
        for assignment in node.expressions:
            named = joined.get(assignment.this.text("table").lower(), node.this)
            table, column = changed_table(node, named, self._changes.column_set(node, assignment))
            by_table.setdefault(id(table), (table, named, []))[2].append((column, assignment))
        return [
            self._write("change", statement, table, self._changes.update(node, sets), node, named)
            for table, named, sets in by_table.values()
        ]

    def _inserts(self, tree: exp.MultitableInserts) -> list[Effect]:
        inserts = list(tree.find_all(exp.Insert, bfs=False))
        targets = [insert.this.find(exp.Table) for insert in inserts]
        return [
            Effect(
                "overwrite" if insert.args.get("overwrite") else "add",
                table_name(insert.this),
                reads_of(tree, self._habits, skip=targets),
                self._changes.one_of_several(tree, insert),
            )
            for insert in inserts
        ]

    def _write(
        self,
        verb: Verb,
        statement: exp.Expr,
        target: exp.Expr | None,
        puts: Sequence[Put] = (),
        change: exp.Expr | None = None,
        *unread: exp.Expr,
    ) -> Effect:
        """`change` is the part of `statement` that writes. `unread` also name the target."""
        table = target.this if isinstance(target, exp.Schema) else target
        skip = [*unread, *([table] if table else [])]
        if change is not None and change is not statement:
            # A CTE reads no more than the CTEs do.
            statement = change.find_ancestor(exp.With) or change
            later = statement.expressions[(change.parent.index or 0) + 1 :] if change.parent else []
            skip += (one for cte in later for one in cte.find_all(exp.Table))
        return Effect(verb, table_name(table), reads_of(statement, self._habits, skip), puts)

    def _export(self, path: str, source: exp.Expr, puts: list[Put], *skip: exp.Expr) -> Effect:
        reads = reads_of(source, self._habits, skip)
        return Effect("export" if path else "query", reads=reads, puts=puts, path=scrub(path))

    def _create(self, tree: exp.Create) -> list[Effect]:
        if tree.kind not in ("TABLE", "VIEW"):
            return []
        properties = tree.args.get("properties") or exp.Properties()
        kinds = {type(one): one for one in properties.expressions}
        no_data = exp.WithDataProperty in kinds and kinds[exp.WithDataProperty].args.get("no")
        fills = bool(tree.expression or tree.args.get("clone")) and not no_data
        effect = self._write("create", tree, tree.this, self._changes.create(tree, fills=fills))
        effect.is_view, effect.fills = tree.kind == "VIEW", fills
        effect.temporary = exp.TemporaryProperty in kinds
        effect.replaces = bool(tree.args.get("replace"))
        effect.if_absent = bool(tree.args.get("exists"))
        effect.columns = self._columns(tree.this, kinds.get(exp.PartitionedByProperty))
        effect.generated = self._generated(tree.this)
        if not fills and (path := scrub(_option(properties, "path"))):
            effect.reads.files.append(path)
            effect.puts, effect.fills = self._changes.files([path]), True
        return [effect]

    def _columns(self, table: exp.Expr, partitions: exp.Expr | None) -> tuple[Column, ...]:
        listed = [*table.expressions, *(partitions.this.expressions if partitions else ())]
        defined = [one for one in listed if isinstance(one, exp.ColumnDef)]
        names = self._habits.declared([column.this for column in defined])
        types = (_type_of(column, self._habits.dialect) for column in defined)
        return tuple(map(Column, names, types))

    def _generated(self, table: exp.Expr) -> list[str]:
        """The columns that an INSERT with no list passes over."""
        if self._habits.dialect not in ("duckdb", "tsql", "fabric", "sqlite"):
            return []
        defined = (one for one in table.expressions if isinstance(one, exp.ColumnDef))
        return [column.name.lower() for column in defined if column.find(*GENERATED)]

    def _alter(self, tree: exp.Alter) -> list[Effect]:
        name, actions = table_name(tree.this), tree.actions
        if actions and isinstance(actions[0], exp.AlterRename):
            new = table_name(actions[0].this)
            return [
                Effect("rename", name, new_name=new) if name and new else Effect("unread", name)
            ]
        if actions and isinstance(actions[0], exp.SwapTable):
            other, aside = table_name(actions[0].this), ("#swapped",)
            moves = (name, aside), (other, name), (aside, other)
            return [Effect("rename", old, new_name=new, replaces=True) for old, new in moves]
        if actions and isinstance(actions[0], exp.Query):
            effect = self._write("create", tree, tree.this, self._changes.query(actions[0]))
            effect.is_view = effect.fills = effect.replaces = True
            return [effect]
        effect = self._write("alter", tree, tree.this)
        effect.alterations = self._changes.alterations(tree)
        return [effect]

    def _copy(self, tree: exp.Copy) -> list[Effect]:
        this, files, changes = tree.this, tree.args.get("files") or [], self._changes
        paths = [scrub(file.name) for file in files if file.is_string]
        if not tree.args.get("kind"):
            return [self._export(path, this, changes.copy(tree, this)) for path in paths]
        source = next((file for file in files if isinstance(file, (exp.Table, exp.Query))), None)
        if source is None:
            return [Effect("add", table_name(this), Reads(files=paths), changes.files(paths, this))]
        # Snowflake unloads with COPY INTO a location.
        outputs = [this.name] if this.is_string else reads_of_table(this.find(exp.Table) or this)[1]
        if outputs:
            return [self._export(outputs[0], source, changes.copy(tree, source))]
        reads = reads_of(source, self._habits)
        return [Effect("add", table_name(this), reads, changes.copy(tree, source))]

    def _use(self, tree: exp.Use) -> Effect:
        kind, name, dialect = tree.text("kind").upper(), table_name(tree.this), self._habits.dialect
        if kind in ("ROLE", "WAREHOUSE", "SECONDARY ROLES") or not name:
            return Effect("session")
        has_databases = dialect in ("snowflake", "tsql", "fabric")
        if kind == "CATALOG" or (has_databases and kind != "SCHEMA" and len(name) == 1):
            return Effect("use", name)
        return Effect("use", schemas=[name])


def _type_of(column: exp.ColumnDef, dialect: str) -> str | None:
    kind = column.kind
    return kind.sql(dialect) if kind and not kind.is_type("unknown") else None


def _option(holder: exp.Expr, name: str) -> str:
    options = (one for one in holder.find_all(exp.Property) if one.name.lower() == name)
    return next((one.text("value") for one in options), "")
