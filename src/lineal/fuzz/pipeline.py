"""What a campaign runs: the tables that data enters by, the models built on them, and the tests."""

from dataclasses import dataclass, field
from pathlib import Path

from lineal.model.errors import QueryError
from lineal.model.names import Name
from lineal.warehouses.sandbox import Sandbox


@dataclass(frozen=True, slots=True)
class Relation:
    """A table or view. `id` and `name` are its asset's, and `table` is where it is in the copy."""

    id: str
    name: str
    table: Name
    is_view: bool = False


@dataclass(frozen=True, slots=True)
class Input:
    """A table in which faults are made."""

    relation: Relation
    # What a test writes to read it.
    reference: str
    # What makes it a table, if it is a view or a file.
    setup: tuple[str, ...] = ()
    reloaded: bool = False


@dataclass(frozen=True, slots=True)
class Model:
    """A dbt node, or statements. With no `outputs`, it only hands on what it reads."""

    id: str
    name: str
    parents: frozenset[str]
    outputs: tuple[Relation, ...] = ()
    node: str = ""
    statements: tuple[str, ...] = ()
    # Why it is never run.
    not_covered: str = ""

    @property
    def ids(self) -> set[str]:
        return {self.id, *(output.id for output in self.outputs)}

    def build(self, sandbox: Sandbox, *, record: bool = False) -> None:
        if self.node:
            sandbox.run_node(self.node, record=record)
        elif self.statements:
            try:
                sandbox.run(*self.statements)
            finally:
                if any("temp" in sql[:40].lower() for sql in self.statements):
                    sandbox.drop_temporary()


@dataclass(frozen=True, slots=True)
class Test:
    """A dbt test, or a query whose rows are failures."""

    name: str
    reads: frozenset[str]
    node: str = ""
    sql: str = ""
    only_warns: bool = False

    def run(self, sandbox: Sandbox, *, record: bool = False) -> tuple[str, str]:
        """`passed`, `warned` or `failed`, and the error if there was one."""
        try:
            if self.node:
                ((fails, warns),) = sandbox.run_node(self.node, record=record)
            else:
                ((fails,),) = sandbox.run(f"select count(*) > 0 from (\n{self.sql}\n)")
                warns = False
        except QueryError as error:
            return "failed", first_words(error)
        except ValueError:
            return "failed", "it is not one query"
        return "failed" if fails and not self.only_warns else "warned" if warns else "passed", ""


@dataclass(slots=True)
class Pipeline:
    """`models` are in dependency order. New tests go in `tests_folder`."""

    tests_folder: Path
    is_dbt: bool
    # What a new test must say of itself, to fail rather than warn.
    test_config: str = ""
    inputs: list[Input] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    # Columns that tests say are unique, and pairs of which the first refers to the second.
    keys: set[tuple[str, str]] = field(default_factory=set)
    references: set[tuple[tuple[str, str], tuple[str, str]]] = field(default_factory=set)
    # Tables in which no fault can be made, and why.
    not_covered: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def first_words(error: QueryError) -> str:
    """An error, less the statement that it quotes and the hints that follow."""
    lines = [line.strip() for line in error.message.splitlines() if line.strip()]
    said = next((line for line in lines if line != "Runtime Error"), "")
    return said if len(said) <= 300 else f"{said[:300]}..."
