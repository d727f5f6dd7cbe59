"""Each figure in the column of limits in `docs/limits.md` is a constant in the code."""

import re
from importlib import import_module

from projects import REPOSITORY

# For each row, in the order of its figures.
CONSTANTS = {
    "SQL, TOML, dbt's YAML, Cypher, a mapping": "files.text:LARGEST",
    "Python or a notebook; an `.ipynb`": "sources.code.folders:_LARGEST_CODE,_LARGEST['.ipynb']",
    "a manifest; a file of DataHub's": "clients.dbt.manifest:_LIMIT sources.datahub.files:_MOST_BYTES",
    "a bundle's or a job's definition": "sources.databricks.bundles:LARGEST_FILE sources.databricks.nodes:MOST_VALUES,DEEPEST",
    "dbt's YAML with aliases": "files.yaml:MOST_VALUES",
    "a file of Hop's; a record of a run": "sources.hop.shelf:_MOST_BYTES sources.hop.runs.records:_MOST_BYTES",
    "a line of Hop's log": "sources.hop.runs.logs:LONGEST_LINE",
    "XML": "files.xml:MOST_ELEMENTS,DEEPEST",
    "a report's archive": "files.archives:MOST_MEMBERS,MOST_BYTES",
    "an XML member of it": "files.archives:MOST_MEMBER_BYTES,MOST_RATIO",
    "a wheel": "sources.databricks.wheels:LARGEST_WHEEL,MOST_CODE,MOST_MEMBERS",
    "a gzipped file": "files.streams:MOST_RATIO",
    "a row of a CSV file": "files.delimited:_LONGEST_ROW",
    "an export of recorded lineage": "sources.databricks.recorded.exports:MOST_ROWS",
    "one name in a `.gitignore` pattern": "files.ignoring:MOST_STARS",
    "a statement of SQL": "sql.text.pieces:MOST_TOKENS",
    "brackets in SQL; nested `struct(`": "sql.text.nesting:DEEPEST,DEEPEST_STRUCT",
    "keywords and operators outside closed brackets": "sql.text.nesting:MOST_OPEN_WORDS",
    "the parser's tries at a statement": "sql.text.statements:_NODES_FOR_A_TOKEN,_SPARE_NODES",
    "the columns of a query": "sql.columns.queries:MOST_COLUMNS",
    "a template of dbt's that Lineal renders": "clients.dbt.jinja:MOST_STEPS,CHARACTERS_IN_A_STEP",
    "SQL in a notebook": "pycode.sql.parsing:LONGEST",
    "a value in a notebook": "pycode.branches:MOST_OPTIONS pycode.values:LONGEST_TEXT,LONGEST_LIST",
    "one run of a notebook": "pycode.machine:MOST_STEPS",
    "a file of Hop's that others run": "sources.hop.reader:MOST_CALLS,DEEPEST",
    "brackets in Hop's Cypher": "sources.hop.cypher:DEEPEST",
    "git": "sources.git.log:MOST_COMMITS,_LONGEST_SUBJECT",
    "a list in a Databricks workspace": "clients.databricks:MOST_ITEMS",
    "BigQuery's jobs, in one scan": "sources.bigquery.history:MOST_JOBS",
    "a first row of a view; of all views": "warehouses.duckdb:_SECONDS_FOR_A_VIEW,_SECONDS_FOR_ALL_VIEWS",
    "one event": "sources.openlineage.events:MOST_BYTES,MOST_LEVELS",
    "a run's inputs times its outputs": "sources.openlineage.jobs:MOST_PAIRS",
    "a job's SQL": "sources.openlineage.sql:MOST_CHARACTERS",
    "findings listed for one file": "sources.openlineage.source:_MOST_FINDINGS",
    "more bad lines than events in one file": "sources.openlineage.source:MOST_BAD",
    "rows of an answer": "model.queries:DEFAULT_LIMIT",
    "time of a query": "model.queries:DEFAULT_SECONDS",
    "memory of a query": "explore.cypher.answering:MEMORY",
    "brackets in a query": "explore.cypher.guard:_DEEPEST",
    "`POST /api/v1/lineage`": "server.routes.collector:LIMITS[SINGLE]",
    "`POST /api/v1/lineage/batch`": "server.routes.collector:LIMITS[BATCH] server.batches:_MOST_EVENTS",
    "`POST /api/v1/lineage_events`": "server.routes.collector:LIMITS[TABLE] server.batches:_MOST_ROWS,_MOST_UNPACKED",
    "any other body": "server.bodies:_USUAL_LIMIT",
    "a pause in a body": "server.bodies:_SILENT_SECONDS",
    "all bodies that are held at once": "server.bodies:_MOST_HELD",
    "events that wait for the store": "server.writer:Writer.__init__.__defaults__[0]",
    "a wait for the store": "server.writer:_PATIENCE,_PATIENCE_FOR_A_MIB",
}
_UNITS = {"": 1, "MB": 1 << 20, "GB": 1 << 30}


def test_the_page_has_the_figures_of_the_code():
    rows = re.findall(r"^\| (.+?) \| (\d.*?) \|", (REPOSITORY / "docs/limits.md").read_text(), re.M)
    stated = {
        what: [
            int(n.replace(",", "")) * _UNITS[unit]
            for n, unit in re.findall(r"(\d[\d,]*) ?([MG]B)?", limit)
        ]
        for what, limit in rows
    }
    coded = {
        what: [
            value
            for module, names in (one.split(":") for one in places.split())
            for value in eval(f"[{names}]", {**vars(import_module(f"lineal.{module}"))})
        ]
        for what, places in CONSTANTS.items()
    }
    assert stated == coded
