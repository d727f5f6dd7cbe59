"""Read `lineal.toml`."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, ClassVar, Literal

from lineal.files.text import read_text
from lineal.files.toml import Keys, line_of, parse_toml
from lineal.model.access import ROLES
from lineal.model.documents import load
from lineal.model.errors import InputError
from lineal.model.times import seconds_in

FILE = "lineal.toml"
# The keys of `[datahub]`, and the options of a scan, that choose among its entities.
FILTERS = ("platform", "domain", "env", "urn_prefix")

_UNKNOWN_KEY = "unexpected_keyword_argument"
_VARIABLE = re.compile(r"\$\{(\w+)\}")

# Keys that take a list, or one value in its place; and keys that take a length of time.
_LISTS = (
    *("owner", "tags", "needs", "checks", "accept", "done", "failed", "write"),
    *("owner_tags", "exempt", *ROLES, *FILTERS),
)
_SPANS = ("timeout", "backoff", "every", "max_age", "wait", "expires")
# Their contents are the user's own.
_FREE = ("settings", "body", "headers", "owners")
# The keys of an asset that say how it is brought back, of which it may have one.
_WAYS = ("run", "call", "http", "action", "manual")
_HEADINGS = {("sources",): "Head each [[sources]].", ("assets",): 'Head each [assets."NAME"].'}


class _Section:
    """Plain classes, so that a workspace with no file does not wait for Pydantic to load."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}


@dataclass(frozen=True)
class WarehouseSection(_Section):
    url: str
    python: str | None = None
    queue: str = ""


@dataclass(frozen=True)
class SourceSection(_Section):
    path: str
    type: str | None = None
    dialect: str | None = None
    target: str | None = None
    profiles_dir: str | None = None
    vars: str | None = None
    dbt: str | None = None
    warehouse: str | None = None
    queue: str = ""


@dataclass(frozen=True)
class HttpSection(_Section):
    url: str
    method: str = "POST"
    headers: dict[str, str] = field(default_factory=dict)
    body: dict[str, Any] | str | None = None
    accept: tuple[int, ...] = ()
    poll: str | None = None
    status: str | None = None
    done: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    every: float = 5


@dataclass(frozen=True)
class FreshnessSection(_Section):
    column: str
    max_age: float


@dataclass(frozen=True)
class _Limited(_Section):
    timeout: float | None = None
    retries: int | None = None
    backoff: float | None = None


@dataclass(frozen=True)
class AssetSection(_Limited):
    kind: str = ""
    owner: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    description: str = ""
    needs: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    freshness: FreshnessSection | None = None
    history: bool | None = None
    allow_empty: bool = False
    restore: str | None = None
    run: str | None = None
    call: str | None = None
    http: HttpSection | None = None
    action: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    manual: str | None = None
    verify: str | None = None
    rehearse: bool = False
    queue: str = ""


@dataclass(frozen=True)
class RecoverySection(_Limited):
    python: str | None = None


@dataclass(frozen=True)
class SnapshotsSection(_Section):
    path: str | None = None
    keep: int = 14


@dataclass(frozen=True)
class SmtpSection(_Section):
    host: str
    sender: str
    port: int = 587
    user: str | None = None
    password: str = ""


@dataclass(frozen=True)
class NotifySection(_Section):
    webhook: str | None = None
    format: Literal["json", "slack"] | None = None
    owners: dict[str, str] = field(default_factory=dict)
    smtp: SmtpSection | None = None


@dataclass(frozen=True)
class DataHubSection(_Section):
    url: str = ""
    token: str = ""
    mcp: str = ""
    platform: tuple[str, ...] = ()
    domain: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    urn_prefix: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    sandbox_tag: str = ""
    wait: float = 60
    backoff: float = 0.5


@dataclass(frozen=True)
class GitSection(_Section):
    scan: bool = True


@dataclass(frozen=True)
class EvidenceSection(_Section):
    path: str | None = None


@dataclass(frozen=True)
class TemporalSection(_Section):
    address: str = ""
    namespace: str = ""
    # After so long without a heartbeat, a worker is taken for lost.
    timeout: float = 30


@dataclass(frozen=True)
class ApprovalSection(_Section):
    approvers: int = 1
    not_author: bool = False
    owner_tags: tuple[str, ...] = ()
    expires: float | None = None
    exempt: tuple[Literal["drill", "fuzz"], ...] = ()


@dataclass(frozen=True)
class RolesSection(_Section):
    """The issuer's groups that have each role."""

    producer: tuple[str, ...] = ()
    viewer: tuple[str, ...] = ()
    operator: tuple[str, ...] = ()
    approver: tuple[str, ...] = ()
    admin: tuple[str, ...] = ()


@dataclass(frozen=True)
class OidcSection(_Section):
    issuer: str
    audience: str
    roles: RolesSection
    name_claim: str = "email"
    groups_claim: str = "groups"


@dataclass(frozen=True)
class _Document(_Section):
    """`${NAME}` stays as written until a value is used, so that no secret is stored with it."""

    warehouse: WarehouseSection | None = None
    sources: tuple[SourceSection, ...] = ()
    assets: dict[str, AssetSection] = field(default_factory=dict)
    recovery: RecoverySection = field(default_factory=RecoverySection)
    snapshots: SnapshotsSection = field(default_factory=SnapshotsSection)
    notify: NotifySection = field(default_factory=NotifySection)
    datahub: DataHubSection = field(default_factory=DataHubSection)
    git: GitSection = field(default_factory=GitSection)
    evidence: EvidenceSection = field(default_factory=EvidenceSection)
    temporal: TemporalSection = field(default_factory=TemporalSection)
    approval: ApprovalSection = field(default_factory=ApprovalSection)
    oidc: OidcSection | None = None


