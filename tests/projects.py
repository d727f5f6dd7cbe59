"""Folders to scan and recover, and ways to look at them that do not go through Lineal."""

import re
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import psycopg

from lineal import Workspace

REPOSITORY = Path(__file__).parent.parent
EXAMPLE = REPOSITORY / "examples" / "shop"
WAREHOUSE = '[warehouse]\nurl = "duckdb:///shop.duckdb"\n'


class Folder:
    dialect = "duckdb"

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.database = root / "shop.duckdb"
        self.workspace = Workspace(root)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.workspace.close()

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def checked_out(self, root):
        """Its files as another machine has them. A `hold` keeps a step waiting here alone."""
        return shutil.copytree(self.root, root, ignore=shutil.ignore_patterns(".lineal", "hold"))

    def sql(self, text):
        with duckdb.connect(self.database) as connection:
            return connection.execute(text).fetchall()

    def contents(self):
        """Every table's and view's columns and rows."""
        with duckdb.connect(self.database, read_only=True) as connection:
            names = connection.sql("select table_schema, table_name from information_schema.tables")
            found = {}
            for parts in names.fetchall():
                name = ".".join('"' + part.replace('"', '""') + '"' for part in parts)
                table = connection.sql(f"from {name}")
                rows = connection.sql(f"select columns(*)::varchar from {name}").fetchall()
                types = list(map(str, table.types))
                found[".".join(parts)] = table.columns, types, sorted(rows, key=repr)
            return found

    def recover(self, *assets, **options):
        plan = self.workspace.recover(*assets, **options)
        self.workspace.approve(plan)
        return self.workspace.run(plan)

    def fuzz(self, **options):
        plan = self.workspace.fuzz(**options)
        self.workspace.approve(plan, afresh=True)
        run = self.workspace.run(plan)
        assert run.status == "succeeded", [step for step in run.steps if step.status == "failed"]
        return run.campaign

    def files(self):
        """The bytes of every file that is not Lineal's own."""
        paths = (path for path in self.root.rglob("*") if ".lineal" not in path.parts)
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def feeds(self):
        graph = self.workspace.export()
        names = {asset.id: asset.name for asset in graph.assets}
        return {(names[e.source], names[e.target]) for e in graph.edges if e.kind == "feeds"}

    def column_lineage(self):
        """The direct and the indirect sources of each column, or of a whole table, in lower case."""
        graph = self.workspace.export()
        names = {asset.id: asset.name for asset in graph.assets}
        found = {"direct": {}, "indirect": {}}
        for edge in graph.column_edges:
            target = ".".join(filter(None, (names[edge.target], edge.target_column))).lower()
            source = f"{names[edge.source]}.{edge.source_column}".lower()
            found[edge.kind].setdefault(target, set()).add(source)
        return found["direct"], found["indirect"]

    def wait_until_free(self):
        """A killed runner's child takes a moment to notice."""
        for _ in range(200):
            try:
                return self.sql("select 1")
            except duckdb.IOException:
                time.sleep(0.05)
        raise AssertionError("the runner's child still has the database open")

    @contextmanager
    def locked(self, read_only=False):
        """Another process has the database open."""
        code = (
            f"import duckdb; held = duckdb.connect({str(self.database)!r}, read_only={read_only});"
            "print(flush=True); input()"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
            process.stdout.readline()
            try:
                yield
            finally:
                process.kill()


class PostgresFolder(Folder):
    """The same folder over PostgreSQL. What a test writes in DuckDB's shorthand is spelled out."""

    dialect = "postgres"

    def __init__(self, root, url):
        super().__init__(root)
        self.url = url

    def write(self, files):
        super().write({name: self._own(name, text) for name, text in files.items()})

    def _own(self, name, text):
        if isinstance(text, bytes):
            return text
        text = text.replace("duckdb:///shop.duckdb", self.url)
        return spelled_out(text) if name.endswith((".sql", ".toml")) else text

    def sql(self, text):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(spelled_out(text))
            while cursor.nextset():
                pass
            return cursor.fetchall() if cursor.description else []

    change = sql

    def contents(self):
        listed = self.sql(
            "select table_schema, table_name, array_agg(column_name::text order by ordinal_position), "
            "array_agg(data_type::text order by ordinal_position) from information_schema.columns "
            "where table_schema !~ '^(pg_|information_schema)' group by 1, 2"
        )
        return {
            f"{schema}.{name}".replace("public.", "main."): (
                columns,
                types,
                self.sql(
                    f"select row(t.*)::text from {quoted(schema)}.{quoted(name)} t order by 1"
                ),
            )
            for schema, name, columns, types in listed
        }


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def spelled_out(sql):
    for short, long in (
        (r"create or replace table ([\w.]+)", r"drop table if exists \1 cascade; create table \1"),
        (r"(^|\bas |\")from ", r"\1select * from "),
        (r"\brange\((\d+)\)", r"range(0, \1)"),
        (r"\brange\((\d+), (\d+)\)", r"generate_series(\1, \2 - 1) as range"),
        (r"\b(drop table [\w.]+|drop column \w+)(?=;|$)", r"\1 cascade"),
    ):
        sql = re.sub(short, long, sql)
    return sql


class DbtProject(Folder):
    def __init__(self, root, program):
        super().__init__(root)
        self.program = program
        self.python = str(Path(program).with_name("python"))

    def dbt(self, *words):
        done = subprocess.run([self.program, *words], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def change(self, sql):
        """Run statements with the project's own DuckDB."""
        run_with(self.python, self.database, sql)


class PostgresProject(PostgresFolder):
    dbt = DbtProject.dbt

    def __init__(self, root, url, program):
        super().__init__(root, url)
        self.program = program

    def _own(self, name, text):
        return text


def run_with(python, database, sql):
    code = "import duckdb, sys; print(duckdb.connect(sys.argv[1]).execute(sys.argv[2]).fetchall())"
    done = subprocess.run([python, "-c", code, database, sql], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def short(name):
    return name.rpartition(".")[2]


def fault_of(campaign, kind, place):
    """`place` is a table's last name, with a column for a fault that has one."""
    (found,) = (
        one
        for one in campaign.faults
        if one.fault.kind == kind
        and ".".join(filter(None, [short(one.fault.asset), one.fault.column])) == place
    )
    return found


def statuses(run):
    return {short(step.asset): step.status for step in run.steps}


def step_of(plan_or_run, name):
    return next(s for s in (*plan_or_run.steps, *plan_or_run.kept) if short(s.asset or "") == name)
