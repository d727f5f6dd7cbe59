"""A live workspace."""

import os
from urllib.parse import parse_qsl, urlencode, urlsplit

from lineal.clients.web import is_loopback
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.sources.base import Context
from lineal.sources.remote import UrlSource

_DOMAINS = tuple(
    f".{domain}"
    for domain in "databricks.com databricks.us databricks.mil azuredatabricks.net "
    "databricks.azure.us databricks.azure.cn".split()
)


class DatabricksSource(UrlSource):
    options = frozenset({"warehouse"})

    def address(self, url: str, *, named: bool) -> str | None:
        """Any other host is not taken for a workspace, since it would be sent the credential."""
        from lineal.clients.databricks import PROFILE, require_encryption

        if url.startswith(PROFILE):
            profile = url.removeprefix(PROFILE).rstrip("/") or "DEFAULT"
            if any(mark in profile for mark in ":?="):
                raise InputError(f"Only a profile's name may follow {PROFILE}")
            return PROFILE + profile
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
        except ValueError:
            return None
        usual = os.environ.get("DATABRICKS_HOST", "").lower().rpartition("://")[2].split("/")[0]
        is_known = host.endswith(_DOMAINS) or is_loopback(host) or parts.netloc.lower() == usual
        if parts.scheme not in ("http", "https") or not host or not (named or is_known):
            return None
        if "@" in parts.netloc:
            hint = "Leave it out, and set DATABRICKS_TOKEN."
            raise InputError(f"The URL of {host} holds a credential, which would be stored.", hint)
        require_encryption(url)
        place = parts.netloc.lower().removesuffix(":443" if port == 443 else "")
        # On a host that several workspaces share, one of these says which.
        is_own = host.startswith(("adb-", "dbc-")) or host.endswith(".gcp.databricks.com")
        which = [pair for pair in parse_qsl(parts.query) if pair[0] in ("o", "w") and not is_own]
        return f"{parts.scheme}://{place}" + (f"/?{urlencode(which)}" if which else "")

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.sources.databricks.live.fragment import workspace_fragment

        return workspace_fragment(spec, context)
