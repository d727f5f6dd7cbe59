"""List what an account holds, region by region, and note what it would not show."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from lineal.clients.aws import Aws, DeniedError, Record
from lineal.model.errors import InputError
from lineal.model.words import some
from lineal.sources.remote import ask_each

# By the key that the answers are under: a service, and its action.
_REGIONAL = {
    "AvailabilityZones": ("ec2", "describe_availability_zones"),
    "Vpcs": ("ec2", "describe_vpcs"),
    "Reservations": ("ec2", "describe_instances"),
    "Addresses": ("ec2", "describe_addresses"),
    "DBInstances": ("rds", "describe_db_instances"),
    "DBClusters": ("rds", "describe_db_clusters"),
    "ReplicationTasks": ("dms", "describe_replication_tasks"),
}
# S3's names for two regions, from before it had others.
_OLD_REGIONS = {"": "us-east-1", "EU": "eu-west-1"}

Listings = dict[str, list[Record]]


@dataclass(slots=True)
class Inventory:
    regions: dict[str, Listings] = field(default_factory=dict)
    # Each with its `BucketRegion`, if that is told, and its `Tags`.
    buckets: list[Record] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


class Visit:
    def __init__(self, aws: Aws, progress: Callable[[str, int, int], None]) -> None:
        self.aws, self._progress = aws, progress
        self._denials: set[str] = set()

    def inventory(self, named: list[str]) -> Inventory:
        regions = self._regions(named)
        found = ask_each(self._progress, "Listing regions", self._region, regions)

        def wanted(buckets: list[Record]) -> list[Record]:
            return [
                one for one in buckets if not named or one.get("BucketRegion") in (None, *named)
            ]

        listed = wanted(self.listing("s3", "", "list_buckets", "Buckets"))
        buckets = wanted(ask_each(self._progress, "Listing buckets", self._bucket, listed))
        zones = self.listing("route53", "", "list_hosted_zones", "HostedZones")
        records = ask_each(self._progress, "Listing DNS records", self._records, zones)
        return Inventory(
            dict(zip(regions, found, strict=True)),
            buckets,
            [record for listed in records for record in listed],
        )

    def listing(
        self, service: str, region: str, action: str, key: str, **given: object
    ) -> list[Record]:
        try:
            return self.aws.listing(service, region, action, key, **given)
        except DeniedError as error:
            self._denials.add(error.message)
            return []

    def denials(self) -> list[str]:
        """One sentence for each action, however many regions deny it."""
        regions = defaultdict(list)
        for denial in sorted(self._denials):
            action, _, region, outcome = denial.split(" ", 3)
            regions[action, outcome].append(region)
        return [
            f"{action} in {some(where)} {outcome} What it lists is not in the graph."
            for (action, outcome), where in regions.items()
        ]

    def _get(self, service: str, region: str, action: str, **given: object) -> Record | None:
        try:
            return self.aws.get(service, region, action, **given)
        except DeniedError as error:
            self._denials.add(error.message)
            return None

    def _regions(self, named: list[str]) -> list[str]:
        listed = self.listing("ec2", "", "describe_regions", "Regions")
        enabled = sorted(
            one["RegionName"] for one in listed if one.get("OptInStatus") != "not-opted-in"
        )
        if enabled and (absent := [name for name in named if name not in enabled]):
            message = f"Account {self.aws.account} has no enabled region called {some(absent)}."
            raise InputError(message, f"It has {', '.join(enabled)}.")
        return named or enabled or [self.aws.home]

    def _region(self, region: str) -> Listings:
        found = {
            key: self.listing(service, region, action, key)
            for key, (service, action) in _REGIONAL.items()
        }
        if found["ReplicationTasks"]:
            found["Endpoints"] = self.listing("dms", region, "describe_endpoints", "Endpoints")
        return found

    def _bucket(self, bucket: Record) -> Record:
        name, region = bucket["Name"], bucket.get("BucketRegion")
        if not region and (told := self._get("s3", "", "get_bucket_location", Bucket=name)):
            region = told.get("LocationConstraint") or ""
        region = region if region is None else _OLD_REGIONS.get(region, region)
        tags = self._get("s3", region or "", "get_bucket_tagging", Bucket=name) or {}
        return {"Name": name, "BucketRegion": region, "Tags": tags.get("TagSet", [])}

    def _records(self, zone: Record) -> list[Record]:
        action, key = "list_resource_record_sets", "ResourceRecordSets"
        return self.listing("route53", "", action, key, HostedZoneId=zone["Id"])
