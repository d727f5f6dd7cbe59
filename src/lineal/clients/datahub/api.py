"""DataHub's OpenAPI, version 3: entities and their aspects, read and written in batches."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from lineal.clients.datahub.server import TOKEN_VARIABLE, DataHubError, IncompleteError, Server
from lineal.clients.datahub.urns import parse
from lineal.clients.web import NoAnswerError, Response, request
from lineal.model.errors import LinealError

# An entity's aspects, by name.
Aspects = dict[str, Any]

_BATCH = 200
_TRIES, _TRIES_UNANSWERED, _TRIES_OVERTAKEN = 6, 3, 4
_SECONDS, _LONGEST_WAIT = 120, 60
_MOST_BYTES = 1 << 30
_OVERTAKEN = 412
_KEY_ASPECTS = {"corpuser": "corpUserKey"}


def key_aspect(type: str) -> str:
    """Every entity has it. One that has none of the aspects asked for is left out of an answer."""
    return _KEY_ASPECTS.get(type, f"{type}Key")


class Api:
    """Every write can be repeated, and so any request is. Once `stopped` is set, none is."""

    def __init__(self, server: Server, stopped: threading.Event | None = None) -> None:
        self._server, self._stopped = server, stopped or threading.Event()
        self.where = f"DataHub at {server.address}"

    def get(self, urns: Iterable[str], aspects: Collection[str]) -> Iterator[tuple[str, Aspects]]:
        """Those that exist, from DataHub's database and not its index. No `aspects` is all."""
        return map(self.unwrapped, self._get(urns, aspects, "false"))

    def put(self, entities: Mapping[str, Aspects]) -> None:
        """Replace these aspects."""
        self._write("POST", {urn: _wrapped(aspects) for urn, aspects in entities.items()})

    def patch(self, entities: Mapping[str, Aspects]) -> None:
        self._write("PATCH", {urn: _wrapped(patches) for urn, patches in entities.items()})

    def update(self, urns: Collection[str], aspect: str, change: Callable[[str, Any], Any]) -> None:
        """Replace an aspect by what `change` makes of it, unless someone else writes it meanwhile.

        `change` is given None where there is none, and returns None to leave it.
        """
        for batch in batches(urns):
            for tries in range(1, _TRIES_OVERTAKEN + 1):
                held = {one["urn"]: one.get(aspect) for one in self._get(batch, [aspect], "true")}
                changed = {}
                for urn in batch:
                    old = held.get(urn) or {"value": None, "systemMetadata": {"version": "-1"}}
                    if (new := change(urn, old["value"])) not in (None, old["value"]):
                        version = (old.get("systemMetadata") or {}).get("version")
                        headers = {"If-Version-Match": str(version)} if version else {}
                        changed[urn] = {aspect: {"value": new, "headers": headers}}
                try:
                    self._write("POST", changed)
                    break
                except DataHubError as error:
                    if error.status != _OVERTAKEN or tries == _TRIES_OVERTAKEN:
                        raise

    def delete(self, urns: Iterable[str]) -> None:
        for urn in urns:
            self.ask("DELETE", f"entity/{parse(urn).type.lower()}/{quote(urn, safe='')}")

    def unwrapped(self, entity: Any) -> tuple[str, Aspects]:
        if not isinstance(entity, dict) or not isinstance(entity.get("urn"), str):
            raise IncompleteError(self.where, "it has an entity with no URN")
        wrapped = {name: one for name, one in entity.items() if isinstance(one, dict)}
        if bare := [name for name, one in wrapped.items() if "value" not in one]:
            raise IncompleteError(self.where, f"it has an aspect with no value, {bare[0][:80]!a}")
        return entity["urn"], {name: one["value"] for name, one in wrapped.items()}

    def ask(
        self, method: str, path: str, query: Mapping[str, object] | None = None, body: object = None
    ) -> Any:
        server = self._server
        url = f"{server.address}/openapi/v3/{path}?{urlencode(query or {}, doseq=True)}".rstrip("?")
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {server.token}"} if server.token else {}
        sent, tries = None if body is None else json.dumps(body).encode(), 0
        while not self._stopped.is_set():
            delay, tries = server.backoff * 2**tries, tries + 1
            try:
                answer = request(method, url, headers, sent, _SECONDS, _MOST_BYTES)
            except NoAnswerError as error:
                if tries >= _TRIES_UNANSWERED:
                    hint = "Check the URL, and that DataHub is up."
                    raise DataHubError(error.message, hint) from None
            except LinealError:
                hint = "Check that the token is one line of text."
                raise DataHubError(f"No request to {self.where} can be made.", hint) from None
            else:
                if answer.status < 300:
                    with suppress(ValueError, RecursionError):
                        return json.loads(answer.text or "null")
                # JSON that does not parse was cut short on its way.
                is_cut = answer.status < 300 and answer.text.lstrip()[:1] in ("{", "[")
                if tries == _TRIES or not (is_cut or answer.status == 429 or answer.status >= 500):
                    raise self._refusal(answer, method, path, is_cut)
                asked = answer.headers.get("retry-after", "").strip()
                delay = max(delay, int(asked[:9])) if asked.isdecimal() else delay
            self._stopped.wait(min(delay, _LONGEST_WAIT))
        raise DataHubError(f"The request to {self.where} was stopped.")

    def _get(self, urns: Iterable[str], aspects: Collection[str], versions: str) -> Iterator[Any]:
        for type, batch in _by_type(urns):
            wanted: Aspects = {name: {} for name in (*aspects, key_aspect(type)) if aspects}
            body = [{"urn": urn, **wanted} for urn in batch]
            path = f"entity/{type.lower()}/batchGet"
            found = self.ask("POST", path, {"systemMetadata": versions}, body)
            if not isinstance(found, list):
                raise IncompleteError(self.where, "it is no list of entities")
            given = [self.unwrapped(one)[0] for one in found]
            if len(set(given) & set(batch)) < len(given):
                raise IncompleteError(self.where, "it repeats an entity, or has one not asked for")
            yield from found

    def _write(self, method: str, entities: Mapping[str, Aspects]) -> None:
        for type, batch in _by_type(entities):
            body = [{"urn": urn, **entities[urn]} for urn in batch]
            self.ask(method, f"entity/{type.lower()}", {"async": "false"}, body)

    def _refusal(self, answer: Response, method: str, path: str, is_cut: bool) -> DataHubError:
        status, where, said = answer.status, self.where, self._server.quoted(_words(answer.text))
        if is_cut:
            return IncompleteError(where, "it breaks off")
        message = f"{where} answered {status} to {method} /openapi/v3/{path.partition('/urn')[0]}"
        message += f": {said.rstrip('.')}." if said else "."
        hint = ""
        if status == 401:
            what = "did not accept the token" if self._server.token else "needs a token"
            message = f"{where} {what} (401)."
            hint = f"Make one in DataHub, under Settings > Access Tokens, and set {TOKEN_VARIABLE}."
        elif status == 403:
            message = f"The token is not permitted. {message}"
            hint = "Give its user a policy that allows this."
        elif status == 429 or status >= 500:
            hint = f"It was asked {_TRIES} times. Try again later."
        elif status < 400 or status in (404, 405):
            message = f"{where} does not answer as DataHub's API does (status {status})."
            hint = "Give the URL of its metadata service, such as https://HOST/api/gms"
        return DataHubError(message, hint, status)


def batches(urns: Iterable[str]) -> Iterator[list[str]]:
    listed = sorted(set(urns))
    return (listed[start : start + _BATCH] for start in range(0, len(listed), _BATCH))


def _by_type(urns: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for urn in urns:
        groups[parse(urn).type].append(urn)
    return ((type, batch) for type in sorted(groups) for batch in batches(groups[type]))


def _wrapped(aspects: Aspects) -> Aspects:
    return {name: {"value": value} for name, value in aspects.items()}


def _words(text: str) -> str:
    """Of an error. A page of HTML has none worth showing."""
    with suppress(ValueError, AttributeError, RecursionError):
        said = json.loads(text)
        return str(said.get("message") or said.get("error") or "")
    return "" if "<" in text[:100] else text
