"""A lending library's estate, with all that is hard to draw: depth, a hub, width and odd names."""

from lineage import DB, dataset, event, take

MARKUP = "<img src=x onerror=alert(1)>&amp;"
LONG = "loans_by_branch_and_week_with_the_fines_that_were_waived_or_are_outstanding"
ODD = "100% a/b?c#d"
READERS = 40
FIELDS = [f"field_{n:02}" for n in range(30)]

_SQL = f"""
create table raw.loans (id int, member_id int, fine_cents int, state text, note text);
create table raw.members (id int, email text);
create table raw.branches (id int, city text);
create table stg.loans as select id, member_id, fine_cents / 100 as fine from raw.loans where state = 'out';
create table stg.members as select id, email from raw.members;
create table core.fines as
select members.email, sum(loans.fine) as owed
from stg.loans join stg.members on members.id = loans.member_id group by 1;
create table mart.debtors as select email, owed as debt from core.fines;
create table mart.letters as select email, debt as due from mart.debtors;
create table mart.postage as select due as total from mart.letters;
create table mart.{LONG} as select owed from core.fines;
create table mart."{MARKUP}" as select email as "{MARKUP}" from stg.members;
create table mart."{ODD}" as select id from stg.members;
create table raw.survey ({", ".join(f"{name} int" for name in FIELDS)});
create table stg.survey as select * from raw.survey;
{"".join(f"create table city.c{n:02} as select city from raw.branches;" for n in range(READERS))}
"""
_SETTINGS = """
[assets."core.fines"]
owner = "desk@example.com"
checks = ["select * from core.fines where owed < 0"]
"""


def stock(folder):
    folder.write({"build.sql": _SQL, "broken.sql": "select from where", "lineal.toml": _SETTINGS})
    folder.workspace.scan(dialect="duckdb")
    holds = dataset("queue.holds", DB, version={"datasetVersion": "v41"})
    ready = dataset("queue.ready", DB, version={"datasetVersion": "v42"})
    twins = [dataset("app.cards", f"postgres://{host}:5432") for host in ("live", "spare")]
    take(
        folder,
        event("shelve", "run-1", reads=[holds], writes=[ready]),
        event("mirror", "run-2", reads=twins[:1], writes=twins[1:]),
    )
