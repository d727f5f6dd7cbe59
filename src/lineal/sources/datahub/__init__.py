"""DataHub: a server that is running, or its metadata files."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from lineal.clients.datahub.server import (
    THROUGH_MCP,
    TOKEN_VARIABLE,
    Server,
    spelled,
    usual_address,
)
from lineal.clients.web import NoAnswerError, is_loopback, request
from lineal.config import FILTERS
from lineal.files.folders import natural
from lineal.model.assets import Finding, Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import digest
from lineal.model.words import command, count
from lineal.sources.base import Context, file_stamps
from lineal.sources.datahub.catalog import Catalog
from lineal.sources.datahub.files import Records, metadata_files
from lineal.sources.datahub.filters import Filters
from lineal.sources.datahub.live import read_catalog, reading
from lineal.sources.remote import UrlSource

_SECONDS_TO_PROBE = 3


class DataHubSource(UrlSource):
    options = frozenset(FILTERS)
    by_file = True

    def address(self, url: str, *, named: bool) -> str | None:
        """Any other host is not taken for a DataHub, since it would be sent the token."""
        if url == THROUGH_MCP or not (address := spelled(url)):
            return url if url == THROUGH_MCP else None
        host = urlsplit(address).hostname or ""
        if not (named or is_loopback(host) or _shows_itself(address)):
            return None
        if "@" in urlsplit(url).netloc or urlsplit(url).query:
            hint = f"Leave that out, and set {TOKEN_VARIABLE}."
            raise InputError(f"The URL of {host} has a password or a query.", hint)
        return address

    def is_at(self, address: str) -> bool:
        """It is asked with no token. Where nothing answers, its error is the more likely help."""
        if _shows_itself(address):
            return True
        if urlsplit(address).netloc in os.environ.get("DATABRICKS_HOST", ""):
            return False
        try:
            answer = request("GET", f"{address}/config", {}, None, _SECONDS_TO_PROBE)
        except NoAnswerError:
            return "DATABRICKS_TOKEN" not in os.environ
        with suppress(ValueError, TypeError):
            if {"noCode", "datahub"} & set(json.loads(answer.text)):
                return True
        return TOKEN_VARIABLE in os.environ and "DATABRICKS_TOKEN" not in os.environ

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if any(metadata_files(path, set())) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        if spec.is_url:
            return ""
        default = context.warehouses.default
        return digest(
            file_stamps(spec, context, metadata_files),
            repr(Filters.of(spec.options, context.config.datahub)),
            default and (default.dialect, default.catalog),
            any(one.type == "dbt" for one in context.sources),
        )

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.sources.datahub.fragment import catalog_fragment

        state, filters = (
            self.digest(spec, context),
            Filters.of(spec.options, context.config.datahub),
        )
        if spec.is_url:
            server = Server.at(spec.path, context.config.datahub)
            with reading(server, context.root, context.progress) as reader:
                catalog = read_catalog(reader, filters)
            how, findings = "through its MCP server" * bool(server.mcp), list[Finding]()
            how += ", with no column lineage or assertions" * (spec.path == THROUGH_MCP)
        else:
            catalog, how, findings = _from_files(spec, context, filters)
        if filters and not catalog.groups:
            message = f"No entity of {spec.path} has {filters}."
            raise InputError(message, "Check the filters; without any, it is all read.")
        fragment = catalog_fragment(catalog, Origin(spec.path), context)
        summary = "; ".join(filter(None, [fragment.summary, how, str(filters)]))
        return replace(
            fragment, findings=(*findings, *fragment.findings), summary=summary, digest=state
        )


def _from_files(
    spec: SourceSpec, context: Context, filters: Filters
) -> tuple[Catalog, str, list[Finding]]:
    records, files = Records(), sorted(file_stamps(spec, context, metadata_files), key=natural)
    if not files and context.path(spec).is_file():
        hint = f"To take it out of the graph: {command('scan', '--forget', spec.path)}"
        raise InputError(f"{spec.path} no longer holds DataHub's records.", hint)
    for done, file in enumerate(files):
        context.progress("Reading DataHub's files", done, len(files))
        try:
            records.add(context.root / file, file)
        except InputError as error:
            if context.path(spec).is_file():
                raise
            records.findings.append(Finding("unparsed", error.with_hint, None, Origin(file)))
    return Catalog(records.entities(), filters), f"in {count(len(files), 'file')}", records.findings


def _shows_itself(address: str) -> bool:
    parts = urlsplit(address)
    host = parts.hostname or ""
    is_so_called = "datahub" in host or host.endswith(".acryl.io") or parts.path.endswith("/gms")
    return is_so_called or address == usual_address()
