"""Keep each run's evidence, and the hashes that it was sealed with."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import basename, dirname

from lineal.clients.s3 import is_s3
from lineal.config import expand, load_config
from lineal.files.folders import absolute, relative
from lineal.model.answers import Verification
from lineal.model.errors import InputError
from lineal.model.plans import Plan
from lineal.model.runs import Approval, Run
from lineal.plans import evidence
from lineal.plans.bucket import Bucket
from lineal.plans.documents import plan_document
from lineal.plans.ledger import Ledger
from lineal.plans.report import HTML, html
from lineal.store.database import Store
from lineal.store.records import Records

_SHARE = 'path = "s3://BUCKET/PREFIX", or a shared folder, under [evidence] in lineal.toml'


@dataclass(frozen=True, slots=True)
class Vault:
    """A `folder` is as the store has it: a path, from the workspace or whole, or a URL on S3."""

    store: Store
    root: Path
    state: Path

    def seals(self, id: str) -> dict[str, str]:
        with self.store.reading() as connection:
            return Records(connection).seals(id)

    def local(self, folder: str) -> Path:
        """Where its files are on this machine. From S3 they are fetched once, if intact."""
        if is_s3(folder):
            return self._bucket.fetch(folder, self.seals(basename(dirname(folder)))[folder])
        if self._is_elsewhere(folder):
            hint = f"Ask on the machine that ran it. To share the evidence of runs, set {_SHARE}."
            raise InputError(f"The evidence {folder} is not on this machine.", hint)
        return absolute(self.root, folder)

    def verify(self, id: str) -> Verification:
        seals = self.seals(id)
        problems = [one for pair in seals.items() for one in self._problems(*pair)]
        known = {*seals, *(self._name(self._bucket.copy_of(one)) for one in seals if is_s3(one))}
        for home in sorted({f"{self._own}/{id}", *map(dirname, seals)}):
            if not any(dirname(one) == home and self._bucket.is_unsent(one) for one in seals):
                beside = (f"{home}/{name}" for name in self._names_in(home))
                problems += (f"{one} is added" for one in beside if one not in known)
        if not seals:
            problems.append("no evidence was sealed: the run is under way, or was killed")
        return Verification(id, tuple(seals), tuple(problems), tuple(seals.values()))

    def seal(
        self,
        plan: Plan,
        run: Run,
        reports: Mapping[str, str],
        approval: Approval,
        ledger: Ledger,
        *,
        is_last: bool = True,
    ) -> Run:
        """The caller holds the plan's lock. Evidence that cannot go to its place stays here."""
        # A write, so that a runner that has lost its lock stops before it leaves any file.
        with self.store.writing() as connection:
            records = Records(connection)
            earlier, document = records.seals(run.id), plan_document(records, plan.id)

        def write(place: str, *warnings: str) -> tuple[Run, str, str]:
            folder = self._next(f"{place}/{run.id}", earlier)
            path = self._bucket.copy_of(folder) if is_s3(folder) else absolute(self.root, folder)
            told = replace(run, evidence=str(path), warnings=(*run.warnings, *warnings))
            pages = reports if HTML in reports else {**reports, HTML: html(plan, told, approval)}
            return (
                told,
                folder,
                evidence.seal(path, told, document, approval, ledger.entries, pages),
            )

        run, folder, sealed = self._anywhere(write)
        if is_s3(folder):
            run = replace(run, warnings=(*run.warnings, *self._send(folder, run.id)))
        with self.store.writing() as connection:
            records = Records(connection)
            records.add_seal(run.id, folder, sealed)
            if is_last:
                records.set_status(run.id, run.status)
        if not is_last:
            ledger.seal(folder, sealed)
        return run

    @property
    def _bucket(self) -> Bucket:
        return Bucket(self.state / "evidence")

    @property
    def _own(self) -> str:
        return self._name(self.state / "evidence")

    def _name(self, path: Path) -> str:
        return relative(path, self.root)

    def _place(self) -> str:
        """A whole path stays whole, so that it means the same to a checkout in another folder."""
        given = expand(load_config(self.root).evidence.path or "").rstrip("/")
        if not given or is_s3(given):
            return given or self._own
        if "://" in given:
            raise InputError(f"Evidence can be kept only in a folder or on S3: write {_SHARE}.")
        path = Path(given).expanduser()
        return path.as_posix() if path.is_absolute() else self._name(absolute(self.root, path))

    def _anywhere(self, write: Callable[..., tuple[Run, str, str]]) -> tuple[Run, str, str]:
        try:
            return write(self._place())
        except (InputError, OSError) as error:
            said = error.message if isinstance(error, InputError) else f"{error}."
            return write(self._own, f"The evidence is only on this machine. {said}")

    def _next(self, home: str, sealed: Iterable[str]) -> str:
        """A killed invocation may have left a folder that it never recorded."""
        here = self._bucket.copy_of(f"{home}/0").parent if is_s3(home) else self.root / home
        numbers = [int(path.name) for path in here.glob("*") if path.name.isdigit()]
        numbers += (int(basename(folder)) for folder in sealed)
        return f"{home}/{max(numbers, default=0) + 1}"

    def _send(self, folder: str, run: str) -> Iterator[str]:
        """Gives any warning."""
        try:
            self._bucket.send(folder)
        except InputError as error:
            yield (
                f"The evidence is only on this machine so far. {error.message} The next run here "
                f"uploads it, as does `lineal verify {run}`."
            )

    def _problems(self, folder: str, sealed: str) -> Iterator[str]:
        if is_s3(folder):
            yield from self._bucket.problems(folder, sealed)
            if not (copy := self._bucket.copy_of(folder)).exists():
                return
            folder = self._name(copy)
        if self._is_elsewhere(folder):
            yield f"{folder} is missing, or is on the machine that ran it"
        else:
            yield from (f"{folder}/{one}" for one in evidence.problems(self.root / folder, sealed))

    def _is_elsewhere(self, folder: str) -> bool:
        return self.store.is_shared and not (self.root / folder).exists()

    def _names_in(self, home: str) -> list[str]:
        if is_s3(home):
            return self._bucket.names_in(home)
        return [path.name for path in evidence.folders(self.root / home)]
