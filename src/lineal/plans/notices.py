"""Tell the owners of a step that has failed or that waits for them, once."""

import json
import smtplib
import ssl
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from functools import partial
from pathlib import Path

from lineal.clients.web import origin, request
from lineal.config import NotifySection, SmtpSection, expand
from lineal.model import words
from lineal.model.errors import LinealError
from lineal.model.plans import MANUAL, Plan, Step
from lineal.model.runs import StepResult
from lineal.model.stamps import digest
from lineal.plans.ledger import Ledger

_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MOST_CHARACTERS = 2_000

Notice = dict[str, object]


class Notices:
    """What could not be sent is a warning, and is sent by the next invocation."""

    def __init__(self, section: NotifySection, plan: Plan, root: Path) -> None:
        self._section, self._plan, self._root = section, plan, root
        self._steps = {step.id: step for step in plan.all_steps}
        self._down: set[str] = set()
        self.warnings: list[str] = []

    def take(self, result: StepResult, ledger: Ledger) -> None:
        if result.status not in ("failed", "waiting"):
            return
        step = self._steps[result.id]
        notice = self._notice(step, result, ledger.run)
        for channel, send in self._channels(step).items():
            if (step.id, result.status, channel) in ledger.notified or channel in self._down:
                continue
            try:
                send(notice)
            except (LinealError, OSError, ValueError) as error:
                self._down.add(channel)
                kind = channel.partition(" ")[0]
                self.warnings.append(f"The {kind} about {step.asset} was not sent: {error}")
            else:
                ledger.notify(step.id, result.status, channel)

    def _channels(self, step: Step) -> dict[str, Callable[[Notice], None]]:
        section = self._section
        hooks = [section.owners.get(owner, section.webhook) for owner in step.owners]
        channels: dict[str, Callable[[Notice], None]] = {
            f"webhook {digest(url)[:8]}": partial(self._post, url)
            for url in hooks or [section.webhook]
            if url
        }
        addresses = [a for owner in step.owners if (a := parseaddr(owner)[1]).find("@") > 0]
        if section.smtp and addresses:
            channels["email"] = partial(_mail, section.smtp, addresses)
        return channels

    def _notice(self, step: Step, result: StepResult, run: str) -> Notice:
        done = ["--done", result.name] if step.action == MANUAL else []
        command = words.command("-C", str(self._root), "run", self._plan.id, *done)
        state = "is waiting for a person" if result.status == "waiting" else "failed"
        subject = " ".join(f"Lineal: the recovery of {result.name} {state}".split())
        lines = [
            subject,
            f"Owners: {', '.join(step.owners) or 'none are known'}",
            result.message[:_MOST_CHARACTERS],
            f"When it is put right: {command}",
        ]
        return {
            "subject": subject,
            "text": "\n".join(lines),
            "status": result.status,
            "asset": result.name,
            "owners": step.owners,
            "message": result.message,
            "command": command,
            "plan": self._plan.id,
            "run": run,
        }

    def _post(self, written: str, notice: Notice) -> None:
        url = expand(written)
        is_slack = origin(url).endswith(".slack.com") and self._section.format is None
        text = str(notice["text"])
        if is_slack or self._section.format == "slack":
            # Slack reads these three as markup, with which a table's name could page everyone.
            text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            notice = {"text": text, "mrkdwn": False}
        headers = {"Content-Type": "application/json"}
        answer = request("POST", url, headers, json.dumps(notice).encode(), _SECONDS)
        if answer.status >= 300:
            raise LinealError(f"{origin(url)} answered {answer.status}.")


def _mail(smtp: SmtpSection, addresses: list[str], notice: Notice) -> None:
    host, message = expand(smtp.host), EmailMessage()
    for name, value in _headers(smtp, addresses, notice):
        message[name] = " ".join(value.split())
    message.set_content(str(notice["text"]))
    context, is_tls = ssl.create_default_context(), smtp.port == 465
    with (
        smtplib.SMTP_SSL(host, smtp.port, timeout=_SECONDS, context=context)
        if is_tls
        else smtplib.SMTP(host, smtp.port, timeout=_SECONDS)
    ) as server:
        server.ehlo()
        # A password leaves this machine encrypted, or not at all.
        if not is_tls and host not in _LOOPBACK and (smtp.user or server.has_extn("starttls")):
            server.starttls(context=context)
        if smtp.user:
            server.login(expand(smtp.user), expand(smtp.password))
        server.send_message(message)


def _headers(smtp: SmtpSection, addresses: list[str], notice: Notice) -> Iterator[tuple[str, str]]:
    yield "From", expand(smtp.sender)
    yield "To", ", ".join(addresses)
    yield "Subject", str(notice["subject"])
    yield "Date", formatdate()
    yield "Message-ID", make_msgid(domain="lineal.invalid")
