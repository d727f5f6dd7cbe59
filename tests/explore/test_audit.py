import csv
import io
import json

import pytest
from lineage import dataset, event, take
from repositories import Repository

SQL = """
    create table raw.people (id int, email text, town text);
    create table people as select id, email, town from raw.people;
    create table leak as select email as "=cmd" from raw.people;
    create table domains as select split_part(email, '<b>', 2) as domain, town from people;
    create table known as select id from people where email is not null;
    create table later as select id from known;
"""


@pytest.fixture
def estate(folder):
    folder.write(
        {
            "all.sql": SQL,
            "lineal.toml": '[assets.board]\nkind = "dashboard"\nneeds = ["domains"]\nowner = "bi"\n',
        }
    )
    Repository(folder.root).commit("Start")
    folder.workspace.scan()
    tagged = dataset("people", tags={"tags": [{"key": "PII", "value": "true", "field": "email"}]})
    take(folder, event("nightly", "r", minute=60, reads=["raw.people"], writes=[tagged]))
    return folder


def test_a_tag_is_followed_from_entry_to_exit_and_no_further_than_its_values(estate):
    steps = estate.workspace.audit(tag="pii").steps
    assert {
        (s.stage, s.source, s.source_column, s.target, s.target_column, s.how) for s in steps
    } == {
        ("entry", None, None, "raw.people", "email", None),
        ("flow", "raw.people", "email", "people", "email", "direct"),
        ("flow", "raw.people", "email", "leak", "=cmd", "direct"),
        ("flow", "people", "email", "domains", "domain", "direct"),
        ("flow", "people", "email", "known", None, "indirect"),
        ("flow", "domains", "domain", "board", None, "table"),
        ("exit", "leak", "=cmd", None, None, None),
        ("exit", "board", None, None, None, None),
    }
    copied = next(step for step in steps if step.target == "people")
    assert (copied.actor, copied.time[:16], copied.code, copied.tagged) == (
        "nightly",
        "2026-03-01T01:00",
        "all.sql:3",
        True,
    )
    assert copied.changed_by == "dev1 <dev1@example.com>"
    assert estate.workspace.audit("pii").steps == steps


def test_it_is_written_as_csv_and_html_in_which_names_stay_text(estate, lineal):
    rows = list(
        csv.DictReader(io.StringIO(lineal(estate, "audit", "people.email", "--format", "csv").out))
    )
    assert [row["target_column"] for row in rows if row["target"] == "leak"] == ["'=cmd"]
    assert lineal(estate, "audit", "--tag", "pii", "-o", "audit.html").status == 0
    page = (estate.root / "audit.html").read_text()
    assert "split_part(email, &#39;&lt;b&gt;&#39;, 2)" in page
    assert "Which columns reach board is not known" in page


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--tag", "gdpr"], "The tags here: PII"),
        ([], "Name a column or a tag"),
        (["pii", "-o", "a.pdf"], "html or csv"),
    ],
)
def test_what_cannot_be_audited_is_explained(estate, lineal, words, said):
    result = lineal(estate, "audit", *words)
    assert (result.status, said in result.err) == (2, True)


def test_dbts_column_tags_and_meta_count(shop):
    manifest = json.loads((shop.root / "target/manifest.json").read_text())
    manifest["nodes"]["model.shop.stg_customers"]["columns"] = {
        "tier": {"name": "tier", "config": {"meta": {"contains_pii": True}}},
        "country_code": {"name": "country_code", "tags": ["pii"]},
    }
    shop.write({"elsewhere/manifest.json": json.dumps(manifest).encode()})
    shop.workspace.scan("elsewhere/manifest.json")
    starts = shop.workspace.audit(tag="pii").starts
    assert [name.rpartition(".")[2] for name in starts] == ["tier", "country_code"]


def test_datahubs_field_tags_and_terms_count(folder):
    def aspect(name, value):
        urn = "urn:li:dataset:(urn:li:dataPlatform:postgres,shop.people,PROD)"
        return {
            "entityType": "dataset",
            "entityUrn": urn,
            "changeType": "UPSERT",
            "aspectName": name,
            "aspect": {"json": value},
        }

    fields = [
        {"fieldPath": "id"},
        {"fieldPath": "email", "globalTags": {"tags": [{"tag": "urn:li:tag:pii"}]}},
        {"fieldPath": "town"},
    ]
    edited = [
        {"fieldPath": "town", "glossaryTerms": {"terms": [{"urn": "urn:li:glossaryTerm:PII"}]}}
    ]
    proposals = [
        aspect("schemaMetadata", {"fields": fields}),
        aspect("editableSchemaMetadata", {"editableSchemaFieldInfo": edited}),
    ]
    folder.write({"catalog.json": json.dumps(proposals)})
    folder.workspace.scan("catalog.json")
    assert folder.workspace.audit("pii").starts == ("shop.people.email", "shop.people.town")
    patch = [
        {
            "op": "remove",
            "path": "/editableSchemaFieldInfo/town/glossaryTerms/terms/urn:li:glossaryTerm:PII",
        },
        {
            "op": "add",
            "path": "/editableSchemaFieldInfo/id/globalTags/tags/urn:li:tag:pii",
            "value": {"tag": "urn:li:tag:pii"},
        },
    ]
    proposals.append(aspect("editableSchemaMetadata", patch) | {"changeType": "PATCH"})
    folder.write({"catalog.json": json.dumps(proposals)})
    folder.workspace.scan("catalog.json")
    assert folder.workspace.audit("pii").starts == ("shop.people.email", "shop.people.id")
