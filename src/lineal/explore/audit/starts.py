"""Find the columns that an audit is about."""

from lineal.explore.columns import Node
from lineal.explore.lookup import find_asset_or_column, no_graph
from lineal.model.answers import Filter
from lineal.model.assets import Asset
from lineal.model.errors import InputError
from lineal.model.kinds import is_machinery
from lineal.model.words import some
from lineal.store.survey import Survey

_HOW = "Tag a column or a model in dbt, an asset in lineal.toml, or either in DataHub or an event."


def starts_of(graph: Survey, text: str | None, tag: str | None) -> tuple[list[Node], str | None]:
    """`text` names a column or an asset, or else a tag, which is then given back."""
    if bool(text) == bool(tag):
        raise InputError(
            "Name a column or a tag, and only one.", "For one: `lineal audit --tag pii`."
        )
    if not graph.count(Filter()):
        raise no_graph()
    tagged = graph.tagged()
    if text and text.startswith("tag:"):
        tag, text = text.removeprefix("tag:"), None
    if text:
        try:
            asset, column = find_asset_or_column(graph, text)
        except InputError:
            if not any(_is(one, text) for asset in tagged for one in _tags(asset)):
                raise
        else:
            return ([(asset.id, column)] if column else _columns(graph, asset)), None
    wanted = tag or text or ""
    starts: list[Node] = []
    for asset in sorted(tagged, key=lambda one: (one.name, one.id)):
        # A table is often tagged because some of its columns are.
        own = [(asset.id, column) for column, one in asset.column_tags if _is(one, wanted)]
        is_whole = has_tag(asset, None, wanted) and not is_machinery(asset)
        starts += dict.fromkeys(own or (_columns(graph, asset) if is_whole else ()))
    if not starts:
        known = sorted({one for asset in tagged for one in _tags(asset)})
        hint = f"The tags here: {some(known, 20)}." if known else _HOW
        raise InputError(f"No column or table has the tag {wanted}.", hint)
    return starts, wanted


def has_tag(asset: Asset, column: str | None, tag: str) -> bool:
    own = [name.lower() for name, one in asset.column_tags if _is(one, tag)]
    if own:
        return column is None or column.lower() in own
    return any(_is(one, tag) for one in asset.tags)


def _is(tag: str, wanted: str) -> bool:
    """`pii` also stands for `pii:email` and for the glossary's `term:PII`."""
    tag, wanted = tag.lower(), wanted.lower()
    return any(
        one == wanted or one.startswith((f"{wanted}:", f"{wanted}."))
        for one in (tag, tag.removeprefix("term:"))
    )


def _tags(asset: Asset) -> list[str]:
    return [*asset.tags, *(tag for _, tag in asset.column_tags)]


def _columns(graph: Survey, asset: Asset) -> list[Node]:
    named = sorted(graph.columns_in_edges([asset.id], of_code=True))
    spelled = {name.lower(): name for name in (*(n for _, n in named), *asset.schema.names)}
    return [(asset.id, name) for name in spelled.values()] or [(asset.id, None)]
