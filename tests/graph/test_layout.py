from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st

from lineal.graph import layers
from lineal.graph.layout import Layout, lay_out

NODES = st.sampled_from("abcdefghij")
SIZES = st.dictionaries(NODES, st.tuples(st.integers(20, 200), st.integers(4, 90)), min_size=6)


def same_size(edges):
    return {node: (100, 40) for edge in edges for node in edge}


def overlap(a, b):
    """Whether two rectangles, each a corner and a size, share more than a border."""
    return all(a[n] < b[n] + b[n + 2] and b[n] < a[n] + a[n + 2] for n in (0, 1))


def touches(box, point):
    x, y = point[0] - box.x, point[1] - box.y
    return 0 <= x <= box.width and 0 <= y <= box.height and (x in (0, box.width) or y == 0)


@given(SIZES, st.lists(st.tuples(NODES, NODES), min_size=5, max_size=25))
def test_any_graph_is_drawn_whole_with_nothing_over_a_box(sizes, edges):
    layout = lay_out(sizes, edges)
    boxes = layout.boxes
    assert {id: (box.width, box.height) for id, box in boxes.items()} == sizes
    assert set(layout.routes) == {edge for edge in edges if set(edge) <= set(sizes)}
    assert not any(overlap(a, b) for a, b in combinations(boxes.values(), 2))
    for (source, target), route in layout.routes.items():
        assert (touches(boxes[source], route[0]), touches(boxes[target], route[-1])) == (True, True)
        for (x, y), (x2, y2) in pairwise(route):
            around = (min(x, x2), min(y, y2), abs(x - x2), abs(y - y2))
            assert not any(overlap(around, box) for box in boxes.values())
    corners = [(b.x + dx * b.width, b.y + dx * b.height) for b in boxes.values() for dx in (0, 1)]
    for x, y in corners + [point for route in layout.routes.values() for point in route]:
        assert (-1 < x < layout.width + 1, -1 < y < layout.height + 1) == (True, True)
    assert lay_out(dict(reversed(sizes.items())), edges[::-1]) == layout


def test_only_the_edge_that_closes_a_cycle_runs_backwards():
    edges = ["sa", "ab", "bc", "ca", "ct", "st"]
    routes = lay_out(same_size(edges), edges).routes
    assert [edge for edge, route in routes.items() if route[0][0] > route[-1][0]] == [("c", "a")]


def test_a_tangle_that_can_be_drawn_flat_has_no_crossing():
    # A zigzag between two layers, named so that neither name nor a walk gives its order.
    edges = [(a, b) if a.islower() else (b, a) for a, b in pairwise("dWaZeVbYcX")]
    boxes = lay_out(same_size(edges), edges).boxes
    heights = [(boxes[a].y, boxes[b].y) for a, b in edges]
    assert [(p, q) for p, q in combinations(heights, 2) if (p[0] - q[0]) * (p[1] - q[1]) < 0] == []


def test_a_chain_deeper_than_the_stack_is_one_straight_line():
    edges = list(pairwise(map(str, range(3000))))
    boxes = lay_out(same_size(edges), edges).boxes
    assert {(box.y, box.layer - int(id)) for id, box in boxes.items()} == {(0, 0)}


def test_a_hubs_long_edges_share_one_trunk():
    edges = [*pairwise(range(100)), *((0, n) for n in range(2, 100))]
    assert len(layers.layered(100, edges).layer) == 100 + 98


def test_with_too_many_waypoints_the_longest_edges_go_straight(monkeypatch):
    monkeypatch.setattr(layers, "_MOST_WAYPOINTS", 2)
    edges = [*pairwise("abcde"), "ac", "ae"]
    routes = lay_out(same_size(edges), edges).routes
    assert (len(routes["a", "c"]), len(routes["a", "e"])) == (4, 2)


def test_no_nodes_take_no_room():
    assert lay_out({}, []) == Layout({}, {}, 0, 0)
