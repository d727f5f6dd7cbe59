"""Tell who owns a file, by a CODEOWNERS file as GitHub, GitLab and Bitbucket read it."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

# In the order in which the sites look. Only the first counts.
_FOLDERS = (".github", "", "docs", ".gitlab", ".bitbucket")
_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d+\])?(?:\s+(.*))?")
_RULE = re.compile(r"((?:\\.|[^\s\\])+)(.*)")
_OWNER = re.compile(r"@@?[\w./-]+|[^\s@]+@[^\s@]+")

Rule = tuple[Callable[[list[str]], bool], tuple[str, ...]]


def codeowners_in(top: Path) -> Path | None:
    return next((f for folder in _FOLDERS if (f := top / folder / "CODEOWNERS").is_file()), None)


class CodeOwners:
    """`problems` has the line and the text of each word that is no owner."""

    def __init__(self, text: str) -> None:
        self.problems: list[tuple[int, str]] = []
        self._sections: dict[str, list[Rule]] = {"": []}
        rules, usual = self._sections[""], tuple[str, ...]()
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if section := _SECTION.fullmatch(line):
                rules = self._sections.setdefault(section[1].lower(), [])
                usual = self._owners(section[2] or "", number)
            elif line[:1] != "#" and (rule := _RULE.match(line)):
                pattern, owners = re.sub(r"\\(.)", r"\1", rule[1]), self._owners(rule[2], number)
                is_exception = pattern.startswith("!")
                rules.append(
                    (_matcher(pattern.removeprefix("!")), (owners or usual) * (not is_exception))
                )

    def of(self, path: str) -> tuple[str, ...]:
        """Those of the last rule to match, in each section."""
        steps = path.split("/")
        last = (
            next((owners for matches, owners in reversed(rules) if matches(steps)), ())
            for rules in self._sections.values()
        )
        return tuple(sorted({owner for owners in last for owner in owners}))

    def _owners(self, text: str, line: int) -> tuple[str, ...]:
        words = re.split(r"(?:^|\s)#", text)[0].replace(",", " ").split()
        self.problems += [(line, word[:100]) for word in words if not _OWNER.fullmatch(word)][:1]
        return tuple(filter(_OWNER.fullmatch, words))


def _matcher(pattern: str) -> Callable[[list[str]], bool]:
    """As in `.gitignore`, but that `docs/*` leaves out the folders in `docs`."""
    parts = pattern.strip("/").replace("[", "[[]").split("/")
    is_anchored = "/" in pattern.rstrip("/") or pattern == "/"
    parts = [part for part in (parts if is_anchored else ["**", *parts]) if part]
    is_folder, is_flat = pattern.endswith("/"), pattern.endswith("/*")
    word = max(re.split(r"[*?/]", pattern), key=len)

    def matches(steps: list[str]) -> bool:
        # How many of the steps the parts so far can stand for.
        used = {0}
        for part in parts:
            if part == "**":
                used = set(range(min(used), len(steps) + 1))
            elif not (used := {n + 1 for n in used if steps[n:] and fnmatchcase(steps[n], part)}):
                return False
        return any(not is_flat if n < len(steps) else not is_folder for n in used)

    return lambda steps: any(word in step for step in steps) and matches(steps)
