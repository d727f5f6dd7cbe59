"""Names of assets as a source wrote them, and the ids that follow from them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

Name = tuple[str, ...]

# A name that a person typed. It may stand for an asset of any kind, in any namespace.
DECLARED = "declared"

# Where a table goes when its statement names no schema.
DEFAULT_SCHEMAS = frozenset({"main", "public", "dbo", "default"})

_PART = re.compile(r'"((?:[^"]|"")*)"(?=\.|$)|`([^`]*)`(?=\.|$)|([^.]*)')


def split_name(text: str) -> Name:
    """Split a dotted name. A part in double quotes or backticks may itself hold dots."""
    parts, position = [], 0
    while position <= len(text) and (match := _PART.match(text, position)):
        quoted, ticked, bare = match.groups()
        parts.append(quoted.replace('""', '"') if quoted is not None else ticked or bare or "")
        position = match.end() + 1
    return tuple(parts)


def join_name(parts: Name) -> str:
    """The inverse of `split_name`."""
    plain = ".".join(parts)
    if plain.count(".") < len(parts) and '"' not in plain and "`" not in plain:
        return plain
    return ".".join(
        '"' + part.replace('"', '""') + '"' if "." in part or part[:1] in ('"', "`") else part
        for part in parts
    )


def fold(parts: Name) -> Name:
    """The form in which names are compared."""
    return tuple(map(str.lower, parts))


def qualify(name: Name, catalog: str, schema: str) -> Name:
    """A table's name, with the leading parts that it leaves out."""
    return (*filter(None, (catalog, schema)[: max(0, 3 - len(name))]), *name)


def is_tail(short: Name, long: Name) -> bool:
    """Whether `short` is `long`, less some of its leading parts."""
    return 0 < len(short) <= len(long) and fold(long[-len(short) :]) == fold(short)


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many parts, or letters, the two begin with alike."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(first), len(second)))


def name_matches(name: str, pattern: str) -> bool:
    """Whether it holds `pattern`, in lower case; or it or a tail of it matches that as a glob."""
    name = name.lower()
    if pattern in name or not ("*" in pattern or "?" in pattern or "[" in pattern):
        return pattern in name
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"*.{pattern}")


@dataclass(frozen=True, slots=True)
class Ref:
    """A namespace and a name, as in OpenLineage.

    The namespace is a location (`duckdb://shop.duckdb`), a bare platform (`duckdb`), or empty when
    the source does not know. An `exact` name, such as a path, keeps its case and is never taken
    for the short form of another.
    """

    namespace: str
    parts: Name
    exact: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.parts) if self.exact else join_name(self.parts)

    @property
    def id(self) -> str:
        name = ".".join(self.parts) if self.exact else join_name(self.parts).lower()
        if not self.namespace:
            return name
        return f"{self.namespace}{'/' if '://' in self.namespace else ':'}{name}"

    @property
    def leaf(self) -> str:
        """The last part. Only names that share it can be one asset."""
        return self.parts[-1].lower()


def path_ref(location: str) -> Ref:
    """The name of a file or a storage path: a URI, or a path relative to the workspace."""
    if remote := re.fullmatch(r"([a-zA-Z][\w+.-]*://[^/]+)/?(.*?)/?", location, re.S):
        return Ref(remote[1], (remote[2],), exact=True)
    return Ref("file", (location.removeprefix("./"),), exact=True)
