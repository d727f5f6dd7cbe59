"""Turn code, and the workloads that start it, into a fragment."""

from dataclasses import replace

from lineal.model.assets import Edge
from lineal.model.fragments import Fragment
from lineal.sources.base import Context
from lineal.sources.code.files import Files
from lineal.sources.workloads import Workloads


def code_fragment(files: Files, workloads: Workloads, context: Context) -> Fragment:
    """It holds every file of the library, and all that `workloads` does."""
    assets = (files.asset(path) for path in files.library.paths)
    uses = (
        Edge(files.asset(one.launch.path).id, one.by, "uses", None, one.origin)
        for one in workloads.started
    )
    return Fragment(
        assets=(*workloads.assets, *(replace(one, kind=one.kind or "notebook") for one in assets)),
        edges=(*workloads.edges, *uses),
        findings=tuple(workloads.findings),
    )
