"""Random estates, judged by plain searches that share nothing with the code under test."""

import random
from itertools import pairwise

import pytest
from graphs import store, table

from lineal.migrate import weights
from lineal.model.assets import Edge

FILES = ("notebook", "python_file", "sql_file")
COMPUTE = ("cluster", "cluster_policy", "warehouse", "init_script", "git_repo")


def estate(seed):
    """Kinds by id, and edges. Some callers borrow what their files read and write."""
    chance = random.Random(seed)
    groups = {
        "table": ("table",),
        "file": FILES,
        "task": ("task",),
        "job": ("job",),
        "compute": COMPUTE,
    }
    ids = {group: [f"x:{group}{n}" for n in range(chance.randint(1, 12))] for group in groups}
    kinds = {id: chance.choice(groups[group]) for group in groups for id in ids[group]}
    shapes = "table reads file, file writes table, table feeds table, file uses file, file uses task, task uses task, task uses job, job uses task, compute uses task, compute uses compute, job writes table"
    edges = set()
    for source, kind, target in map(str.split, shapes.split(", ")):
        for _ in range(chance.randint(0, chance.choice((1, 4, 10)))):
            edges.add((chance.choice(ids[source]), kind, chance.choice(ids[target])))
    for callee, kind, caller in sorted(edges):
        if kind == "uses" and kinds[caller] in FILES:
            edges |= {(a, k, caller) for a, k, b in edges if (k, b) == ("reads", callee)}
            edges |= {(caller, k, b) for a, k, b in edges if (k, a) == ("writes", callee)}
    return kinds, sorted(edges)


def reach(ids, pairs):
    """All that a way of one or more steps leads to, from each."""
    below = {id: {b for a, b in pairs if a == id} for id in ids}
    for middle in ids:
        for id in ids:
            if middle in below[id]:
                below[id] |= below[middle]
    return below


def needed(kinds, edges):
    """The pairs that the documentation says are ordered."""
    whole = reach(kinds, {(a, b) for a, _, b in edges})
    users = reach(kinds, {(a, b) for a, kind, b in edges if kind == "uses"})

    def is_borrowed(a, kind, b):
        code = b if kind == "reads" else a
        files = (
            f for f in kinds if kinds[f] in FILES and code in users[f] and f not in users[code]
        )
        return kind in ("reads", "writes") and any(
            ((a, kind, f) if kind == "reads" else (f, kind, b)) in edges for f in files
        )

    return {
        (a, b) for a, kind, b in edges if a != b and not (a in whole[b] and is_borrowed(a, kind, b))
    }


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_no_asset_comes_before_one_that_it_needs_outside_a_cycle(folder, monkeypatch, first):
    monkeypatch.setattr(weights, "_BLOCK", 7)
    cycles = 0
    for seed in range(first, first + 30):
        kinds, edges = estate(seed)
        assets = [table(id[2:], kind) for id, kind in kinds.items()]
        store(folder.root, assets, [Edge(a, b, kind) for a, kind, b in edges])
        found = folder.workspace.migrate()
        pairs = needed(kinds, edges)
        below, placed = reach(kinds, pairs), {one.id: one for one in found.assets}
        assert sorted(one.id for one in found.assets) == sorted(kinds), seed
        assert [one.wave for one in found.assets] == sorted(one.wave for one in found.assets), seed
        order = list(placed)
        for a, b in pairs:
            if a in below[b]:
                between = order[order.index(a) : order.index(b) + 1]
                assert placed[a].wave == placed[b].wave, seed
                assert all(id in below[a] and a in below[id] for id in between), seed
                cycles += 1
            else:
                assert order.index(a) < order.index(b), seed
                assert placed[a].wave < placed[b].wave, seed
            if kinds[a] not in COMPUTE:
                assert placed[a].island == placed[b].island, seed
        assert {id: one.waiting for id, one in placed.items()} == {
            id: len(below[id] - {id}) for id in kinds
        }, seed
        chain = [one.id for one in found.critical_chain]
        assert set(pairwise(chain)) <= pairs, seed
        last = max((one.wave for one in found.assets if not one.orphan), default=0)
        assert {placed[id].wave for id in chain} >= set(range(1, last + 1)), seed
        for id, one in placed.items():
            is_spare = all(placed[other].orphan for other in (id, *below[id]))
            assert is_spare == (one.wave > last), seed

        scope = {one.id for one in folder.workspace.migrate("table0").assets}
        assert below["x:table0"] <= scope, seed
        assert all(a in scope for a, b in pairs if b in scope), seed

        store(folder.root, assets[::-1], [Edge(a, b, kind) for a, kind, b in edges[::-1]])
        again = folder.workspace.migrate()
        assert (again.assets, again.critical_chain) == (found.assets, found.critical_chain), seed
    assert cycles > 30
