import shutil
import threading

from projects import REPOSITORY

from lineal import Workspace
from lineal.sources import pool

EXTRA = {
    ".gitignore": "private/\n",
    "private/names.py": "TABLE = 'raw.first'\n",
    "reaching.py": "# Databricks notebook source\nfrom private.names import TABLE\nspark.table(TABLE)\n",
}


def scanned(root):
    shutil.copytree(REPOSITORY / "examples" / "lakehouse", root)
    for name, text in EXTRA.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    with Workspace(root) as workspace:
        workspace.scan()
        return workspace.export()


def test_a_worker_reads_notebooks_as_the_scan_itself_does(tmp_path, monkeypatch):
    alone, take, taken = scanned(tmp_path / "a"), pool._take, []

    def for_the_worker(todo):
        if threading.current_thread() is threading.main_thread():
            return []
        taken.extend(batch := take(todo))
        return batch

    monkeypatch.setattr(pool, "_take", for_the_worker)
    monkeypatch.setattr(pool, "_cores", lambda: 2)
    monkeypatch.setattr(pool, "_CHARACTERS_FOR_A_WORKER", 5_000)
    monkeypatch.setattr(pool, "_CHARACTERS_IN_A_BATCH", 10_000)
    assert scanned(tmp_path / "b") == alone
    assert len(taken) > 10

    # Only the worker saw that a notebook reaches this file, which git ignores.
    monkeypatch.undo()
    (tmp_path / "b" / "private" / "names.py").write_text("TABLE = 'raw.second'\n")
    with Workspace(tmp_path / "b") as workspace:
        workspace.why("reaching.py")
        assert [
            one.asset.name
            for one in workspace.trace("reaching.py").assets
            if one.asset.kind == "table"
        ] == ["raw.second"]
