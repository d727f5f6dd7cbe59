"""Find the macros, types, sequences and attached databases that a statement needs."""

from collections.abc import Collection, Iterable

from lineal.sql.scripts import Script, Write


class Definitions:
    """A script's own definition of a name comes before any other script's."""

    def __init__(self, scripts: Iterable[Script] = ()) -> None:
        self._own: dict[tuple[str | None, str], Write] = {}
        for script in scripts:
            self._own |= {(script.file, d.effect.target[0].lower()): d for d in script.definitions}
        self._any = {name: definition for (_, name), definition in self._own.items()}

    def needed_by(self, write: Write) -> list[Write]:
        return self.behind(write.effect.reads.objects, write.statement.origin.file)

    def behind(self, names: Collection[str], file: str | None) -> list[Write]:
        """Each definition once, after those that it needs itself."""
        found: list[Write] = []
        seen: set[int] = set()

        def visit(names: Collection[str], file: str | None) -> None:
            for name in sorted(names):
                definition = self.named(name, file)
                if definition is not None and id(definition) not in seen:
                    seen.add(id(definition))
                    visit(definition.effect.reads.objects, definition.statement.origin.file)
                    found.append(definition)

        visit(names if self._any else (), file)
        return found

    def named(self, name: str, file: str | None) -> Write | None:
        return self._own.get((file, name.lower())) or self._any.get(name.lower())
