"""Decide where the server may listen and what it may be called, and take the port."""

import errno
import os
import re
import socket
from collections.abc import Iterable
from ipaddress import ip_address

from lineal.model.errors import InputError, RefusedError

_AUTHORITY = re.compile(r"([a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")


def is_loopback(name: str) -> bool:
    """No name is looked up: what it resolves to now says nothing of what it will."""
    try:
        return name.lower() == "localhost" or ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return False


def name_in(authority: str) -> str | None:
    """The NAME of `NAME` or `NAME:PORT`, if it is either."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return found[1] if found else None


def proxy_names(given: Iterable[str]) -> frozenset[str]:
    names = frozenset(name.lower() for name in given)
    for name in names:
        if name_in(name) is None:
            raise InputError(
                f"--allow-host cannot be {name or 'empty'}.",
                "Give one exact name, with no scheme or wildcard: --allow-host lineal.example.com",
            )
    return names


def listen(host: str, port: int, *, has_sign_in: bool = False) -> socket.socket:
    if not (has_sign_in or is_loopback(host)):
        raise RefusedError(
            f"Lineal will not listen on {host or 'every address'}: there is no token and no "
            "issuer, so anyone who could reach it could approve and run plans.",
            "Run `lineal token create NAME --role admin`, or give lineal.toml an [oidc] section. "
            "Or leave out --host, and use a tunnel, or a proxy with --allow-host NAME.",
        )
    address = "127.0.0.1" if host.lower() == "localhost" else host.strip("[]")
    family, listener = socket.AF_INET6 if ":" in address else socket.AF_INET, None
    try:
        # Unless the protocol is named, asyncio leaves Nagle's delay on: 40 ms for every answer.
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        if os.name == "posix":  # On Windows this would share a port that is in use.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen()
    except OSError as error:
        if listener:
            listener.close()
        if error.errno == errno.EADDRINUSE:
            hint = "Stop what is using it, or choose another with --port N. --port 0 takes any."
            raise InputError(f"Port {port} of {address} is already in use.", hint) from None
        message = f"Cannot listen on port {port} of {address}: {error.strerror}."
        raise InputError(message, "Try `lineal serve --host 127.0.0.1 --port 0`.") from None
    return listener


def is_exposed(listener: socket.socket) -> bool:
    return not is_loopback(listener.getsockname()[0])


def url_of(listener: socket.socket) -> str:
    """Of a server on every address, the one that works on its own machine."""
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
