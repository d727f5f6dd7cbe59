"""What every kind of plan shares: how it is saved, found stale, and handed to its own code."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from lineal.explore.lookup import find_asset
from lineal.model.errors import InputError
from lineal.workspace.acting import Acting

if TYPE_CHECKING:
    from lineal.fuzz.campaigns import Campaigns
    from lineal.fuzz.scope import Scope
    from lineal.migrate.loading import Loads
    from lineal.model.plans import Plan
    from lineal.model.runs import Run
    from lineal.plans.runs import Opener, Request, Runs
    from lineal.publish.catalogs import Catalogs
    from lineal.recover.recoveries import Recoveries


class Planning(Acting):
    _fuzzing: "Campaigns | None" = None

    def close(self) -> None:
        """Close the store, and remove any copy of the data. The workspace can be used again."""
        if self._fuzzing is not None:
            self._fuzzing.close()
        super().close()

    def _from_catalogs(self, compiled: "Callable[[], Plan | None]") -> "Plan | None":
        """Save a plan. A catalog that has changed under it since the last scan is read again."""
        plan = compiled()
        if plan and (changed := self._catalogs().outdated(plan, self._say)):
            self._scanner().read_again(changed)
            plan = compiled()
        elif plan is None and self._catalogs_have_news():
            plan = compiled()
        return plan and self._save(plan)

    def _catalogs_have_news(self) -> bool:
        """Read them again: an assertion that is new may be all that shows the damage."""
        catalogs = self._catalogs()
        if not (live := catalogs.live()):
            return False
        before = catalogs.content()
        self._say("Reading DataHub again, for assertions that are new")
        try:
            self._scanner().read_again([spec.id for spec in live])
        except InputError as error:
            self._say(f"{error.message} Its assertions are those of the last scan.")
        return catalogs.content() != before

    def _ensure_fresh(self, plan: "Plan") -> None:
        self._catalogs().ensure_fresh(plan)
        self._prepare(plan)

    def _prepare(self, plan: "Plan") -> "Opener":
        """Refuses a plan whose work is stale."""
        if plan.fuzz:
            return self._campaigns().prepare(plan, self._fresh_scope(plan))
        if not plan.work.all_steps:
            return lambda *_: {}
        return (self._loads() if plan.kind == "migrate" else self._recoveries()).prepare(plan)

    def _carry(self, plan: "Plan", request: "Request") -> "Run":
        if plan.fuzz:
            fresh_scope = partial(self._fresh_scope, plan)
            return self._campaigns().run(self._runs(), plan, fresh_scope, request)
        if plan.kind == "migrate" or not plan.work.all_steps:
            return self._runs().run(plan, request, partial(self._prepare, plan))
        return self._recoveries().run(plan, request)

    def _fresh_scope(self, plan: "Plan") -> "Scope":
        from lineal.fuzz.campaigns import ensure_fresh, source_of

        self._scanner().refresh({})
        scope = self._scope(source=source_of(plan))
        ensure_fresh(scope, plan)
        return scope

    def _scope(self, near: Sequence[str] = (), source: str = "") -> "Scope":
        from lineal.config import load_config
        from lineal.fuzz.scope import Scope

        with self._store().reading() as connection:
            return Scope(connection, self.root, load_config(self.root), near, source)

    def _ids(self, names: Sequence[str]) -> set[str]:
        with self._graph() as graph:
            return {find_asset(graph, name).id for name in several(names)}

    def _runs(self) -> "Runs":
        from lineal.plans.runs import Runs

        return Runs(self._store(), self.root, self._state)

    def _recoveries(self) -> "Recoveries":
        from lineal.recover.recoveries import Recoveries

        return Recoveries(self._runs(), lambda: self._scanner().refresh({}), self._say)

    def _campaigns(self) -> "Campaigns":
        from lineal.fuzz.campaigns import Campaigns

        self._fuzzing = self._fuzzing or Campaigns(self._state)
        return self._fuzzing

    def _loads(self) -> "Loads":
        from lineal.migrate.loading import Loads

        return Loads(self._runs())

    def _catalogs(self) -> "Catalogs":
        from lineal.publish.catalogs import Catalogs

        return Catalogs(self._runs())


def several(names: Sequence[str]) -> Sequence[str]:
    """One name may stand for a list of one, and is never taken for its letters."""
    return [names] if isinstance(names, str) else names
