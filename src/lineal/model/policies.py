"""What a plan's approval needs, and how far it has come."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rules:
    """A policy, as it applies to one plan. The defaults are what no policy means."""

    approvers: int = 1
    not_author: bool = False
    # The seconds for which a person's approval counts.
    expires: float | None = None
    # The ids of the steps of which an owner must approve.
    owned: tuple[str, ...] = ()

    def __or__(self, other: "Rules") -> "Rules":
        """The stricter of the two on each point."""
        return Rules(
            max(self.approvers, other.approvers),
            self.not_author or other.not_author,
            min(filter(None, (self.expires, other.expires)), default=None),
            tuple(sorted({*self.owned, *other.owned})),
        )


@dataclass(frozen=True, slots=True)
class Vote:
    """One person's approval. `void` says why it does not count, if it does not."""

    by: str
    at: str
    expires: str | None = None
    void: str = ""


@dataclass(frozen=True, slots=True)
class Review:
    """How the approval of a plan's next run, or of its unfinished one, stands."""

    plan: str
    authors: tuple[str, ...]
    # The rules in words; none if there is no policy.
    policy: tuple[str, ...]
    votes: tuple[Vote, ...]
    # Who must still approve. With none, the plan may run.
    needs: tuple[str, ...]
