"""What Cypher sees, and what its answers look like."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import pairwise

import pytest
from graphs import ODD, SHOP, table
from projects import REPOSITORY, Folder

from lineal import InputError
from lineal.explore.cypher import answering, copies
from lineal.model.answers import Graph
from lineal.model.assets import Column, ColumnEdge, Edge
from lineal.model.history import Assertion, RecordedRun, Use
from lineal.model.labels import TABLES

PAGE = (REPOSITORY / "docs" / "cypher.md").read_text()
ANSWERS = {
    "Everything downstream, with its distance": [
        ("mart.revenue", 1),
        ("stg.orders", 1),
        ("weekly", 2),
    ],
    "Whom to tell": [("finance", ["mart.revenue", "weekly"])],
    "The sources of a dashboard": [("raw.customers",), ("raw.orders",)],
    "Every way from one asset to another": [
        (["raw.orders", "mart.revenue"],),
        (["raw.orders", "stg.orders", "mart.revenue"],),
    ],
    "Tables that nothing reads": [("mart.stock",)],
    "Assets with no owner, by how much rests on them": [
        ("raw.orders", 3),
        ("stg.orders", 2),
        ("raw.stock", 1),
    ],
    "Where a tagged table's values end up": [("email", "mart.revenue", "contact")],
    "The tables whose rows a column decides": [("mart.revenue",), ("stg.orders",)],
    "Failed runs since a time, and what they put at risk": [
        ("stage", "disk full", "stg.orders", 2)
    ],
    "When each table was last written": [("stg.orders", "2026-02-02T00:05:00+00:00")],
}


@dataclass
class Held:
    """A graph and its runs, which can be queried."""

    home: object
    whole: Graph
    history: list

    def revision(self):
        return "1"

    runs_revision = revision

    def graph(self, *, with_columns):
        return self.whole

    def runs(self):
        return self.history

    def copied(self):
        self.home.mkdir(exist_ok=True)
        copies.build(self.home, self, frozenset({"columns", "runs"}))
        return self

    def ask(self, cypher, seconds=None, **parameters):
        query = answering.Query.of(cypher, parameters, None, seconds)
        return answering.answer(query, lambda: nullcontext(self), self.home)

    def rows(self, cypher, **parameters):
        return list(self.ask(cypher, **parameters).rows)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Folder(tmp_path_factory.mktemp("shop")) as folder:
        folder.write(SHOP)
        folder.workspace.scan()
        graph = folder.workspace.export()
    staged = (Use(next(a.id for a in graph.assets if a.name == "stg.orders"), "stg.orders"),)
    runs = [
        RecordedRun(
            day,
            None,
            "stage",
            status,
            f"2026-{day}T00:00:00+00:00",
            f"2026-{day}T00:05:00+00:00",
            outputs=staged,
            error=error,
        )
        for day, status, error in [
            ("01-31", "failed", "old"),
            ("02-01", "complete", None),
            ("02-02", "complete", None),
            ("03-02", "failed", "disk full"),
        ]
    ]
    return Held(folder.root / "copy", graph, runs).copied()


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Odd names; a chain of 50 with two cycles in it; and a ladder with 2^40 ways up."""
    names = (*ODD, "")
    columns = tuple(Column(name, name) for name in names)
    assets = [table(name, owners=(name,), tags=names, columns=columns) for name in names]
    assets += [table(f"c{n}") for n in range(50)] + [table(f"l{n}") for n in range(41)]
    assets += [table("job", "job"), table("wide", columns=(Column("Id"), Column("Id")))]
    edges = [Edge(f"x:c{a}", f"x:c{b}") for a, b in (*pairwise(range(50)), (3, 3), (9, 7))]
    edges += [Edge(f"x:l{n}", f"x:l{n + 1}", "feeds", via) for n in range(40) for via in "ab"]
    edges.append(Edge("x:job", "x:wide", "writes"))
    flows = (
        ColumnEdge("x:c0", "n", "x:wide", "ID", "direct", "n + 1"),
        ColumnEdge("x:c0", "flag", "x:wide", None, "indirect"),
    )
    checked = (Assertion("unique", "id", True), Assertion("fresh", None, False))
    big = Use("x:wide", "wide", str(2**64 - 1), 2**63 - 1, 2**70, "overwrite", checked)
    runs = [
        RecordedRun(
            "r",
            "x:job",
            "job",
            "complete",
            "2026-01-01T02:00:00.000001+02:00",
            None,
            outputs=(big,),
            commit_seq=2**53 + 1,
        ),
        RecordedRun(
            "r", "x:gone", "gone", "running", "2026-01-02T00:00:00Z", None, parent="nowhere"
        ),
        RecordedRun(
            "r#2",
            None,
            "ana",
            "failed",
            "2026-01-03T00:00:00Z",
            None,
            (Use("x:old", "old"),),
            parent="r",
        ),
    ]
    held = Held(tmp_path_factory.mktemp("odd"), Graph(tuple(assets), tuple(edges), flows, ()), runs)
    return held.copied()


