"""What an action is told of the site that it serves."""

from dataclasses import dataclass
from pathlib import Path

from lineal.config import AssetSection, Config
from lineal.model.plans import Plan, Site, Step
from lineal.recover.actions.protection import Protection
from lineal.warehouses.access import connector_for
from lineal.warehouses.base import Connector, Warehouse


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """A drill's scratch folder, and what stands in for each warehouse, by its id."""

    folder: Path
    copies: dict[str, str]
    # Where a user's program finds each copy: a path, or a URL.
    addresses: dict[str, str]


@dataclass(frozen=True, slots=True)
class Place:
    """`warehouse` is the site's own, if it has one, and `default` the workspace's."""

    id: str
    plan: Plan
    root: Path
    state: Path
    config: Config
    warehouse: Warehouse | None
    default: Warehouse | None
    jobs: int | None
    rehearsal: Rehearsal | None

    @property
    def site(self) -> Site:
        return self.plan.sites[self.id]

    @property
    def copy(self) -> str:
        """Of its warehouse, in a drill."""
        return self.rehearsal.copies[self.site.settings["warehouse"]] if self.rehearsal else ""

    @property
    def scratch(self) -> Path:
        """Where its files go: in a drill, nothing is to outlast the copy."""
        return self.rehearsal.folder if self.rehearsal else self.state

    @property
    def protection(self) -> Protection:
        return Protection(self.root, self.scratch / "aside")

    def connector(self) -> Connector:
        assert self.warehouse is not None
        return connector_for(self.warehouse, self.root, self.config, self.jobs, self.copy)

    def section(self, step: Step) -> AssetSection:
        """As it is on disk, which the plan's fingerprint vouches for. The plan has it masked."""
        return self.config.assets[step.section]
