"""Time `lineal migrate` on a made-up estate of jobs."""

import random

from large_estate import store_fragment
from timing import compare, lineal

from lineal.model.assets import Asset, Edge, Failure, Origin
from lineal.model.fragments import Fragment
from lineal.model.names import Ref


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


def migration(folder, size):
    store_fragment(folder, estate(size))
    ours = {
        "`lineal migrate`": lineal("migrate", cwd=folder),
        "with `-o lineage.parquet`": lineal("migrate", "-o", "lineage.parquet", cwd=folder),
    }
    return compare(("`lineal export`", lineal("export", cwd=folder)), ours, rounds=3)
