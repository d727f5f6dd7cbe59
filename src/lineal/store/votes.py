"""The rows that say who compiled a plan, what its approval needs, and who has given theirs."""

import json
from collections.abc import Collection
from dataclasses import asdict

from sqlalchemy import Connection, column, delete, func, insert, select, table

from lineal.model.access import Identity
from lineal.model.policies import Rules, Vote
from lineal.model.stamps import canonical, now
from lineal.store import tables as t
from lineal.store.access import tokens

_reviews = table("reviews", *map(column, "plan_id successes authors rules".split()))
_votes = table("votes", *map(column, "id approval_id name token_id created_at".split()))


class Reviews:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def of(self, plan: str, *, is_compiled: bool = False) -> tuple[tuple[str, ...], Rules]:
        """Its authors, and the strictest rules that it has been under.

        A plan that `is_compiled` again after its run succeeded is a new incident's, and has none.
        """
        row = self._connection.execute(select(_reviews).where(_reviews.c.plan_id == plan)).first()
        if row is None or (is_compiled and row.successes != self._successes(plan)):
            return (), Rules()
        rules = json.loads(row.rules)
        return tuple(json.loads(row.authors)), Rules(**rules | {"owned": tuple(rules["owned"])})

    def keep(self, plan: str, authors: Collection[str], rules: Rules) -> None:
        self._connection.execute(delete(_reviews).where(_reviews.c.plan_id == plan))
        row = {"authors": canonical(list(authors)), "rules": canonical(asdict(rules))}
        statement = insert(_reviews).values(**row, plan_id=plan, successes=self._successes(plan))
        self._connection.execute(statement)

    def votes(self, approval: int) -> list[Vote]:
        """Oldest first."""
        query = (
            select(_votes, tokens.c.revoked_at)
            .outerjoin(tokens, tokens.c.id == _votes.c.token_id)
            .where(_votes.c.approval_id == approval)
            .order_by(_votes.c.id)
        )
        return [
            Vote(row.name, row.created_at, void="its token is revoked" if row.revoked_at else "")
            for row in self._connection.execute(query)
        ]

    def add_vote(self, approval: int, who: Identity) -> None:
        row = {"approval_id": approval, "name": who.name, "token_id": who.token}
        self._connection.execute(insert(_votes).values(**row, created_at=now()))

    def drop_votes(self, approval: int, names: Collection[str]) -> None:
        """The audit log keeps them."""
        theirs = _votes.c.approval_id == approval, _votes.c.name.in_(list(names))
        self._connection.execute(delete(_votes).where(*theirs))

    def _successes(self, plan: str) -> int:
        runs = t.runs.join(t.approvals, t.approvals.c.id == t.runs.c.approval_id)
        wanted = t.approvals.c.plan_id == plan, t.runs.c.status == "succeeded"
        query = select(func.count()).select_from(runs).where(*wanted)
        return self._connection.execute(query).scalar_one()
