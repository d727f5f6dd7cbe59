"""Call another system over HTTP, and wait until it says that the work is done."""

import json
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from urllib.parse import quote, urljoin

from lineal.clients.web import NoAnswerError, Response, origin, request
from lineal.config import HttpSection, each_text, expand, variables_in
from lineal.model.errors import LinealError
from lineal.model.plans import Gate, Step
from lineal.model.recipes import CheckResult
from lineal.model.runs import Outcome
from lineal.model.secrets import credentials_in, is_secret_name, masked_url, without
from lineal.model.stamps import now
from lineal.plans.actions import Attempt
from lineal.recover.actions.place import Place

_AT_ONCE = 8
_PLACEHOLDER = re.compile(r"\$\{\w+\}|\{(key|asset|run|now|(?:response|header)\.[\w.-]+)\}")
# While it is asked how the work stands, a server may be restarted or be busy.
_PASSING = (408, 425, 429, 500, 502, 503, 504)
_MOST_MISSES = 10
_SECONDS_FOR_A_POLL = 60


class HttpAction:
    def __init__(self, place: Place) -> None:
        self._place = place
        self.capacity = place.jobs or (1 if place.site.resources else _AT_ONCE)

    def perform(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        section = self._place.section(step).http
        assert section is not None
        return _Call(section, step, attempt, is_drill=bool(self._place.rehearsal)).make()

    def inspect(self, step: Step, gates: Sequence[Gate], attempt: Attempt) -> Outcome:
        raise AssertionError("No gate is placed at a site that makes calls.")

    def release(self) -> Sequence[str]:
        return []

    def interrupt(self) -> None:
        """It holds nothing between attempts."""


class _Call:
    def __init__(self, section: HttpSection, step: Step, attempt: Attempt, is_drill: bool) -> None:
        self._section, self._step, self._attempt = section, step, attempt
        self._facts = {"key": attempt.key, "asset": step.asset or "", "run": attempt.run}
        self._facts["now"] = now()
        self._first: Response | None = None
        self._own_headers = {"Idempotency-Key": attempt.key} | (
            {"Lineal-Drill": "1"} if is_drill else {}
        )
        self._log: list[str] = []

    def make(self) -> Outcome:
        try:
            state, spent = self._start_and_wait(), False
            error = ""
            if state is not None and not _is_among(state, self._section.done):
                error, spent = f"It ended with {self._section.status} = {state}.", True
        except LinealError as failure:
            state, error, spent = None, str(failure), False
        secrets = self._secrets()
        said = CheckResult(f"{self._section.status} is {state}", "passed")
        return Outcome(
            checks=(said,) if state is not None and not error else (),
            error=without(secrets, error),
            log=without(secrets, "\n".join(self._log)),
            spent=spent,
        )

    def _start_and_wait(self) -> str | None:
        """The last value of its status, if it has one."""
        section, url = self._section, self._fill(self._section.url, _in_url)
        answer = self._ask(section.method.upper(), url, self._body(), self._step.limits.timeout)
        if answer.status >= 300 and answer.status not in section.accept:
            raise _refusal(url, answer)
        self._first, poll = answer, self._poll_url(url, answer)
        if poll is None:
            state = self._state(answer)
            if answer.status == 202 or not self._is_over(answer, state):
                message = f"{origin(url)} has started the work, but not said where to follow it."
                raise LinealError(message, "Give the URL of its status as `poll`.")
            return state
        misses = 0
        while True:
            try:
                answer = self._ask("GET", poll, None, _SECONDS_FOR_A_POLL)
                if answer.status >= 400:
                    raise _refusal(poll, answer)
                misses, state = 0, self._state(answer)
                if self._is_over(answer, state):
                    return state
            except NoAnswerError:
                if (misses := misses + 1) > _MOST_MISSES:
                    raise
            if self._attempt.stopped.wait(section.every):
                raise LinealError("It was stopped. The other system may still be at work.")

    def _poll_url(self, url: str, answer: Response) -> str | None:
        if self._section.poll:
            return self._fill(self._section.poll, _in_url)
        location = answer.headers.get("location")
        if not location or (answer.status != 202 and not self._section.status):
            return None
        if origin(poll := urljoin(url, location)) != origin(url):
            message = (
                f"Its status is at {origin(poll)}, which is not sent these credentials unasked."
            )
            raise LinealError(message, 'If it may have them, set poll = "{header.location}".')
        return poll

    def _is_over(self, answer: Response, state: str | None) -> bool:
        section = self._section
        if section.status is None:
            return answer.status != 202
        failed = section.failed or ("failed", "failure", "error", "cancelled", "canceled")
        return state is not None and _is_among(state, (*section.done, *failed))

    def _state(self, answer: Response) -> str | None:
        path = self._section.status
        if path is None or (answer.status == 202 and not answer.text.strip()):
            return None
        return _field(answer, path)

    def _ask(self, method: str, url: str, body: bytes | None, seconds: float) -> Response:
        given = {name: self._fill(value) for name, value in self._section.headers.items()}
        usual = {"Content-Type": "application/json"} if body else {}
        headers = {**usual, **self._own_headers, **given}
        future: Future[Response] = Future()

        def send() -> None:
            with suppress(Exception):  # It may have been given up on.
                try:
                    future.set_result(request(method, url, headers, body, seconds + 1))
                except LinealError as error:
                    future.set_exception(error)

        def give_up() -> None:
            with suppress(Exception):
                future.set_exception(LinealError("It was stopped."))

        # A socket that waits cannot be interrupted, but it can be left behind.
        threading.Thread(target=send, daemon=True).start()
        with self._attempt.stopping(give_up):
            answer = future.result()
        entry = f"{method} {masked_url(url)}\n{answer.status} {answer.text[:2000]}".rstrip()
        self._log += [entry] if entry not in self._log[-1:] else []
        self._log[1:-200] = []
        return answer

    def _body(self) -> bytes | None:
        body = self._section.body
        if isinstance(body, str):
            is_json = body.lstrip()[:1] in ("{", "[")
            return self._fill(body, _in_json if is_json else _in_url).encode()
        return (
            None if body is None else json.dumps(each_text(body, self._fill), default=str).encode()
        )

    def _fill(self, text: str, escape: Callable[[str], str] = str) -> str:
        def value(found: re.Match[str]) -> str:
            own = self._fact(found[1]) if found[1] else expand(found[0])
            # Before a query, a variable may hold a host or a path; and a fact, a whole URL.
            is_place = not found.start() or not (found[1] or "=" in text[: found.start()])
            return own if is_place and escape is _in_url else escape(own)

        return _PLACEHOLDER.sub(value, text)

    def _fact(self, name: str) -> str:
        kind, _, path = name.partition(".")
        if not path:
            return self._facts[name]
        if self._first is None:
            raise LinealError(f"{{{name}}} is known only once the call is made: use it in `poll`.")
        if kind == "response":
            return _field(self._first, path)
        if path.lower() not in self._first.headers:
            raise LinealError(f"The answer has no header called {path}.")
        return self._first.headers[path.lower()]

    def _secrets(self) -> list[str]:
        section = self._section
        hidden = json.dumps([section.headers, section.body], default=str)
        names = [*variables_in(hidden), *variables_in(section.url.partition("?")[2])]
        names += re.findall(r"^\$\{(\w+)\}$", section.url)
        values = [value for name in names if (value := _variable(name))]
        typed = (
            v
            for k, v in section.headers.items()
            if is_secret_name(k.replace("-", "_")) or k.lower() in ("authorization", "cookie")
        )
        return [
            *values,
            *(word for value in typed for word in value.split()[-1:]),
            *credentials_in(section.url),
        ]


def _in_url(text: str) -> str:
    return quote(text, safe="")


def _in_json(text: str) -> str:
    return json.dumps(text)[1:-1]


def _variable(name: str) -> str:
    with suppress(LinealError):
        return expand(f"${{{name}}}")
    return ""


def _is_among(state: str, values: Sequence[str]) -> bool:
    return state.lower() in map(str.lower, values)


def _field(answer: Response, path: str) -> str:
    try:
        value = json.loads(answer.text)
        for part in path.split("."):
            value = value[int(part) if isinstance(value, list) else part]
    except (ValueError, LookupError, TypeError):
        raise LinealError(f"The answer has no `{path}`: {answer.text[:300]}") from None
    return value if isinstance(value, str) else json.dumps(value)


def _refusal(url: str, answer: Response) -> LinealError:
    kind = NoAnswerError if answer.status in _PASSING else LinealError
    hint = "Check the credentials in its `headers`." if answer.status in (401, 403) else ""
    return kind(f"{origin(url)} answered {answer.status}: {answer.text[:300]}".rstrip(": "), hint)
