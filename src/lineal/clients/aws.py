"""Ask AWS what an account holds, with boto3's own credentials and endpoints."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lineal.model.errors import InputError

Record = dict[str, Any]

# The most that RDS and DMS give at once, and within what the others do.
PAGE = 100

_DENIED = frozenset(
    "AccessDenied AccessDeniedException AccessDeniedFault AllAccessDisabled AuthFailure "
    "AuthorizationError InvalidClientTokenId OptInRequired SubscriptionRequiredException "
    "UnauthorizedOperation UnrecognizedClientException".split()
)
_ABSENT = frozenset({"NoSuchBucket", "NoSuchHostedZone", "NoSuchTagSet"})
_SIGN_IN = (
    "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws sso login`. "
    "--target names a profile."
)


class DeniedError(InputError):
    """These credentials may not ask that, or the region has no such service."""


class Aws:
    """Threads may share it. An empty region is the profile's own."""

    def __init__(self, profile: str, region: str) -> None:
        try:
            from boto3.session import Session
            from botocore.exceptions import BotoCoreError
        except ImportError:
            hint = "Install Lineal with its `aws` extra: pip install '.[aws]' in its folder."
            raise InputError("AWS cannot be scanned without boto3.", hint) from None
        self._clients: dict[tuple[str, str], Any] = {}
        self._lock = threading.Lock()
        self.partition = "aws"
        try:
            self._session = Session(profile_name=profile or None)
            self.home: str = self._session.region_name or region or "us-east-1"
            caller = self.get("sts", "", "get_caller_identity")
        except (BotoCoreError, InputError) as error:
            said = error.message if isinstance(error, InputError) else error
            raise InputError(f"Cannot sign in to AWS. {said}", _SIGN_IN) from None
        self.account: str = caller["Account"]
        self.partition = caller["Arn"].split(":")[1]

    def get(self, service: str, region: str, action: str, **given: object) -> Record:
        """Empty if what it asks about is not there."""
        with self._asking(service, region or self.home, action) as client:
            return dict(getattr(client, action)(**given))
        return {}

    def listing(
        self, service: str, region: str, action: str, key: str, **given: object
    ) -> list[Record]:
        """What every page has under `key`."""
        with self._asking(service, region or self.home, action) as client:
            if client.can_paginate(action):
                paginator = client.get_paginator(action)
                pages = paginator.paginate(**given, PaginationConfig={"PageSize": PAGE})
            else:
                pages = _by_marker(getattr(client, action), given)
            return [one for page in pages for one in page.get(key) or ()]
        return []

    @contextmanager
    def _asking(self, service: str, region: str, action: str) -> Iterator[Any]:
        from botocore.exceptions import BotoCoreError, ClientError, EndpointConnectionError
        from botocore.parsers import ResponseParserError

        client = None
        try:
            client = self._client(service, region)
            yield client
        # botocore raises the last on an answer that is well-formed, and not the service's.
        except (BotoCoreError, ClientError, ResponseParserError, KeyError) as error:
            names = client.meta.method_to_api_mapping if client else {}
            asked = f"{service}:{names.get(action, action)} in {region}"
            told = error.response.get("Error", {}) if isinstance(error, ClientError) else {}
            if told.get("Code") in _ABSENT:
                return
            if told.get("Code") in _DENIED:
                raise DeniedError(f"{asked} was denied ({told['Code']}).") from None
            if isinstance(error, EndpointConnectionError) and not self._has(service, region):
                raise DeniedError(f"{asked} is not offered.") from None
            said = str(error).partition("\n")[0][:300]
            hint = "The graph is as it was. Scan again, or name the regions: aws://REGION,REGION"
            raise InputError(f"{asked} failed: {said}", hint) from None

    def _has(self, service: str, region: str) -> bool:
        offered = self._session.get_available_regions(service, self.partition)
        return service == "sts" or not offered or region in offered

    def _client(self, service: str, region: str) -> Any:
        from botocore.config import Config

        with self._lock:  # A client is safe in threads, but to make one is not.
            if (service, region) not in self._clients:
                patience = Config(connect_timeout=10, retries={"mode": "standard"})
                made = self._session.client(service, region, config=patience)
                self._clients[service, region] = made
            return self._clients[service, region]


def _by_marker(call: Any, given: dict[str, object]) -> Iterator[Record]:
    """For the actions that botocore has no paginator for."""
    page, seen = call(**given), set()
    yield page
    while (marker := page.get("Marker")) and marker not in seen:
        seen.add(marker)
        yield (page := call(**given, Marker=marker))
