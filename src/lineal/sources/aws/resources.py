"""Name an account's resources: each by its ARN, and by what people call it."""

import re
from collections import Counter
from collections.abc import Iterable

from lineal.clients.aws import Record
from lineal.graph.hosts import host_ref
from lineal.model.assets import Asset, Origin
from lineal.model.names import Ref
from lineal.model.secrets import is_secret_name, scrub
from lineal.sources.draft import Draft

_OWNER = re.compile(r"(.*[:/])?((technical|business|data|service)[ _-]?)?"
                    r"(owners?|team|contact|maintainer)([ _-]?e-?mail)?", re.I)  # fmt: skip


class Resources:
    """What people call one is only an alias, so that a table of the same name is still found."""

    def __init__(self, partition: str, account: str, origin: Origin) -> None:
        self.draft, self.origin = Draft(), origin
        self.counts = Counter[str]()
        self._partition, self._account = partition, account
        self.account = self.add("account", self.arn("iam", "", "root"), account)

    def arn(self, service: str, region: str, resource: str) -> str:
        account = "" if service == "s3" else self._account
        return f"arn:{self._partition}:{service}:{region}:{account}:{resource}"

    def add(
        self,
        kind: str,
        arn: str,
        name: str,
        tags: Iterable[Record] | None = None,
        addresses: Iterable[str | None] = (),
        about: Iterable[str | None] = (),
    ) -> str:
        pairs = {
            tag["Key"]: scrub(tag.get("Value") or "").strip()
            for tag in tags or ()
            if not is_secret_name(tag["Key"]) and not tag["Key"].startswith("aws:")
        }
        called = next((value for key, value in pairs.items() if key.lower() == "name"), "")
        names = (Ref("aws", (one,), exact=True) for one in (name, called) if one)
        hosts = map(host_ref, sorted(filter(None, addresses)))
        owners = (v.split(",") for key, v in pairs.items() if _OWNER.fullmatch(key))
        asset = Asset(
            Ref("", (arn,), exact=True),
            name,
            kind,
            self.origin,
            aliases=tuple(dict.fromkeys((*names, *hosts))),
            owners=tuple(sorted({one.strip() for listed in owners for one in listed} - {""})),
            tags=tuple(sorted(map(_tag, pairs.items()))),
            description=", ".join(filter(None, (called, *about))),
        )
        self.counts[kind] += 1
        return self.draft.add(asset)

    def needs(self, *ids: str) -> None:
        self.draft.chain(*ids, origin=self.origin)

    def region(self, name: str) -> str:
        id = self.add("region", self.arn("ec2", name, f"region/{name}"), name)
        self.needs(self.account, id)
        return id

    def within(self, region: str, kind: str, name: str | None) -> str:
        """A zone or a VPC, which may be one that was not listed. Empty if there is no `name`."""
        if not name:
            return ""
        id = self.add(kind, self.arn("ec2", region, f"{kind}/{name}"), name)
        self.needs(self.region(region), id)
        return id


def _tag(pair: tuple[str, str]) -> str:
    return pair[0] if pair[1].lower() in ("", "true") else ":".join(pair)
