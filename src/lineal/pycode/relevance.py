"""Tell, without parsing, which Python files can have anything to do with data."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping

from lineal.graph.order import closure

_SIGNS = re.compile(
    r"\b(?:import|from)\s+(?:[\w.]+\s*,\s*)*(?:pyspark|pandas|polars|dlt|delta|databricks|awsglue)\b"
    r"|(?:spark|spark_session|sqlContext|dbutils)[\s\\]*\.\s*[a-z_]|\.saveAsTable\(|\bsc\.\w+\("
)
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import\b[ \t]*(?:\([^)]*|.*)", re.M)


def touches_data(text: str) -> bool:
    return _SIGNS.search(text) is not None


def bystanders(texts: Mapping[str, str]) -> set[str]:
    """The paths of those that neither touch data, nor import by any name one that does."""
    importers = defaultdict(list)
    for path, text in texts.items():
        for word in set(re.findall(r"\w+", " ".join(_IMPORT.findall(text)))):
            importers[word].append(path)

    def name(path: str) -> str:
        return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))

    starts = (path for path, text in texts.items() if touches_data(text))
    return texts.keys() - closure(starts, {path: importers[name(path)] for path in texts})
