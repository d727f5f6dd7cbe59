"""Compile campaigns of faults."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from lineal.explore import questions
from lineal.explore.lookup import find_asset_or_column
from lineal.workspace.folder import given
from lineal.workspace.planning import Planning, several

if TYPE_CHECKING:
    from lineal.model.plans import Plan


class FuzzOperations(Planning):
    def fuzz(
        self,
        *,
        seed: int = 0,
        select: Sequence[str] = (),
        faults: Sequence[str] = (),
        max_faults: int | None = None,
        write_tests: bool = False,
        min_score: float | None = None,
        sample: int | None = None,
        sandbox_tag: str | None = None,
        target: str | None = None,
    ) -> "Plan":
        """Compile and save a campaign of faults. Its run has the result, as `campaign`."""
        from lineal.fuzz.buildable import Buildable
        from lineal.fuzz.planner import Choice, kinds_named
        from lineal.model.faults import FuzzOptions

        kinds = kinds_named(several(faults))
        options = FuzzOptions(seed, write_tests, min_score, sample)
        catalogs = self._catalogs()
        tag = sandbox_tag or catalogs.section.sandbox_tag

        def compiled() -> "Plan":
            self._scanner().refresh(given(target=target))
            with self._store().reading() as connection:
                graph = Buildable(connection)
                selected = [find_asset_or_column(graph, name) for name in several(select)]
                scope = self._scope(near=[asset.id for asset, _ in selected])
                tagged = catalogs.tagged(scope.assets, tag) if tag else {}
                self._say("Copying the database, and profiling its sources")
                choice = Choice(selected, kinds, max_faults, (tag, tagged) if tag else None)
                plan = self._campaigns().plan(
                    scope, partial(questions.reach, graph), choice, options
                )
            own = {id: one.name for id, one in scope.assets.items() if one.name in plan.fingerprint}
            touched = {id: urn for id, urn in tagged.items() if own.get(id) in plan.about}
            return catalogs.joined(plan, own, own, touched)

        plan = self._from_catalogs(compiled)
        assert plan is not None
        return plan
