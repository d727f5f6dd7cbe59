"""What all of a workspace's operations share: its folder and its store."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from lineal.model.errors import InputError
from lineal.model.secrets import STORE_VARIABLE
from lineal.store.database import Store
from lineal.store.graph import GraphReader

if TYPE_CHECKING:
    from lineal.plans.locks import Locks
    from lineal.scan.scanner import Scanner


class Folder:
    def __init__(
        self, root: str | os.PathLike[str] = ".", *, on_message: Callable[[str], None] | None = None
    ) -> None:
        self.root = Path(root).resolve()
        if not self.root.is_dir():
            raise InputError(f"{root} is not a folder.", "A workspace is your project's folder.")
        self._url = os.environ.get(STORE_VARIABLE, "").strip()
        self._state = self.root / ".lineal"
        self._say = on_message or (lambda _: None)
        self._opened: Store | None = None
        self._opening = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._opening:
            if self._opened is not None:
                self._opened.close()
                self._opened = None

    def _store(self, *, create: bool = False) -> Store:
        """A question about a folder with no store gets an empty one, and leaves nothing behind."""
        with self._opening:
            if self._opened is not None and self._opened.is_replaced():
                self._opened.close()
                self._opened = None
            self._opened = self._opened or self._open(self._url, STORE_VARIABLE, create=create)
            if self._opened and self._url and not self._state.exists():
                # A new checkout of a shared store has none, and a read-only one needs none.
                with nullcontext() if create else suppress(InputError):
                    self._make_state()
            return self._opened or Store(None)

    def _open(self, url: str, called: str, *, create: bool) -> Store | None:
        """The store at a URL, or with none the folder's own. None if there is none there."""
        if not url:
            path = self._state / "store.sqlite"
            if create and not path.exists():
                self._make_state()
            return Store(path) if create or path.exists() else None
        from lineal.store.postgres.address import Address

        address = Address.of(url, called)
        # Only now is it known that there is a driver to import.
        from lineal.store.postgres.database import PostgresStore

        store = PostgresStore(address)
        if not (create or store.exists()):
            store.close()
            return None
        store.open()
        return store

    def _make_state(self) -> None:
        try:
            self._state.mkdir(exist_ok=True)
            (self._state / ".gitignore").write_text("*\n")
        except OSError as error:
            hint = "Use a folder that you can write to: lineal -C DIR scan PATH"
            raise InputError(f"Cannot make {self._state}: {error.strerror}.", hint) from error

    @contextmanager
    def _graph(self) -> Iterator[GraphReader]:
        with self._store().reading() as connection:
            yield GraphReader(connection)

    def _scanner(self, progress: Callable[[str, int, int], None] | None = None) -> "Scanner":
        from lineal.scan.checkout import Checkout
        from lineal.scan.scanner import Scanner

        # A shared store has no id until it is made, and any scan makes it.
        store = self._store(create=bool(self._url))
        with store.reading() as connection:
            open_store = partial(self._store, create=True)
            return Scanner(
                self.root,
                self._state,
                connection,
                open_store,
                self._say,
                progress or (lambda *_: None),
                Checkout(self.root, self._state, store.id) if store.is_shared else None,
            )


@contextmanager
def locks_of(root: Path) -> Iterator["Locks"]:
    from lineal.plans.locks import Locks

    with Folder(root) as folder:
        yield Locks(folder._store(), folder._state)


def given(**options: str | os.PathLike[str] | None) -> dict[str, str]:
    return {name: os.fspath(value) for name, value in options.items() if value is not None}
