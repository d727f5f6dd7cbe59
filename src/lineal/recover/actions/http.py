"""Call another system over HTTP, and wait until it says that the work is done."""

import json
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from operator import methodcaller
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
# The start of a URL, which errors name: a variable that holds a host, or the host itself.
_HOST = re.compile(r"^(\$\{\w+\}(?=.)|\w+://[^/?]*)")
_SECRET_HEADER = re.compile(r"auth|cookie|key$|signature", re.I)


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
        self._secrets = _secrets_of(section)

    def make(self) -> Outcome:
        try:
            state, spent = self._start_and_wait(), False
            error = ""
            if state is not None and not _is_among(state, self._section.done):
                error, spent = f"It ended with {self._section.status} = {state}.", True
        except LinealError as failure:
            state, error, spent = None, str(failure), False
        said = CheckResult(f"{self._section.status} is {state}", "passed")
        return Outcome(
            checks=(said,) if state is not None and not error else (),
            error=without(self._secrets, error),
            log=without(self._secrets, "\n".join(self._log)),
            spent=spent,
        )

    def _start_and_wait(self) -> str | None:
        """The last value of its status, if it has one."""
        section, url = self._section, self._fill(self._section.url, _in_url)
        answer = self._ask(section.method.upper(), url, self._body(), self._step.limits.timeout)
        if answer.status >= 300 and answer.status not in section.accept:
            raise self._refusal(url, answer)
        self._first = answer
        poll = self._poll_url(url, answer)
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
                # 303 points to the result. Any other redirect may be to a sign-in page.
                if answer.status >= 300 and answer.status != 303:
                    raise self._refusal(poll, answer)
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
            return urljoin(url, self._fill(self._section.poll, _in_url))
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
        if path is None:
            return None
        # 202 says by itself that the work goes on.
        return _field(answer, path) if answer.status == 202 else self._required(answer, path)

    def _required(self, answer: Response, path: str) -> str:
        if (value := _field(answer, path)) is None:
            raise LinealError(f"The answer has no `{path}`: {self._excerpt(answer)}")
        return value

    def _refusal(self, url: str, answer: Response) -> LinealError:
        kind = NoAnswerError if answer.status in _PASSING else LinealError
        hint = "Check the credentials in its `headers`." if answer.status in (401, 403) else ""
        said = f"{origin(url)} answered {answer.status}: {self._excerpt(answer)}"
        return kind(said.rstrip(": "), hint)

    def _excerpt(self, answer: Response, length: int = 300) -> str:
        """Masked before it is cut, since half a secret would not be recognised."""
        return without(self._secrets, answer.text)[:length]

    def _ask(self, method: str, url: str, body: bytes | None, seconds: float) -> Response:
        given = {name: self._fill(value) for name, value in self._section.headers.items()}
        kind = "x-www-form-urlencoded" if _is_form(self._section.body) else "json"
        usual = {"Content-Type": f"application/{kind}"} if body else {}
        headers = {**usual, **self._own_headers, **given}
        future: Future[Response] = Future()

        def send() -> None:
            with suppress(Exception):  # It may have been given up on.
                try:
                    future.set_result(request(method, url, headers, body, seconds + 1))
                except Exception as error:
                    future.set_exception(error)

        def give_up() -> None:
            with suppress(Exception):
                future.set_exception(LinealError("It was stopped."))

        # A socket that waits cannot be interrupted, but it can be left behind.
        threading.Thread(target=send, daemon=True).start()
        with self._attempt.stopping(give_up):
            answer = future.result()
        entry = f"{method} {masked_url(without(self._secrets, url))}\n"
        entry += f"{answer.status} {self._excerpt(answer, 2000)}".rstrip()
        self._log += [entry] if entry not in self._log[-1:] else []
        self._log[1:-200] = []
        return answer

    def _body(self) -> bytes | None:
        body = self._section.body
        if isinstance(body, str):
            return self._fill(body, _in_url if _is_form(body) else _in_json).encode()
        if body is None:
            return None
        # All of TOML that JSON lacks is dates and times.
        return json.dumps(each_text(body, self._fill), default=methodcaller("isoformat")).encode()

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
            return self._required(self._first, path)
        if path.lower() not in self._first.headers:
            raise LinealError(f"The answer has no header called {path}.")
        return self._first.headers[path.lower()]


def _secrets_of(section: HttpSection) -> list[str]:
    """Each as it is, and as it is sent: a server may quote the request in its answer."""
    urls = [section.url, section.poll or ""]
    hidden = json.dumps(
        [section.headers, section.body, *(_HOST.sub("", url) for url in urls)], default=str
    )
    values = [_variable(name) for name in variables_in(hidden)]
    values += (secret for url in urls for secret in credentials_in(url))
    for name, value in section.headers.items():
        if is_secret_name(name.replace("-", "_")) or _SECRET_HEADER.search(name):
            words = value.replace(";", " ").split()
            values += words[-1:] if name.lower().endswith("authorization") else words
    return [form(value) for value in values for form in (str, _in_url, _in_json)]


def _is_form(body: object) -> bool:
    return isinstance(body, str) and body.lstrip()[:1] not in ("{", "[")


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


def _field(answer: Response, path: str) -> str | None:
    try:
        value = json.loads(answer.text)
        for part in path.split("."):
            value = value[int(part) if isinstance(value, list) else part]
    except (ValueError, LookupError, TypeError):
        return None
    return value if isinstance(value, str) else json.dumps(value)
