"""An AWS account that moto keeps in this process, and things to put in it."""

import json
import os
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from unittest import mock

ACCOUNT, REGION = "123456789012", "eu-west-1"
DATABASE_PASSWORD = "hunter2-of-aws"
_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_MAX_ATTEMPTS": "1",
    # They take seconds to load, in each region.
    "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
}


@contextmanager
def aws_account():
    """Lineal must run in this process too. Name the regions in a scan: moto has dozens."""
    with mock.patch.dict(os.environ, _ENVIRONMENT):
        from moto import mock_aws

        with mock_aws(config={"core": {"reset_boto3_session": False}}):
            yield Account()


def _tags(tags):
    return [{"Key": key, "Value": value} for key, value in tags.items()]


@cache
def _client(service, region):
    import boto3

    return boto3.client(service, region)


class Account:
    def client(self, service, region=REGION):
        return _client(service, region)

    def instance(self, address="10.0.0.5", zone=f"{REGION}a", **tags):
        """In a VPC of its own. Gives its `id`, `vpc` and private `dns` name."""
        ec2, network = self.client("ec2", zone[:-1]), f"{address.rpartition('.')[0]}.0/24"
        vpc = ec2.create_vpc(CidrBlock=network)["Vpc"]["VpcId"]
        subnet = ec2.create_subnet(VpcId=vpc, CidrBlock=network, AvailabilityZone=zone)["Subnet"]
        (made,) = ec2.run_instances(
            ImageId="ami-12345678",
            MinCount=1,
            MaxCount=1,
            SubnetId=subnet["SubnetId"],
            PrivateIpAddress=address,
            Placement={"AvailabilityZone": zone},
            UserData=f"export KEY={DATABASE_PASSWORD}",
        )["Instances"]
        if tags:
            ec2.create_tags(Resources=[made["InstanceId"]], Tags=_tags(tags))
        return SimpleNamespace(id=made["InstanceId"], vpc=vpc, dns=made["PrivateDnsName"])

    def database(self, name, zone=f"{REGION}b", **tags):
        """An RDS instance. Gives its endpoint's address."""
        return self.client("rds", zone[:-1]).create_db_instance(
            DBInstanceIdentifier=name,
            Engine="postgres",
            DBInstanceClass="db.t3.micro",
            AllocatedStorage=20,
            AvailabilityZone=zone,
            MasterUsername="owner",
            MasterUserPassword=DATABASE_PASSWORD,
            Tags=_tags(tags),
        )["DBInstance"]["Endpoint"]["Address"]

    def record(self, name, value, type="A"):
        """In a zone of its own. The type `alias` makes an alias record."""
        dns = self.client("route53")
        zone = dns.create_hosted_zone(Name=name.partition(".")[2], CallerReference=name)
        record = {"Name": name, "Type": type, "TTL": 60, "ResourceRecords": [{"Value": value}]}
        if type == "alias":
            target = {"HostedZoneId": "Z1", "DNSName": value, "EvaluateTargetHealth": False}
            record = {"Name": name, "Type": "A", "AliasTarget": target}
        dns.change_resource_record_sets(
            HostedZoneId=zone["HostedZone"]["Id"],
            ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]},
        )

    def task(self, name, source, target, rules):
        """A DMS task. `source` and `target` are what `create_endpoint` takes."""
        dms = self.client("dms")
        ends = {
            f"{end.title()}EndpointArn": dms.create_endpoint(
                EndpointIdentifier=f"{name}-{end}",
                EndpointType=end,
                Password=DATABASE_PASSWORD,
                **given,
            )["Endpoint"]["EndpointArn"]
            for end, given in (("source", source), ("target", target))
        }
        dms.create_replication_task(
            ReplicationTaskIdentifier=name,
            ReplicationInstanceArn=f"arn:aws:dms:{REGION}:{ACCOUNT}:rep:one",
            MigrationType="full-load",
            TableMappings=rules if isinstance(rules, str) else json.dumps({"rules": rules}),
            **ends,
        )
