"""Fields are followed from the columns that are read to those that are written."""

import pytest
from hop_files import Scanned, box, fields, insert, pipeline, query, rdbms, run, workflow

READ = query("select a, b, c from src")
AS_THEY_WERE = {"a": "a", "b": "b", "c": "c"}


def scanned(folder, *boxes, files=None, **settings):
    return Scanned(folder, {**rdbms(), "p.hpl": pipeline(*boxes, **settings), **(files or {})})


def script(code, *made):
    return {"jsScripts": {"jsScript": {"jsScript_script": code}}, "fields": fields(*made)}


@pytest.mark.parametrize(
    ("type", "settings", "direct", "indirect"),
    [
        ("SelectValues", {"fields": fields({"name": "A", "rename": "x"}, "c")}, {"x": "a", "c": "c"}, ""),
        ("SelectValues", {"fields": {"remove": {"name": "a"}, "meta": {"name": "b", "rename": "y"}}}, {"y": "b", "c": "c"}, ""),
        ("FilterRows", {"compare": {"condition": {"conditions": {"condition": {"leftvalue": "a", "rightvalue": "b"}}}}}, AS_THEY_WERE, "ab"),
        ("Calculator", {"calculation": [{"field_name": "t", "calc_type": "ADD", "field_a": "a", "field_b": "b", "remove": "Y"}, {"field_name": "k", "calc_type": "CONSTANT", "field_a": "c", "remove": "Y"}, {"field_name": "x", "calc_type": "DIVIDE", "field_a": "t", "field_b": "k"}]}, AS_THEY_WERE | {"x": "ab"}, ""),
        ("Formula", {"formulas": {"formula": {"field_name": "x", "formula": "[a] * [c]"}}}, AS_THEY_WERE | {"x": "ac"}, ""),
        ("GroupBy", {"group": fields("a"), "fields": fields({"aggregate": "x", "subject": "b", "type": "SUM"})}, {"a": "a", "x": "b"}, "a"),
        ("FieldSplitter", {"splitfield": "a", "fields": fields("x", "y")}, {"x": "a", "y": "a", "b": "b", "c": "c"}, ""),
        ("Normaliser", {"fields": fields({"name": "a", "norm": "x"}, {"name": "b", "norm": "x"})}, {"x": "ab", "c": "c"}, ""),
        ("ScriptValueMod", script("var t = a.trim()\nvar x = t + 'b'; // c\nvar y = c;", "x", "y"), AS_THEY_WERE | {"x": "a", "y": "c"}, ""),
        ("ScriptValueMod", script("var x = 0; if (a > 1) { x = b }", "x"), AS_THEY_WERE | {"x": "ab"}, ""),
        ("JsonInput", {"IsInFields": "Y", "valueField": "b", "fields": fields({"name": "a", "path": "$.id"})}, AS_THEY_WERE | {"a_1": "b"}, ""),
    ],
)  # fmt: skip
def test_a_transform_says_where_each_field_comes_from(folder, type, settings, direct, indirect):
    found = scanned(folder, READ, box("Middle", type, **settings), insert("dst"))
    assert found.columns() == {f"dst.{k}": {f"src.{c}" for c in v} for k, v in direct.items()}
    assert found.columns("indirect").get("dst", set()) == {f"src.{c}" for c in indirect}
    assert found.feeds == {("src", "dst"): "columns"}
    assert not found.findings


def test_an_edge_names_the_transforms_that_a_value_passes(folder):
    found = scanned(
        folder,
        box("Get", "Rest", url="https://chat.example.com/posts?page=1", result={"name": "body"}),
        box("List", "JsonInput", IsInFields="Y", valueField="body", fields=fields({"name": "post", "path": "$.posts[*]"})),
        box("Parse", "JsonInput", IsInFields="Y", valueField="post", fields=fields({"name": "id", "path": "$.id"})),
        box("Select", "SelectValues", fields=fields({"name": "id", "rename": "post_id"})),
        insert("posts"),
    )  # fmt: skip
    (edge,) = found.graph.column_edges
    assert (edge.source_column, edge.target_column) == ("$.posts[*].id", "post_id")
    assert (
        edge.expression == "Get → List ($.posts[*]) → Parse ($.id) → Select (id as post_id) → Write"
    )
    assert str(edge.origin) == "p.hpl:6"
    assert ("chat.example.com", "https://chat.example.com/posts") in found.edges("uses")


