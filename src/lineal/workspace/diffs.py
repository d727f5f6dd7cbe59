"""Ask what a change to the code would do, by scanning a copy of each side."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from lineal.model.errors import InputError
from lineal.model.fragments import ScannedSource, SourceSpec
from lineal.model.inquiries import Diff
from lineal.store.commits import CommitReader
from lineal.store.database import Store
from lineal.store.survey import Survey
from lineal.workspace.folder import Folder


class DiffOperations(Folder):
    def diff(self, ref: str) -> Diff:
        """What the working tree changes, since it parted from a git ref; or what `A..B` does."""
        from tempfile import TemporaryDirectory

        from lineal.explore.diff import compare
        from lineal.explore.diff.sides import Side
        from lineal.files import mirrors
        from lineal.files.folders import absolute, relative

        with ExitStack() as stack:
            present = Survey(connection := stack.enter_context(self._store().reading()))
            commits, sources = CommitReader(connection, self.root), present.sources()
            top = self._top(commits)
            base, head = mirrors.commits_of(top, ref)
            old, new = (
                mirrors.overlay_of(top, one, _is_dbts) if one else {} for one in (base, head)
            )
            files = (relative(top / path, self.root) for path in mirrors.differing(top, old, new))
            blank = Diff(base, head, tuple(files))
            if not blank.files:
                return blank
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="lineal-diff-"))).resolve()
            places = {self.root, *(absolute(self.root, one.spec.path) for one in sources)}
            roots = {
                name: mirrors.mirror(top, self.root, places, overlay, folder / name)
                for name, overlay in (("base", old), ("head", new))
            }
            moved, sides = _moved(sources, list(roots.values())), list[Side]()
            for name, root in roots.items():
                self._say(f"Reading the code {'as changed' if sides else f'at {base[:10]}'}")
                store = stack.enter_context(closing(Store(folder / f"{name}.sqlite")))
                try:
                    _draft(root, store, sources, moved)
                except InputError as error:
                    said = error.message.replace(str(root), str(self.root))
                    if not sides:
                        hint = error.hint or "Compare with a commit at which it can be read."
                        raise InputError(f"At {base[:10]}: {said}", hint) from None
                    return replace(blank, problem=said)
                sides.append(Side(Survey(stack.enter_context(store.reading())), root))
            if not any(side.graph.files() for side in sides):
                hint = "Run it in a project that `lineal scan` reads."
                raise InputError(f"There is no code to compare in {self.root}.", hint)
            return compare(blank, sides[0], sides[1], present, commits)

    def _top(self, commits: CommitReader) -> Path:
        """The workspace's repository, or else the only one that it has scanned."""
        from lineal.scan.repositories import top_of

        try:
            return top_of(self.root, ".")
        except InputError:
            if len(commits.repositories) != 1:
                raise
            return top_of(self.root, *commits.repositories)


def _is_dbts(file: Path) -> bool:
    """Whether dbt reads it as a part of a project, as it does a seed."""
    from lineal.clients.dbt.project import PROJECT_FILE, Project

    folder = next((one for one in file.parents if (one / PROJECT_FILE).is_file()), None)
    try:
        code = Project.open(folder, folder).code_folders() if folder else []
    except InputError:
        return False  # The draft will say what is wrong with it.
    return any(map(file.is_relative_to, code))


def _moved(sources: Sequence[ScannedSource], roots: Sequence[Path]) -> list[SourceSpec]:
    """The sources that one side lacks. Both look for them, so that they find the same others."""
    specs = (one.spec for one in sources if not one.spec.is_url and not one.discovered)
    return [spec for spec in specs if not all(_has_files(root / spec.path) for root in roots)]


def _has_files(path: Path) -> bool:
    return path.is_file() or any(one.is_file() for one in path.rglob("*"))


def _draft(
    root: Path, store: Store, like: Sequence[ScannedSource], moved: Sequence[SourceSpec]
) -> None:
    from lineal.scan.scanner import Scanner

    (state := root / ".lineal").mkdir()
    with store.reading() as connection:
        scanner = Scanner(root, state, connection, lambda: store, lambda _: None, lambda *_: None)
    scanner.draft(like, moved)
