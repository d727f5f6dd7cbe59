"""One way in which code is started."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# In a parameter, stands for a piece that is only known when the job runs.
HOLE = "\ufffc"


@dataclass(frozen=True, slots=True)
class Launch:
    """`path` is one of the library's."""

    path: str
    # Widgets of a notebook, or parameters of SQL.
    parameters: Mapping[str, str] = field(default_factory=dict)
    # `sys.argv[1:]`. None: they are not known.
    arguments: tuple[str, ...] | None = None
    # Called once the file is imported, as a wheel's entry point is.
    function: str = ""
    # What `spark.conf.get` and `${name}` find, and what `os.environ` does.
    settings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    # Where a name that leaves them out is.
    catalog: str = ""
    schema: str = ""
    # The files of one pipeline see each other's views.
    pipeline: str = ""
