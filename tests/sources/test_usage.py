import pytest
from pentaho import sql_report
from projects import WAREHOUSE

from lineal.sources.usage.times import order_of, time_of

ROWS = """report,user,place,time
sales,ann,Oslo,2026-03-14 09:00
/public/bi/sales.prpt,ann,Oslo,2026-03-02 17:30
Sales by day,Zoë,Köln,2026-03-05 08:00
"""
SUMS = {
    ("ann", "Oslo", 2, "2026-03-02T17:30:00+00:00", "2026-03-14T09:00:00+00:00"),
    ("Zoë", "Köln", 1, "2026-03-05T08:00:00+00:00", "2026-03-05T08:00:00+00:00"),
}


@pytest.fixture
def reports(folder):
    folder.write(
        {"bi/sales.prpt": sql_report("select a from mart.sales", "a", title="Sales by day")}
    )
    return folder


def usage(folder, name="bi/sales.prpt"):
    id = folder.workspace.show(name).asset.id
    with folder.workspace._graph() as graph:
        return {(u.user, u.place, u.times, u.first, u.last) for u in graph.usage([id])}


@pytest.mark.parametrize(
    "data",
    [
        ROWS.encode(),
        ROWS.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        f"Views in March\n\n{ROWS}\n;;;\n".replace(",", ";").encode("cp1252"),
        ROWS.replace("report,user,place,time", "Report Name,E-mail,Office,Viewed at (UTC)").encode(
            "utf-8-sig"
        ),
        "date,time,user,report,city\n3/14/26,9:00 AM,ann,sales,Oslo\n3/2/26,5:30 PM,ann,SALES,Oslo\n3/5/26,8:00 AM,Zoë,sales,Köln".encode(),
    ],
)
def test_rows_are_summed_for_a_report_by_its_path_stem_or_title(reports, data):
    reports.write({"views.csv": data})
    assert reports.workspace.scan().findings == ()
    assert usage(reports) == SUMS


def test_any_asset_may_be_named_and_an_unknown_one_is_one_finding(folder):
    rows = 'dashboard,user,views\nfinance.weekly,ann,"1,200"\nweekly,bob,2\nGone,ann,1\ngone,bob,1\nweekly,,1\nweekly,cy,lots'
    toml = f'{WAREHOUSE}[assets."finance.weekly"]\nkind = "dashboard"\n'
    folder.write({"lineal.toml": toml, "views.csv": rows})
    findings = folder.workspace.scan().findings
    assert [finding.origin.line for finding in findings] == [4, 6, 7]
    assert usage(folder, "finance.weekly") == {
        ("ann", "", 1200, None, None),
        ("bob", "", 2, None, None),
    }


def test_an_ambiguous_date_is_said_and_still_counted(reports):
    reports.write({"views.csv": "report,user,time\nsales,ann,01/02/2026\n"})
    (finding,) = reports.workspace.scan().findings
    assert "day could be the month" in finding.message
    assert usage(reports) == {("ann", "", 1, None, None)}


def test_other_data_is_not_taken_for_usage_unless_it_is_named(reports):
    reports.write(
        {
            "people.csv": "name,user,city,date\nsales,ann,Oslo,2026-01-01",
            "bugs.csv": "report,user,date,severity,status,title,fixed\nx,ann,2026-01-01,1,2,3,4",
            "shop/dbt_project.yml": "name: shop",
            "shop/seeds/views.csv": ROWS,
        }
    )
    reports.workspace.scan("bi")
    with pytest.raises(Exception, match="no usage source"):
        reports.workspace.scan(".", type="usage")
    reports.workspace.scan("people.csv", type="usage")
    assert [row[:3] for row in usage(reports)] == [("ann", "Oslo", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "2026-02-13T15:30:00.5+01:00",
        "2026/2/13 14:30 UTC",
        "13.02.2026 14:30",
        "02/13/2026 2:30:00 PM",
        "Fri, 13 Feb 2026 09:30:00 -0500",
        "February 13, 2026 2:30 pm",
        "13-Feb-26 14:30",
        "20260213T143000Z",
        "1770993000",
        "1770993000000",
        "46066.6041666667",
    ],
)
def test_a_time_has_many_spellings(text):
    assert time_of(text, order_of([text])) == "2026-02-13T14:30:00+00:00"


def test_what_only_usage_names_is_a_report_until_something_else_knows_it(folder):
    folder.write({"views.csv": "report,user,views\nweekly,ann,3\ndaily,ann,1\n"})
    folder.workspace.scan()
    assert [one.kind for one in folder.workspace.ls()] == ["report", "report"]
    folder.write({"views.csv": "report,user,views\nweekly,ann,3\n"})
    folder.write({"weekly.sql": "create view weekly as select 1 as n"})
    assert folder.workspace.scan().findings == ()
    assert {one.name: one.kind for one in folder.workspace.ls()}.items() >= {("weekly", "view")}
    assert folder.workspace.ls("daily") == ()


def test_a_trials_exposures_are_not_found_as_usage(reports):
    reports.write({"trial.csv": "user_id,exposure,timestamp\n1,control,2026-03-01\n"})
    assert [source.type for source in reports.workspace.scan().sources] == ["reports"]
