"""Read a Databricks workspace through its SDK, which authenticates, pages and waits out limits."""

import base64
import configparser
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from lineal.clients.web import is_loopback
from lineal.files.text import MEGABYTE
from lineal.model.errors import InputError
from lineal.model.secrets import without

PROFILE = "databricks://"
MOST_ITEMS = 500_000
# Seconds: to tell that nothing answers, to wait out a rate limit, and for a statement.
FIRST_PATIENCE, PATIENCE, STATEMENT_PATIENCE = 2, 300, 900
# Just under what the API sends itself. More would have to be fetched from cloud storage.
MOST_RESULT_BYTES = 24 * MEGABYTE

_SIGN_IN = (
    "Set DATABRICKS_TOKEN, run `databricks auth login`, or scan databricks://PROFILE "
    "for a profile in ~/.databrickscfg."
)

Record = dict[str, Any]


class UnreadError(InputError):
    """The workspace will not give this one thing. The rest can still be read."""


class StoppedError(InputError):
    """The workspace will give nothing more for now."""


class Rows(NamedTuple):
    rows: list[list[str | None]]
    is_cut: bool


def require_encryption(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        message = f"{parts.hostname} would be sent a credential over plain http."
        raise InputError(message, "Use https://.")


class DatabricksClient:
    """Every method only reads, and may be called from several threads."""

    def __init__(self, address: str) -> None:
        try:
            from databricks.sdk import WorkspaceClient
        except ImportError:
            hint = "Install Lineal with that extra: pip install '.[databricks]' in its folder."
            raise InputError(f"{address} cannot be read without databricks-sdk.", hint) from None
        # Its warnings say again what is raised.
        logging.getLogger("databricks.sdk").addHandler(logging.NullHandler())
        self._config = config = _configure(address)
        self.host: str = config.host
        self.warehouse: str = config.warehouse_id or ""
        require_encryption(self.host)
        with suppress(UnreadError), self._asking(is_first=True):
            WorkspaceClient(config=config).current_user.me()
        config.retry_timeout_seconds = PATIENCE
        self._sdk: Any = WorkspaceClient(config=config)

    def listing(self, what: str, *within: str) -> Iterator[Record]:
        """The pages that come before an error are given."""
        from databricks.sdk.service import compute, jobs

        sdk, by_people = self._sdk, [compute.ClusterSource.UI, compute.ClusterSource.API]
        listings: dict[str, Callable[..., Iterable[Any]]] = {
            # The client's own `list` would end at the first long job that may not be read.
            "jobs": lambda: jobs.JobsAPI.list(sdk.jobs, expand_tasks=True, limit=100),
            "pipelines": lambda: sdk.pipelines.list_pipelines(max_results=100),
            "clusters": lambda: sdk.clusters.list(
                filter_by=compute.ListClustersFilterBy(cluster_sources=by_people), page_size=100
            ),
            "cluster libraries": sdk.libraries.all_cluster_statuses,
            "cluster policies": sdk.cluster_policies.list,
            "global init scripts": sdk.global_init_scripts.list,
            "warehouses": sdk.warehouses.list,
            "queries": lambda: sdk.queries.list(page_size=100),
            "legacy dashboards": lambda: sdk.dashboards.list(page_size=100),
            "dashboards": lambda: sdk.lakeview.list(page_size=100),
            "repos": sdk.repos.list,
            "folder": sdk.workspace.list,
            "catalogs": sdk.catalogs.list,
            "schemas": sdk.schemas.list,
            "tables": lambda *schema: sdk.tables.list(*schema, omit_properties=True),
        }
        with self._asking():
            items = iter(listings[what](*within))
            yield from (one.as_dict() for one in islice(items, MOST_ITEMS))
            if next(items, None) is not None:
                raise UnreadError(f"there are more than the limit of {MOST_ITEMS:,}")

    def get(self, what: str, id: str) -> Record:
        services = {"dashboards": "lakeview", "legacy dashboards": "dashboards"}
        with self._asking():
            return dict(getattr(self._sdk, services.get(what, what)).get(id).as_dict())

    def notebook(self, path: str) -> bytes:
        from databricks.sdk.service.workspace import ExportFormat

        with self._asking():
            exported = self._sdk.workspace.export(path, format=ExportFormat.SOURCE)
            return base64.b64decode(exported.content or "")

    def file(self, path: str, limit: int) -> bytes:
        """In the workspace, in a volume, or under `/dbfs`."""
        from databricks.sdk.service.workspace import ExportFormat

        with self._asking():
            if path.startswith("/Volumes/"):
                opened = self._sdk.files.download(path).contents
            elif path.startswith("/dbfs/"):
                opened = self._sdk.dbfs.download(path.removeprefix("/dbfs"))
            else:
                opened = self._sdk.workspace.download(path, format=ExportFormat.AUTO)
            data = bytearray()
            with opened as file:
                while len(data) <= limit and (piece := file.read(MEGABYTE)):
                    data += piece
        if len(data) > limit:
            raise UnreadError(f"it is larger than the limit of {limit // MEGABYTE} MB")
        return bytes(data)

    def rows(self, warehouse: str, statement: str) -> Rows:
        statements, deadline = self._sdk.statement_execution, time.monotonic() + STATEMENT_PATIENCE
        with self._asking():
            answer = statements.execute_statement(
                statement, warehouse, byte_limit=MOST_RESULT_BYTES, wait_timeout="10s"
            )
            id, pause = answer.statement_id, 0.1
            try:
                while answer.status.state.value in ("PENDING", "RUNNING"):
                    if time.monotonic() > deadline:
                        raise UnreadError(f"it took over {STATEMENT_PATIENCE // 60} minutes")
                    time.sleep(pause := min(2 * pause, 5))
                    answer = statements.get_statement(id)
            except (UnreadError, KeyboardInterrupt):
                statements.cancel_execution(id)
                raise
            if (state := answer.status.state.value) != "SUCCEEDED":
                error = answer.status.error
                raise UnreadError(self._gist((error and error.message) or state.lower()))
            chunk, rows = answer.result, list[list[str | None]]()
            while chunk is not None:
                rows += chunk.data_array or ()
                after = chunk.next_chunk_index
                is_last = after is None or after <= (chunk.chunk_index or 0)
                chunk = None if is_last else statements.get_statement_result_chunk_n(id, after)
            return Rows(rows, bool(answer.manifest and answer.manifest.truncated))

    @contextmanager
    def _asking(self, *, is_first: bool = False) -> Iterator[None]:
        """What would pass ends the scan, so that a bad minute takes nothing out of the graph."""
        from databricks.sdk.errors.base import DatabricksError
        from databricks.sdk.errors.platform import Unauthenticated

        try:
            yield
        except Unauthenticated as error:
            message = f"{self.host} does not accept the credential: {self._gist(error)}."
            raise StoppedError(message, _SIGN_IN) from None
        except DatabricksError as error:
            raise UnreadError(self._gist(error)) from None
        except TimeoutError as error:
            if not isinstance(error.__cause__, DatabricksError):
                raise self._no_answer() from None
            message = f"{self.host} is still too busy to answer: {self._gist(error.__cause__)}."
            raise (UnreadError if is_first else StoppedError)(
                message, "Scan again later."
            ) from None
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            if is_first and type(error) is ValueError:  # An OAuth token is fetched on first use.
                message = f"Cannot sign in to {self.host}: {self._gist(error)}."
                raise StoppedError(message, _SIGN_IN) from None
            raise UnreadError("the answer is not what the API describes") from None
        except OSError:
            raise self._no_answer() from None

    def _no_answer(self) -> StoppedError:
        hint = "Check the address, the network and its certificate."
        return StoppedError(f"No answer from {self.host}.", hint)

    def _gist(self, error: object) -> str:
        config = self._config
        given = (getattr(config, one.name) for one in config.attributes() if one.sensitive)
        return _gist(without(map(str, filter(None, given)), str(error)))


def _configure(address: str) -> Any:
    from databricks.sdk.config import Config

    is_profile = address.startswith(PROFILE)
    where: Record = {"profile": address.removeprefix(PROFILE)} if is_profile else {"host": address}
    try:
        return Config(
            **where,
            product="lineal",
            product_version="0.1.0",
            retry_timeout_seconds=FIRST_PATIENCE,
            # It would fetch a volume's files from cloud storage, and not from the workspace.
            disable_experimental_files_api_client=True,
        )
    except configparser.Error:
        # Its own words would quote the line.
        raise InputError("The Databricks profiles are not a valid INI file.", _SIGN_IN) from None
    except (ValueError, OSError) as error:
        said = _gist(str(error)).partition(", please check")[0]
        raise InputError(f"Cannot sign in to {address}: {said}.", _SIGN_IN) from None


def _gist(message: str) -> str:
    """Less the settings and the log of the request, which the SDK appends."""
    for start in ("\n", " Config: ", " Env: ", " This is likely a bug"):
        message = message.strip().partition(start)[0]
    return message[:300].rstrip(". ")
