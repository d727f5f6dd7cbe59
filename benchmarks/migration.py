"""Time `lineal migrate` on made-up estates of jobs: benchmarks/migration.py [ASSETS ...]."""

import random
import sys
import tempfile
from pathlib import Path

from timing import LINEAL, measured

from lineal.model.assets import Asset, Edge, Failure, Origin
from lineal.model.fragments import Fragment, ScannedSource, SourceSpec
from lineal.model.names import Ref
from lineal.store.database import Store
from lineal.store.fragments import replace_fragments

COMMANDS = (("export",), ("migrate",), ("migrate", "--json"), ("migrate", "-o", "lineage.parquet"))


def estate(size):
    """Jobs of five notebooks, of which each makes a table from two recent ones."""
    chance, assets, edges = random.Random(0), [], []

    def add(name, kind, **fields):
        ref = Ref("", tuple(name.split("."))) if kind == "table" else Ref(kind, (name,), True)
        assets.append(Asset(ref, name, kind, **fields))
        return ref.id

    tables = [add(f"raw.t{n}", "table") for n in range(size // 20)]
    clusters = [add(f"cluster{n}", "cluster") for n in range(5)]
    while (n := len(assets)) < size:
        job, earlier = add(f"job{n}", "job", owners=(f"team{n % 31}@example.com",)), []
        for step in range(5):
            file = f"etl/job{n}/step{step}.py"
            failures = (Failure("dbfs_mount", "It reads a mount.", Origin(file, 3)),) * (step % 2)
            notebook = add(file, "notebook", origin=Origin(file), failures=failures)
            task, made = add(f"job{n}/step{step}", "task"), add(f"mart.t{len(tables)}", "table")
            # One in ten merges, and so is in a cycle with its table.
            for read in chance.sample(tables[-3000:], 2) + [made] * (chance.random() < 0.1):
                edges += [Edge(read, notebook, "reads"), Edge(read, made, "feeds", notebook)]
            edges += [Edge(notebook, made, "writes"), Edge(task, job, "uses")]
            edges += (Edge(used, task, "uses") for used in (notebook, clusters[n % 5], *earlier))
            tables.append(made)
            earlier = [task]
    return Fragment(tuple(assets), tuple(edges))


def main(sizes):
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, ".lineal").mkdir()
            store, fragment = Store(Path(folder, ".lineal", "store.sqlite")), estate(size)
            with store.writing() as connection:
                source = ScannedSource(SourceSpec("sql", "made up"), "", discovered=False)
                replace_fragments(connection, [(source, fragment)])
            store.close()
            print(f"{len(fragment.assets):,} assets, {len(fragment.edges):,} edges")
            del fragment
            for words in COMMANDS:
                _, seconds, megabytes = measured(folder, LINEAL, *words)
                print(f"  {' '.join(words):<30} {seconds:6.1f} s {megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [5_000, 50_000])
