import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

NAME = "<script>|*x*</script>\x07"


def test_every_form_of_the_report_tells_the_same_and_keeps_names_as_text(folder, lineal):
    folder.sql(
        f'create table raw as select n as id, n + 1 as "{NAME}", n + 2 as unused from range(60) as t (n)'
    )
    folder.write({"m.sql": "create table m as select * exclude (unused) from raw;"})
    reports = [word for name in ("r.html", "out/r.md", "r.XML") for word in ("--report", name)]
    result = lineal(folder, "fuzz", "--yes", "--fault", "sign_flip", *reports)
    assert result.status == 0
    lines = result.out.splitlines()
    order = [
        next(n for n, line in enumerate(lines) if line.startswith(start))
        for start in (
            "Score: 0% (0 of 1)",
            "With 1 new test: 100%",
            "Misses",
            "Faults and tests",
            "What this does not prove",
            "Next: ",
        )
    ]
    assert order == sorted(order)
    assert max(map(len, lines[:-1])) <= 100
    assert "\x07" not in result.out

    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag, page.handle_data = (
        lambda tag, attrs: tags.append((tag, dict(attrs))),
        texts.append,
    )
    page.feed((folder.root / "r.html").read_text())
    assert [tag for tag, attrs in tags if tag == "script" or {"src", "href"} & attrs.keys()] == []
    assert any(f"{NAME} changes sign" in text for text in texts)

    markdown = (folder.root / "out" / "r.md").read_text()
    row = next(line for line in markdown.splitlines() if "changes sign" in line)
    assert len(re.findall(r"(?<!\\)\|", row)) == 6
    assert "<script>" not in markdown

    suites = ElementTree.parse(folder.root / "r.XML").getroot()
    assert [suites.get(name) for name in ("tests", "failures", "skipped")] == ["2", "1", "1"]


@pytest.mark.parametrize(("minimum", "status"), [(50, 0), (50.1, 1)])
def test_the_minimum_score_decides_the_exit_status(store, lineal, minimum, status):
    flags = "--fault", "duplicate_keys", "--fault", "sign_flip", "--select", "raw.orders"
    result = lineal(store, "fuzz", *flags, "--min-score", minimum, "--yes", "--json")
    assert (result.json["score"], result.status) == ({"caught": 1, "total": 2}, status)


def test_without_a_terminal_the_plan_is_only_saved_and_can_be_read_and_run(store, lineal):
    plan = lineal(store, "fuzz", "--max-faults", "3", "--json").json
    assert [step["wave"] for step in plan["steps"]] == [1, 2, 2, 2, 3]
    assert plan["faults"][0]["sql"][0][:40] in lineal(store, "plans", plan["plan"]).out
    assert lineal(store, "run", plan["plan"]).status == 3
    lineal(store, "approve", plan["plan"])
    run = lineal(store, "run", plan["plan"], "--json").json
    assert [fault["sql"] for fault in run["faults"]] == [fault["sql"] for fault in plan["faults"]]
    assert {step["status"] for step in run["steps"]} == {"verified"}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--max-faults", "0"], "Give 1 or more"),
        (["--min-score", "101"], "0 to 100"),
        (["--report", "r.pdf"], ".html"),
        (["--select", "ordrs"], "Did you mean"),
    ],
)
def test_wrong_usage_is_explained(store, lineal, words, said):
    result = lineal(store, "fuzz", "--yes", *words)
    assert result.status == 2
    assert said in result.err


def test_a_folder_that_builds_nothing_says_so(folder, lineal):
    folder.sql("create table raw as from range(9)")
    folder.write({"report.sql": "select * from raw;"})
    result = lineal(folder, "fuzz", "--yes")
    assert result.status == 2
    assert "Nothing here builds on the tables" in result.err


def test_a_folder_with_no_data_says_what_is_missing(folder, lineal):
    folder.write({"m.sql": "create table m as select * from raw.orders;"})
    result = lineal(folder, "fuzz", "--yes")
    assert result.status == 2
    assert "raw.orders: it is not in the database" in result.err
