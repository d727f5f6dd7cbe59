"""Have a server scan, and ask it about its graph."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from lineal.model.answers import Details, Lineage, ScanReport
from lineal.model.assets import Asset
from lineal.model.history import Summary
from lineal.model.inquiries import Audit, Diagnosis, Timeline
from lineal.model.migration import Migration
from lineal.model.queries import QueryResult
from lineal.model.times import stamp_at
from lineal.workspace.inquiries import Time
from lineal.workspace.remote.base import Remote


class RemoteQuestions(Remote):
    """A time is sent with its zone, which is the caller's and not the server's."""

    def scan(self, *paths: str | os.PathLike[str], **options: Any) -> ScanReport:
        given = {name: value for name, value in options.items() if value and name != "on_progress"}
        if paths or given.keys() - {"dialect", "target"}:
            self._refuse("A scan of chosen sources, or with options but --dialect and --target,")
        return self._post(ScanReport, "/scan", **given)

    def ls(self, pattern: str | None = None, **filters: Any) -> tuple[Asset, ...]:
        return self._pages(Asset, "/assets", pattern=pattern, **filters)

    def show(self, asset: str) -> Details:
        return self._get(Details, "/show", asset=asset)

    def impact(self, asset: str, *, at: Time = None, **options: Any) -> Lineage:
        return self._get(Lineage, "/impact", asset=asset, at=stamp_at(at), **options)

    def trace(self, asset: str, *, at: Time = None, **options: Any) -> Lineage:
        return self._get(Lineage, "/trace", asset=asset, at=stamp_at(at), **options)

    def path(self, start: str, end: str) -> tuple[Asset, ...]:
        return self._get(tuple[Asset, ...], "/path", **{"from": start, "to": end})

    def why(
        self, asset: str, *, since: Time = None, at: Time = None, look: bool = True
    ) -> Diagnosis:
        found = self._get(Diagnosis, "/why", asset=asset, since=stamp_at(since), at=stamp_at(at))
        note = "A server looks at no table for this. `lineal recover --plan-only` has it look."
        return replace(found, notes=(note, *found.notes)) if look and at is None else found

    def history(
        self, asset: str, *, since: Time = None, at: Time = None, limit: int = 50
    ) -> Timeline:
        times = {"since": stamp_at(since), "at": stamp_at(at)}
        return self._get(Timeline, "/history", asset=asset, limit=limit, **times)

    def audit(self, column: str | None = None, *, tag: str | None = None) -> Audit:
        return self._get(Audit, "/audit", column=column, tag=tag)

    def summary(self) -> Summary:
        return self._get(Summary, "/summary")

    def query(
        self, cypher: str, parameters: Mapping[str, object] | None = None, **limits: Any
    ) -> QueryResult:
        return self._post(QueryResult, "/query", cypher=cypher, parameters=parameters, **limits)

    def export_as(
        self,
        format: str,
        *assets: str,
        on_warning: Callable[[str], None] | None = None,
        **options: Any,
    ) -> bytes:
        answer = self._server.fetch("/api/v1/export", format=format, asset=assets, **options)
        if warning := answer.headers.get("lineal-warning"):
            (on_warning or self._say)(warning)
        return answer.content

    def migrate(
        self,
        start: str | None = None,
        *,
        owner: str | None = None,
        mapping: str | os.PathLike[str] | None = None,
    ) -> Migration:
        if mapping is not None:
            self._refuse("A migration with --mapping")
        return self._get(Migration, "/migration", owner=owner, **{"from": start})
