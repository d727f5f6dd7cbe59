from hypothesis import given
from hypothesis import strategies as st

from lineal.graph.order import units
from lineal.graph.walk import downstream
from lineal.model.assets import Edge

NODES = st.sampled_from("abcdefg")


def ancestors(parents, node):
    found = {node}
    for _ in parents:
        found |= {up for one in found for up in parents.get(one, ()) if up in parents}
    return found


@given(st.dictionaries(NODES, st.sets(NODES, max_size=3)))
def test_units_are_the_cycles_with_parents_first(parents):
    place = {node: number for number, unit in enumerate(units(parents)) for node in unit}
    assert place.keys() == parents.keys()
    for node in parents:
        for up in ancestors(parents, node):
            in_cycle = node in ancestors(parents, up)
            assert place[up] == place[node] if in_cycle else place[up] < place[node]


def test_a_chain_deeper_than_pythons_stack_is_ordered():
    parents = {f"{n:05}": [f"{n + 1:05}"] for n in range(5000)}
    assert [unit[0] for unit in units(parents)] == sorted(parents, reverse=True)


def walk(start, edges, limit=None):
    return downstream([start], lambda ids: [e for e in edges if e.source in ids], limit)


JOB = [
    Edge("in", "job", "reads"),
    Edge("job", "out", "writes"),
    Edge("job", "other", "writes"),
    Edge("in", "out", "feeds"),
    Edge("commit", "job", "changed"),
]


def test_data_reaches_a_job_but_not_all_that_the_job_writes():
    assert walk("in", JOB).depth == {"in": 0, "job": 1, "out": 1}


def test_a_changed_job_reaches_all_that_it_writes():
    assert walk("job", JOB).depth == {"job": 0, "out": 1, "other": 1}


def test_a_commit_is_not_walked_through():
    assert walk("commit", JOB).depth == {"commit": 0}


def test_a_walk_says_when_its_limit_cut_it_short():
    chain = [Edge("a", "b"), Edge("b", "c"), Edge("c", "a")]
    assert walk("a", chain, 1).truncated
    assert not walk("a", chain, 2).truncated
