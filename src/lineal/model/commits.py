"""What git says has happened to the code."""

from dataclasses import dataclass
from typing import NamedTuple

from lineal.model.assets import Asset
from lineal.model.names import Ref

# The type of source, and the namespace of a commit.
GIT, COMMITS = "git", "commit"
SHORT = 10


class Change(NamedTuple):
    """`status` is git's letter. Only a rename has a `former` path."""

    status: str
    path: str
    former: str | None = None


class Logged(NamedTuple):
    """A commit as the log has it. Times are seconds since 1970."""

    hash: str
    name: str
    email: str
    time: int
    landed: int
    subject: str
    changes: list[Change]


@dataclass(frozen=True, slots=True)
class Cursor:
    """How far a repository was read. `depth` differs if a shallow clone has been deepened."""

    head: str = ""
    depth: str = ""


@dataclass(frozen=True, slots=True)
class Commit:
    """`time` is when it was written, and `landed` when it, or its merge, came onto the branch.

    `files` are those of the asset in question that it changed, as they are now called.
    """

    hash: str
    author: str
    email: str
    time: str
    landed: str
    subject: str
    files: tuple[str, ...] = ()

    @property
    def short(self) -> str:
        return self.hash[:SHORT]

    @property
    def person(self) -> str:
        return (
            f"{self.author} <{self.email}>"
            if self.author and self.email
            else self.author or self.email or "unknown"
        )

    @property
    def asset(self) -> Asset:
        said = f"{self.subject} ({self.person}, {self.time[:19]}Z)"
        ref = Ref(COMMITS, (self.hash,), exact=True)
        return Asset(
            ref, self.short, "commit", owners=(self.email or self.author,), description=said
        )
