"""Say on whose behalf a workspace acts, hold them to their role, and record what they do."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from lineal.model.access import Action, Identity, NotPermittedError, Role, account
from lineal.model.secrets import TOKEN_VARIABLE
from lineal.store.access import Tokens
from lineal.store.audit_log import AuditLog
from lineal.workspace.folder import Folder

if TYPE_CHECKING:
    from lineal.model.plans import Plan


class Acting(Folder):
    _principal: Identity | None = None

    def _act_as(self, who: Identity) -> Self:
        """For the server and its like, which have authenticated `who` themselves."""
        self._principal = who
        return self

    def _identity(self) -> Identity:
        if self._principal:
            return self._principal
        if not (secret := os.environ.get(TOKEN_VARIABLE, "").strip()):
            return account()
        with self._store().reading() as connection:
            token = Tokens(connection).find(secret)
        if token is None or token.status != "active":
            why = f"is {token.status}" if token else "is not one of this store's"
            hint = f"Ask an admin for another, or unset {TOKEN_VARIABLE} to act as your account."
            raise NotPermittedError(f"The token in {TOKEN_VARIABLE} {why}.", hint)
        return token.holder

    def _caller(self) -> str:
        return self._identity().name

    def _permitted(self, needed: Role, deed: str) -> Identity:
        if not (who := self._identity()).may(needed):
            self._note(who, "refused", deed, f"needs {needed}")
            raise who.refusal(needed, deed)
        return who

    def _note(self, who: Identity, action: Action, subject: str, detail: str) -> None:
        with self._store(create=True).writing() as connection:
            AuditLog(connection).add(who, action, subject, detail)

    def _note_run(self, who: Identity, action: Action, run: str, plan: "Plan") -> None:
        self._note(who, action, run, f"{plan.kind} plan {plan.id}")

    @contextmanager
    def _recording_run(
        self, plan: "Plan", on_start: Callable[[str], None]
    ) -> Iterator[Callable[[str], None]]:
        """Refuses a caller who may not run plans. What it gives is to be told the run's id."""
        who = self._permitted("operator", "run a plan")
        runs: list[str] = []

        def started(run: str) -> None:
            runs.append(run)
            self._note_run(who, "run.started", run, plan)
            on_start(run)

        try:
            yield started
        except KeyboardInterrupt:
            # A server records it in the name of whoever asked for the stop.
            for run in () if self._principal else runs:
                self._note_run(who, "run.stopped", run, plan)
            raise

    def _save(self, plan: "Plan") -> "Plan":
        from lineal.plans.approvals import record_author
        from lineal.plans.documents import save_plan
        from lineal.store.records import Records

        who = self._permitted("operator", "make a plan")
        with self._store(create=True).writing() as connection:
            saved = save_plan(Records(connection), plan)
            record_author(connection, self.root, saved, who)
            return saved
