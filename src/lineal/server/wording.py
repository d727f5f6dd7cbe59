"""Say in the API's terms what an error says in the command line's."""

import re

# Only whole phrases of Lineal's own, since an error may quote a query, a name or another program.
_PHRASES = {
    r"Give --param (.*)=VALUE\.": r'Give it in the body: "parameters": {"\1": VALUE}.',
    r"--timeout SECONDS allows more": '"seconds" in the body allows more',
    r"`lineal query --schema` lists the labels, relationships and properties": (
        "`CALL show_tables() RETURN *` lists the labels and relationships, and "
        "`CALL table_info('Asset') RETURN *` the properties of one"
    ),
    r"To save an answer, add --json\. To save the graph, use `lineal export`": (
        "To save the graph, use GET /api/v1/export"
    ),
    r"`lineal export ASSET --downstream --depth 2`": "?asset=ASSET&downstream=true&depth=2",
    r"`lineal ls` lists": "GET /api/v1/assets lists",
    r"See `lineal show (.*)`": r"See GET /api/v1/show for \1",
    r"Run `lineal scan` in your project": "Send events, or POST /api/v1/scan",
    r"with `lineal scan --target NAME`": 'with "target" in POST /api/v1/scan',
    r"another target with --target": 'another "target"',
    r"everyone's approval, with --all": 'everyone\'s approval, with "everyone"',
    r"^--snapshot and --before": '"snapshot" and "before"',
    r"chosen with --snapshot ID": 'chosen with "snapshot"',
}


def for_http(text: str) -> str:
    for phrase, instead in _PHRASES.items():
        text = re.sub(phrase, instead, text)
    return text
