"""Seal what an invocation did into a folder of its own, and check later that it is unaltered."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lineal.files.folders import hash_file
from lineal.model.runs import Approval, Run, StepResult
from lineal.model.stamps import digest, now
from lineal.store.records import Entry

FORMAT = 1
MANIFEST = "manifest.json"


def seal(
    folder: Path,
    run: Run,
    plan: Mapping[str, Any],
    approval: Approval,
    ledger: Sequence[Entry],
    reports: Mapping[str, str],
) -> str:
    """Write the folder, whole or not at all. Returns the hash of its manifest."""
    results = {result.id: result for result in (*run.steps, *run.kept)}.values()
    logs = {f"logs/{file_name(r.id)}.log": r.log + "\n" for r in results if r.log}
    texts = {
        "plan.json": _json(plan),
        "approval.json": _json(asdict(approval)),
        "run.json": _json(run_document(run)),
        "ledger.json": _json([_entry(entry) for entry in ledger]),
        "report.txt": "\n".join(_report(run, approval)) + "\n",
        **logs,
        **reports,
    }
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    for name, text in texts.items():
        _write(partial / name, text)
    hashes = {name: hash_file(partial / name) for name in texts}
    _write(partial / MANIFEST, _json({"format": FORMAT, "sealed": now(), "sha256": hashes}))
    partial.rename(folder)
    return hash_file(folder / MANIFEST)


def folders(home: Path) -> list[Path]:
    """All that lies among a run's evidence, but for what a killed invocation left half written."""
    return sorted(path for path in home.glob("*") if not re.fullmatch(r"\.\d+\.partial", path.name))


def problems(folder: Path, sealed: str) -> list[str]:
    """Each file that is altered, added or missing."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    found = {path.relative_to(folder).as_posix(): hash_file(path) for path in paths}
    return differences(listed(_manifest(folder), sealed), found)


def listed(manifest: bytes, sealed: str) -> dict[str, str]:
    """The hash of each file, by name. A manifest that is not the sealed one lists none."""
    if hashlib.sha256(manifest).hexdigest() != sealed:
        return {}
    return {**json.loads(manifest)["sha256"], MANIFEST: sealed}


def differences(expected: Mapping[str, str], found: Mapping[str, str]) -> list[str]:
    if not expected:
        return [f"{MANIFEST} is {'altered' if MANIFEST in found else 'missing'}"]
    states = dict.fromkeys(expected, "missing") | dict.fromkeys(found, "added")
    states |= dict.fromkeys(expected.keys() & found.keys(), "altered")
    differing = (name for name in sorted(states) if expected.get(name) != found.get(name))
    return [f"{name} is {states[name]}" for name in differing]


def files(folder: Path, sealed: str) -> dict[str, Path]:
    """By name, those that the manifest lists and that are there. An altered one lists none."""
    names = listed(_manifest(folder), sealed)
    # A link that has taken a file's place could lead anywhere.
    paths = {name: folder.resolve() / name for name in names}
    return {name: path for name, path in paths.items() if path.is_file() and path.resolve() == path}


def run_document(run: Run) -> dict[str, Any]:
    """A run as JSON, in evidence and on the command line."""

    def step(result: StepResult) -> dict[str, Any]:
        hidden = ("log", "columns", "output")
        return _without(asdict(result), *hidden)

    return {
        "plan": run.plan,
        "run": run.id,
        "status": run.status,
        "evidence": run.evidence,
        "steps": [step(result) for result in run.steps],
        "kept": [step(result) for result in run.kept],
        "warnings": list(run.warnings),
        **(asdict(run.drill) if run.drill else {}),
    }


def file_name(id: str) -> str:
    """A name for a step's files that is safe everywhere, whatever the table is called."""
    readable = re.sub(r"[^a-z0-9_.]+", "_", id.rpartition("/")[2].lower())[-60:].strip(".")
    return f"{readable}-{digest(id)[:8]}"


def _manifest(folder: Path) -> bytes:
    try:
        return (folder / MANIFEST).read_bytes()
    except OSError:
        return b""


def _report(run: Run, approval: Approval) -> Iterator[str]:
    yield f"Run {run.id} of plan {run.plan}: {run.status}"
    yield f"Approved by {approval.by} at {approval.at}"
    yield from run.warnings
    steps = [result for result in run.steps if result.role != "kept"]
    for title, results in (("Steps", steps), ("Checked and kept", run.kept)):
        yield from ("", title) if results else ()
        for result in results:
            rows = f", {result.rows:,} rows" if result.rows is not None else ""
            yield f"  {result.status:<10} {result.name} (attempts: {result.attempts}{rows})"
            details = result.message.splitlines()
            details += [f"earlier rows: {result.set_aside}"] if result.set_aside else []
            details += (f"{c.status:<8} {c.name}  {c.message}".rstrip() for c in result.checks)
            yield from (f"{'':<13}{line}" for line in details)


def _entry(entry: Entry) -> dict[str, Any]:
    """Logs have files of their own."""
    return {**asdict(entry), "data": _without(json.loads(entry.data), "log")}


def _without(step: Mapping[str, Any], *hidden: str) -> dict[str, Any]:
    """Nor has it the rows on which its checks failed: evidence is passed around."""
    shown = {key: value for key, value in step.items() if key not in hidden}
    if "checks" in shown:
        shown["checks"] = [_without(check, "sample") for check in shown["checks"]]
    return shown


def _json(value: object) -> str:
    return json.dumps(value, indent=2, sort_keys=True) + "\n"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
