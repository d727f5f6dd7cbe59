"""Copy the store, and keep it small."""

from contextlib import closing
from typing import TYPE_CHECKING

from lineal.model.errors import InputError
from lineal.model.words import count
from lineal.workspace.acting import Acting

if TYPE_CHECKING:
    from datetime import datetime

    from lineal.model.upkeep import Copied, Pruned


class StoreOperations(Acting):
    def copy_store(self, target: str) -> "Copied":
        """Copy the store in use to an empty one: at a PostgreSQL URL, or `sqlite` for `.lineal/`.

        The store in use is left as it is, and stays in use until LINEAL_STORE is changed.
        """
        from lineal.plans.locks import Locks
        from lineal.store.copying import copy_store

        self._permitted("admin", "copy the store")
        is_own = target.lower() == "sqlite"
        if not is_own and "://" not in target:
            hint = "Give postgresql://USER@HOST/DATABASE, or sqlite for the file in .lineal/."
            raise InputError("The target is neither a PostgreSQL URL nor `sqlite`.", hint)
        if (source := self._store()).is_in_memory:
            hint = "The store that is copied is the one that LINEAL_STORE names, or else .lineal's."
            raise InputError("There is no store to copy yet.", hint)
        # A run would go on writing to the old store.
        with Locks(source, self._state).between_runs():
            copy = self._open("" if is_own else target, "The target", create=True)
            assert copy is not None
            with closing(copy):
                if copy.id == source.id:
                    hint = "LINEAL_STORE names the store to copy from. Unset, it is .lineal's."
                    raise InputError(f"{source.label} is both the source and the target.", hint)
                return copy_store(source, copy)

    def prune_store(self, before: "str | datetime", *, dry_run: bool = False) -> "Pruned":
        """Remove the lineage events and recorded runs from before a time, or an age such as `90d`.

        Those that today's graph rests on stay, as do plans, their runs and their evidence.
        """
        from lineal.model.times import stamp_at
        from lineal.store.pruning import prune

        time = stamp_at(before)
        assert time is not None
        who = self._permitted("admin", "prune the store")
        with self._store().writing_graph() as connection:
            pruned = prune(connection, time, dry_run=dry_run)
        if not dry_run and (pruned.events or pruned.runs):
            gone = f"{count(pruned.events, 'event')} and {count(pruned.runs, 'run')}"
            self._note(who, "store.pruned", f"before {time[:19]}Z", gone)
        return pruned
