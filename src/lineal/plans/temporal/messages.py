"""What passes through Temporal, which is names alone; and what waits in the store under them."""

from dataclasses import dataclass

from lineal.model.access import Identity
from lineal.model.errors import ErrorInTransit
from lineal.model.runs import Run

# The names of the workflows, of their signals and of the activities.
RUN, CALL = "lineal.run", "lineal.call"
RESUME, DONE = "resume", "done"
CONDUCT, WORK, CLAIM, RELEASE = "conduct", "work", "claim", "release"

# So many workers may be lost at one call before its step fails.
MOST_TRIES = 5


@dataclass(frozen=True)
class Start:
    """`patience` is how many seconds a worker may be silent before it is taken for lost."""

    plan: str
    patience: float
    jobs: int | None = None
    is_waiting: bool = False


@dataclass(frozen=True)
class Invocation:
    """`done` is the manual step that a signal named. Else an `Order` says what to do."""

    plan: str
    id: str
    patience: float
    jobs: int | None = None
    done: str = ""


@dataclass(frozen=True)
class Call:
    """One activity. `gates` are places among the step's, and a repeat has the same `name`."""

    activity: str
    queue: str
    tries: int
    invocation: Invocation
    name: str
    site: str = ""
    step: str = ""
    acts: bool = False
    gates: tuple[int, ...] = ()
    seconds: float = 3600
    # Under this name the store says which worker has the sites that stay put, if it is for that.
    resident: str = ""


@dataclass(frozen=True, slots=True)
class Order:
    """What a caller asked for. Once it has begun, `run` and the place in its ledger are set."""

    by: Identity
    jobs: int | None = None
    done: tuple[str, ...] = ()
    step: str | None = None
    run: str = ""
    since: int = 0


@dataclass(frozen=True, slots=True)
class Resident:
    """The worker that has a queue's sites that stay put, by the queue that is its alone."""

    queue: str


@dataclass(frozen=True, slots=True)
class Ending:
    """How an invocation ended: with a run, with an error, or, with neither, by being stopped."""

    run: Run | None = None
    failure: ErrorInTransit | None = None


def invocation_id(seconds: float, unique: str) -> str:
    """They sort by age."""
    return f"{int(seconds):010}{unique[:8]}"


def order_name(invocation: str) -> str:
    return f"order {invocation}"


def taken_name(invocation: str) -> str:
    """A worker leaves it before it reads the order, so a caller can tell if it was in time."""
    return working_name(invocation, "taken")


def ending_name(invocation: str) -> str:
    return f"ending {invocation}"


def working_name(invocation: str, name: str = "") -> str:
    """Of what is needed only until the invocation ends."""
    return f"working {invocation} {name}"
