"""Find the asset, and the column, that a person means."""

from lineal.graph.identity import matching
from lineal.model.assets import FILE_KINDS, Asset
from lineal.model.errors import InputError
from lineal.model.kinds import DIAGRAM_KINDS, is_machinery
from lineal.model.names import join_name, split_name
from lineal.model.words import about, command
from lineal.store.graph import GraphReader

_MOST_LISTED = 20
_FEW, _MOST_COMPARED = 2_000, 20_000
_SUFFIXES = (".py", ".sql", ".ipynb", ".whl", ".hpl", ".hwf", ".ktr", ".kjb", ".prpt")


def find_asset(graph: GraphReader, text: str) -> Asset:
    """The asset with this id, or this unambiguous tail of a name."""
    asset, column = find_asset_or_column(graph, text)
    if column is not None:
        raise InputError(f"{text} is a column.", f"Name its table: {asset.name}")
    return asset


def find_asset_or_column(graph: GraphReader, text: str) -> tuple[Asset, str | None]:
    if text != text.strip() and text in (spaced := graph.assets([text])):
        return spaced[text], None
    text = text.strip()
    if asset := asset_called(graph, text):
        return asset, None
    if text.lower().endswith(_SUFFIXES) and (asset := _code_called(graph, text)):
        return asset, None
    parts = split_name(text)
    # The last parts may be a column and the fields of its struct.
    for cut in range(len(parts) - 1, max(0, len(parts) - 5), -1):
        asset, column = asset_called(graph, join_name(parts[:cut])), ".".join(parts[cut:])
        if (
            asset
            and not is_machinery(asset)
            and (not parts[cut + 1 :] or _has(graph, asset, column))
        ):
            return asset, find_column(graph, asset, column)
    jobs = [name for name in graph.names(["job"]) if name.lower().endswith(f".{text.lower()}")]
    if len(set(jobs)) == 1 and (asset := asset_called(graph, jobs[0])):
        return asset, None
    if asset := _code_called(graph, text):
        return asset, None
    if not graph.has_more_than(0):
        raise no_graph()
    close = _near_assets(graph, text, parts[-1].lower())
    hint = "Did you mean:\n  " + "\n  ".join(close) if close else "`lineal ls` lists them all."
    raise InputError(f"No asset is called {text}.", hint)


def _near_assets(graph: GraphReader, text: str, leaf: str) -> list[str]:
    """To compare many names is slow, and one slip leaves half a word whole."""
    if graph.has_more_than(_FEW):
        half = len(leaf) // 2
        likely = graph.names_holding({leaf[:half] or leaf, leaf[half:]}, _MOST_COMPARED)
        if (close := _near(text, likely)) or graph.has_more_than(_MOST_COMPARED):
            return close
    return _near(text, graph.names())


def _code_called(graph: GraphReader, text: str) -> Asset | None:
    """A file or a task, by the last parts of its path. As in `%run`, the suffix may be left out."""
    tails = tuple(f"/{text.removeprefix('./')}{suffix}".lower() for suffix in ("", *_SUFFIXES))
    names = [
        n
        for n in graph.names([*FILE_KINDS, *DIAGRAM_KINDS, "task", "report"])
        if f"/{n}".lower().endswith(tails)
    ]
    if len(set(names)) > 1:
        raise _ambiguous(text, names)
    return asset_called(graph, names[0]) if names else None


def _ambiguous(text: str, names: list[str]) -> InputError:
    more = [f"and {len(names) - _MOST_LISTED} more"] if len(names) > _MOST_LISTED else []
    return InputError(
        f"{text} is ambiguous: it could be any of {len(names)} assets.",
        "Name one of:\n  " + "\n  ".join(names[:_MOST_LISTED] + more),
    )


def no_graph() -> InputError:
    return InputError("There is no graph here yet.", "Run `lineal scan` in your project.")


def find_column(graph: GraphReader, asset: Asset, column: str) -> str:
    """Where an asset's columns are not all known, any name may be one of them."""
    if column in asset.schema.names:
        return column
    names = _columns(graph, asset)
    for wanted in (column, column.partition(".")[0]):
        for name in names:
            if wanted and name.lower() == wanted.lower():
                return name
    if column and not asset.schema.complete:
        return column
    close = _near(column, [*filter(None, set(names))])
    show = command(*about("show", asset.name))
    hint = f"Did you mean {' or '.join(close)}?" if close else f"See `{show}`."
    raise InputError(f"{asset.name} has no column {column}.", hint)


def _has(graph: GraphReader, asset: Asset, field: str) -> bool:
    names = {name.lower() for name in _columns(graph, asset)}
    return not names.isdisjoint((field.lower(), field.partition(".")[0].lower()))


def _columns(graph: GraphReader, asset: Asset) -> list[str]:
    names = list(asset.schema.names)
    names += (edge.source_column for edge in graph.column_edges_from([asset.id]))
    return names + [edge.target_column or "" for edge in graph.column_edges_to([asset.id])]


def asset_called(graph: GraphReader, text: str) -> Asset | None:
    """As `find_asset`, but a miss costs no search for near names."""
    parts = split_name(text)
    candidates = graph.ending_in({parts[-1].lower(), text.lower()})
    # A path is one part, dots and all.
    found = matching(parts, candidates)
    found = [a for a in found if a.kind != "job"] or matching((text,), candidates) or found
    by_id = graph.asset_ids([text])
    if text in by_id and (not found or by_id[text] == text):
        return graph.assets(by_id.values())[by_id[text]]
    found = found or [a for a in candidates if a.name == text]
    if len({(a.ref.namespace, a.name.lower()) for a in found}) == 1:  # They differ only in case.
        found = [a for a in found if a.name == text] or found
    if len(found) > 1:
        names = sorted(asset.name for asset in found)
        if len(set(names)) < len(names) or text in names:
            names = sorted(asset.id for asset in found)
        raise _ambiguous(text, names)
    return found[0] if found else None


def _near(text: str, names: list[str]) -> list[str]:
    """Names that are a slip of the finger away, or that hold `text`."""
    from difflib import get_close_matches

    typed, length = text.lower(), text.count(".") + 1
    by_tail: dict[str, list[str]] = {}
    for name in sorted(names):
        by_tail.setdefault(".".join(name.lower().split(".")[-length:]), []).append(name)
    tails = get_close_matches(typed, by_tail, n=3, cutoff=0.7)
    last = (typed.rpartition(".")[0] if typed.endswith(_SUFFIXES) else typed).rpartition(".")[2]
    tails += [tail for tail in by_tail if last and last in tail]
    return [name for tail in dict.fromkeys(tails) for name in by_tail[tail]][:5]
