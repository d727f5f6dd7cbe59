"""Work out where a DataHub is, and with which token it is asked."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from lineal.config import DataHubSection, expand
from lineal.files.text import read_text
from lineal.model.errors import InputError
from lineal.model.secrets import without

TYPE = "datahub"
# Stands for a DataHub of which only the MCP server is known.
THROUGH_MCP = "mcp://datahub"
URL_VARIABLE, TOKEN_VARIABLE = "DATAHUB_GMS_URL", "DATAHUB_GMS_TOKEN"

_MOST_QUOTED = 300


class DataHubError(InputError):
    """DataHub did not answer, or refused. `status` is that of its answer, if it gave one."""

    def __init__(self, message: str, hint: str = "", status: int = 0) -> None:
        super().__init__(message, hint)
        self.status = status


class IncompleteError(DataHubError):
    """An answer is short, repeats itself or contradicts another."""

    def __init__(self, where: str, problem: str) -> None:
        super().__init__(
            f"The answer of {where} is not complete: {problem}.",
            "Nothing of it was used. Try again once DataHub is not being written to. If it stays "
            "so, its search index may have to be restored.",
        )


@dataclass(frozen=True, slots=True)
class Server:
    """`mcp` is the URL or the command of its MCP server, as `lineal.toml` writes it."""

    address: str
    token: str = field(repr=False)
    mcp: str
    backoff: float

    @staticmethod
    def at(address: str, section: DataHubSection) -> "Server":
        """What `[datahub]` says of one server is not used for another."""
        is_meant = configured_address(section) in ("", THROUGH_MCP, address)
        url, saved = _of_the_cli()
        token = expand(section.token) if is_meant and section.token else ""
        token = token or os.environ.get(TOKEN_VARIABLE) or (saved if url == address else "")
        return Server(address, token.strip(), section.mcp * is_meant, section.backoff)

    def quoted(self, said: str) -> str:
        """Its own words, which may repeat the token."""
        text = without([self.token], said.replace(self.token, "*****") if self.token else said)
        return " ".join(text.split())[:_MOST_QUOTED]


def spelled(url: str) -> str:
    """The one spelling of a server's URL; empty if it is none."""
    try:
        parts = urlsplit(url.strip())
        host, _ = parts.hostname, parts.port
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not host:
        return ""
    return f"{parts.scheme}://{parts.netloc.lower().rpartition('@')[2]}{parts.path.rstrip('/')}"


def configured_address(section: DataHubSection) -> str:
    """Empty if `[datahub]` names no server."""
    if section.url and not spelled(expand(section.url)):
        hint = 'Write url = "https://HOST/api/gms", or the address of the metadata service.'
        raise InputError("The url under [datahub] in lineal.toml is no http or https URL.", hint)
    return spelled(expand(section.url)) if section.url else THROUGH_MCP * bool(section.mcp)


def usual_address() -> str:
    """That which DataHub's own tools would use."""
    return spelled(os.environ.get(URL_VARIABLE, "")) or _of_the_cli()[0]


def _of_the_cli() -> tuple[str, str]:
    """The server and the token that `datahub init` saved."""
    import yaml

    with suppress(InputError, RuntimeError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        gms = yaml.safe_load(read_text(Path.home() / ".datahubenv"))["gms"]
        return spelled(gms["server"]), str(gms.get("token") or "")
    return "", ""