def test_each_recipe_in_the_docs_gives_its_answer(shop):
    recipes = dict(re.findall(r"### ([^\n]*)\n\n```cypher\n(.*?)```", PAGE, re.S))
    assert len(recipes) == PAGE.count("```cypher")
    with ThreadPoolExecutor(2) as pool:
        assert dict(zip(recipes, pool.map(shop.rows, recipes.values()), strict=True)) == ANSWERS


def test_the_docs_list_every_label_relationship_and_property():
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*)", PAGE, re.M))
    for name, one in TABLES.items():
        assert set(one.properties) - {"id", "source", "target"} <= set(
            re.findall(r"`(\w+)`", rows[name])
        )


def test_odd_names_are_loaded_and_matched_exactly(odd):
    names = [*ODD, ""]
    rows = odd.rows(
        "MATCH (o:Owner)-[:OWNS]->(a:Asset)-[:HAS_COLUMN]->(c:Column) WHERE a.name IN $names "
        "AND c.name = a.name RETURN a.id, o.name, c.type, a.tags",
        names=names,
    )
    assert sorted(rows) == [(f"x:{name}", name, name, names) for name in sorted(names)]


def test_a_star_goes_past_thirty_hops_and_round_no_cycle_twice(odd):
    start = "MATCH (:Asset {name: 'c0'})"
    stars = [
        "-[:FEEDS*]->",
        "-[:FEEDS* SHORTEST]->",
        "-[r*45..]->",
        "-[:FEEDS*..$n]->",
        "-[:FEEDS*2]->",
    ]
    query = " UNION ALL ".join(f"{start}{star}(b) RETURN count(DISTINCT b) AS n" for star in stars)
    result = odd.ask(query, n=40)
    # The self-edge at c3 adds one hop, so 45 hops reach c44. The other cycle would reuse an edge.
    assert sorted(result.rows) == [(1,), (6,), (40,), (49,), (49,)]
    assert result.warnings == ()


def test_a_star_with_no_arrow_says_where_it_stops(odd):
    result = odd.ask("MATCH (:Asset {name: 'job'})-[:WRITES*]-(b) RETURN b.name")
    assert result.rows == (("wide",),)
    assert re.match(r"A \* with no arrow stops at \d+ hops", result.warnings[0])


def test_a_star_that_runs_out_of_time_suggests_shortest(odd):
    with pytest.raises(InputError, match=r"(?s)time limit of 0\.1 s.*SHORTEST"):
        odd.ask("MATCH (:Asset {name: 'l0'})-[:FEEDS*]->(b) RETURN count(b)", seconds=0.1)


def test_a_query_cannot_take_all_the_memory(odd):
    with pytest.raises(InputError, match="memory limit of 4 GiB"):
        odd.ask("RETURN size(range(1, 2000000000))")


def test_columns_that_only_an_edge_names_are_there_and_join_whatever_their_case(odd):
    rows = odd.rows(
        "MATCH (:Asset {name: 'c0'})-[:HAS_COLUMN]->(c:Column)-[r]->(d) "
        "RETURN c.name, c.position, type(r), r.kind, r.expression, d.id ORDER BY c.name"
    )
    assert rows == [
        ("flag", None, "SHAPES", "indirect", None, "x:wide"),
        ("n", None, "FLOWS", "direct", "n + 1", "x:wide#Id"),
    ]