def test_only_what_enabled_hops_connect_is_joined(folder):
    boxes = [query("select a from one", "R1"), query("select a from two", "R2")]
    boxes += [insert(f"out{n}", f"W{n}") for n in (1, 2, 3)]
    hops = [("R1", "W1"), ("R2", "W2"), ("R1", "W2", "off"), ("R1", "W3", "off")]
    found = scanned(folder, *boxes, hops=hops)
    assert found.feeds.keys() == {("one", "out1"), ("two", "out2")}
    assert "never runs" in found.assets["p.hpl#W3"].description


def test_a_star_hands_on_whatever_is_asked_for(folder):
    boxes = (
        query("select * from src"),
        insert("every"),
        box("Pick", "SelectValues", fields=fields("z")),
    )
    found = scanned(folder, *boxes, insert("some", "Again"))
    assert found.feeds == {("src", "every"): "star", ("src", "some"): "columns"}
    assert found.columns() == {"some.z": {"src.z"}}


def test_an_unknown_transform_passes_rows_by_table_only(folder):
    found = scanned(folder, READ, box("Odd", "AcmePlugin"), insert("dst"))
    assert found.feeds == {("src", "dst"): "table"}
    assert found.findings == [("unknown", "p.hpl", 3)]


def test_a_join_numbers_the_second_of_two_fields_with_one_name(folder):
    join = box(
        "Join",
        "MergeJoin",
        transform1="L",
        transform2="R",
        keys_1={"key": "id"},
        keys_2={"key": "ref"},
    )
    boxes = query("select ref, name from r", "R"), query("select id, name from l", "L"), join
    found = scanned(
        folder, *boxes, insert("dst"), hops=[("R", "Join"), ("L", "Join"), ("Join", "Write")]
    )
    assert (found.columns()["dst.name"], found.columns()["dst.name_1"]) == ({"l.name"}, {"r.name"})
    assert found.columns("indirect") == {"dst": {"l.id", "r.ref"}}


def test_lookups_add_only_the_values_that_they_fetch(folder):
    key, value = {"name": "a", "field": "id"}, {"name": "label", "rename": "x"}
    stream = box("Stream", "StreamLookup", from_="Other", lookup={"key": key, "value": value})
    table = box(
        "Table",
        "DBLookup",
        connection="db",
        lookup={"table": "codes", "key": key, "value": {"name": "text"}},
    )
    boxes = (
        query("select a from src"),
        query("select id, label, more from other", "Other"),
        stream,
        table,
    )
    hops = [("Read", "Stream"), ("Other", "Stream"), ("Stream", "Table"), ("Table", "Write")]
    found = scanned(folder, *boxes, insert("dst"), hops=hops)
    assert found.columns() == {
        "dst.a": {"src.a"},
        "dst.x": {"other.label"},
        "dst.text": {"codes.text"},
    }
    assert found.columns("indirect") == {"dst": {"src.a", "other.id", "codes.id"}}


def test_each_writer_maps_fields_to_columns_by_its_own_tags(folder):
    keyed = {"key": {"name": "a", "field": "id"}, "value": {"name": "v", "rename": "b"}}
    found = scanned(
        folder,
        READ,
        box("Upsert", "InsertUpdate", connection="db", lookup={"table": "upserted", **keyed}),
        box("Bulk", "PGBulkLoader", connection="db", table="bulk", mapping={"stream_name": "v", "field_name": "c"}),
        box("File", "TextFileOutput", file={"name": "${PROJECT_HOME}/out/x", "extention": "csv", "add_date": "Y"}, fields=fields("a")),
        box("Dim", "DimensionLookup", connection="db", table="dim", update="Y", fields={"key": {"name": "a", "lookup": "nk"}, "return": {"name": "sk"}}),
        box("Fact", "TableOutput", connection="db", table="fact", specify_fields="Y", fields=fields({"column_name": "dim_sk", "stream_name": "sk"})),
    )  # fmt: skip
    assert found.columns() == {
        "upserted.v": {"src.b"},
        "bulk.v": {"src.c"},
        "out/x*.csv.a": {"src.a"},
        "dim.nk": {"src.a"},
        "fact.dim_sk": {"dim.sk"},
    }
    assert found.columns("indirect") == {"upserted": {"src.a"}, "fact": {"src.a", "dim.nk"}}


