"""Read the commits that a repository has gained since a cursor, and name those that it has lost."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lineal.files.git import GitError, answer, git
from lineal.model.commits import Change, Cursor, Logged
from lineal.model.secrets import scrub_by_form
from lineal.model.stamps import digest

MOST_COMMITS = 200_000
_LONGEST_SUBJECT = 300
# Whatever the user's configuration says.
_LOG = "log -z --name-status --root --reverse --date-order --no-relative --no-color --no-ext-diff"
_FORMAT = "--format=%x01%H%x00%P%x00%at%x00%ct%x00%an%x00%ae%x00%s"


@dataclass(frozen=True, slots=True)
class Update:
    """`lost` is None if the log starts anew. `commits` are oldest first."""

    cursor: Cursor
    commits: list[Logged] = field(default_factory=list)
    lost: list[str] | None = field(default_factory=list)


def read_log(top: Path, since: Cursor) -> Update:
    cursor, boundary = _cursor(top)
    if cursor == since or not cursor.head:
        return Update(cursor, lost=[] if cursor == since else None)
    fork = _fork(top, since, cursor)
    lost = _listed(top, f"{fork}..{since.head}") if fork else None
    # To compare the contents of files, a partial clone would have to fetch them.
    is_partial = answer(top, "config", "--get-regexp", r"^remote\..*\.promisor$")
    span = f"{fork}..{cursor.head}" if fork else cursor.head
    options = "--encoding=UTF-8", "-M100%" if is_partial else "-M", f"-n{MOST_COMMITS}"
    text = git(top, *_LOG.split(), *options, _FORMAT, span, "--").decode(errors="replace")
    commits, parents = list[Logged](), dict[str, list[str]]()
    for commit, above in _parsed(text):
        # The oldest commit of a shallow clone seems to have written every file.
        commits.append(commit._replace(changes=[]) if commit.hash in boundary else commit)
        parents[commit.hash] = above
    return Update(cursor, _landed(commits, parents, cursor.head), lost)


def mapped(top: Path, people: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each name and address as `.mailmap` now spells it."""
    lines = "".join(f"{name} <{email}>\n" for name, email in people)
    said = git(top, "check-mailmap", "--stdin", given=lines.encode()).decode(errors="replace")
    split = (line.removesuffix(">").rpartition("<") for line in said.split("\n")[:-1])
    return [(name.strip(), email) for name, _, email in split]


def _cursor(top: Path) -> tuple[Cursor, set[str]]:
    """With the commits at which a shallow clone ends."""
    shallow = top / git(top, "rev-parse", "--git-path", "shallow").decode(errors="replace").strip()
    boundary = sorted(shallow.read_text().split()) if shallow.is_file() else []
    head = answer(top, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
    return Cursor(head, digest(boundary) if boundary else ""), set(boundary)


def _fork(top: Path, since: Cursor, now: Cursor) -> str | None:
    """The newest commit of the branch itself that was read before. None if there is no telling.

    What was read past it is lost to an amend or a rebase, or has now landed by a merge.
    """
    if not since.head or since.depth != now.depth:
        return None
    try:
        fresh = _listed(top, "--first-parent", now.head, f"^{since.head}")
    except GitError:
        return None
    return answer(top, "rev-parse", "--quiet", "--verify", f"{fresh[-1]}^") if fresh else now.head


def _listed(top: Path, *words: str) -> list[str]:
    return git(top, "rev-list", *words, "--").decode().split()


def _parsed(text: str) -> Iterator[tuple[Logged, list[str]]]:
    """Until `_landed`, each has its own time of commit."""
    words, changes = iter(text.split("\0")[:-1]), list[Change]()
    for word in words:
        if word[:1] == "\x01":
            parents, written, committed, name, email, subject = (next(words) for _ in range(6))
            times, changes = (int(written or 0), int(committed or 0)), []
            subject = scrub_by_form(subject)[:_LONGEST_SUBJECT]
            yield Logged(word[1:], name, email, *times, subject, changes), parents.split()
        elif (status := word.lstrip("\n")[:1]) == "R":
            former = next(words)
            changes.append(Change(status, next(words), former))
        else:
            changes.append(Change(status, next(words)))


def _landed(commits: list[Logged], parents: dict[str, list[str]], head: str) -> list[Logged]:
    """A commit of a merged branch was not in the code that ran until its merge."""
    trunk = []
    while head in parents:
        trunk.append(head)
        head = next(iter(parents[head]), "")
    if len(trunk) == len(commits):
        return commits
    times, landed = {one.hash: one.landed for one in commits}, dict[str, int]()
    for merge in reversed(trunk):
        todo = [merge]
        while todo:
            if (hash := todo.pop()) in parents and hash not in landed:
                landed[hash] = times[merge]
                todo += parents[hash]
    return [one._replace(landed=landed.get(one.hash, one.landed)) for one in commits]