SECTIONS: dict[str, type] = {
    "warehouse": WarehouseSection,
    "sources": SourceSection,
    "assets": AssetSection,
    "http": HttpSection,
    "freshness": FreshnessSection,
    "recovery": RecoverySection,
    "snapshots": SnapshotsSection,
    "notify": NotifySection,
    "smtp": SmtpSection,
    "datahub": DataHubSection,
    "git": GitSection,
    "evidence": EvidenceSection,
    "temporal": TemporalSection,
    "approval": ApprovalSection,
    "oidc": OidcSection,
    "roles": RolesSection,
}


@dataclass(frozen=True)
class Config(_Document):
    text: str = ""


def load_config(root: Path) -> Config:
    path = root / FILE
    if not path.exists():
        return Config()
    from pydantic import ValidationError

    text = read_text(path)
    try:
        document = load(_Document, _plain(parse_toml(text, FILE), (), text))
    except RecursionError:
        raise InputError(f"{FILE} nests too deeply.") from None
    except ValidationError as error:
        errors = error.errors()
        unknown = [detail for detail in errors if detail["type"] == _UNKNOWN_KEY]
        raise _explain((unknown or errors)[0], text) from None
    for name, section in document.assets.items():
        _refuse_contradictions(name, section, text)
    return Config(**vars(document), text=text)


def _plain(value: Any, path: tuple[str, ...], text: str) -> Any:
    """The document, with each of the shorter ways to write a value spelled out."""
    key = path[-1] if path and path[:-1] != ("assets",) else ""
    if key in _FREE:
        return value
    if isinstance(value, dict):
        return {name: _plain(one, (*path, name), text) for name, one in value.items()}
    if key == "http" and isinstance(value, str):
        return {"url": value}
    if key in _LISTS and isinstance(value, str | int):
        return [value]
    if key in _SPANS:
        seconds = seconds_in(str(value))
        if seconds is None or not (seconds or key == "backoff"):
            hint = 'Write seconds above 0, or a length such as "90s", "10m", "2h" or "1d".'
            raise InputError(f"{_where(path, text)}: `{key}` cannot be {value}.", hint)
        return seconds
    least = {"retries": 0, "keep": 1, "approvers": 1}.get(key)
    if least is not None and isinstance(value, int) and value < least:
        message = f"{_where(path, text)}: `{key}` cannot be {value}."
        raise InputError(message, f"Give {least} or more.")
    return value


def _refuse_contradictions(name: str, section: AssetSection, text: str) -> None:
    def refuse(key: str, problem: str, hint: str) -> None:
        raise InputError(f"{_where(('assets', name, key), text)}: {problem}", hint)

    ways = [key for key in _WAYS if getattr(section, key)]
    if ways[1:]:
        refuse(ways[1], f"{name} has both `{ways[0]}` and `{ways[1]}`.", "Keep one of them.")
    if section.call and not re.fullmatch(r".+:[\w.]+", section.call):
        refuse("call", f"{section.call} names no function.", 'Write call = "module:function".')
    http = section.http
    if http and bool(http.status) != bool(http.done):
        hint = "`status` names a field of the answer, and `done` its values that mean success."
        refuse("http", "`status` and `done` go together.", hint)


def variables_in(text: str) -> list[str]:
    """The names of the `${NAME}`s in a text."""
    return _VARIABLE.findall(text)


def expand(text: str) -> str:
    """Replace each `${NAME}` by its value in the environment."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            message = f"{FILE} uses ${{{found[1]}}}, which is not set."
            raise InputError(message, f"Set {found[1]} in the environment.")
        return os.environ[found[1]]

    return _VARIABLE.sub(value, text)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A table of the user's own, with each text in it changed."""
    if isinstance(value, dict):
        return {key: each_text(one, change) for key, one in value.items()}
    if isinstance(value, list):
        return [each_text(one, change) for one in value]
    return change(value) if isinstance(value, str) else value


def _where(path: Keys, text: str) -> str:
    return f"{FILE}, line {line_of(text, path)}"


def _explain(detail: Any, text: str) -> InputError:
    where, path = (
        _where(detail["loc"], text),
        [key for key in detail["loc"] if isinstance(key, str)],
    )
    own = path[2:-1] if path[0] == "assets" else path[1:-1]
    section = own[-1] if own else path[0]
    if detail["type"] == "missing":
        return InputError(f"{where}: {section} has no `{path[-1]}`.", "Add it.")
    if detail["type"] != _UNKNOWN_KEY:
        key, hint = "body" if "body" in own else path[-1], _HEADINGS.get(tuple(detail["loc"]), "")
        return InputError(f"{where}: `{key}` is wrong. {detail['msg']}.", hint)
    keys = [one.name for one in fields(SECTIONS[section] if len(path) > 1 else _Document)]
    is_heading = path[0] == "assets" and isinstance(detail["input"], dict)
    if close := get_close_matches(path[-1].lower(), keys, n=1, cutoff=0.8 if is_heading else 0.6):
        hint = f"Did you mean `{close[0]}`?"
    elif is_heading:
        hint = f'Put a dotted name in quotes: [assets."{".".join(path[1:])}"]'
    else:
        hint = f"The keys here are: {', '.join(keys)}."
    return InputError(f"{where}: there is no key `{path[-1]}`.", hint)