def test_fields_go_through_a_mapping_under_its_names(folder):
    child = pipeline(
        box("In", "MappingInput", fields=fields("given")),
        box("Hash", "CheckSum", resultfieldName="hash", fields=fields("given")),
        box("Out", "MappingOutput"),
    )
    sides = {
        "input": {
            "mapping": {"connector": {"parent": "b", "child": "given"}, "rename_on_output": "Y"}
        },
        "output": {"mapping": {"connector": {"parent": "hash", "child": "x"}}},
    }
    mapping = box(
        "Map", "SimpleMapping", filename="${Internal.Entry.Current.Folder}/c.hpl", mappings=sides
    )
    found = scanned(folder, READ, mapping, insert("dst"), files={"c.hpl": child})
    assert found.columns() == {
        f"dst.{k}": {f"src.{v}"} for k, v in (AS_THEY_WERE | {"x": "b"}).items()
    }
    assert ("c.hpl", "p.hpl#Map") in found.edges("uses")


def test_result_rows_pass_from_one_action_to_the_next_by_position(folder):
    files = {
        "q.hpl": pipeline(box("Get", "RowsFromResult", fields=fields("x")), insert("dst")),
        "w.hwf": workflow(run("${PROJECT_HOME}/p.hpl", "One"), run("${PROJECT_HOME}/q.hpl", "Two")),
    }
    found = scanned(folder, READ, box("Give", "RowsToResult"), files=files)
    assert found.columns() == {"dst.x": {"src.a"}}


def test_a_template_is_read_with_the_constants_that_are_injected(folder):
    grid = box("Grid", "DataGrid", fields=fields("t"), data={"line": {"item": "filled"}})
    mapping = {"target_transform_name": "Write", "target_attribute_key": "TARGET_TABLE", "source_transform": "Grid", "source_field": "t"}  # fmt: skip
    inject = box(
        "Inject", "MetaInject", filename="${PROJECT_HOME}/t.hpl", mappings={"mapping": mapping}
    )
    found = scanned(folder, grid, inject, files={"t.hpl": pipeline(READ, insert(""))})
    assert (found.feeds, found.findings) == ({("src", "filled"): "columns"}, [])


def test_sql_in_an_action_has_column_lineage(folder):
    sql = box(
        "Fill", "SQL", connection="db", sqlfromfile="T", sqlfilename="${PROJECT_HOME}/fill.txt"
    )
    files = {
        "w.hwf": workflow(sql),
        "fill.txt": "insert into dst (x) select a from ${T} where b > 0",
    }
    found = Scanned(folder, rdbms() | files, vars="{T: src}")
    assert (found.columns(), found.columns("indirect")) == (
        {"dst.x": {"src.a"}},
        {"dst": {"src.b"}},
    )


@pytest.mark.parametrize(
    ("code", "endpoint"),
    [
        ("var url = getVariable('API', '') + '/users/' + a + '/posts?page=' + b", "https://api.example.com/users/{a}/posts"),
        ("var base = '${API}/v2'\nvar url = base +\n '/x'\nurl += '/y'", "https://api.example.com/v2/x/y"),
        ("var url = '${API}/x'; if (a) url = '${API}/y'", "{url}"),
    ],
)  # fmt: skip
def test_a_url_that_a_script_builds_is_known_as_far_as_it_is_certain(folder, code, endpoint):
    rest = box("Get", "Rest", urlInField="Y", urlField="url", result={"name": "r"})
    files = {
        **rdbms(),
        "p.hpl": pipeline(READ, box("JS", "ScriptValueMod", **script(code, "url")), rest),
    }
    found = Scanned(folder, files, vars="{API: 'https://api.example.com'}")
    assert found.of_kind("endpoint") == {endpoint}
    assert bool(found.findings) == (endpoint == "{url}")
