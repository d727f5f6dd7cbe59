"""The Python API: a folder's configuration, its store, and every operation on them.

Whatever a question about the graph does not need is imported where it is used, so that questions
start without a SQL parser, DuckDB or Pydantic.
"""

from lineal.workspace.access import AccessOperations
from lineal.workspace.approvals import ApprovalOperations
from lineal.workspace.diffs import DiffOperations
from lineal.workspace.events import EventOperations
from lineal.workspace.exports import ExportOperations
from lineal.workspace.fuzzing import FuzzOperations
from lineal.workspace.graph import GraphOperations
from lineal.workspace.inquiries import InquiryOperations
from lineal.workspace.migration import MigrationOperations
from lineal.workspace.publishing import PublishingOperations
from lineal.workspace.queries import QueryOperations
from lineal.workspace.recovery import RecoveryOperations
from lineal.workspace.store import StoreOperations


class Workspace(
    GraphOperations,
    EventOperations,
    QueryOperations,
    ExportOperations,
    RecoveryOperations,
    FuzzOperations,
    ApprovalOperations,
    AccessOperations,
    InquiryOperations,
    DiffOperations,
    MigrationOperations,
    PublishingOperations,
    StoreOperations,
):
    """A folder with an optional `lineal.toml`, and its state in `.lineal/`.

    An asset is named by its id, or by any unambiguous dotted tail of its name. Bad input raises
    `InputError`; a plan that may not run raises `RefusedError`. `on_message` is told of slow work.
    """
