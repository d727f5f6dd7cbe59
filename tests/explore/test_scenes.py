"""The cards around an asset: what is drawn, what is folded, and what each move adds."""

import random
from itertools import pairwise

import pytest
from graphs import ODD, SHOP, store, table

from lineal import Workspace
from lineal.model.assets import Column, ColumnEdge, Edge
from lineal.model.views import Move
from lineal.store import graph as reading
from lineal.workspace.views import GraphViews


def views_of(root, pairs, others=(), edges=(), column_edges=()):
    names = {name for pair in pairs for name in pair} - {asset.name for asset in others}
    feeds = [Edge(f"x:{a}", f"x:{b}") for a, b in pairs]
    store(root, [*map(table, sorted(names)), *others], [*feeds, *edges], column_edges)
    return GraphViews(root)


def names(scene, round=None):
    return [card.name for card in scene.cards if round in (None, card.round)]


def linked(scene):
    name = {card.id: card.name for card in scene.cards}
    return {(name[link.source], name[link.target]): link for link in scene.links}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    files = SHOP | {
        "define.sql": "create table raw.orders (id int, customer_id int, amount int, tip int, status text)",
        "report.sql": "select total from mart.revenue",
    }
    for name, text in files.items():
        (root / name).write_text(text)
    with Workspace(root) as workspace:
        workspace.scan()
    with GraphViews(root) as views:
        yield views


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    pairs = [("hub", f"child{n:03}") for n in range(400)] + [("source", "hub")]
    with views_of(tmp_path_factory.mktemp("hub"), pairs) as views:
        yield views


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    edges = [
        Edge("x:a", "x:copy", "reads"),
        Edge("x:copy", "x:b", "writes"),
        Edge("x:a", "x:b", via="x:copy"),
        Edge("x:load", "x:a", "writes"),
        Edge("x:b", "x:mail", "reads"),
        Edge("x:copy", "x:nightly", "uses"),
    ]
    code = [table(name, "job") for name in ("copy", "load", "mail", "nightly")]
    root = tmp_path_factory.mktemp("jobs")
    with views_of(root, [], [table("a"), table("b"), *code], edges) as views:
        yield views


def test_a_file_that_defines_a_table_is_no_card_and_one_that_only_reads_is(shop):
    scene = shop.neighbourhood("stg.orders", None, [])
    assert set(linked(scene)) == {
        ("raw.orders", "stg.orders"),
        ("raw.orders", "mart.revenue"),
        ("stg.orders", "mart.revenue"),
        ("mart.revenue", "weekly"),
        ("mart.revenue", "report.sql"),
    }
    assert {link.via for link in scene.links} == {None}
    assert {c.name: c.more_up for c in scene.cards if c.more_up or c.more_down} == {
        "mart.revenue": 1
    }


def test_a_job_that_carries_data_is_the_via_of_a_link(jobs):
    scene = jobs.neighbourhood("a", None, [])
    assert {pair: (link.kind, link.via) for pair, link in linked(scene).items()} == {
        ("load", "a"): ("writes", None),
        ("a", "b"): ("feeds", "copy"),
        ("b", "mail"): ("reads", None),
    }


def test_a_job_that_is_asked_for_has_its_reads_and_writes(jobs):
    assert set(names(jobs.neighbourhood("copy", 1, []))) == {"copy", "a", "b", "nightly"}
    scene = jobs.neighbourhood("a", 1, [Move("asset", "copy")])
    assert (scene.cards[-1].anchor, scene.cards[-1].side) == ("x:a", "down")
    assert {("a", "copy"), ("copy", "b")} < set(linked(scene))


def test_every_view_draws_by_the_same_rule(jobs):
    atlas = jobs.atlas()
    assert (atlas.names, atlas.carriers) == (["a", "b", "load", "mail", "nightly"], 1)
    assert [one.name for one in jobs.way("load", "mail").assets] == ["load", "a", "b", "mail"]
    assert [one.name for one in jobs.neighbours("a", "down", "", 9, 0)[0]] == ["b"]
    assert [(one.name, one.children) for one in jobs.overview().hubs] == [("a", 1), ("b", 1)]
    assert (jobs.inspect("b").parents, jobs.inspect("b").children) == (1, 1)


@pytest.mark.parametrize(
    ("start", "end", "direction", "expected"),
    [
        ("raw.customers", "weekly", "down", ["raw.customers", "mart.revenue", "weekly"]),
        ("weekly", "raw.orders", "up", ["weekly", "mart.revenue", "raw.orders"]),
        ("raw.customers", "raw.orders", "mixed", ["raw.customers", "mart.revenue", "raw.orders"]),
        ("raw.stock", "stock.sql", "down", ["raw.stock", "stock.sql"]),
        ("raw.stock", "weekly", "none", []),
    ],
)
def test_a_way_goes_down_or_else_up_or_else_any_way(shop, start, end, direction, expected):
    way = shop.way(start, end)
    assert (way.direction, [one.name for one in way.assets]) == (direction, expected)


def test_a_hub_shows_six_and_decodes_no_more(hub, monkeypatch):
    decoded, decode = [], reading.decode_asset
    monkeypatch.setattr(reading, "decode_asset", lambda text: decoded.append(text) or decode(text))
    scene = hub.neighbourhood("x:hub", 2, [])
    assert (len(scene.cards), scene.cards[0].more_down) == (8, 394)
    assert len(set(decoded)) == 8


@pytest.mark.parametrize(
    ("children", "counts"), [(8, [8, 0]), (9, [6, 3]), (20, [6, 14]), (21, [6, 10])]
)
def test_unfolding_takes_ten_or_the_last_few(tmp_path, children, counts):
    with views_of(tmp_path, [("hub", f"c{n}") for n in range(children)]) as views:
        scene = views.neighbourhood("hub", 2, [Move("down", "x:hub")])
    assert [len(names(scene, 0)) - 1, len(names(scene, 1))] == counts


