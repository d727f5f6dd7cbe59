"""The record of a run, written before and after each step acts, from which a run resumes."""

import json
from collections import Counter
from dataclasses import replace

from lineal.model.documents import dump, load
from lineal.model.runs import StepResult
from lineal.store.database import Store
from lineal.store.records import Entry, Records

_BEGIN, _END, _CONFIRM = "begin", "end", "confirm"


class Ledger:
    def __init__(self, store: Store, run: str) -> None:
        self._store, self.run = store, run
        self.entries: list[Entry] = []
        self.attempts: Counter[str] = Counter()
        # The place in the ledger at which each step last began to act.
        self.began: dict[str, int] = {}
        # Steps that were done, and have neither acted nor failed since.
        self.done: dict[str, StepResult] = {}
        # The place at which each step's table was last found to differ from the time before.
        self.altered: dict[str, int] = {}
        self._checksums: dict[str, str] = {}
        self.confirmed: set[str] = set()
        with store.reading() as connection:
            for entry in Records(connection).entries(run):
                self._replay(entry)

    def key(self, step: str) -> str:
        """The step's idempotency key: the same in every attempt of this run, and in no other."""
        return f"{self.run}/{step}"

    def begin(self, step: str) -> None:
        self._append(step, _BEGIN, {"key": self.key(step), "attempt": self.attempts[step] + 1})

    def end(self, result: StepResult) -> None:
        self._append(result.id, _END, dump(replace(result, log="")))

    def confirm(self, step: str, by: str) -> None:
        """A person says that a manual step is done."""
        self._append(step, _CONFIRM, {"by": by})

    def _append(self, step: str, event: str, data: dict[str, object]) -> None:
        with self._store.writing() as connection:
            entry = Records(connection).append(self.run, step, event, json.dumps(data))
        self._replay(entry)

    def _replay(self, entry: Entry) -> None:
        self.entries.append(entry)
        if entry.event == _BEGIN:
            self.attempts[entry.step] += 1
            self.began[entry.step] = entry.seq
            self.done.pop(entry.step, None)
        elif entry.event == _CONFIRM:
            self.confirmed.add(entry.step)
        elif entry.event == _END:
            result = load(StepResult, json.loads(entry.data))
            if result.checksum:
                if self._checksums.get(entry.step, result.checksum) != result.checksum:
                    self.altered[entry.step] = entry.seq
                self._checksums[entry.step] = result.checksum
            if result.done:
                self.done[entry.step] = result
            elif result.status == "failed":
                self.done.pop(entry.step, None)
