"""A small warehouse with a tagged asset, and people with tokens who plan and approve its recovery."""

from contextlib import contextmanager

from projects import WAREHOUSE, Folder
from serving import token_for

ASSETS = """
[assets.clean]
owner = ["@Olga", "omar@example.com"]
tags = ["PII"]

[assets.report]
needs = ["clean"]
run = "env > seen.txt; test ! -e broken"
"""
SQL = "create or replace table clean as select id from raw.orders;"
PEOPLE = {
    "ana": "approver",
    "ben": "approver",
    "cy": "approver",
    "olga": "approver",
    "opal": "operator",
    "vic": "viewer",
    "ada": "admin",
}


class Team(Folder):
    def __init__(self, root):
        super().__init__(root)
        self.write({"sql/clean.sql": SQL})
        self.sql(
            "create schema raw; create table raw.orders as select range as id from range(9);" + SQL
        )
        self.policy("")
        self.tokens = {name: token_for(root, name, role) for name, role in PEOPLE.items()}

    def policy(self, text):
        self.write({"lineal.toml": WAREHOUSE + ASSETS + (text and f"[approval]\n{text}\n")})


@contextmanager
def team_at(root, policy=""):
    with Team(root) as team:
        team.policy(policy)
        yield team
