"""Run the application on uvicorn until a signal comes, and then finish what was accepted."""

import gc
import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from types import FrameType

import uvicorn

from lineal.server.app import create_app
from lineal.server.log import log, log_to
from lineal.server.services import Services

# For requests that are under way when the signal comes.
_GRACE_SECONDS = 10
# Longer than proxies keep an idle connection, or a POST could meet one that is just closing.
_KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_listening: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_listening = on_listening

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # What was made so far lives to the end, and need not be looked over again.
        self._on_listening()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn would raise the signal again afterwards, but to be stopped is no failure."""
        self.force_exit, self.should_exit = self.should_exit, True


def serve_until_stopped(
    root: Path,
    listener: socket.socket,
    proxies: frozenset[str],
    on_listening: Callable[[], None],
    say: Callable[[str], None],
) -> None:
    with closing(Services(root)) as services:
        services.workspace.summary()  # A store that cannot be used is better found out now.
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
        log_to(say)
        _Server(config, on_listening).run([listener])
    log.info("Stopped.")
