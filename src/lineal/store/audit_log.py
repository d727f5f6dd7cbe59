"""The audit log: who did what, and when. It is only ever added to."""

from sqlalchemy import Connection, column, func, insert, or_, select, table

from lineal.model.access import Action, Identity, LogCheck, LogEntry
from lineal.model.secrets import scrub_by_form
from lineal.model.stamps import digest, now

_FACTS = ("created_at", "actor", "via", "action", "subject", "detail")
_log = table("audit_log", *map(column, ("seq", *_FACTS, "hash")))
_LONGEST = 500


class AuditLog:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, who: Identity, action: Action, subject: str = "", detail: str = "") -> None:
        """In the transaction that does the deed, if it has one. Writers take turns."""
        last = self._connection.scalar(select(_log.c.hash).order_by(_log.c.seq.desc()).limit(1))
        via = f"{who.via} {who.token}".strip()
        facts = [now(), who.name, via, action, _kept(subject), _kept(detail)]
        row = dict(zip(_FACTS, facts, strict=True), hash=digest(last or "", facts))
        self._connection.execute(insert(_log).values(row))

    def entries(self, match: str, limit: int, offset: int) -> tuple[list[LogEntry], int]:
        """A page, newest first, of those that hold `match`; and how many do."""
        searched = (_log.c[name] for name in _FACTS[1:])
        wanted = or_(*(one.icontains(match, autoescape=True) for one in searched))
        rows = select(_log).where(wanted) if match else select(_log)
        total = self._connection.execute(select(func.count()).select_from(rows.subquery()))
        page = rows.order_by(_log.c.seq.desc()).limit(limit).offset(offset)
        return [LogEntry(*row) for row in self._connection.execute(page)], total.scalar_one()

    def check(self) -> LogCheck:
        entries, head, broken = 0, "", None
        for seq, *facts, hash in self._connection.execute(select(_log).order_by(_log.c.seq)):
            if broken is None and hash != digest(head, facts):
                broken = seq
            entries, head = entries + 1, hash
        return LogCheck(entries, head, broken)


def _kept(text: str) -> str:
    return scrub_by_form(text)[:_LONGEST].replace("\0", "").encode(errors="replace").decode()
