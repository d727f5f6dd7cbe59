"""The errors a user can act on."""

from dataclasses import dataclass

from lineal.model.secrets import scrub


class LinealError(Exception):
    """What went wrong and where (`message`), and what to do about it (`hint`)."""

    exit_status = 1

    def __init__(self, message: str, hint: str = "") -> None:
        self.message = scrub(message)
        self.hint = scrub(hint)
        super().__init__(f"{self.message}\n{self.hint}".rstrip())

    @property
    def with_hint(self) -> str:
        """On one line, as a finding has it."""
        return f"{self.message} {self.hint}".strip()

    @property
    def gist(self) -> str:
        """The message, less the line of SQL that DuckDB quotes under it."""
        return self.message.split("\n\nLINE")[0].strip()


class InputError(LinealError):
    """Wrong usage, or input that cannot be read."""

    exit_status = 2


class RefusedError(LinealError):
    """The plan is not approved, is stale, or is already running."""

    exit_status = 3


class AlreadyRunningError(RefusedError):
    """Another process has the plan."""


class StoreError(InputError):
    """The store is down, busy, full or damaged. The same may work a little later."""


class QueryError(LinealError):
    """A warehouse rejected a statement."""


class UnreachableError(InputError):
    """A warehouse on a server cannot be connected to. A scan goes on without it."""


@dataclass(frozen=True, slots=True)
class ErrorInTransit:
    """On its way to another process. `kind` is the nearest of the classes above."""

    kind: str
    message: str
    hint: str

    @staticmethod
    def of(error: LinealError) -> "ErrorInTransit":
        kind = next(one for one in type(error).__mro__ if one.__module__ == __name__)
        return ErrorInTransit(kind.__name__, error.message, error.hint)

    @property
    def error(self) -> LinealError:
        kind: type[LinealError] = globals().get(self.kind, LinealError)
        return kind(self.message, self.hint)
