"""Tell a shop that `lineal demo` made from anything else, before it is damaged or replaced."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lineal.config import load_config
from lineal.model.errors import InputError, RefusedError
from lineal.warehouses.duckdb import DuckDBFile
from lineal.warehouses.locate import starts_as_duckdb
from lineal.warehouses.tables import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

WAREHOUSE = "warehouse.duckdb"
MARKER = ".lineal-demo"
# A macro in the warehouse itself, since a marker file can be copied to any folder.
BRAND = "made_by_lineal_demo"

_WRITTEN = (WAREHOUSE, f"{WAREHOUSE}.wal", "out", ".lineal")


@dataclass(frozen=True, slots=True)
class Marker:
    seed: int
    # Where it was made.
    folder: str

    def write(self, folder: Path) -> None:
        (folder / MARKER).unlink(missing_ok=True)
        (folder / MARKER).write_text(json.dumps(asdict(self)) + "\n")


def marker_of(folder: Path) -> Marker:
    """Refuses a folder whose files show that it is not, or is no longer, a demo."""
    try:
        said = json.loads((folder / MARKER).read_text())
        marker = Marker(int(said["seed"]), str(said["folder"]))
    except (OSError, ValueError, LookupError, TypeError):
        raise _refusal(folder, "`lineal demo` did not make it") from None
    for name in _WRITTEN:
        if (folder / name).is_symlink():
            raise _refusal(folder, f"{name} is a link")
    is_in_place = marker.folder == str(folder.resolve())
    if not (is_in_place or (folder / "jobs" / "churn.py").exists()):
        raise _refusal(folder, f"its {MARKER} is another folder's")
    # One that cannot be read points nowhere, and a reset replaces it.
    with suppress(InputError):
        warehouse = load_config(folder).warehouse
        if warehouse and warehouse.url != f"duckdb:///{WAREHOUSE}":
            raise _refusal(folder, "its lineal.toml names another warehouse")
    return marker


def ensure_own_warehouse(folder: Path, marker: Marker) -> bool:
    """Refuses one that holds other data. Says whether there is one that can be read."""
    import duckdb

    path = folder / WAREHOUSE
    if not (path.is_file() and starts_as_duckdb(path)):
        if marker.folder != str(folder.resolve()):
            raise _refusal(folder, f"its {MARKER} is another folder's")
        return False
    DuckDBFile("", path, folder).ensure_free()
    with duckdb.connect(path, read_only=True) as connection:
        macros = "select 1 from duckdb_functions() where function_name = ?"
        if connection.execute(macros, [BRAND]).fetchone() or _is_recovered(connection, folder):
            return True
    hint = "Nothing was changed. If this is the demo's folder, move that file away, and reset it."
    raise RefusedError(f"{path} is not the demo's warehouse.", hint)


def _is_recovered(connection: "DuckDBPyConnection", folder: Path) -> bool:
    """A warehouse that was lost and recovered has no brand, but has the made-up customers."""
    import duckdb

    file = literal(str(folder / "data" / "customers.csv"))
    made_up = f"select id, country, signed_up_on from read_csv({file})"
    try:
        found = connection.sql("from raw.customers order by all").fetchall()
        return bool(found) and found == connection.sql(f"{made_up} order by all").fetchall()
    except duckdb.Error:
        return False


def _refusal(folder: Path, why: str) -> RefusedError:
    hint = "Nothing was changed. `lineal demo DIR` makes a demo in a new folder."
    return RefusedError(f"{folder} is not a demo: {why}.", hint)