def test_runs_keep_their_numbers_and_outlive_their_assets(odd):
    rows = odd.rows(
        "MATCH (r:Run)-[e]->(b) RETURN r, e, label(b), b.id ORDER BY r.started, type(e)"
    )
    assert [(run["run_id"], edge["type"], label, id) for run, edge, label, id in rows] == [
        ("r", "OUTPUT", "Asset", "x:wide"),
        ("r", "RUN_OF", "Asset", "x:job"),
        ("r", "RUN_OF", "FormerAsset", "x:gone"),
        ("r#2", "INPUT", "FormerAsset", "x:old"),
        ("r#2", "PART_OF", "Run", "run:r"),
    ]
    run, output = rows[0][:2]
    assert (run["started"], run["commit_seq"]) == ("2026-01-01T00:00:00.000001+00:00", 2**53 + 1)
    assert output == {
        "type": "OUTPUT",
        "source": "run:r",
        "target": "x:wide",
        "change": "overwrite",
        "snapshot": "18446744073709551615",
        "rows": 2**63 - 1,
        "bytes": None,
        "passed": ["unique(id)"],
        "failed": ["fresh"],
    }


def test_a_path_is_nodes_and_relationships_with_only_their_own_properties(odd):
    ((path,),) = odd.rows("MATCH p = ({id: 'x:end'})<-[*1]-() RETURN p")
    asset, owner = path["nodes"]
    assert (asset["label"], asset["id"], asset["kind"]) == ("Asset", "x:end", "table")
    assert owner == {"label": "Owner", "id": "owner:end", "name": "end"}
    assert path["relationships"] == [{"type": "OWNS", "source": "owner:end", "target": "x:end"}]


def test_values_are_json_and_columns_are_called_what_was_typed(odd):
    items = {
        "labels(a)": ["Asset"],
        "labels(a)[0]": "Asset",
        "a.name != 'x'": True,
        "toString(1)": "1",
        "$n * $n": 10_000,
        "$big": 2**64 - 1,
        "0.0 / 0.0": None,
        "interval('2 minutes')": 120.0,
        "date('2026-01-31')": "2026-01-31",
        "size(toString(gen_random_uuid()))": 36,
        "sum(2)": 2,
        "count(*)": 1,
    }
    result = odd.ask(
        f"MATCH (a:Asset {{name: 'job'}}) RETURN {', '.join(items)};", n=100, big=2**64 - 1
    )
    assert dict(zip(result.columns, *result.rows, strict=True)) == items


def test_forbidden_words_are_fine_as_text_and_as_names(odd):
    result = odd.ask(
        """// LOAD FROM 'x'; COPY
        MATCH (load:Asset {name: 'job'}) /* CALL x(); **/ WITH load, 1 AS call, {copy: 2, set: 3} AS m
        WHERE call IN ([1]) AND load.name <> "it's; DELETE"
        RETURN load.name AS delete, m.copy AS set, m.set AS `load from`, call AS column, $load AS table
        ORDER BY set , column""",
        load="COPY x TO 'y'",
    )
    assert result.columns == ("delete", "set", "load from", "column", "table")
    assert result.rows == (("job", 2, 3, 1, "COPY x TO 'y'"),)


@pytest.mark.parametrize(
    ("cypher", "said"),
    [
        (
            "MATCH (c:Column)\nRETURN c.name ORDR BY 1",
            r"at line 2\.\n  RETURN c.name ORDR BY 1\n {16}\^",
        ),
        ("MATCH p = shortestPath((a)-[*]->(b)) RETURN p", r"\* SHORTEST"),
        ("MATCH p = (a)-[*1]->(b) RETURN [n IN nodes(p) | n.name]", "list_transform"),
        ("MATCH (a:Assets) RETURN a", r"Did you mean Asset\?"),
        (
            "MATCH (r:Run) RETURN r.state",
            "r has no property state.\nRun has: id, run_id, actor, status",
        ),
        ("MATCH (a:Asset) DETACH DELETE a", "cannot change the graph"),
    ],
)
def test_the_engines_errors_say_what_to_type(odd, cypher, said):
    with pytest.raises(InputError, match=said):
        odd.ask(cypher)
