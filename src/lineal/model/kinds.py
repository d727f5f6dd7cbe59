"""Tell code, and the compute that it runs on, from data and from what people look at."""

import re

from lineal.model.assets import FILE_KINDS, RELATION_KINDS, Asset
from lineal.model.names import DECLARED

DATA_KINDS = RELATION_KINDS | {"", "ephemeral", "function", "path"}
_OTHER_DATA = frozenset(
    "topic stream file dataset label relationship endpoint cube feature feature_table".split()
)
# They start files of code.
RUNNER_KINDS = frozenset({"task", "pipeline"})
# Apache Hop's files. A `pipeline` is one only if its name is a path: Databricks has pipelines too.
DIAGRAM_KINDS = frozenset({"pipeline", "workflow"})
# The boxes in those files.
BOX_KINDS = frozenset({"transform", "action"})
CODE_KINDS = FILE_KINDS | RUNNER_KINDS | DIAGRAM_KINDS | BOX_KINDS | {"job", "query"}
# Where things run and are kept, from an account down to a schema.
INFRASTRUCTURE_KINDS = frozenset(
    "account region zone vpc ec2_instance rds_instance rds_cluster bucket host connection "
    "database schema".split()
)
# Much that is otherwise unrelated may share one of these.
COMPUTE_KINDS = INFRASTRUCTURE_KINDS | {
    "cluster",
    "cluster_policy",
    "init_script",
    "git_repo",
    "warehouse",
}

_MACHINERY = CODE_KINDS | COMPUTE_KINDS


def is_machinery(asset: Asset) -> bool:
    """Whether it is code or compute.

    A dbt exposure, or an asset of `lineal.toml`, may be called a notebook or a job. It is still a
    product of the data, and no code that was read.
    """
    return asset.kind in _MACHINERY and asset.ref.namespace not in ("exposure", DECLARED)


def is_product(asset: Asset) -> bool:
    """Whether it is what people look at or use, such as a report or a model."""
    return asset.kind not in DATA_KINDS | _OTHER_DATA and not is_machinery(asset)


def is_file(asset: Asset) -> bool:
    is_diagram = asset.kind in DIAGRAM_KINDS and asset.ref.namespace == "file"
    return is_diagram or (asset.kind in FILE_KINDS and is_machinery(asset))


def is_runner(asset: Asset) -> bool:
    """Whether a scheduler starts files of code by it."""
    return asset.kind in RUNNER_KINDS and is_machinery(asset) and not is_file(asset)


def is_defined(asset: Asset) -> bool:
    """Whether some code makes it. An entry in `lineal.toml` only describes it."""
    return asset.defined and asset.ref.namespace != DECLARED


def has_dbt_node(asset: Asset) -> bool:
    return any(ref.namespace == "dbt" for ref in asset.aliases)


def own_file(asset: Asset) -> str | None:
    """The file of code that defines it. The first to mention a table is not that table's."""
    is_own = asset.defined or (asset.kind in CODE_KINDS and is_machinery(asset))
    is_scanned = not asset.recorded and asset.ref.namespace != DECLARED
    file = asset.origin.file
    return file if is_own and is_scanned and file and "://" not in file else None


def is_program(asset: Asset) -> bool:
    """Whether it is code or compute that a scan found, and that Lineal has no way to run."""
    return is_machinery(asset) and asset.kind != "sql_file" and not (asset.recorded or asset.task)


def is_catalogued(asset: Asset) -> bool:
    """Whether DataHub has it, and no scan of code does. `lineal.toml` may describe it too."""
    refs, space = (asset.ref, *asset.aliases), asset.ref.namespace
    if not any(ref.id.startswith("urn:li:") for ref in refs if ref.exact):
        return False
    # Code puts a table in a place, or in none; only dbt and a catalog name a bare platform.
    is_on_platform = space not in ("", DECLARED) and "://" not in space
    return asset.recorded or (is_on_platform and all(ref.namespace != "dbt" for ref in refs))


def is_inspected(mention: Asset) -> bool:
    """Whether a scan of its database gave it. What a look at the warehouse gives is pinned."""
    return mention.recorded and mention.observed and not mention.pinned


def files_run_by(command: str) -> set[str]:
    """The files that a `run` or a `call` of `lineal.toml` may mean, from the workspace."""
    modules = re.findall(r"(?<=-m )[\w.]+|[\w.]+(?=:\w)", command)
    words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
    return words | {f"{module.replace('.', '/')}.py" for module in modules}
