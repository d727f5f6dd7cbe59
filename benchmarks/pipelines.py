"""Scan generated Hop pipelines, beside parsing their XML and SQL alone."""

import json

import hop_files
from timing import compare, forget, lineal, python

PARSE = """
import pathlib, sqlglot, xml.etree.ElementTree as tree
for path in pathlib.Path().glob("*.hpl"):
    for sql in tree.parse(path).iter("sql"):
        sqlglot.parse(sql.text, "postgres")
"""


def hop(folder, count):
    """Each reads a join of two earlier tables, passes it through eight transforms and writes it."""
    for name, text in hop_files.rdbms().items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    columns = [f"c{n}" for n in range(10)]
    for n in range(count):
        listed = ", ".join(f"a.{name}" for name in columns)
        read = hop_files.query(f"select {listed} from t{n} a join t{n // 2} b on a.c0 = b.c0")
        kept = (
            hop_files.box(f"Keep {step}", "SelectValues", fields=hop_files.fields(*columns))
            for step in range(8)
        )
        text = hop_files.pipeline(read, *kept, hop_files.insert(f"t{n + 1}"), name=f"load{n}")
        (folder / f"load{n}.hpl").write_text(text)
    scan = lineal("scan", "--json", cwd=folder)
    peer = "ElementTree and `sqlglot.parse`", python(PARSE, cwd=folder)
    yield from compare(peer, {"`lineal scan`": scan}, forget(folder))
    assert json.loads(scan.out)["assets"] > 2 * count
