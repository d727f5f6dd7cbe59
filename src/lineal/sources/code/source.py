"""The source of type `code`."""

import json
from dataclasses import replace
from pathlib import Path

from lineal.config import expand
from lineal.files.yaml import parse_yaml
from lineal.model.fragments import Fragment, SourceSpec
from lineal.model.stamps import canonical, digest
from lineal.sources.base import Context
from lineal.sources.code.folders import Folders, has_code
from lineal.sources.databricks.bundles import bundle_environment
from lineal.sources.listing import is_of_dbt


class CodeSource:
    """A job in one folder runs a notebook in another, so the first source holds all of them.

    Its revision lists the files outside them that the code looked for.
    """

    options = frozenset({"target", "vars"})
    by_file = True
    is_joint = True

    def find(self, path: Path, root: Path) -> list[Path]:
        return [path] if not is_of_dbt(path) and has_code(path, root) else []

    def digest(self, spec: SourceSpec, context: Context) -> str:
        folders, stored = Folders(context), context.stored.get(spec.id)
        asked = json.loads(stored.revision) if stored and stored.revision else []
        return _digest(spec, folders, folders.hashes(), asked)

    def read(self, spec: SourceSpec, context: Context) -> Fragment:
        from lineal.sources.code.fragment import code_fragment

        folders = Folders(context)
        hashes, first = folders.hashes(), folders.specs[0]
        if spec.id != first.id:
            summary = f"read together with {first.path}"
            return Fragment(summary=summary, digest=_digest(spec, folders, hashes, []))
        files, workloads = folders.files, folders.workloads
        workloads.findings += folders.findings
        fragment = code_fragment(files, workloads, context, folders.idle(), _given(folders))
        asked = folders.asked()
        return replace(
            fragment, digest=_digest(spec, folders, hashes, asked), revision=canonical(asked)
        )


def _given(folders: Folders) -> dict[str, str]:
    texts = (expand(spec.options.get("vars", "")) for spec in folders.specs)
    pairs = (pair for text in texts for pair in parse_yaml(text, "--vars").items())
    return {
        str(name): value if isinstance(value, str) else json.dumps(value, default=str).strip('"')
        for name, value in pairs
    }


def _digest(spec: SourceSpec, folders: Folders, hashes: dict[str, str], asked: list[str]) -> str:
    specs = [(one.id, one.options) for one in folders.specs]
    return digest(spec.options, specs, hashes, folders.hashes_of(asked), bundle_environment())
