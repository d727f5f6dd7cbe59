import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lineage import dataset, event, names, row, take

from lineal import InputError

TEXT, NUMBER = pa.string(), pa.int64()
SCHEMA = pa.schema(
    [
        *(pa.field(name, TEXT, False) for name in ("event_id", "actor", "operation")),
        *(("input_table", TEXT), ("input_snapshot", NUMBER)),
        *(pa.field("output_table", TEXT, False), ("output_snapshot", NUMBER)),
        *(
            (f"{side}_{part}", TEXT)
            for side in ("source", "target")
            for part in ("system", "instance")
        ),
        *(pa.field("ts_micros", NUMBER, False), ("commit_seq", NUMBER)),
    ]
)
ROWS = [
    row(
        "events",
        "events",
        source_system="spark",
        event_id="e3",
        actor="zed",
        input_snapshot=2**63 - 1,
        output_snapshot=-(2**63),
        ts_micros=9,
        commit_seq=7,
    ),
    row("daily", "events", event_id="e1", operation="overwrite", commit_seq=12),
    row(
        "daily",
        "Users",
        event_id="e1",
        operation="overwrite",
        source_system="postgres",
        source_instance="crm",
        commit_seq=12,
    ),
    row("daily", "events", event_id="e2", ts_micros=1_800_000_000_000_000),
    row("seed", operation="create", actor="=é\n\"'"),
    row("daily", "daily", target_system="s3", target_instance="eu", operation="release"),
]
TABLE = pa.Table.from_pylist(ROWS, SCHEMA)
FEEDS = {
    ("spark/events", "events"),
    ("events", "daily"),
    ("postgres:crm/Users", "daily"),
    ("daily", "s3:eu/daily"),
}


def ipc(new):
    def write(table, path):
        with new(path, table.schema) as writer:
            writer.write_table(table, max_chunksize=4)

    return write


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("e.parquet", pq.write_table),
        ("e.arrow", ipc(pa.ipc.new_file)),
        ("E.ARROWS", ipc(pa.ipc.new_stream)),
    ],
)
def test_a_file_round_trips_exactly_and_twice_is_as_once(folder, lineal, name, write):
    write(TABLE, folder.root / name)
    pq.write_table(pa.table({"id": [1]}), folder.root / "data.parquet")
    assert folder.workspace.scan().findings == ()
    assert folder.workspace.ingest(TABLE).new == 0
    assert folder.feeds() == FEEDS
    assert folder.workspace.lineage_events().equals(TABLE)
    lineal(folder, "export", "--format", "lineage_events", "-o", "out.parquet")
    lineal(folder, "export", "--format", "lineage_events", "-o", "out.arrow")
    assert pq.read_table(folder.root / "out.parquet").equals(TABLE)
    assert pa.ipc.open_file(folder.root / "out.arrow").read_all().equals(TABLE)


def test_the_summary_counts_rows(folder, lineal):
    folder.workspace.ingest(TABLE)
    wanted = {
        "events": 6,
        "datasets": 6,
        "runs": 5,
        "commit_seq_max": 12,
        "actors": ["=é\n\"'", "loader", "zed"],
        "operations": {"append": 2, "create": 1, "overwrite": 2, "release": 1},
        "systems": ["postgres", "s3", "skade", "spark"],
    }
    assert wanted.items() <= lineal(folder, "summary", "--json").json.items()


def test_one_edge_has_all_its_runs(folder):
    folder.workspace.ingest(TABLE)
    runs = folder.workspace.recorded_runs("daily", source="events")
    assert [(run.id, run.operation, run.commit_seq) for run in runs] == [
        ("e2", "append", None),
        ("e1", "overwrite", 12),
    ]
    (run,) = folder.workspace.recorded_runs("spark/events")
    assert (run.inputs[0].snapshot, run.outputs[0].snapshot) == (
        "9223372036854775807",
        "-9223372036854775808",
    )
    assert [len(folder.workspace.recorded_runs("daily", limit=3, offset=n)) for n in (0, 3)] == [
        3,
        1,
    ]


def test_each_key_is_an_asset_of_its_own(folder):
    tables = ["a.t", "db.a.t", "A.T", "t"]
    rows = [row(name) for name in tables] + [
        row("t", target_system="spark", target_instance=one) for one in (None, "c1")
    ]
    folder.workspace.ingest(pa.Table.from_pylist(rows, SCHEMA))
    assert sorted(names(folder)) == sorted([*tables, "spark/t", "spark:c1/t"])
    assert [folder.workspace.show(name).asset.name for name in tables] == tables


def test_a_table_that_openlineage_also_names_is_one_asset(folder):
    folder.workspace.ingest(
        pa.Table.from_pylist(
            [row("local", "s.t", source_system="postgres", source_instance="db:5432")], SCHEMA
        )
    )
    take(folder, event("j", "1", reads=["src"], writes=[dataset("s.t")]))
    assert folder.feeds() == {("src", "s.t"), ("s.t", "local")}


def test_columns_are_read_by_name_in_any_fitting_type(folder):
    given = {
        "ts_micros": pa.array([5], pa.int16()),
        "extra": [1.5],
        "OUTPUT_TABLE": pa.array(["b"]).dictionary_encode(),
        "input_table": pa.array(["a"], pa.large_string()),
        "input_snapshot": pa.array([3], pa.uint32()),
        "commit_seq": pa.nulls(1),
        "source_system": pa.array([None], pa.float64()),
        "operation": pa.array(["append"], pa.string_view()),
        "actor": ["loader"],
        "event_id": ["a>b"],
    }
    folder.workspace.ingest(pa.table(given).to_reader())
    assert folder.workspace.lineage_events() == pa.Table.from_pylist(
        [row("b", "a", ts_micros=5, input_snapshot=3)], SCHEMA
    )


@pytest.mark.parametrize(
    ("column", "values", "said"),
    [
        ("actor", None, "has no column actor"),
        ("actor", ["a"] * 4 + [None, "a"], "actor is null in row 5"),
        ("ts_micros", ["1"] * 6, "ts_micros is string in row 1"),
        ("commit_seq", [None, None, 1.5] * 2, "commit_seq is double in row 3"),
        ("output_table", ["t", ""] * 3, "output_table is empty in row 2"),
        (
            "input_snapshot",
            pa.array([1, 2**63] * 3, pa.uint64()),
            "input_snapshot in row 2 is beyond int64",
        ),
    ],
)
def test_a_bad_column_is_named_with_its_row_and_nothing_is_read(
    folder, lineal, column, values, said
):
    table = TABLE.drop_columns(column)
    pq.write_table(
        table if values is None else table.append_column(column, [values]),
        folder.root / "e.parquet",
        row_group_size=2,
    )
    result = lineal(folder, "scan", "e.parquet", "--json")
    assert (result.status, said in result.json["error"]["message"]) == (2, True)
    assert folder.workspace.summary().events == 0


def test_a_file_that_is_cut_short_says_so(folder):
    pq.write_table(TABLE, path := folder.root / "e.parquet")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(
        InputError, match=r"e\.parquet is not Parquet or Arrow IPC, or is cut short"
    ):
        folder.workspace.scan("e.parquet")


def test_without_pyarrow_the_extra_is_named(folder, monkeypatch):
    pq.write_table(TABLE, folder.root / "e.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match="`arrow` extra"):
        folder.workspace.scan("e.parquet")
