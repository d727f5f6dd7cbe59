"""What a selection holds, and that each format reads back as it."""

import csv
import html
import io
import json
import re
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from graphs import ODD, SHOP, store, table
from projects import REPOSITORY, Folder

from lineal import InputError, Workspace
from lineal.explore.exports import FORMATS
from lineal.model.assets import Column, ColumnEdge, Edge

# As a picture shows them, and as XML holds them.
SHOWN = {
    name.replace("\n", r"\n").replace("\r", r"\r").replace("\x07", r"\x07").replace("\0", r"\x00")
    for name in ODD
}
HELD = [name.replace("\x07", r"\x07").replace("\0", r"\x00") for name in ODD]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Folder(tmp_path_factory.mktemp("shop")) as folder:
        folder.write(SHOP)
        folder.workspace.scan()
        yield folder


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Each odd name feeds `hub`, and has a column of its own name."""
    root = tmp_path_factory.mktemp("odd")
    assets = [table(name, tags=ODD, columns=(Column(name),)) for name in ODD]
    edges = [Edge(f"x:{name}", "x:hub") for name in ODD]
    flows = [ColumnEdge(f"x:{name}", name, "x:hub", None, "indirect", "-1") for name in ODD]
    store(root, [*assets, table("hub"), table("lone", owners=("@ana",))], edges, flows)
    with Workspace(root) as workspace:
        yield workspace


def arrows(workspace, *assets):
    text = workspace.export_as("dot", *assets).decode()
    return {
        a + arrow + b
        for a, arrow, b in re.findall(r'"(?:\w+:)?([^"]*)" (->) "(?:\w+:)?([^"]*)"', text)
    }


@pytest.mark.parametrize(
    ("assets", "options", "names"),
    [
        (["stg.orders"], {}, "build.sql mart.revenue raw.orders stg.orders weekly"),
        (["stg.orders"], {"upstream": True}, "build.sql raw.orders stg.orders"),
        (["stg.orders"], {"downstream": True, "depth": 1}, "build.sql mart.revenue stg.orders"),
        (["raw.*"], {"depth": 0}, "raw.customers raw.orders raw.stock"),
        (["raw.stock", "mart.stock"], {"depth": 0}, "mart.stock raw.stock stock.sql"),
        (
            ["revenue.contact"],
            {"upstream": True},
            "build.sql mart.revenue raw.customers raw.orders stg.orders",
        ),
    ],
)
def test_a_selection_is_the_lineage_asked_for_and_names_nothing_outside_it(
    shop, assets, options, names
):
    graph = shop.workspace.export(*assets, **options)
    assert sorted(asset.name for asset in graph.assets) == names.split()
    named = {id for edge in graph.edges for id in (edge.source, edge.target, edge.via) if id}
    assert named <= {asset.id for asset in graph.assets}


def test_a_columns_selection_has_only_its_own_column_edges(shop):
    graph = shop.workspace.export("raw.orders.amount", downstream=True)
    ends = [(edge.source_column, edge.target_column) for edge in graph.column_edges]
    assert ends == [("amount", "amount"), ("amount", "total")]


@pytest.mark.parametrize(
    ("assets", "options", "said"),
    [
        ([], {"depth": 1}, "needs an asset"),
        (["x*"], {}, "No asset matches"),
        (["weekly"], {"depth": -1}, "cannot be -1"),
    ],
)
def test_a_selection_that_means_nothing_is_refused(shop, assets, options, said):
    with pytest.raises(InputError, match=said):
        shop.workspace.export(*assets, **options)


@pytest.mark.parametrize("format", ["json", "csv", "dot", "mermaid", "graphml", "svg", "neo4j"])
def test_the_order_in_which_a_graph_was_stored_changes_no_byte(tmp_path, format):
    assets = [table(name, owners=(name,)) for name in "abcd"]
    edges = [Edge(f"x:{a}", f"x:{b}") for a, b in ("ab", "ac", "bd", "cd", "da", "ad", "bb")]
    with Workspace(tmp_path) as workspace:
        empty = workspace.export_as(format)
    written = set()
    for step in (1, -1):
        store(tmp_path / str(step), assets[::step], edges[::step])
        with Workspace(tmp_path / str(step)) as workspace:
            written.add(workspace.export_as(format))
    assert (len(written), empty in written) == (1, False)


def test_a_picture_leaves_out_a_file_that_only_defines_tables(shop):
    assert arrows(shop.workspace, "mart.stock") == {"raw.stock->mart.stock"}
    assert "raw.stock->stock.sql" in arrows(shop.workspace, "stock.sql", "raw.stock")


def test_a_job_stands_for_its_edges_only_if_every_input_feeds_every_output(folder):
    def drawn(*moves):
        edges = [Edge(f"x:{a}", f"x:{b}", "feeds", "x:j") for a, b in moves]
        edges += [Edge(f"x:{a}", "x:j", "reads") for a, _ in moves]
        edges += [Edge("x:j", f"x:{b}", "writes") for _, b in moves]
        store(folder.root, [*map(table, "abcd"), table("j", "job")], edges)
        return arrows(folder.workspace)

    assert drawn("ac", "bc") == {"a->j", "b->j", "j->c"}
    assert drawn("ac", "bd") == {"a->j", "b->j", "j->c", "j->d", "a->c", "b->d"}


def test_svg_shows_every_name_as_text(odd):
    root = ElementTree.fromstring(odd.export_as("svg"))
    assert {text.text for text in root.findall(".//{*}text")} >= SHOWN
    assert len(root.findall(".//{*}path[@class='edge']")) == len(ODD)
    tags = {element.tag.partition("}")[2] for element in root.iter()}
    assert tags == set("svg title style defs marker path rect g text".split())


def test_svg_wraps_a_long_name_inside_its_box(folder):
    name = "s3://lake/" + "a_long_folder/" * 9 + "x" * 100
    store(folder.root, [table(name, kind="path")])
    card = ElementTree.fromstring(folder.workspace.export_as("svg")).find(".//{*}g[@class='asset']")
    *lines, kind = (text.text for text in card.findall("{*}text"))
    assert ("".join(lines), kind) == (name, "path")
    assert max(map(len, lines)) * 13 * 0.6 < int(card.find("{*}rect").get("width")) < 400


def test_dot_quotes_every_name(odd):
    text, quoted = odd.export_as("dot").decode(), r'"((?:[^"\\\n]|\\.)*)"'
    labels = dict(re.findall(rf"^  {quoted} \[label={quoted}, ", text, re.M))
    first = (re.match(r"(?:[^\\]|\\[^n])*", label)[0] for label in labels.values())
    assert {html.unescape(re.sub(r"\\(.)", r"\1", line)) for line in first} == SHOWN | {
        "hub",
        "lone",
    }
    ends = re.findall(rf"^  {quoted} -> {quoted};$", text, re.M)
    assert {source for source, _ in ends} == labels.keys() - {"x:hub", "x:lone"}


def test_mermaid_has_names_only_in_labels_and_no_sign_in_those(odd):
    text = odd.export_as("mermaid").decode()
    labels = re.findall(r'^  n\d+\["((?:[\w ./,·]|#\d+;)*)<br>', text, re.M)
    decoded = {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels}
    assert decoded == SHOWN | {"hub", "lone"}
    assert len(re.findall(r"^  n\d+ --> n\d+$", text, re.M)) == len(ODD)


def test_graphml_keeps_names_ids_and_lists(odd):
    root = ElementTree.fromstring(odd.export_as("graphml"))
    names = {key.get("id"): key.get("attr.name") for key in root.findall("{*}key")}
    nodes = {
        node.get("id"): {names[data.get("key")]: data.text for data in node}
        for node in root.findall(".//{*}node")
    }
    assert [nodes[f"x:{name}"]["name"] for name in HELD] == HELD
    assert json.loads(nodes["x:end"]["tags"]) == list(ODD)
    ends = {(edge.get("source"), edge.get("target")) for edge in root.findall(".//{*}edge")}
    assert ends == {(f"x:{name}", "x:hub") for name in HELD}


def test_csv_has_edges_column_edges_and_lone_assets_and_no_formula(odd):
    data = odd.export_as("csv")
    assert data.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    cells = ["'=1+1" if name == "=1+1" else name for name in HELD]
    fields = ("source", "source_column", "target", "kind", "expression", "source_owners")
    assert {tuple(row[field] for field in fields) for row in rows} == {
        *((cell, "", "hub", "feeds", "", "") for cell in cells),
        *((cell, cell, "hub", "indirect", "'-1", "") for cell in cells),
        ("lone", "", "", "", "", "'@ana"),
    }


def test_neo4j_is_told_of_every_file_and_each_relationship_has_its_nodes(odd):
    archive = zipfile.ZipFile(io.BytesIO(odd.export_as("neo4j")))
    assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    listed = re.findall(r"--(?:nodes|relationships)=(.*)", archive.read("import.args").decode())
    assert archive.namelist() == ["import.args", *listed]
    rows = [
        row
        for name in listed
        for row in csv.DictReader(io.StringIO(archive.read(name).decode(), newline=""))
    ]
    nodes = {
        (row[":LABEL"], row[f"id:ID({row[':LABEL']})"]): row for row in rows if ":LABEL" in row
    }
    assert [nodes["Asset", f"x:{name}"]["name"] for name in ODD] == list(ODD)
    assert nodes["Asset", "x:end"]["tags:string[]"].split("\x1f") == list(ODD)
    links = [row for row in rows if ":TYPE" in row]
    assert {row[":TYPE"] for row in links} == {"FEEDS", "HAS_COLUMN", "SHAPES", "OWNS", "TAGGED"}
    ends = {
        (m[1], id)
        for row in links
        for key, id in row.items()
        if (m := re.match(r":\w+_ID\((\w+)", key))
    }
    assert ends == nodes.keys()


def test_the_extension_names_the_format_unless_one_is_given(shop, lineal, tmp_path):
    starts = {
        "a.SVG": b"<?xml",
        "a.gv": b"digraph",
        "a.mmd": b"flowchart",
        "a.zip": b"PK",
        "a": b"{",
    }
    for name, start in starts.items():
        assert lineal(shop, "export", "-o", tmp_path / name).status == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    unknown = lineal(shop, "export", "-o", tmp_path / "a.png")
    assert (unknown.status, "svg" in unknown.err, (tmp_path / "a.png").exists()) == (2, True, False)
    given = lineal(shop, "export", "-o", tmp_path / "a.png", "--format", "CSV", "--json")
    assert given.json == {"format": "csv", "file": str(tmp_path / "a.png")}


def test_the_command_says_when_lineage_is_cut_and_keeps_to_one_json_document(shop, lineal):
    result = lineal(
        shop, "export", "weekly", "--upstream", "--depth", 1, "--format", "mermaid", "--json"
    )
    assert (result.json["source"].count("-->"), result.err) == (
        1,
        "The lineage goes on beyond 1 hop.\n",
    )


def test_a_chart_that_mermaid_would_not_draw_comes_with_a_warning(folder, lineal):
    edges = [Edge(f"x:{a}", f"x:{b}") for a in range(23) for b in range(23)]
    store(folder.root, [table(str(n)) for n in range(23)], edges)
    assert "this has 529" in " ".join(lineal(folder, "export", "--format", "mermaid").err.split())


def test_a_terminal_is_sent_no_binary(shop, lineal, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    result = lineal(shop, "export", "--format", "neo4j")
    assert (result.status, result.out, "-o lineage.zip" in result.err) == (2, "", True)


def test_every_format_is_in_the_docs_and_the_help(lineal, tmp_path):
    page, helped = (
        (REPOSITORY / "docs" / "exports.md").read_text(),
        lineal(tmp_path, "export", "-h").out,
    )
    assert [name for name in FORMATS if f"| `{name}` |" not in page or name not in helped] == []


def test_an_ephemeral_model_is_drawn_as_derived_data(tmp_path):
    store(tmp_path, [table("inlined", "ephemeral"), table("board", "dashboard")], [], [])
    with Workspace(tmp_path) as workspace:
        text = workspace.export_as("mermaid").decode()
    assert dict(re.findall(r'"(\w+)<br>.*:::(\w+)', text)) == {
        "inlined": "data",
        "board": "product",
    }
