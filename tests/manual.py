"""Read the README and the docs."""

import re

from projects import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [
    REPOSITORY / "README.md",
    *sorted(DOCS.glob("*.md")),
    *sorted(REPOSITORY.glob("examples/*/README.md")),
]


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)


def commands(page):
    """The lines of its examples that run `lineal`, less any settings before that."""
    lines = [line for block in blocks(page, "sh|console") for line in block.splitlines()]
    lines += (one for block in blocks(page, "text") for one in re.findall(r"^\$ (.*)", block, re.M))
    parts = (part for line in lines for part in line.split(" && "))
    found = (re.match(r"(?:[A-Z_]+=\S+ )*(?:\.venv/bin/)?(lineal .*)", part) for part in parts)
    return [one[1] for one in found if one]
