"""Ask BigQuery for a project's tables and jobs, through Google's own client."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from lineal.model.errors import InputError

# A table or a job, as the REST API has it.
Record = dict[str, Any]

_SECONDS = 60
_PAGE = 1_000
_SIGN_IN = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."


class DeniedError(InputError):
    """These credentials may not see it, or it is not there."""


class BigQuery:
    def __init__(self, project: str) -> None:
        try:
            from google.auth.credentials import AnonymousCredentials
            from google.cloud.bigquery import DEFAULT_RETRY, Client
        except ImportError:
            hint = "Install Lineal with that extra: pip install '.[bigquery]' in its folder."
            raise InputError("BigQuery needs google-cloud-bigquery.", hint) from None
        self.project = project
        # The client would otherwise try again for ten minutes.
        self._patience: Record = {
            "retry": DEFAULT_RETRY.with_timeout(_SECONDS),
            "timeout": _SECONDS,
        }
        # An emulator asks for no credential, and is sent none.
        anonymous: Any = AnonymousCredentials
        credentials = anonymous() if os.environ.get("BIGQUERY_EMULATOR_HOST") else None
        with self._asking(f"the project {project}"):
            self._client = Client(project, credentials)

    def close(self) -> None:
        self._client.close()  # type: ignore[no-untyped-call]

    def datasets(self) -> list[str]:
        with self._asking(f"the datasets of {self.project}"):
            listed = self._client.list_datasets(page_size=_PAGE, **self._patience)
            return [one.dataset_id for one in listed]

    def tables(self, dataset: str) -> list[Any]:
        """What `table` takes."""
        with self._asking(f"the tables of {dataset}"):
            place = self._client.list_tables(
                f"{self.project}.{dataset}", page_size=_PAGE, **self._patience
            )
            return list(place)

    def table(self, listed: Any) -> Record:
        with self._asking(f"{listed.dataset_id}.{listed.table_id}"):
            return dict(self._client.get_table(listed.reference, **self._patience).to_api_repr())

    def jobs(
        self, *, everyones: bool, since: datetime | None, parent: str = ""
    ) -> Iterator[Record]:
        """Newest first. With `parent`, the statements of that script."""
        with self._asking(f"{'all the' if everyones else 'your'} jobs of {self.project}"):
            listed = self._client.list_jobs(
                parent_job=parent or None,
                all_users=everyones,
                min_creation_time=since,
                page_size=_PAGE,
                **self._patience,
            )
            for page in listed.pages:
                yield from page.raw_page.get("jobs", ())

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        from google.api_core import exceptions
        from google.auth.exceptions import GoogleAuthError

        try:
            yield
        except (GoogleAuthError, exceptions.Unauthorized) as error:
            raise InputError(f"Cannot sign in to BigQuery: {_gist(error)}", _SIGN_IN) from None
        except (exceptions.GoogleAPIError, OSError, ValueError, LookupError) as error:
            said = _gist(error)
            is_refused = isinstance(error, (exceptions.Forbidden, exceptions.NotFound))
            # BigQuery also answers 403 to one who asks too often.
            kind = DeniedError if is_refused and "Exceeded" not in said else InputError
            hint = "Check the name, and that you have roles/bigquery.metadataViewer."
            hint = hint if kind is DeniedError else "The graph is as it was. Scan it again."
            raise kind(f"Cannot read {what}: {said}", hint) from None


def _gist(error: Exception) -> str:
    """Without the URL of the request, which the client puts first."""
    told = (one.get("message") for one in getattr(error, "errors", ()) if isinstance(one, dict))
    return str(next(filter(None, told), error)).partition("\n")[0][:300]
