"""Run the application on uvicorn until a signal comes, and then finish what was accepted."""

import gc
import socket
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from types import FrameType

import uvicorn

from lineal.server.addresses import is_exposed
from lineal.server.app import create_app
from lineal.server.log import log
from lineal.server.services import Services

# For requests that are under way when the server stops listening.
_GRACE_SECONDS = 10
# Longer than proxies keep an idle connection, or a POST could meet one that is just closing.
_KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    def __init__(
        self,
        config: uvicorn.Config,
        services: Services,
        on_listening: Callable[[], None],
        drain: float,
    ) -> None:
        super().__init__(config)
        self._services, self._on_listening, self._drain = services, on_listening, drain
        self._last_moment: float | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # What was made so far lives to the end, and need not be looked over again.
        self._on_listening()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Each signal ends one wait: for the load balancer, and then for requests.

        uvicorn would raise it again afterwards, but to be stopped is no failure.
        """
        if self._drain and not self._services.is_stopping:
            self._last_moment = time.monotonic() + self._drain
        else:
            self.force_exit, self.should_exit = self.should_exit, True
        self._services.is_stopping = True

    async def on_tick(self, counter: int) -> bool:
        if self._last_moment and time.monotonic() >= self._last_moment:
            self.should_exit = True
        return await super().on_tick(counter)


def serve_until_stopped(
    root: Path,
    listener: socket.socket,
    proxies: frozenset[str],
    on_listening: Callable[[], None],
    drain: float,
) -> None:
    """For `drain` seconds after the signal it goes on answering, and says that it is not ready."""
    with closing(Services(root, is_exposed=is_exposed(listener))) as services:
        services.workspace.summary()  # A store that cannot be used is better found out now.
        services.callers.asks_who()  # Should the store vanish, the door is already shut.
        config = uvicorn.Config(
            create_app(services, proxies),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            workers=1,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        _Server(config, services, on_listening, drain).run([listener])
    log.info("Stopped.")
