"""Layouts with given layers, and with the shape of a screen."""

from itertools import combinations

import pytest

from lineal.explore.views.placing import placement
from lineal.graph.sheets import screenful


def test_given_layers_are_kept_with_one_x_each_across_parts_and_lone_boxes():
    layers = {"a": 1, "b": 2, "c": 2, "d": 7, "e": 7, "lone": 2, "f": 1}
    sizes = {id: (100 + 10 * at, 40) for at, id in enumerate(layers)}
    links = [("a", "b"), ("c", "d"), ("f", "e"), ("d", "e"), ("e", "f")]
    placed = placement(sizes, links, layers)
    assert {place.id: place.layer for place in placed.places} == layers
    lefts = sorted({(place.layer, place.x) for place in placed.places})
    assert [layer for layer, _ in lefts] == [1, 2, 7]
    for a, b in combinations(sorted(placed.places, key=lambda place: place.layer), 2):
        assert abs(a.y - b.y) >= 40 if a.layer == b.layer else b.x - a.x - sizes[a.id][0] >= 68
    assert [(route.source, route.target) for route in placed.routes] == sorted(links)


def test_layers_are_worked_out_unless_every_box_has_one():
    placed = placement(dict.fromkeys("ab", (100, 40)), [("a", "b")], {"a": 5, "b": None})
    assert [(place.layer, place.x) for place in placed.places] == [(0, 0), (1, 168)]


@pytest.mark.parametrize("count", [60, 300, 3000])
def test_a_tall_graph_gets_a_screens_shape_and_still_flows_to_the_right(count):
    edges = [(f"{a}{n}", f"{b}{n}") for n in range(count) for a, b in ("ab", "bc")]
    edges += [("hub", f"b{n}") for n in range(count)]
    sizes = dict.fromkeys((id for edge in edges for id in edge), (150, 28))
    centres, _ = screenful(sizes, edges)
    xs, ys = zip(*centres.values(), strict=True)
    assert 1.1 < (max(xs) - min(xs)) / (max(ys) - min(ys)) < 2.4
    assert all(centres[a][0] + 150 < centres[b][0] for a, b in edges)
    assert len({(x // 150, y // 28) for x, y in centres.values()}) == len(sizes)


def test_a_chain_of_cards_of_any_height_has_its_titles_level():
    sizes = {"a": (100, 60), "b": (100, 300), "c": (100, 140)}
    placed = placement(sizes, [("a", "b"), ("b", "c")], {})
    assert [place.y for place in placed.places] == [0, 0, 0]
    assert {y for route in placed.routes for _, y in route.points} == {18}
