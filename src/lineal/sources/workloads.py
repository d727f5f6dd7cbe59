"""What runs code: jobs, pipelines, queries and dashboards, with the code that each one starts."""

from dataclasses import dataclass, field

from lineal.model.assets import Asset, Edge, Finding, Origin
from lineal.pycode.launches import Launch


@dataclass(frozen=True, slots=True)
class Started:
    """The task or pipeline with the id `by` starts a file, and so gets a `uses` edge from it."""

    by: str
    launch: Launch
    origin: Origin


@dataclass(frozen=True, slots=True)
class Snippet:
    """SQL that is part of an asset. `launch` has its parameters and defaults, and no path.

    What it reads `feeds` a dashboard. Any other asset `reads` it.
    """

    asset: Asset
    text: str
    origin: Origin
    launch: Launch


@dataclass(slots=True)
class Workloads:
    """An edge or a finding may name a file by its path's id, as `Files.asset` gives it."""

    assets: list[Asset] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    started: list[Started] = field(default_factory=list)
    snippets: list[Snippet] = field(default_factory=list)
