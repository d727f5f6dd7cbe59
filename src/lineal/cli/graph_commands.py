"""The commands that build the graph and ask it questions."""

import sys
from typing import Annotated

import typer

from lineal.cli import documents, graph_views
from lineal.cli.options import At, Json, Target, asset_argument, open_workspace
from lineal.cli.progress import progress_bar
from lineal.cli.terminal import Screen, print_json
from lineal.model.answers import Lineage

AssetName = Annotated[str, asset_argument("An id, or an unambiguous tail of a name.")]
Depth = Annotated[int | None, typer.Option(metavar="N", help="Go no further than N hops.")]
Kind = Annotated[
    str | None, typer.Option(metavar="K", help="Only this kind, such as table or job.")
]


def scan(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH|URL", help="By default lineal.toml's sources, else the folder."
        ),
    ] = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="D", help="The SQL files' dialect.")
    ] = None,
    type: Annotated[
        str | None,
        typer.Option(metavar="T", help="Only this type, such as dbt, sql or datahub."),
    ] = None,
    target: Target = None,
    profiles_dir: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder of dbt's profiles.yml.")
    ] = None,
    vars: Annotated[
        str | None,
        typer.Option(
            metavar="YAML", help="As dbt's --vars; also notebooks' widgets, and Hop's variables."
        ),
    ] = None,
    platform: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Of DataHub, only this platform.")
    ] = None,
    domain: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Of DataHub, only this domain.")
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Of DataHub, only this environment.")
    ] = None,
    urn_prefix: Annotated[
        list[str] | None, typer.Option(metavar="URN", help="Of DataHub, only URNs that start so.")
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Take what was scanned there out of the graph.")
    ] = False,
    json: Json = False,
) -> None:
    """Read code, reports, databases, catalogs, AWS, lineage events and git into the graph."""
    if forget:
        report = open_workspace(context).forget(*paths or (), type=type)
    else:
        with progress_bar() as on_progress:
            report = open_workspace(context).scan(
                *paths or (),
                type=type,
                dialect=dialect,
                target=target,
                profiles_dir=profiles_dir,
                vars=vars,
                platform=platform or (),
                domain=domain or (),
                env=env or (),
                urn_prefix=urn_prefix or (),
                on_progress=on_progress,
            )
    if json:
        graph_views.findings(Screen(sys.stderr), report.findings)
        print_json(documents.scan(report))
    else:
        graph_views.scan(Screen(), report)


def ls(
    context: typer.Context,
    pattern: Annotated[
        str | None, typer.Argument(metavar="PATTERN", help="Part of a name, or a glob: 'raw.*'.")
    ] = None,
    kind: Kind = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Only this owner's.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="T", help="Only those with this tag.")] = None,
    json: Json = False,
) -> None:
    """List the assets."""
    assets = open_workspace(context).ls(pattern, kind=kind, owner=owner, tag=tag)
    if json:
        print_json({"assets": [documents.asset(asset) for asset in assets]})
    else:
        graph_views.listing(Screen(), assets, pattern or kind or owner or tag)


def show(context: typer.Context, asset: AssetName, json: Json = False) -> None:
    """Show an asset's owners, columns, neighbours, recipe and checks."""
    details = open_workspace(context).show(asset)
    if json:
        print_json(documents.details(details))
    else:
        graph_views.details(Screen(), details)


def impact(
    context: typer.Context,
    asset: AssetName,
    depth: Depth = None,
    at: At = None,
    kind: Kind = None,
    json: Json = False,
) -> None:
    """Show everything downstream of an asset or of ASSET.column, and whom it concerns."""
    _lineage(
        open_workspace(context).impact(asset, depth=depth, at=at, kind=kind), "downstream", json
    )


def trace(
    context: typer.Context,
    asset: AssetName,
    depth: Depth = None,
    at: At = None,
    kind: Kind = None,
    json: Json = False,
) -> None:
    """Show everything upstream of an asset, or how ASSET.column is computed."""
    _lineage(open_workspace(context).trace(asset, depth=depth, at=at, kind=kind), "upstream", json)


def _lineage(walked: Lineage, side: str, json: bool) -> None:
    if json:
        print_json(documents.lineage(walked))
    else:
        graph_views.lineage(Screen(), walked, side)


def path(
    context: typer.Context,
    start: Annotated[str, asset_argument("The asset that is upstream.", "FROM")],
    end: Annotated[str, asset_argument("The asset that is downstream.", "TO")],
    json: Json = False,
) -> None:
    """Show a shortest way from one asset down to another."""
    assets = open_workspace(context).path(start, end)
    if json:
        listed = [{**documents.asset(asset), "depth": hop} for hop, asset in enumerate(assets)]
        print_json({"path": [asset.name for asset in assets], "assets": listed})
    else:
        graph_views.path(Screen(), assets, start, end)
    raise typer.Exit(0 if assets else 1)


COMMANDS = (scan, ls, show, impact, trace, path)
