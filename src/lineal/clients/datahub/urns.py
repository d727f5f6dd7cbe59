"""Take DataHub's URNs apart, and put them together."""

import re
from functools import lru_cache
from typing import NamedTuple

PLATFORM = "urn:li:dataPlatform:"
ENVIRONMENTS = frozenset(
    "PROD DEV TEST QA UAT EI PRE STG NON_PROD CORP RVW PRD TST SIT SBX SANDBOX CERT".split()
)

_URN = re.compile(r"urn:li:(\w+):([^\ud800-\udfff\0]+)", re.S)
# What DataHub's SDK escapes in a name. A percent sign is left as it is.
_ESCAPES = {",": "%2C", "(": "%28", ")": "%29", "␟": "%E2%90%9F"}
_IN_ENVIRONMENT = r"\((?:urn:li:dataPlatform:)?(?P<platform>[^,]+),(?P<name>.+),(?P<env>[^,()]+)\)"
_ON_PLATFORM = r"\((?:urn:li:dataPlatform:)?(?P<platform>[^,]+),(?P<name>.+)\)"
_FEATURE = r"\((?P<within>[^,]+),(?P<name>.+)\)"
# Not every tool escapes, so a name is whatever lies between the parts that have a known form.
_KEYS = {
    type: re.compile(pattern, re.S)
    for types, pattern in {
        "dataset mlModel mlModelGroup dataFlow": _IN_ENVIRONMENT,
        "chart dashboard mlFeatureTable": _ON_PLATFORM,
        "mlFeature mlPrimaryKey": _FEATURE,
        "dataJob": r"\((?P<within>urn:li:dataFlow:\(.+?,.+?,[^,()]+\)),(?P<name>.+)\)",
        "schemaField": r"\((?P<within>urn:li:(?:dataset:\(.+?,[A-Z_]+|\w+:\(.+)\)),(?P<name>.+)\)",
    }.items()
    for type in types.split()
}


class Urn(NamedTuple):
    """`within` is a field's dataset, a job's flow or a feature's namespace."""

    type: str
    name: str
    platform: str = ""
    env: str = ""
    within: str = ""


@lru_cache(maxsize=1 << 18)
def parse(text: str) -> Urn:
    """Raises ValueError if it is none."""
    found = _URN.fullmatch(text)
    if found and found[1] not in _KEYS:
        return Urn(found[1], _unescaped(found[2]))
    if not found or not (key := _KEYS[found[1]].fullmatch(found[2])):
        raise ValueError(f"{text[:200]!a} is no URN")
    parts = key.groupdict()
    urn = Urn(found[1], _unescaped(parts.pop("name")), **parts)
    if urn.type == "dataJob":
        flow = parse(urn.within)
        return urn._replace(platform=flow.platform, env=flow.env)
    return urn


def dataset_urn(platform: str, name: str, env: str) -> str:
    return f"urn:li:dataset:({PLATFORM}{_escaped(platform)},{_escaped(name)},{env})"


def field_urn(dataset: str, column: str) -> str:
    return f"urn:li:schemaField:({dataset},{_escaped(column)})"


def column_of(path: str) -> str:
    """A field's path, less the types that the second version of paths puts between its names."""
    if not path.startswith("[version="):
        return path
    names = re.sub(r"\[(?:version|key|type)=(?:[^\[\]]|\[[^\]]*\])*\]\.?", "", path).rstrip(".")
    return names or path


def _escaped(name: str) -> str:
    return "".join(_ESCAPES.get(letter, letter) for letter in name)


def _unescaped(name: str) -> str:
    for letter, escape in _ESCAPES.items() if "%" in name else ():
        name = name.replace(escape, letter)
    return name
