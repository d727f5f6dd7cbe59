"""Turn an account's inventory into a fragment."""

import re

from lineal.clients.aws import Aws, Record
from lineal.graph.hosts import host_named
from lineal.model.assets import Origin
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.words import count
from lineal.sources.aws.inventory import Visit
from lineal.sources.aws.machines import add_machines
from lineal.sources.aws.replication import add_tasks
from lineal.sources.aws.resources import Resources
from lineal.sources.base import Context

_COUNTED = {
    "ec2_instance": "EC2 instance",
    "rds_instance": "RDS instance",
    "rds_cluster": "RDS cluster",
    "bucket": "bucket",
    "job": "DMS task",
    "record": "DNS record",
}


def account_fragment(aws: Aws, regions: list[str], spec: SourceSpec, context: Context) -> Fragment:
    visit = Visit(aws, context.progress)
    inventory = visit.inventory(regions)
    resources = Resources(aws.partition, aws.account, Origin(spec.path))
    for region, listed in inventory.regions.items():
        add_machines(resources, region, listed)
        add_tasks(resources, visit, region, listed, context)
    for bucket in inventory.buckets:
        name, home = bucket["Name"], bucket["BucketRegion"]
        id = resources.add("bucket", resources.arn("s3", "", name), name, bucket["Tags"])
        resources.needs(resources.region(home) if home else resources.account, id)
    for record in inventory.records:
        _add_record(resources, record)
    for denial in visit.denials():
        resources.draft.note("unread", denial, None, resources.origin)
    found = [count(n, noun) for kind, noun in _COUNTED.items() if (n := resources.counts[kind])]
    where = f"account {aws.account}, {count(len(inventory.regions), 'region')}"
    return resources.draft.fragment(", ".join((where, *found)))


def _add_record(resources: Resources, record: Record) -> None:
    if record["Type"] not in ("A", "AAAA", "CNAME"):
        return
    values = [one["Value"] for one in record.get("ResourceRecords", ())]
    values += filter(None, [record.get("AliasTarget", {}).get("DNSName")])
    name, *targets = (
        resources.draft.add(host_named(_unescaped(one), resources.origin))
        for one in (record["Name"], *values)
    )
    for target in targets:
        resources.needs(target, name)
    resources.counts["record"] += 1


def _unescaped(name: str) -> str:
    """Route 53 writes a character such as `*` in octal."""
    return re.sub(r"\\([0-3][0-7]{2})", lambda found: chr(int(found[1], 8)), name)
