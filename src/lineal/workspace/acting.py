"""Say on whose behalf a workspace acts."""

from typing import TYPE_CHECKING

from lineal.workspace.folder import Folder

if TYPE_CHECKING:
    from lineal.model.plans import Plan


class Acting(Folder):
    def _caller(self) -> str:
        import getpass

        try:
            return getpass.getuser()
        except (KeyError, OSError):  # A container's user may have no name.
            return "unknown"

    def _save(self, plan: "Plan") -> "Plan":
        from lineal.plans.documents import save_plan
        from lineal.store.records import Records

        with self._store(create=True).writing() as connection:
            return save_plan(Records(connection), plan)
