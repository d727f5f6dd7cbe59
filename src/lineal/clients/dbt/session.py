"""A running dbt that builds and tests one node at a time, on request."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from lineal.clients.child import Child, Row
from lineal.clients.dbt.command import Dbt
from lineal.model.errors import LinealError, QueryError
from lineal.model.names import Name
from lineal.model.recipes import CheckResult
from lineal.model.secrets import scrub


@dataclass(frozen=True, slots=True)
class NodeResult:
    """`status` is dbt's: success, pass, warn, fail, error. A failed test has its `sql`."""

    status: str
    message: str
    sql: str = ""

    def as_check(self, name: str) -> CheckResult:
        if self.status == "pass":
            return CheckResult(name, "passed")
        return CheckResult(name, "warned" if self.status == "warn" else "failed", self.message)


class Session:
    """Starting takes seconds, and is done once for all the nodes that will be asked for."""

    def __init__(self, dbt: Dbt) -> None:
        python, env = dbt.python()
        self._dbt = dbt
        self._child = Child("dbt", python, "dbt_bridge", dbt.profile.cwd, env)
        self.tables: dict[str, Name] = {}

    def start(self, nodes: Collection[str], threads: int, copy: str, database: str) -> None:
        """`copy`, if any, stands in for `database`: a folder for DuckDB, a name for PostgreSQL."""
        # One thread more than is ever asked for: a microbatch model spends one on waiting.
        arguments = [
            *self._dbt.arguments("build"),
            "--threads",
            str(threads + 1),
            "--no-write-json",
        ]
        try:
            reply = self._child.ask(
                "start",
                arguments=arguments,
                nodes=sorted(nodes),
                is_duckdb=self._dbt.profile.is_local_duckdb,
                copy=copy,
                database=database,
            )
        except QueryError as error:
            self._child.kill()
            raise LinealError(f"dbt could not start: {error.message}") from None
        self.tables = {id: tuple(filter(None, parts)) for id, parts in reply["tables"].items()}

    @property
    def alive(self) -> bool:
        return self._child.alive

    def run(self, node: str, *, full_refresh: bool = False) -> NodeResult:
        if node not in self.tables:
            return NodeResult("error", f"dbt no longer has {node}.")
        reply = self._child.ask("run", node=node, full_refresh=full_refresh)
        return NodeResult(reply["status"], scrub(reply["message"].strip()), reply["sql"])

    def query(self, *statements: str) -> Sequence[Row]:
        return self._child.query(*statements)

    def set_aside(self, node: str, suffix: str) -> str:
        """Copy a model's table within its warehouse, once. Gives the copy's name, if it has one."""
        return str(self._child.ask("set_aside", node=node, suffix=suffix)["rows"])

    def stop(self) -> list[str]:
        """End the invocation, which runs the project's on-run-end hooks. Returns hooks' errors."""
        return [scrub(problem) for problem in self._child.stop().get("problems", ())]

    def kill(self) -> None:
        self._child.kill(grace=0 if self._dbt.profile.is_local_duckdb else 8)


def run_tests(
    dbt: Dbt, nodes: Collection[str], on_progress: Callable[[int], None]
) -> dict[str, NodeResult]:
    """Run tests outside any plan, and so write nothing."""
    python, env = dbt.python()
    child = Child("dbt", python, "dbt_checks", dbt.profile.cwd, env)
    child.on_progress = on_progress
    try:
        reply = child.ask(
            "start",
            arguments=[*dbt.arguments("")[1:], "--no-write-json"],
            nodes=sorted(nodes),
            is_duckdb=dbt.profile.is_local_duckdb,
        )
    finally:
        child.kill()
    return {
        id: NodeResult(status, scrub(said.strip()))
        for id, (status, said) in reply["results"].items()
    }
