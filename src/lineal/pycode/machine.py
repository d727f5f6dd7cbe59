"""The state of one run, and what the models of libraries may ask of the interpreter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from lineal.pycode.branches import Branches
from lineal.pycode.launches import Launch
from lineal.pycode.programs import Programs
from lineal.pycode.trace import Remark, Site, Spot, Trace
from lineal.pycode.values import Function, Guard, Names, Scope, Value

# Past this many steps, loops and recursion are read once. Past twice as many, nothing is.
MOST_STEPS = 200_000


class ExhaustedError(Exception):
    """The run has had all its steps."""


@dataclass(slots=True)
class Frame:
    file: str
    scope: Scope
    line: int = 1
    # "root" for an entry or a notebook that another starts, "top" for any other top level.
    level: str = ""
    function: Function | None = None
    returns: list[tuple[Guard, Value]] = field(default_factory=list)
    yields: list[Value] | None = None
    loops: int = 0


class Machine(Branches):
    def __init__(self, programs: Programs, launch: Launch) -> None:
        super().__init__()
        self.programs, self.launch, self.trace = programs, launch, Trace()
        self.frames: list[Frame] = []
        self.frame = Frame(launch.path, Scope({}))
        # What one notebook's Spark session holds, by sort and name: widgets, settings, views.
        self.session: Names = {}
        # Global temporary views, and what `sys` and `os` hold.
        self.shared: Names = {}
        # What a pipeline does once all its code has been read.
        self.deferred: list[Callable[[], object]] = []
        # What makes the missing values of each `defaultdict`, and the dictionary. By its id.
        self.factories: dict[int, tuple[Value, Names]] = {}
        # How many things have been done that could raise an error.
        self.risks = 0

    @property
    def is_hurried(self) -> bool:
        return self.steps > MOST_STEPS

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > 2 * MOST_STEPS:
            raise ExhaustedError

    def site(self) -> Site:
        lines = {frame.file: frame.line for frame in self.frames}
        runners = [(Spot(one.file, lines[one.file]), one.level) for one in self.frames if one.level]
        return Site(
            Spot(self.frame.file, self.frame.line),
            tuple(spot for spot, _ in runners),
            tuple(spot for spot, level in runners if level == "root"),
        )

    def report(self, code: str, message: str) -> None:
        self.trace.findings[Remark(code, message, self.site())] = None

    def fail(self, failure: tuple[str, str] | None, about: str = "") -> None:
        if failure:
            self.trace.failures[Remark(*failure, self.site(), about)] = None

    def within(self, frame: Frame, run: Callable[[], Value]) -> Value:
        outer, path = self.frame, self.path
        self.frames.append(frame)
        self.frame = frame
        try:
            return run()
        finally:
            self.frames.pop()
            self.frame, self.path = outer, path

    def call(self, function: Value, args: Sequence[Value], kwargs: Names | None = None) -> Value:
        raise NotImplementedError

    def attribute(self, value: Value, name: str) -> Value:
        raise NotImplementedError

    def items(self, value: Value) -> list[Value]:
        """What a loop over it meets. An unknown item stands for any number of them."""
        raise NotImplementedError

    def paced(self, items: list[Value]) -> Iterator[Value]:
        """The items that a loop has time for, and then one that stands for the rest."""
        raise NotImplementedError

    def text(self, value: Value) -> Value:
        raise NotImplementedError

    def truth(self, value: Value) -> bool | tuple[Guard, Guard]:
        """If it is not known: the decisions under which it is true, and false."""
        raise NotImplementedError

    def import_module(self, name: str) -> Value:
        raise NotImplementedError

    def start_notebook(self, reference: Value, parameters: Value) -> Value:
        raise NotImplementedError

    def evaluate(self, text: str, mode: str) -> Value:
        """Read what `exec` or `eval`, as `mode` says, is given."""
        raise NotImplementedError

    def magic(self, word: str, text: str) -> Value:
        raise NotImplementedError


@dataclass(slots=True)
class Call:
    """A call of something that Lineal has a model of. No argument is an Either."""

    machine: Machine
    name: str
    args: Sequence[Value]
    kwargs: Names
    receiver: Value = None

    def get(self, place: int, *names: str, default: Value = None) -> Value:
        if place < len(self.args):
            return self.args[place]
        return next((self.kwargs[name] for name in names if name in self.kwargs), default)


Model = Callable[[Call], Value]
