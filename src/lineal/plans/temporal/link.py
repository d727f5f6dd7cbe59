"""Connect to Temporal, and use its asynchronous client from ordinary threads."""

import asyncio
import logging
import os
import socket
import threading
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import (
    LogForwardingConfig,
    LoggingConfig,
    PrometheusConfig,
    Runtime,
    TelemetryConfig,
    TelemetryFilter,
)
from temporalio.service import RPCError, RPCStatusCode

from lineal.config import TemporalSection, expand
from lineal.model.errors import InputError, UnreachableError

T = TypeVar("T")

_ADDRESS = "localhost:7233"
_HINT = (
    "Set `address` and `namespace` under [temporal] in lineal.toml, or TEMPORAL_ADDRESS. To try "
    "it on this machine: temporal server start-dev"
)
# A worker asks for work at least once a minute, and is listed for five after it is gone.
_POLL_SECONDS = 75


@dataclass(frozen=True, slots=True)
class Link:
    client: Client
    loop: asyncio.AbstractEventLoop

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self.loop)

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return self.submit(work).result()

    def has_workers(self, queue: str) -> bool:
        request = DescribeTaskQueueRequest(
            namespace=self.client.namespace,
            task_queue=TaskQueue(name=queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        found = self.wait(self.client.workflow_service.describe_task_queue(request, retry=True))
        return any(time.time() - p.last_access_time.seconds < _POLL_SECONDS for p in found.pollers)


@contextmanager
def linked(section: TemporalSection, metrics: str | None = None) -> Iterator[Link]:
    """`metrics` is an address at which the SDK is to serve its own, for Prometheus."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="temporal", daemon=True)
    thread.start()
    try:
        connecting = asyncio.run_coroutine_threadsafe(_connect(section, metrics), loop)
        yield Link(connecting.result(), loop)
    except RPCError as error:
        hint = "A run that has begun goes on when Temporal is back. Run this again to follow it."
        raise UnreachableError(f"Temporal did not answer: {error.message}.", hint) from None
    finally:
        asyncio.run_coroutine_threadsafe(_cancel_the_rest(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _connect(section: TemporalSection, metrics: str | None) -> Client:
    try:
        settings = ClientConfig.load_client_connect_config()
    except (RuntimeError, ValueError, OSError) as error:
        message = f"Temporal's own settings cannot be read: {error}"
        raise InputError(message, "Check the TEMPORAL_ variables, and temporal.toml.") from None
    address = settings["target_host"] = (
        expand(section.address) or settings.get("target_host") or _ADDRESS
    )
    namespace = settings["namespace"] = (
        expand(section.namespace) or settings.get("namespace") or "default"
    )
    identity, runtime = f"{socket.gethostname()}:{os.getpid()}", _runtime(metrics)
    try:
        client = await Client.connect(**settings, identity=identity, runtime=runtime)
        request = DescribeNamespaceRequest(namespace=namespace)
        await client.workflow_service.describe_namespace(request, retry=True)
    except RPCError as error:
        is_unknown = error.status == RPCStatusCode.NOT_FOUND
        said = f"has no namespace {namespace}" if is_unknown else f"refuses: {error.message}"
        raise InputError(f"Temporal at {address} {said.rstrip('.')}.", _HINT) from None
    except (RuntimeError, ValueError):
        raise UnreachableError(f"Temporal cannot be reached at {address}.", _HINT) from None
    return client


def _runtime(metrics: str | None) -> Runtime:
    """Left to itself, the SDK's core writes its log on the terminal."""
    logger = logging.getLogger("temporalio")
    logger.addHandler(logging.NullHandler())
    config = TelemetryConfig(
        logging=LoggingConfig(TelemetryFilter("ERROR", "ERROR"), LogForwardingConfig(logger)),
        metrics=PrometheusConfig(metrics) if metrics else None,
    )
    try:
        return Runtime(telemetry=config)
    except (RuntimeError, ValueError) as error:
        message = f"Cannot serve metrics at {metrics}: {error}."
        raise InputError(message, "Give a free ADDRESS:PORT, such as 127.0.0.1:9464.") from None


async def _cancel_the_rest() -> None:
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
