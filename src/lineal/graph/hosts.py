"""Name the machines and databases that connections and URLs point to, and match the two."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from lineal.model.assets import NOWHERE, Asset, Edge, Finding, Origin
from lineal.model.names import Ref
from lineal.model.words import some

HOSTS = "host"
MACHINE_KINDS = frozenset({"ec2_instance", "rds_instance", "rds_cluster", "bucket"})

# A job's id has its namespace, which may be a URL too.
_AUTHORITY = re.compile(r"(?:job://)?([\w+.-]+)://(\[[^\]]*\]|[^/:]*)")
# After these stands the name of a file, a bucket, an account or a connection.
_HOSTLESS = frozenset(
    "job file duckdb sqlite h2 gs bigquery snowflake connection jdbc jndi odbc".split()
)
_OF_A_BUCKET = re.compile(rf"{HOSTS}:(.+)\.s3(?:[.-][a-z0-9-]+){{0,3}}\.amazonaws\.com(?:\.cn)?")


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


def hosting(
    machines: Sequence[Asset],
    located: Sequence[tuple[str, str]],
    contained: Collection[str],
    writers: Mapping[str, Collection[str]],
) -> tuple[list[Edge], list[Finding]]:
    """Edges from machines to their hosts, and to whatever else has one of those in its id.

    `located` are ids as written, each with its asset's. Those that are `contained` hang from a
    host already. An asset's `writers` are not downstream of it, yet need its machine too.
    The edges are `reported`, and so no part of a plan.
    """
    owners: dict[str, list[Asset]] = defaultdict(list)
    for machine in sorted(machines, key=lambda one: one.id):
        for id in _addresses(machine):
            owners[id].append(machine)
    hosts = {ref for ref, _ in located if ref.startswith(f"{HOSTS}:")}
    edges: dict[tuple[str, str], Edge] = {}
    findings: dict[str, Finding] = {}
    for ref, id in located:
        address = ref if ref in hosts else _address_in(ref)
        found = owners.get(address) or owners.get(_bucket_at(address), [])
        if ref != address and address in hosts:
            holder = address
        elif found[1:]:
            message = (
                f"{address.partition(':')[2]} is an address of {some([m.name for m in found])}, so "
                "it is matched to none. Use a name that only one has, or scan only its region."
            )
            findings.setdefault(address, Finding("unresolved", message, ref))
            continue
        elif found:
            holder = found[0].id
        else:
            holder = "" if id in contained else _wildcard_for(address, hosts)
        is_held = ref not in hosts and id in contained
        users = {one: one for one in writers.get(id, ())} | ({} if is_held else {id: ref})
        for user, written in users.items():
            if holder not in ("", user):
                edges.setdefault((holder, user), Edge(holder, written, "uses", basis="reported"))
    return list(edges.values()), list(findings.values())


def _addresses(machine: Asset) -> Iterable[str]:
    if machine.kind == "bucket":
        return [f"s3:{machine.name}"]
    return {ref.id for ref in machine.aliases if ref.namespace == HOSTS}


def _address_in(id: str) -> str:
    found = _AUTHORITY.match(id)
    if found is None or found[1] in _HOSTLESS:
        return ""
    return f"s3:{found[2]}" if found[1] == "s3" else host_ref(found[2]).id


def _bucket_at(address: str) -> str:
    return f"s3:{found[1]}" if (found := _OF_A_BUCKET.fullmatch(address)) else ""


def _wildcard_for(address: str, hosts: Collection[str]) -> str:
    """The nearest record such as `*.example.com` above a name."""
    labels = address.split(".") if address.startswith(f"{HOSTS}:") else []
    above = (f"{HOSTS}:*.{'.'.join(labels[start:])}" for start in range(1, len(labels)))
    return next((one for one in above if one in hosts and one != address), "")
