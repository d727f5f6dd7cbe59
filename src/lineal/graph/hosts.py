"""Name the machines and the databases that connections and URLs point to."""

from lineal.model.assets import NOWHERE, Asset, Origin
from lineal.model.names import Ref

HOSTS = "host"


def host_ref(address: str) -> Ref:
    """A DNS name or an IP address, with no port. A machine has one such alias for each of its."""
    return Ref(HOSTS, (address.strip().strip("[]").rstrip(".").lower(),), exact=True)


def host_named(address: str, origin: Origin = NOWHERE) -> Asset:
    ref = host_ref(address)
    return Asset(ref, ref.name, "host", origin)


def container_named(namespace: str, *parts: str, origin: Origin = NOWHERE) -> Asset:
    """A database, or with two parts a schema. `namespace` is that of its tables.

    Its id ends in a dot, so that it is never that of a table.
    """
    name = ".".join(parts)
    ref = Ref(namespace, (f"{name.lower()}.",), exact=True)
    kind = "database" if len(parts) == 1 else "schema"
    return Asset(ref, name, kind, origin, aliases=(Ref(kind, parts),))
