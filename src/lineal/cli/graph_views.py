"""Show scans and answers about the graph in a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lineal.cli import event_views, inquiry_views
from lineal.cli.column_views import column_trees
from lineal.cli.terminal import Piece, Screen, local_time
from lineal.model.answers import Details, Lineage, Reached, ScanReport
from lineal.model.assets import Asset, Failure, Finding
from lineal.model.kinds import is_machinery
from lineal.model.recipes import Check, Statement
from lineal.model.words import count, some

_MOST_FINDINGS = 10
_MOST_NEIGHBOURS = 50
# Past this depth a tree stops moving right, and numbers its levels instead.
_DEEPEST_INDENT = 10


def scan(screen: Screen, report: ScanReport) -> None:
    sizes = (
        count(report.assets, "asset"),
        count(report.edges, "edge"),
        count(report.checks, "check"),
    )
    screen.line((f"The graph has {sizes[0]}, {sizes[1]} and {sizes[2]}.", "bold"))
    screen.table(((source.type, "dim"), source.path, source.summary) for source in report.sources)
    findings(screen, report.findings)
    lost = {"Missing from the warehouse: ": report.missing, "Emptied: ": report.emptied}
    for label, names in lost.items():
        if names:
            screen.line()
            screen.sentence(some(names, 8), (label, "warn"), hang=False)
    screen.next(["recover" if report.missing or report.emptied else "ls"])


def findings(screen: Screen, found: Sequence[Finding]) -> None:
    if found:
        screen.heading(count(len(found), "finding"))
    found = sorted(found, key=lambda one: not one.is_of_a_source)
    groups = _alike(found) if found[_MOST_FINDINGS:] else [[one] for one in found]
    for finding, *others in groups[:_MOST_FINDINGS]:
        more = f"  and {len(others):,} like it" * bool(others)
        screen.line("  ", (str(finding.origin) or finding.asset or "", "warn"), (more, "dim"))
        screen.paragraph(finding.message, "    ")
    shown = {id(group[0]) for group in groups[:_MOST_FINDINGS]}
    if rest := [one for one in found if id(one) not in shown]:
        files = list(dict.fromkeys(finding.origin.file or "events" for finding in rest))
        screen.sentence(f"and {len(rest):,} more, in {some(files, 8)}. --json lists them.", "  ")


def _alike(found: Sequence[Finding]) -> list[list[Finding]]:
    """Those that differ in little but names, so that one kind does not crowd out the others."""
    groups: list[tuple[set[str], list[Finding]]] = []
    for finding in found:
        words = {word for word in finding.message.split() if word.isalpha()}
        for theirs, group in groups[:_MOST_FINDINGS]:
            if group[0].code == finding.code and 2 * len(words & theirs) > len(words | theirs):
                group.append(finding)
                break
        else:
            groups.append((words, [finding]))
    return [group for _, group in groups]


def failures(screen: Screen, found: Sequence[Failure], indent: int = 2) -> None:
    for failure in found:
        screen.line(" " * indent, (failure.code, "warn"), "  ", (str(failure.origin), "dim"))
        screen.paragraph(failure.message, " " * (indent + 2))


def listing(screen: Screen, assets: Sequence[Asset], pattern: str | None) -> None:
    if not assets:
        screen.line(f"No asset matches {pattern}." if pattern else "There are no assets yet.")
        screen.next(["ls" if pattern else "scan"])
        return
    screen.line((count(len(assets), "asset"), "bold"))
    twice = Counter(asset.name for asset in assets)
    screen.table(
        (
            (a.id if twice[a.name] > 1 else a.name, "name"),
            (f"{a.kind} {a.fate}".strip(), "dim"),
            ", ".join(a.owners),
        )
        for a in assets
    )
    first = next((a for a in assets if a.kind == "table"), assets[0])
    screen.next(["impact", first.id if twice[first.name] > 1 else first.name])


def details(screen: Screen, shown: Details) -> None:
    asset, recipe = shown.asset, shown.recipe
    screen.line((asset.name, "bold"), "  ", (asset.kind, "dim"))
    screen.paragraph(asset.description.strip(), "  ")
    no_recipe = f"none{': ' * bool(asset.note)}{asset.note}"
    aliases = (ref for ref in asset.aliases if ref.namespace != "dbt")
    facts = {
        "id": asset.id,
        "also called": some([ref.id for ref in aliases if ref.id != asset.id]),
        "declared in": str(asset.origin),
        "link": shown.link if shown.link != asset.origin.file else "",
        "owners": ", ".join(asset.owners) or "none",
        "tags": ", ".join(asset.tags),
        "upstream": some([one.name for one in shown.upstream], _MOST_NEIGHBOURS),
        "downstream": some([one.name for one in shown.downstream], _MOST_NEIGHBOURS),
        "history": "yes: it is never rebuilt" if asset.history else "",
        "recipe": recipe.node if recipe else "" if is_machinery(asset) else no_recipe,
        "state": f"{asset.fate}, by its newest event" if asset.fate else "",
        "facets": ", ".join(shown.facets),
        "to recover": asset.task,
    }
    screen.table(((label, "dim"), value) for label, value in facts.items() if value)
    if asset.columns:
        screen.heading("Columns, as far as they are known" if asset.partial else "Columns")
        screen.table((column.name, (column.type or "", "dim")) for column in asset.columns)
    if recipe and recipe.statements:
        screen.heading("Recipe")
        statements(screen, recipe.statements)
    if shown.checks:
        screen.heading("Checks")
        for check in shown.checks:
            screen.beside(["  ", check.name, "  "], (_conditions(check), "dim"), 6)
    _edges(screen, shown)
    event_views.runs(screen, asset.id, shown.runs)
    if shown.failures:
        screen.heading(count(len(shown.failures), "failure"))
        failures(screen, shown.failures)
    told = {(one.code, one.message) for one in shown.failures}
    findings(screen, [one for one in shown.findings if (one.code, one.message) not in told])
    screen.next(["impact" if shown.downstream else "trace", asset.name])


def _edges(screen: Screen, shown: Details) -> None:
    if shown.edges:
        screen.heading("Edges")
    screen.table(
        (
            (edge.provenance, "dim"),
            edge.kind,
            (f"from {edge.source}" if edge.target == shown.asset.name else f"to {edge.target}")
            + (f", via {edge.via}" if edge.via else ""),
        )
        for edge in shown.edges[:_MOST_NEIGHBOURS]
    )
    screen.rest(shown.edges, _MOST_NEIGHBOURS)


def statements(screen: Screen, listed: Sequence[Statement]) -> None:
    for statement in listed:
        screen.line("  ", (f"-- {statement.origin}", "dim"))
        for line in f"{statement.sql};".expandtabs(4).splitlines():
            screen.line("  ", line)


def _conditions(check: Check) -> str:
    parts = (
        check.severity == "warn" and "warns only",
        check.where and f"where {check.where}",
        check.warn_if != "!= 0" and f"warn if {check.warn_if}",
        check.error_if != "!= 0" and f"fail if {check.error_if}",
    )
    return ", ".join(part for part in parts if part)


def lineage(screen: Screen, walked: Lineage, side: str) -> None:
    start, total = walked.start, len(walked.assets)
    amount = f"{count(total, 'asset')} {'is' if total == 1 else 'are'}" if total else "Nothing is"
    within = ", at this depth" if walked.truncated and not total else ""
    name = f"{start.name}.{walked.column}" if walked.column else start.name
    if walked.at:
        amount = amount.replace(" is", " was").replace(" are", " were")
        within += f", by the runs recorded up to {local_time(walked.at)[0]}"
    screen.sentence(f"{amount} {side} of {name}{within}.", style="bold")
    if walked.column and not start.schema.complete and not walked.hops:
        known = [name for name in start.schema.names if name.lower() != walked.column.lower()]
        if len(known) == len(start.schema.names):
            screen.sentence(f"Not all columns of {start.name} are known, so check the spelling.")
            screen.sentence(f"It has at least {some(known, 20)}." * bool(known))
    if walked.hops:
        column_trees(screen, walked, downstream=side == "downstream")
        named = {id for hop in walked.hops for id in (hop.source, hop.target)}
        if others := [one.asset.name for one in walked.assets if one.asset.id not in named]:
            screen.line()
            screen.sentence(f"It also depends on which rows there are in {some(others, 20)}.")
    elif total:
        screen.line()
        screen.line((start.name, "name"), "  ", _facts(start))
        for branch, one in _tree(walked):
            screen.beside([(branch, "dim"), (one.asset.name, "name"), "  "], _facts(one.asset), 8)
    if walked.truncated:
        screen.line(("There is more beyond this depth.", "warn"))
    _gravest(screen, walked)
    owners = Counter(owner for one in walked.assets for owner in one.asset.owners)
    if owners:
        screen.heading("Owners")
        rows: list[list[Piece]] = [[name, count(n, "asset")] for name, n in owners.most_common()]
        unowned = sum(not one.asset.owners for one in walked.assets)
        screen.table([*rows, [("no owner", "dim"), count(unowned, "asset")]] if unowned else rows)
    inquiry_views.people(screen, walked.people)
    findings(screen, walked.findings)
    is_ours = not (start.recorded or start.external or is_machinery(start))
    can_recover = side == "downstream" and total and is_ours
    screen.next(["recover" if can_recover else "show", start.name])


def _gravest(screen: Screen, walked: Lineage) -> None:
    grave = [one for one in walked.assets if one.severity in ("critical", "high")]
    if grave:
        screen.heading("Most severe")
    screen.table(
        (
            (one.severity or "", "bad" if one.severity == "critical" else "warn"),
            (one.asset.name, "name"),
            (one.asset.kind + f", looked at {count(one.views, 'time')}" * bool(one.views), "dim"),
        )
        for one in grave[:_MOST_FINDINGS]
    )
    screen.rest(grave, _MOST_FINDINGS)


def _tree(walked: Lineage) -> Iterator[tuple[str, Reached]]:
    """Each asset once, under the nearest one that leads to it."""
    shown = {walked.start.id, *(one.asset.id for one in walked.assets)}
    children: dict[str, list[Reached]] = defaultdict(list)
    for one in walked.assets:
        children[one.parents[0] if one.parents[0] in shown else walked.start.id].append(one)

    def below(id: str, rails: str) -> list[tuple[Reached, str, bool]]:
        return [(one, rails, n == 0) for n, one in enumerate(reversed(children[id]))]

    todo = below(walked.start.id, "")
    while todo:
        one, rails, last = todo.pop()
        deep = one.depth >= _DEEPEST_INDENT
        yield f"{rails}{'└─' if last else '├─'} {f'({one.depth}) ' * deep}", one
        todo += below(one.asset.id, rails if deep else rails + ("   " if last else "│  "))


def _facts(asset: Asset) -> Piece:
    return "  ".join(filter(None, [asset.kind, asset.fate, ", ".join(asset.owners)])), "dim"


def path(screen: Screen, assets: Sequence[Asset], start: str, end: str) -> None:
    if not assets:
        screen.sentence(f"Nothing leads from {start} down to {end}.", style="bold")
        screen.next(["trace", end])
        return
    hops = count(len(assets) - 1, "hop")
    screen.sentence(f"{assets[0].name} reaches {assets[-1].name} in {hops}.", style="bold")
    screen.table(("→" if n else "", (a.name, "name"), _facts(a)) for n, a in enumerate(assets))
    screen.next(["show", assets[-1].name])
