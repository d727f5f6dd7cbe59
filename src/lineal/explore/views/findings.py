"""List what the sources could not work out, with the names of the assets concerned."""

from collections.abc import Collection

from lineal.model.names import name_matches
from lineal.model.views import NamedFinding
from lineal.store.survey import Survey


def named_findings(graph: Survey, ids: Collection[str] | None = None) -> list[NamedFinding]:
    """First those about a whole source, and then those that leave a table's lineage in doubt."""
    found = sorted(
        graph.findings(ids), key=lambda f: (not f.is_of_a_source, f.code != "unresolved")
    )
    names = graph.names_of({finding.asset for finding in found if finding.asset})
    return [
        NamedFinding(
            f.asset, names.get(f.asset or ""), f.code, f.message, f.origin.file, f.origin.line
        )
        for f in found
    ]


def is_about(finding: NamedFinding, pattern: str) -> bool:
    texts = finding.name, finding.message, finding.file, finding.code
    return any(name_matches(text, pattern.lower()) for text in texts if text)
