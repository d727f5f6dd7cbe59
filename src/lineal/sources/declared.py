"""The `[assets]` of `lineal.toml`: what the user says beyond what their code shows."""

import re
from pathlib import Path

from lineal.config import FILE, AssetSection, Config, FreshnessSection, expand
from lineal.model.assets import Asset, Edge, Origin
from lineal.model.documents import dump
from lineal.model.errors import InputError
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.names import DECLARED, Ref, split_name
from lineal.model.recipes import FRESHNESS, THIS, Check
from lineal.model.secrets import masked_command, masked_url, scrub
from lineal.model.stamps import digest
from lineal.model.words import count
from lineal.sources.base import Context
from lineal.warehouses.tables import quoted

SPEC = SourceSpec("config", FILE)

_HEADING = re.compile(
    r"""\s*\[\s*assets\s*\.\s*["']?(.*?)["']?(\.(http|freshness|settings))?\s*\]"""
)
_QUERY = re.compile(r"[\s(]*(select|with|from|values|table|pivot|unpivot)\b", re.I)


class DeclaredSource:
    options: frozenset[str] = frozenset()
    by_file = False

    def find(self, path: Path, root: Path) -> list[Path]:
        return []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        return f"{places_digest(context.config)}:{digest(context.config.text)}"

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        assets: list[Asset] = []
        edges: list[Edge] = []
        checks: list[Check] = []
        lines, default = _lines(context.config.text), context.warehouses.default
        dialect = default.dialect if default else "duckdb"
        for name, section in context.config.assets.items():
            origin = Origin(FILE, lines.get(name))
            asset = _asset(name, section, origin)
            assets.append(asset)
            for need in section.needs:
                assets.append(Asset(Ref(DECLARED, split_name(need)), need, origin=origin))
                edges.append(Edge(assets[-1].id, asset.id, origin=origin))
            if section.freshness:
                checks.append(_freshness(section.freshness, asset))
            for text in section.checks:
                sql, tables = _query(text, origin, dialect)
                read = [Asset(ref, ref.name, origin=origin) for ref in tables]
                assets += read
                ids = tuple(one.id for one in read)
                label = " ".join(sql.split())
                checks.append(Check(asset.id, label, "sql", digest(sql), origin, ids, sql))
        summary = f"{count(len(context.config.assets), 'asset')} described"
        return Fragment(
            tuple(assets),
            tuple(edges),
            checks=tuple(checks),
            summary=summary,
            digest=self.digest(spec, context),
        )


def places_digest(config: Config) -> str:
    """Changes when the list of sources does, which calls for choosing them again."""
    return digest([dump(section) for section in config.sources])


def _asset(name: str, section: AssetSection, origin: Origin) -> Asset:
    tasks = (
        section.manual,
        section.restore and f"restore it from {section.restore}",
        section.run and f"run `{masked_command(section.run)}`",
        section.call and f"call {section.call}",
        f"{section.http.method.upper()} {masked_url(section.http.url)}" if section.http else "",
        section.action and f"the action {section.action}",
    )
    return Asset(
        ref=Ref(DECLARED, split_name(name)),
        name=name,
        kind=section.kind,
        origin=origin,
        defined=bool(section.kind or section.needs),
        owners=tuple(sorted(map(expand, section.owner))),
        tags=tuple(sorted(section.tags)),
        description=section.description,
        history=section.history,
        may_be_empty=section.allow_empty,
        task=scrub("; ".join(filter(None, tasks))),
    )


def _freshness(section: FreshnessSection, asset: Asset) -> Check:
    # A plain name is left to the warehouse's own rules of case.
    is_plain = re.fullmatch(r"[^\W\d]\w*", section.column)
    column = f"t.{section.column if is_plain else quoted(section.column)}"
    sql, ages = f"select max({column}) from {THIS} as t", (section.max_age, 0.0)
    return Check(asset.id, FRESHNESS, "fresh", digest(sql, ages), asset.origin, sql=sql, ages=ages)


def _query(text: str, origin: Origin, dialect: str) -> tuple[str, list[Ref]]:
    """A check's one query, and the tables that it reads."""
    from sqlglot import exp

    from lineal.sql.habits import habits_of
    from lineal.sql.reads import reads_of
    from lineal.sql.text.masking import holds_credential
    from lineal.sql.text.statements import parse_script

    statements = list(parse_script(text, dialect))
    changes = exp.Insert, exp.Update, exp.Delete, exp.Merge
    writes = any(one.tree.find(*changes) for one in statements if one.tree)
    # What the parser does not know is left to the warehouse, which is given it only as a subquery.
    if len(statements) != 1 or not _QUERY.match(statements[0].text) or writes:
        raise InputError(
            f"{FILE}, line {origin.line}: a check must be one query, but this is not: {text}",
            "Write a SELECT that returns the rows that are wrong.",
        )
    sql, tree = statements[0].text, statements[0].tree
    if holds_credential(sql):
        message = f"{FILE}, line {origin.line}: a check holds a credential, which would be stored."
        raise InputError(message, "Read it from the environment with ${NAME}.")
    tables = reads_of(tree, habits_of(dialect)).tables if tree else []
    return sql, [Ref(DECLARED, name) for name in tables]


def _lines(text: str) -> dict[str, int]:
    """The line of each asset's heading."""
    headings = list(enumerate(map(_HEADING.match, text.split("\n")), 1))
    return {found[1]: number for number, found in reversed(headings) if found}
