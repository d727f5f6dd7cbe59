"""Read the effects of a statement that queries or changes tables from its syntax tree."""

from collections import defaultdict
from collections.abc import Sequence

from sqlglot import exp

from lineal.model.assets import Column
from lineal.model.secrets import scrub
from lineal.sql.effect import Effect, Verb
from lineal.sql.habits import Habits
from lineal.sql.outline.changes import Changes
from lineal.sql.outline.excerpts import Excerpts
from lineal.sql.outline.parts import Put
from lineal.sql.outline.queries import Queries
from lineal.sql.reads import Reads, reads_of, reads_of_table, table_name

_CHANGES = (exp.Insert, exp.Merge, exp.Update, exp.Delete)


class Trees:
    def __init__(self, habits: Habits, excerpts: Excerpts) -> None:
        self._habits, self._changes = habits, Changes(Queries(habits, excerpts))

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
        puts = self._changes.change(node)
        if not isinstance(node, exp.Delete):
            verb: Verb = "overwrite" if node.args.get("overwrite") else "add"
            return [self._write(verb, statement, node.this, puts, node)]
        where, named = node.args.get("where"), node.args.get("tables") or [node.this]
        alone = not (node.args.get("using") or (node.this and node.this.args.get("joins")))
        everything = alone and (not where or where.this.sql() in ("TRUE", "1 = 1"))
        return [
            self._write(
                "clear" if everything else "change", statement, _meant(node, one), puts, node, one
            )
            for one in named
        ]

    def _update(self, node: exp.Update, statement: exp.Expr) -> list[Effect]:
        """MySQL's can set columns in any of the tables that it joins."""
        joins = node.this.args.get("joins") or ()
        tables = {join.this.alias_or_name.lower(): join.this for join in joins}
        by_table: dict[str, list[exp.Expr]] = defaultdict(list)
        for assignment in node.expressions:
            qualifier = assignment.this.text("table").lower() if joins else ""
            by_table[qualifier if qualifier in tables else ""].append(assignment)
        return [
            self._write(
                "change",
                statement,
                tables[name] if name else _meant(node, node.this),
                self._changes.update(node, assignments),
                node,
                *([] if name else [node.this]),
            )
            for name, assignments in by_table.items()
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
        effect.temporary = exp.TemporaryProperty in kinds and self._is_local(
            kinds[exp.TemporaryProperty]
        )
        effect.replaces = bool(tree.args.get("replace"))
        effect.if_absent = bool(tree.args.get("exists"))
        effect.columns = self._columns(tree.this, kinds.get(exp.PartitionedByProperty))
        if not fills and (path := scrub(_option(properties, "path"))):
            effect.reads.files.append(path)
            effect.puts, effect.fills = self._changes.files([path]), True
        return [effect]

    def _is_local(self, temporary: exp.Expr) -> bool:
        """Oracle's temporary tables last, and are filled by other scripts."""
        return self._habits.dialect != "oracle" or temporary.name != "GLOBAL"

    def _columns(self, table: exp.Expr, partitions: exp.Expr | None) -> tuple[Column, ...]:
        listed = [*table.expressions, *(partitions.this.expressions if partitions else ())]
        defined = [one for one in listed if isinstance(one, exp.ColumnDef)]
        names = self._habits.declared([column.this for column in defined])
        types = (
            column.kind.sql(self._habits.dialect) if column.kind else None for column in defined
        )
        return tuple(map(Column, names, types))

    def _alter(self, tree: exp.Alter) -> list[Effect]:
        name, actions = table_name(tree.this), tree.actions
        if actions and isinstance(actions[0], exp.AlterRename):
            return [Effect("rename", name, new_name=table_name(actions[0].this))]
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


def _meant(change: exp.Expr, target: exp.Expr) -> exp.Expr:
    """`UPDATE x ... FROM t AS x` and `DELETE x FROM t AS x` name their target by an alias."""
    name = table_name(target)
    holders = (change.args.get("from_"), change.args.get("this"))
    for holder in filter(None, holders) if len(name) == 1 else ():
        for table in holder.walk(prune=lambda node: isinstance(node, exp.Query)):
            is_other = isinstance(table, exp.Table) and table is not target
            if is_other and table.alias_or_name.lower() == name[0].lower():
                meant: exp.Expr = table
                return meant
    return target


def _option(holder: exp.Expr, name: str) -> str:
    options = (one for one in holder.find_all(exp.Property) if one.name.lower() == name)
    return next((one.text("value") for one in options), "")
