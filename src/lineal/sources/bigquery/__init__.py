"""A BigQuery project, or one of its datasets: tables, views and the history of its jobs."""

import re
from contextlib import closing

from lineal.model.assets import Origin
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.sources.base import Context
from lineal.sources.remote import UrlSource

_SCHEME = "bigquery://"
_PLACE = re.compile(r"((?:[\w.-]+:)?[\w-]+)(?:[/.](\w+))?/?")


class BigQuerySource(UrlSource):
    def address(self, url: str, *, named: bool) -> str | None:
        if not url.lower().startswith(_SCHEME):
            return None
        if not (found := _PLACE.fullmatch(url[len(_SCHEME) :])):
            hint = f"Write {_SCHEME}PROJECT or {_SCHEME}PROJECT/DATASET."
            raise InputError(f"Only a project and a dataset may follow {_SCHEME}", hint)
        return _SCHEME + "/".join(filter(None, (found[1].lower(), found[2])))

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.clients.bigquery import BigQuery
        from lineal.sources.bigquery.history import record_jobs
        from lineal.sources.bigquery.tables import read_catalog
        from lineal.sources.database.fragment import draft_of, summary_of

        project, _, dataset = spec.path.removeprefix(_SCHEME).partition("/")
        stored = context.stored.get(spec.id)
        with closing(BigQuery(project)) as client:
            catalog = read_catalog(client, dataset, context.progress)
            history = record_jobs(client, dataset, stored.revision if stored else "", context)
        catalog.unread += history.unread
        draft = draft_of(catalog, Origin(spec.path), context.progress)
        return draft.fragment(f"{summary_of(catalog)}; {history.summary}", revision=history.cursor)
