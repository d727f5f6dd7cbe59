"""A region's zones, networks, EC2 instances and RDS databases."""

from collections.abc import Iterator

from lineal.clients.aws import Record
from lineal.sources.aws.inventory import Listings
from lineal.sources.aws.resources import Resources

_ADDRESSES = (
    "PrivateIpAddress PrivateDnsName PublicIpAddress PublicDnsName PublicIp CarrierIp "
    "CustomerOwnedIp Ipv6Address PublicIpv6DnsName".split()
)
_PARTS_WITH_ADDRESSES = "NetworkInterfaces", "PrivateIpAddresses", "Ipv6Addresses"


def add_machines(resources: Resources, region: str, listed: Listings) -> None:
    resources.region(region)
    for zone in listed["AvailabilityZones"]:
        resources.within(region, "zone", zone["ZoneName"])
    for vpc in listed["Vpcs"]:
        arn = resources.within(region, "vpc", vpc["VpcId"])
        resources.add("vpc", arn, vpc["VpcId"], vpc.get("Tags"), about=[vpc.get("CidrBlock")])
    for reservation in listed["Reservations"]:
        for instance in reservation.get("Instances", ()):
            if instance.get("State", {}).get("Name") != "terminated":
                _add_instance(resources, region, instance, listed["Addresses"])
    databases = {
        one["DBInstanceIdentifier"]: _add_database(resources, region, one)
        for one in listed["DBInstances"]
    }
    for one in listed["DBInstances"]:
        if primary := databases.get(one.get("ReadReplicaSourceDBInstanceIdentifier")):
            resources.needs(primary, databases[one["DBInstanceIdentifier"]])
    for cluster in listed["DBClusters"]:
        id = _add_cluster(resources, region, cluster)
        for member in cluster.get("DBClusterMembers", ()):
            resources.needs(databases.get(member.get("DBInstanceIdentifier"), ""), id)


def _add_instance(
    resources: Resources, region: str, instance: Record, elastic: list[Record]
) -> None:
    name = instance["InstanceId"]
    parts = [instance, *(one for one in elastic if one.get("InstanceId") == name)]
    id = resources.add(
        "ec2_instance",
        resources.arn("ec2", region, f"instance/{name}"),
        name,
        instance.get("Tags"),
        [address for part in parts for address in _addresses(part)],
        (instance.get("InstanceType"), instance.get("State", {}).get("Name")),
    )
    zone = instance.get("Placement", {}).get("AvailabilityZone")
    _place(resources, region, id, instance.get("VpcId"), zone)


def _addresses(part: Record) -> Iterator[str | None]:
    yield from map(part.get, _ADDRESSES)
    # What the machine calls itself, and so what the record of a run on it has.
    yield (part.get("PrivateDnsName") or "").partition(".")[0]
    inner = [one for key in _PARTS_WITH_ADDRESSES for one in part.get(key) or ()]
    for one in filter(None, (*inner, part.get("Association"))):
        yield from _addresses(one)


def _add_database(resources: Resources, region: str, database: Record) -> str:
    name = database["DBInstanceIdentifier"]
    id = resources.add(
        "rds_instance",
        resources.arn("rds", region, f"db:{name}"),
        name,
        database.get("TagList"),
        [database.get(key, {}).get("Address") for key in ("Endpoint", "ListenerEndpoint")],
        (database.get("Engine"), database.get("DBInstanceClass")),
    )
    zones = database.get("AvailabilityZone"), database.get("SecondaryAvailabilityZone")
    _place(resources, region, id, database.get("DBSubnetGroup", {}).get("VpcId"), *zones)
    return id


def _add_cluster(resources: Resources, region: str, cluster: Record) -> str:
    name = cluster["DBClusterIdentifier"]
    id = resources.add(
        "rds_cluster",
        resources.arn("rds", region, f"cluster:{name}"),
        name,
        cluster.get("TagList"),
        [*map(cluster.get, ("Endpoint", "ReaderEndpoint")), *cluster.get("CustomEndpoints", ())],
        [cluster.get("Engine")],
    )
    resources.needs(resources.region(region), id)
    return id


def _place(resources: Resources, region: str, id: str, vpc: str | None, *zones: str | None) -> None:
    places = [resources.within(region, "zone", zone) for zone in zones]
    places.append(resources.within(region, "vpc", vpc))
    for place in [*filter(None, places)] or [resources.region(region)]:
        resources.needs(place, id)
