"""The record of a run, written before and after each step acts, from which a run resumes."""

import json
from collections import Counter, defaultdict
from itertools import takewhile
from typing import NamedTuple

from lineal.model.backups import differ
from lineal.model.documents import dump, load
from lineal.model.errors import StoreError
from lineal.model.plans import Step
from lineal.model.runs import StepResult, StepStatus
from lineal.model.stamps import digest
from lineal.plans.actions import Attempt
from lineal.store.database import Store
from lineal.store.records import STOPPED, Entry, Records

_BEGIN, _END, _DOUBT, _SPENT = "begin", "end", "doubt", "spent"
_CONFIRM, _ASKED, _NOTIFIED, _RESUMED = "confirm", "asked", "notified", "resumed"
_SEALED, _RETRY = "sealed", "retry"


class Seal(NamedTuple):
    folder: str
    hash: str
    at: str


class Ledger:
    def __init__(self, store: Store, run: str) -> None:
        self._store, self.run = store, run
        self.entries: list[Entry] = []
        self.attempts: Counter[str] = Counter()
        # The place in the ledger at which each step last began to act.
        self.began: dict[str, int] = {}
        # Steps that were done, and have neither acted nor failed since; and how each last ended.
        self.done: dict[str, StepResult] = {}
        self.last: dict[str, StepResult] = {}
        # What the newest invocation has made of each step so far; None while the step acts.
        self.recent: dict[str, StepResult | None] = {}
        # And how often it has tried each of a step's tasks again.
        self.retries: dict[str, Counter[str]] = defaultdict(Counter)
        self.resumes = 0
        # The place at which each step's table was last found to differ from the time before.
        self.altered: dict[str, int] = {}
        self._checksums: dict[str, str] = {}
        self._keys_used: Counter[str] = Counter()
        self.confirmed: set[str] = set()
        self.asked: set[str] = set()
        # A step, its status, and where word of that was sent.
        self.notified: set[tuple[str, str, str]] = set()
        # The evidence of its finished work, if that was sealed apart.
        self.sealed: Seal | None = None
        self.catch_up()

    @property
    def place(self) -> int:
        return self.entries[-1].seq if self.entries else 0

    def catch_up(self) -> None:
        """Take in what other processes have written."""
        with self._store.reading() as connection:
            entries = Records(connection).entries(self.run, self.place)
        for entry in entries:
            self._replay(entry)

    def changed_since(self, place: int) -> list[str]:
        """The steps that have begun or ended in this invocation since then, the latest last."""
        later = takewhile(lambda entry: entry.seq > place, reversed(self.entries))
        steps = (entry.step for entry in later if entry.event in (_BEGIN, _END, _DOUBT))
        return [step for step in dict.fromkeys(steps) if step in self.recent][::-1]

    def unsettled(self, step: Step, status: StepStatus, message: str = "") -> StepResult:
        """What stands for the result of a step that has none."""
        return StepResult(step.id, step.asset, step.role, status, self.attempts[step.id], message)

    def attempt(self, step: str) -> Attempt:
        return Attempt(self.run, self.key(step), max(1, self.attempts[step]))

    def key(self, step: str) -> str:
        """The step's idempotency key: the same in every attempt at one piece of work.

        To do a finished step over, from other inputs, is another piece of work.
        """
        return f"{self.run}-{digest(step, self._keys_used[step])[:12]}"

    def resume(self) -> None:
        """Another invocation starts, and will look at every step again."""
        self._append("", _RESUMED, {})

    def stop(self) -> None:
        """This invocation is interrupted."""
        self._append("", STOPPED, {})

    def begin(self, step: str, worker: str = "") -> None:
        if step in self.done:
            self.spend(step)
        said = {"key": self.key(step), "attempt": self.attempts[step] + 1}
        self._append(step, _BEGIN, said | ({"worker": worker} if worker else {}))

    def retry(self, step: str, task: str) -> None:
        self._append(step, _RETRY, {"task": task})

    def spend(self, step: str) -> None:
        self._append(step, _SPENT, {})

    def end(self, result: StepResult, *, is_in_doubt: bool = False) -> None:
        """`is_in_doubt`: it was done, and could not be looked at again. The next resume will."""
        self._append(result.id, _DOUBT if is_in_doubt else _END, dump(result))

    def confirm(self, step: str, by: str) -> None:
        """A person says that a manual step is done."""
        self._append(step, _CONFIRM, {"by": by})

    def ask(self, step: str) -> None:
        """An orchestrator has asked for this step, and seen it done."""
        self._append(step, _ASKED, {})

    def notify(self, step: str, status: str, channel: str) -> None:
        self._append(step, _NOTIFIED, {"status": status, "channel": channel})

    def seal(self, folder: str, hash: str) -> None:
        """The work is done for good, and only its write-back is left."""
        self._append("", _SEALED, {"folder": folder, "hash": hash})

    def _append(self, step: str, event: str, data: dict[str, object]) -> None:
        line, known = (step, event, json.dumps(data)), len(self.entries)
        try:
            self._write(*line)
        except StoreError:
            if not self._store.is_shared:
                raise
            # A restart has cut the transaction, before its commit or after.
            self.catch_up()
            if line not in ((one.step, one.event, one.data) for one in self.entries[known:]):
                self._write(*line)

    def _write(self, step: str, event: str, data: str) -> None:
        with self._store.writing() as connection:
            Records(connection).append(self.run, step, event, data)
            entries = Records(connection).entries(self.run, self.place)
        for entry in entries:
            self._replay(entry)

    def _replay(self, entry: Entry) -> None:
        self.entries.append(entry)
        step, data = entry.step, json.loads(entry.data)
        if entry.event == _BEGIN:
            self.attempts[step] += 1
            self.began[step] = entry.seq
            self.done.pop(step, None)
            self.recent[step] = None
        elif entry.event == _RESUMED:
            self.recent.clear()
            self.retries.clear()
            self.resumes += 1
        elif entry.event == _RETRY:
            self.retries[step][data["task"]] += 1
        elif entry.event == _DOUBT:
            self.recent[step] = load(StepResult, data)
        elif entry.event == _SPENT:
            self._keys_used[step] += 1
        elif entry.event == _CONFIRM:
            self.confirmed.add(step)
        elif entry.event == _ASKED:
            self.asked.add(step)
        elif entry.event == _NOTIFIED:
            self.notified.add((step, data["status"], data["channel"]))
        elif entry.event == _SEALED:
            self.sealed = Seal(data["folder"], data["hash"], entry.at)
        elif entry.event == _END:
            result = self.last[step] = self.recent[step] = load(StepResult, data)
            if result.checksum:
                if differ(self._checksums.get(step, ""), result.checksum):
                    self.altered[step] = entry.seq
                self._checksums[step] = result.checksum
            if result.done:
                self.done[step] = result
            elif result.status == "failed":
                self.done.pop(step, None)
