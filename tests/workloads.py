"""Read a folder's Databricks definitions, and tell what came of it by name."""

import io
import zipfile

from lineal.files.folders import relative, walk
from lineal.model.assets import Asset
from lineal.model.names import path_ref
from lineal.pycode.library import Library, holder_of
from lineal.sources.code.files import Files
from lineal.sources.databricks.definitions import is_definition, read_definitions
from lineal.sources.databricks.wheels import wheel_members

NOTEBOOK = "# Databricks notebook source\n"


def wheel(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


class Read:
    def __init__(self, folder, files=None, target=None):
        folder.write(files or {})
        root, texts = folder.root, {}
        found = [place / name for place, names in walk(root, lambda _: False) for name in names]
        for path, name in ((path, relative(path, root)) for path in found):
            if path.suffix == ".whl":
                texts |= {f"{name}/{k}": v for k, v in wheel_members(path.read_bytes()).items()}
            elif path.suffix in (".py", ".sql", ".ipynb"):
                texts[name] = path.read_text()
        self.paths = [relative(path, root) for path in found if is_definition(path)]
        code = Files(Library(texts, texts.get), lambda p: Asset(path_ref(holder_of(p)), p))
        self.workloads = read = read_definitions(self.paths, root, code, target)
        self.assets = {asset.name: asset for asset in read.assets}
        names = {asset.id: asset.name for asset in read.assets}

        def name(id):
            return id and (names.get(id) or id.split("file:")[1])

        self.kinds = {asset.name: asset.kind for asset in read.assets}
        self.edges = {(name(edge.source), name(edge.target)) for edge in read.edges}
        self.findings = [(one.code, name(one.asset), str(one.origin)) for one in read.findings]
        self.messages = " ".join(one.message for one in read.findings)
        self.failures = {a.name: [f.code for f in a.failures] for a in read.assets if a.failures}
        self.launches = {}
        for one in read.started:
            self.launches.setdefault(name(one.by), []).append(one.launch)

    def launch(self, name):
        (only,) = self.launches[name]
        return only


class Graph:
    """What a workspace's store holds, by name."""

    def __init__(self, folder):
        graph = folder.workspace.export()
        names = {asset.id: asset.name for asset in graph.assets}
        self.assets = {asset.name: asset for asset in graph.assets}
        assert len(self.assets) == len(names), "Two assets have one name."
        self.kinds = {name: asset.kind for name, asset in self.assets.items()}
        self.edges = {(names[e.source], e.kind, names[e.target]) for e in graph.edges}
        self.provenance = {
            (names[e.source], e.kind, names[e.target]): e.provenance for e in graph.edges
        }
        self.findings = graph.findings
