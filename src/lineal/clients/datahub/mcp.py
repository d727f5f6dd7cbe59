"""Call the tools of DataHub's MCP server, as it advertises them, and see that answers are whole.

Its `hasMore` is about what it fetched, not what there is, and it cuts replies to a budget of
tokens. Only `total` is trusted.
"""

import json
import logging
import shlex
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from lineal.clients.datahub.server import (
    THROUGH_MCP,
    TOKEN_VARIABLE,
    URL_VARIABLE,
    DataHubError,
    IncompleteError,
    Server,
)
from lineal.config import expand
from lineal.model.errors import InputError
from lineal.model.secrets import child_environment

WHERE = "DataHub's MCP server"

_SECONDS = 120
_PAGE, _BATCH, _USUAL_LINEAGE = 50, 10, 200
# Its index gives no more results than this, and counts no further.
_MOST = 10_000
_UPGRADE = "Upgrade mcp-server-datahub, or take `mcp` out of [datahub] in lineal.toml."


class Mcp:
    """`tools` has the schema of each tool's arguments."""

    def __init__(self, call: Callable[[str, dict[str, Any]], Any], tools: dict[str, Any]) -> None:
        self._call, self._tools = call, tools

    def listed(self, type: str) -> set[str]:
        """The URNs of all the entities of a type."""
        filter: dict[str, Any] = {"filter": f"entity_type = {type}"}
        if "filters" in self._takes("search"):
            filter = {"filters": {"entity_type": [type]}}
        order = (
            {"sort_by": "urn", "sort_order": "asc"} if "sort_by" in self._takes("search") else {}
        )

        def page(offset: int, _: int) -> Any:
            size = self._within("search", "num_results", _PAGE)
            more = {"offset": offset} if offset else {}
            return self._ask("search", query="*", num_results=size, **filter, **order, **more)

        return _whole(page, f"its {type} entities")

    def neighbours(self, urn: str, *, upstream: bool) -> set[str]:
        side = "upstreams" if upstream else "downstreams"

        def page(offset: int, total: int) -> Any:
            # It fetches this many from the start, and `offset` only skips some of those.
            most = self._within("get_lineage", "max_results", max(total, _USUAL_LINEAGE))
            more = {"offset": offset} if offset else {}
            asked = {"urn": urn, "upstream": upstream, "max_hops": 1, "max_results": most, **more}
            answer = self._ask("get_lineage", **asked)
            return answer.get(side) if isinstance(answer, dict) else None

        return _whole(page, f"the {side} of {urn}")

    def entities(self, urns: Collection[str]) -> dict[str, dict[str, Any]]:
        """Those that exist."""
        found: dict[str, dict[str, Any]] = {}
        listed = sorted(urns)
        for batch in (listed[at : at + _BATCH] for at in range(0, len(listed), _BATCH)):
            answer = self._ask("get_entities", urns=batch)
            each = answer if isinstance(answer, list) else [answer]
            given = {one.get("urn"): one for one in each if isinstance(one, dict)}
            for urn in batch:
                error = str(given[urn].get("error", "")) if urn in given else "it is left out"
                if not error:
                    found[urn] = given[urn]
                elif "not found" not in error.lower():
                    raise IncompleteError(WHERE, f"of {urn}, it only says: {error[:300]}")
        return found

    def _ask(self, tool: str, **arguments: Any) -> Any:
        if unknown := sorted(arguments.keys() - self._takes(tool).keys()):
            message = f"The tool {tool} of {WHERE} takes no `{unknown[0]}`, which Lineal needs."
            raise DataHubError(message, _UPGRADE)
        if lacking := sorted(set(self._tools[tool].get("required", ())) - arguments.keys()):
            message = (
                f"The tool {tool} of {WHERE} needs `{lacking[0]}`, which Lineal does not know."
            )
            raise DataHubError(message, "Take `mcp` out of [datahub] in lineal.toml.")
        return self._call(tool, arguments)

    def _takes(self, tool: str) -> dict[str, Any]:
        if tool not in self._tools:
            raise DataHubError(f"{WHERE} has no tool called {tool}.", _UPGRADE)
        return dict(self._tools[tool].get("properties", {}))

    def _within(self, tool: str, argument: str, wanted: int) -> int:
        return min(wanted, int(self._takes(tool).get(argument, {}).get("maximum", wanted)))


