"""Keep other sites' pages from driving the server, or reading it, through a user's browser."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineal.server.addresses import is_loopback, name_in
from lineal.server.problems import HttpError, respond

# Each, unless an answer has its own.
_PROTECTIONS = [
    (b"cache-control", b"no-store"),
    (b"content-security-policy", b"default-src 'none'; frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    """`proxies` are the server's other names, each with its port if a browser would send one.

    A server that `is_exposed` beyond loopback answers to any name. It always asks who is calling,
    and a page that points its own name at this machine has neither a token nor the cookie.
    """

    def __init__(self, app: ASGIApp, proxies: frozenset[str], is_exposed: bool) -> None:
        self._app, self._proxies, self._is_exposed = app, proxies, is_exposed
        self._names = {name_in(proxy) for proxy in proxies}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                others = (header for header in _PROTECTIONS if header[0] not in own)
                message["headers"] = [*message["headers"], *others]
            await send(message)

        headers = Headers(scope=scope)
        refusal = self._wrong_host(headers) or self._wrong_site(headers, scope)
        await (respond(refusal) if refusal else self._app)(scope, receive, protected)

    def _wrong_host(self, headers: Headers) -> HttpError | None:
        """A page can point its own name at this machine. The port is free, as a tunnel moves it."""
        for host in headers.getlist("host"):
            name = name_in(host)
            if name is None or not (self._is_exposed or is_loopback(name) or name in self._names):
                return HttpError(
                    403,
                    f"This server does not answer to the Host {host[:255]}.",
                    "If that is your proxy's name, start `lineal serve` with --allow-host NAME.",
                )
        return None

    def _wrong_site(self, headers: Headers, scope: Scope) -> HttpError | None:
        own = {headers.get("host", "").lower(), *self._proxies} - {""}
        origins = (origin.lower().partition("://") for origin in headers.getlist("origin"))
        is_own = all(scheme in ("http", "https") and rest in own for scheme, _, rest in origins)
        # A browser sends no Origin for an image or a script, but does say whose page asked.
        is_asked_here = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if is_own and (is_asked_here or _is_a_followed_link(headers, scope)):
            return None
        return HttpError(
            403,
            "This request comes from a page of another origin, and is refused.",
            "Open the server's own address. Behind a proxy, start `lineal serve` with "
            "--allow-host NAME, or NAME:PORT, as the browser shows it.",
        )


def _is_a_followed_link(headers: Headers, scope: Scope) -> bool:
    is_a_page = scope["method"] == "GET" and not scope["path"].startswith("/api/")
    return is_a_page and headers.get("sec-fetch-dest") == "document"
