"""Know a file of usage by its header."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from lineal.files.streams import start_of

# For each role, the headings that may have it, from the likeliest. They have only letters.
_HEADINGS = {
    "report": "reportpath reportfile report reportname reporttitle dashboard dashboardname "
    "dashboardtitle workbook workbookname prpt",
    "user": "useremail user username email login viewer viewedby runby userid person who",
    "place": "place location office site city country region where ipaddress ip clientip host",
    "time": "timestamp datetime time viewedat accessedat openedat runat executedat eventtime "
    "viewtime accesstime runtime lastviewed lastaccessed lastused when date day viewdate ts at",
    "count": "count views viewcount times hits runs visits opens",
}
# These say too little for a file to be found by them. A trial's data has an exposure too.
_VAGUE = {"report": "exposure asset path file name title"}
KNOWN = frozenset(name for names in _HEADINGS.values() for name in names.split())

_HEAD = 1 << 13
_FIRST_ROWS = 30
_MOST_OTHER_COLUMNS = 3
_SIGN = re.compile("report|dashboard|workbook|prpt", re.I)


def roles_in(header: Sequence[str], *, named: bool) -> dict[str, int]:
    """The column of each role that it has. `day` is a date that stands beside a time."""
    names = [re.sub(r"\(.*\)|utc$|[^a-z]", "", name.strip()[:200].lower()) for name in header]
    roles = {}
    for role, headings in _HEADINGS.items():
        known = f"{headings} {_VAGUE.get(role, '') * named}".split()
        if found := [names.index(name) for name in known if name in names]:
            roles[role] = found[0]
    if "date" in names and "time" in names and roles["time"] == names.index("time"):
        roles["day"] = names.index("date")
    return roles if {"report", "user"} <= roles.keys() else {}


def is_usage(path: Path, *, named: bool) -> bool:
    """Unless it is `named`, it must say when or how often, and hold little else."""
    for line in start_of(path, _HEAD).splitlines()[:_FIRST_ROWS]:
        for delimiter in ",;\t|" if named or _SIGN.search(line) else "":
            header = next(csv.reader([line], delimiter=delimiter), [])
            roles = roles_in(header, named=named)
            is_plain = sum(map(bool, header)) - len(roles) <= _MOST_OTHER_COLUMNS
            if roles and (named or (is_plain and ("time" in roles or "count" in roles))):
                return True
    return False
