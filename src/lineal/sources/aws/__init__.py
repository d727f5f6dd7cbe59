"""An AWS account: its machines, buckets, DNS records and replication tasks."""

import re

from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.sources.base import Context
from lineal.sources.remote import UrlSource

_SCHEME = "aws://"
_REGION = re.compile(r"[a-z]{2,4}(-[a-z]+)+-\d+")


class AwsSource(UrlSource):
    options = frozenset({"target"})

    def address(self, url: str, *, named: bool) -> str | None:
        if not url.lower().startswith(_SCHEME):
            return None
        profile, regions = _parts(url)
        if ":" in profile or not all(map(_REGION.fullmatch, regions)):
            raise InputError(
                f"Only a profile and regions may follow {_SCHEME}",
                "Write aws:// for every region, aws://eu-west-1,us-east-1 or aws://PROFILE@.",
            )
        return f"{_SCHEME}{profile}{'@' * bool(profile)}{','.join(regions)}"

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.clients.aws import Aws
        from lineal.sources.aws.fragment import account_fragment

        profile, regions = _parts(spec.path)
        aws = Aws(profile or spec.options.get("target", ""), regions[0] if regions else "")
        return account_fragment(aws, regions, spec, context)


def _parts(url: str) -> tuple[str, list[str]]:
    profile, _, regions = url[len(_SCHEME) :].rstrip("/").rpartition("@")
    return profile, sorted({one.strip().lower() for one in regions.split(",")} - {""})