def test_nothing_is_added_to_three_hundred_cards(hub):
    scene = hub.neighbourhood("hub", 2, [Move("down", "x:hub")] * 35 + [Move("asset", "child399")])
    assert (len(scene.cards), scene.is_full, scene.cards[0].more_down) == (300, True, 102)


def test_the_first_cards_are_few_and_shared_among_the_branches(tmp_path):
    pairs = [("top", f"{n}") for n in range(8)]
    pairs += [(f"{n}", f"{n}-{m}") for n in range(8) for m in range(8)]
    with views_of(tmp_path, pairs) as views:
        scene = views.neighbourhood("top", 2, [])
    assert len(scene.cards) < 40
    assert {card.more_down for card in scene.cards[1:9]} == {4, 5}


def test_a_move_that_names_what_is_gone_or_not_shown_adds_nothing(shop):
    moves = [
        Move("down", "gone"),
        Move("asset", "gone"),
        Move("down", "raw.stock"),
        Move("column", "raw.orders", "gone"),
    ]
    assert shop.neighbourhood("raw.orders", 1, moves) == shop.neighbourhood("raw.orders", 1, [])


@pytest.mark.parametrize("seed", range(5))
def test_moves_keep_earlier_cards_and_counts_are_exact(tmp_path, seed):
    chance = random.Random(seed)
    every = [*ODD[:-1], *(f"t{n}" for n in range(60))]
    pairs = {
        (chance.choice(every[: chance.choice((4, 70))]), chance.choice(every)) for _ in range(170)
    }
    ids = {(f"x:{a}", f"x:{b}") for a, b in pairs}
    focus, moves = min(ids)[0], []
    with views_of(tmp_path, sorted(pairs)) as views:
        scenes = [views.neighbourhood(focus, 1, moves)]
        for kind in chance.choices(("up", "down", "asset", "column"), k=8):
            pool = (
                [b for _, b in sorted(ids)] if kind == "asset" else [c.id for c in scenes[-1].cards]
            )
            moves.append(Move(kind, chance.choice(pool), "id"))
            scenes.append(views.neighbourhood(focus, 1, moves))
    for round, (before, scene) in enumerate(pairwise(scenes), 1):
        old, new = (
            [(c.id, c.round, c.anchor, c.side) for c in one.cards] for one in (before, scene)
        )
        assert new[: len(old)] == old
        assert {card.round for card in scene.cards[len(old) :]} <= {round}
        shown = [card.id for card in scene.cards]
        assert sorted((k.source, k.target) for k in scene.links) == sorted(
            (a, b) for a, b in ids if a in shown and b in shown
        )
        for at, card in enumerate(scene.cards):
            assert card.more_up == sum(b == card.id and a not in shown for a, b in ids)
            assert card.more_down == sum(a == card.id and b not in shown for a, b in ids)
            if card.anchor:
                assert card.anchor in shown[:at]
                assert (card.anchor, card.id)[:: 1 if card.side == "down" else -1] in ids


def test_a_column_brings_its_path_and_lights_only_its_own_columns(shop):
    scene = shop.neighbourhood("stg.orders.amount", 0, [Move("column", "stg.orders", "AMOUNT")])
    name, trail = {card.id: card.name for card in scene.cards}, scene.trail
    assert (scene.column, trail.column, trail.total, trail.hidden) == ("amount", "amount", 4, 0)
    assert {name[id]: columns for id, columns in trail.columns.items()} == {
        "stg.orders": ["amount"],
        "raw.orders": ["amount", "status"],
        "mart.revenue": ["total"],
        "weekly": [],
        "report.sql": [],
    }
    assert ("amount", "total", "direct") in {
        (h.source_column, h.target_column, h.kind) for h in trail.hops
    }
    later = [Move("column", "stg.orders", "amount"), Move("up", "mart.revenue")]
    assert shop.neighbourhood("stg.orders", 0, later).trail is None


def test_a_columns_path_through_a_hub_is_folded_and_says_so(hub):
    trail = hub.neighbourhood("source", 0, [Move("column", "source", "id")]).trail
    assert (len(trail.assets), trail.total, trail.hidden) == (8, 401, 394)


def test_a_card_has_the_columns_that_only_edges_name_in_one_spelling(tmp_path):
    listed = table("a", columns=(Column("ID", "int"),), partial=True)
    flows = [ColumnEdge("x:a", "id", "x:b", "key"), ColumnEdge("x:a", "extra", "x:b", "KEY")]
    with views_of(tmp_path, [("a", "b")], [listed], column_edges=flows) as views:
        scene = views.neighbourhood("a", 1, [Move("column", "a", "id")])
    first, second = ([column.name for column in card.columns] for card in scene.cards)
    assert (first, len(second)) == (["ID", "extra"], 1)
    assert scene.trail.columns == {"x:a": ["ID"], "x:b": second}


def test_a_subgraph_keeps_the_order_given_and_names_strangers(shop, hub):
    scene = shop.subgraph(["mart.revenue", "nobody", "raw.orders"], ("raw.orders", "tip"))
    assert (names(scene), scene.unknown) == (["mart.revenue", "raw.orders"], ["nobody"])
    assert [(hop.source_column, hop.target_column) for hop in scene.trail.hops] == [
        ("tip", "total")
    ]
    many = hub.subgraph([f"x:child{n:03}" for n in reversed(range(400))], None)
    assert (many.is_full, names(many)[0], names(many)[-1]) == (True, "child399", "child100")
