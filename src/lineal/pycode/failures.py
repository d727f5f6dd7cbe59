"""What in code has to change for Unity Catalog. docs/notebooks.md gives the grounds of each."""

import ast
import re
from collections.abc import Iterator

from lineal.graph.naming import METASTORE, ON_DBFS, SPARKS_METASTORE
from lineal.model.assets import Failure, Origin
from lineal.model.names import Name, join_name
from lineal.pycode.holes import has_hole, shown
from lineal.pycode.notebooks import Cell

_CLOUD = re.compile(r"(s3[an]?|abfss?|wasbs?|adl|gs)://", re.I)
_GOVERNED = re.compile(r"(Volumes|Workspace|databricks-datasets)(/|$)")
_IN_TEXT = re.compile(r"(?<![\w.])(?:dbfs:/|/dbfs/|/mnt/|(?:s3[an]?|abfss?|wasbs?)://)[^\s'\"`;)]*")
_RDD = frozenset(
    "rdd parallelize emptyRDD textFile wholeTextFiles binaryFiles binaryRecords sequenceFile"
    " hadoopFile hadoopRDD newAPIHadoopFile newAPIHadoopRDD pickleFile".split()
)
_JVM = frozenset(
    "_jvm _jsc _jsparkSession _jdf _jcol _jrdd _jmap _jreader _jwrite _gateway _jconf".split()
)
_CONTEXTS = frozenset({"sc", "sqlContext"})
_SUSPECT = re.compile(rf"\b(?:{'|'.join((*_RDD, *_JVM, *_CONTEXTS))}|[sS]parkContext|mllib)\b")
_MESSAGES = {
    "rdd": "{} is of the RDD API, which standard and serverless compute lack. Use DataFrames.",
    "jvm": "{} reaches into the JVM, which standard and serverless compute do not allow.",
    "spark_context": "Standard and serverless compute have no {}. Use `spark`.",
}


def table_failure(name: Name) -> tuple[str, str] | None:
    """`name` has what USE adds to it."""
    text = shown(join_name(name))
    if name[1:] and name[0].lower() in (METASTORE, SPARKS_METASTORE):
        return (
            "hive_metastore",
            f"{text} is in the Hive metastore. Name its table in Unity Catalog.",
        )
    if len(name) < 3 and not has_hole(name[0]):
        return "unqualified", f"{text} names no catalog, so the workspace's default decides."
    return None


def path_failure(path: str, *, local: bool = False) -> tuple[str, str] | None:
    if _CLOUD.match(path):
        advice = "It needs an external location, or else a volume."
        return "direct_path", f"{shown(path)} is reached directly in cloud storage. {advice}"
    found = ON_DBFS.fullmatch(path)
    inside = found[1] if found else path[1:] if path[:1] == "/" and not local else None
    if inside is None or _GOVERNED.match(inside) or has_hole(inside[:1]):
        return None
    if re.match(r"mnt(/|$)", inside):
        return "dbfs_mount", f"{shown(path)} is on a DBFS mount. Use a volume."
    return "dbfs_root", f"{shown(path)} is in the DBFS root. Use a volume."


def failures_in_python(text: str, body: list[ast.stmt], path: str) -> list[Failure]:
    """Run or not: a function that nothing here calls has to change too."""
    if not _SUSPECT.search(text):
        return []
    found: dict[int, tuple[str, str]] = {}
    nodes = [node for statement in body for node in ast.walk(statement)]
    own = _rebound(nodes)
    for node in nodes:
        if suspect := _suspect(node, own):
            line = getattr(node, "end_lineno", 1) if isinstance(node, ast.Attribute) else None
            line = line or getattr(node, "lineno", 1)
            if line not in found or found[line][0] == "spark_context":
                found[line] = suspect
    return [
        Failure(code, _MESSAGES[code].format(what), Origin(path, line))
        for line, (code, what) in sorted(found.items())
    ]


def _rebound(nodes: list[ast.AST]) -> set[str]:
    """Where `sc` is a scaler, or anything else than Spark's."""
    imported = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    loops = (node.target for node in nodes if isinstance(node, (ast.For, ast.comprehension)))
    looped = {one.id for target in loops for one in ast.walk(target) if isinstance(one, ast.Name)}
    assigned = {
        target.id
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name) and target.id in _CONTEXTS
        if "context" not in ast.dump(node.value).lower()
    }
    return imported | looped | assigned


def _suspect(node: ast.AST, own: set[str]) -> tuple[str, str] | None:
    match node:
        case ast.Attribute(attr=name) if name in _RDD:
            return "rdd", f".{name}"
        case ast.Attribute(attr=name) if name in _JVM:
            return "jvm", f".{name}"
        case ast.Attribute(attr="sparkContext") | ast.Call(func=ast.Name(id="SparkContext")):
            return "spark_context", "SparkContext"
        case ast.Attribute(value=ast.Name(id=name)) if name in _CONTEXTS and name not in own:
            return "spark_context", f"`{name}`"
        case ast.Call(args=args) if "sc" not in own and any(_is_sc(one) for one in args):
            return "spark_context", "`sc`"
        case ast.ImportFrom(module=str(module)) if module.startswith("pyspark.mllib"):
            return "rdd", "pyspark.mllib"
    return None


def _is_sc(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id == "sc"


def failures_in_command(line: str) -> Iterator[tuple[str, str]]:
    """Of a line for the shell, or for pip."""
    paths = _IN_TEXT.findall(line.partition("#")[0])
    return filter(None, (path_failure(path, local=True) for path in paths))


def failures_in_text(cell: Cell, path: str) -> Iterator[Failure]:
    """Of a shell cell, which is not parsed."""
    for number, line in enumerate(cell.text.split("\n") if cell.language == "sh" else ()):
        for failure in failures_in_command(line):
            yield Failure(*failure, Origin(path, cell.line + number))