def _whole(page: Callable[[int, int], Any], what: str) -> set[str]:
    """`page` is given how many there are so far, and the total."""
    found: set[str] = set()
    total: int | None = None
    while total is None or len(found) < total:
        answer = page(len(found), total or 0)
        try:
            counted = int(answer["total"])
            urns = [str(one["entity"]["urn"]) for one in answer.get("searchResults") or ()]
        except (LookupError, TypeError, ValueError):
            raise IncompleteError(WHERE, f"it gives no total for {what}") from None
        if counted >= _MOST:
            message = f"{WHERE} cannot list {what}, since there are {_MOST:,} or more."
            raise DataHubError(message, "Take `mcp` out of [datahub] in lineal.toml.")
        if total not in (None, counted):
            raise IncompleteError(WHERE, f"of {what}, it counts {total:,} and then {counted:,}")
        if len(found.union(urns)) < len(found) + len(urns):
            raise IncompleteError(WHERE, f"it repeats some of {what}")
        total = counted
        found.update(urns)
        if len(found) > total or (len(found) < total and not urns):
            raise IncompleteError(WHERE, f"of {what}, it counts {total:,} and gave {len(found):,}")
    return found


@contextmanager
def session(server: Server, root: Path) -> Iterator[Mcp]:
    try:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client
    except ImportError:
        hint = "Install Lineal with that extra: pip install '.[mcp]' in its folder."
        raise InputError(f"{WHERE} cannot be used without the mcp SDK.", hint) from None
    # Its logs say again what is raised, and could hold the token.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        portal = stack.enter_context(start_blocking_portal())

        def enter(manager: Any) -> Any:
            entered = portal.wrap_async_context_manager(manager)
            value = entered.__enter__()
            # Told of an error of ours, its task groups would wrap it in theirs.
            stack.callback(entered.__exit__, None, None, None)
            return value

        def call(tool: str, arguments: dict[str, Any]) -> Any:
            with _explained(server, log):
                result = portal.call(partial(client.call_tool, tool, arguments))
            text = "".join(getattr(block, "text", "") for block in result.content)
            if result.is_error:
                raise DataHubError(f"The tool {tool} of {WHERE} failed: {server.quoted(text)}")
            if (held := result.structured_content) is not None:
                return held["result"] if list(held) == ["result"] else held
            try:
                return json.loads(text)
            except ValueError:
                raise IncompleteError(WHERE, f"that of {tool} is not JSON") from None

        tools, cursor = dict[str, Any](), None
        transport = _transport(server, root, log, enter)
        with _explained(server, log):
            client = enter(Client(transport, read_timeout_seconds=_SECONDS, cache=None))
            while not tools or cursor:
                page = portal.call(partial(client.list_tools, cursor=cursor))
                fresh = {t.name: t.input_schema for t in page.tools if t.name not in tools}
                if not fresh:
                    break
                tools, cursor = tools | fresh, page.next_cursor
        yield Mcp(call, tools)


def _transport(server: Server, root: Path, log: IO[str], enter: Callable[[Any], Any]) -> Any:
    import httpx2
    from mcp.client.stdio import StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if (url := expand(server.mcp)).startswith(("http://", "https://")):
        headers = {"Authorization": f"Bearer {server.token}"} if server.token else {}
        http = enter(httpx2.AsyncClient(headers=headers, timeout=_SECONDS))
        return streamable_http_client(url, http_client=http)
    try:
        program, *words = map(expand, shlex.split(server.mcp))
    except ValueError as error:
        message = f"`mcp` under [datahub] in lineal.toml is no command: {error}."
        raise InputError(message, 'Write one such as "uvx mcp-server-datahub", or a URL.') from None
    # A default view would hide entities from its search, and from the total too.
    own = {"DATAHUB_TELEMETRY_ENABLED": "false", "DATAHUB_MCP_DISABLE_DEFAULT_VIEW": "true"}
    own |= {URL_VARIABLE: server.address} if server.address != THROUGH_MCP else {}
    own |= {TOKEN_VARIABLE: server.token} if server.token else {}
    env = child_environment() | own
    child = StdioServerParameters(command=program, args=words, env=env, cwd=root)
    return stdio_client(child, errlog=log)  # type: ignore[arg-type]


@contextmanager
def _explained(server: Server, log: IO[str]) -> Iterator[None]:
    """The SDK raises the errors of its transports as they are, and often in groups."""
    try:
        yield
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        log.seek(0)
        last = log.read().strip().rpartition("\n")[2]
        said = server.quoted(f"{str(cause) or type(cause).__name__}. {last}")
        hint = f"Check `mcp` under [datahub] in lineal.toml, and {TOKEN_VARIABLE}."
        raise DataHubError(f"{WHERE} did not answer: {said}", hint) from None
