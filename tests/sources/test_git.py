import json
import subprocess

import pytest
from lineage import at
from projects import Folder
from repositories import Repository

from lineal.sources.git.codeowners import CodeOwners

ORDERS = "create table orders as\nselect id,\n amount,\n status,\n placed\nfrom raw.orders;\n"


@pytest.fixture
def repo(folder):
    folder.write({"sql/orders.sql": ORDERS, "sql/other.sql": "create table other as select 1 as a"})
    made = Repository(folder.root)
    made.commit("Start")
    return made


def subjects(folder, asset="orders"):
    folder.workspace.scan()
    return [one.summary for one in folder.workspace.history(asset).entries if one.kind == "commit"]


def touch(folder, name, text="-- more\n"):
    with (folder.root / name).open("a") as file:
        file.write(text)


def test_a_file_keeps_its_commits_through_renames_and_leaves_none_to_its_old_name(folder, repo):
    assert subjects(folder) == ["Start"]
    repo.git("mv", "sql", "models é")
    repo.commit("Move", "dev2", 1)
    touch(folder, "models é/orders.sql")
    repo.commit("Edit", "dev2", 2)
    folder.write({"sql/orders.sql": "create table newcomer as select 2 as b"})
    repo.commit("Reuse the name", "dev3", 3)
    assert subjects(folder) == ["Edit", "Move", "Start"]
    assert subjects(folder, "newcomer") == ["Reuse the name"]


def test_a_merged_commit_lands_with_its_merge_even_on_a_file_since_renamed(folder, repo):
    repo.git("switch", "-c", "side")
    touch(folder, "sql/orders.sql")
    repo.commit("On the side", "dev2", 20)
    repo.git("switch", "main")
    repo.git("mv", "sql/orders.sql", "sql/sales.sql")
    repo.commit("Rename", minute=10)
    repo.git("merge", "side", "-m", "Merge", minute=60)
    assert subjects(folder) == ["On the side", "Rename", "Start"]
    commit = folder.workspace.history("orders").entries[0].commit
    assert (commit.time[:16], commit.landed[:16]) == (at(20)[:16], at(60)[:16])


def test_only_new_commits_are_read_and_rewritten_ones_go(folder, repo, lineal):
    folder.workspace.scan()
    touch(folder, "sql/orders.sql")
    repo.commit("Tpyo", minute=1)
    said = lineal(folder, "scan", "--type", "git", "--json").json["sources"]
    assert said == [{"type": "git", "path": ".", "summary": "2 commits by 1 author, 1 new"}]
    repo.commit("Typo", "dev1", 2, "--amend")
    assert subjects(folder) == ["Typo", "Start"]
    repo.git("mv", "sql/orders.sql", "sql/sales.sql")
    repo.commit("Rename", minute=3)
    assert subjects(folder) == ["Rename", "Typo", "Start"]
    repo.git("reset", "--hard", "HEAD~2")
    assert subjects(folder) == ["Start"]


def test_mailmap_joins_authors_even_when_it_comes_later(folder, repo):
    touch(folder, "sql/orders.sql")
    repo.commit("Edit", "laptop", 1)

    def developers():
        folder.workspace.scan()
        return [(p.name, p.email, p.commits) for p in folder.workspace.impact("raw.orders").people]

    assert len(developers()) == 2
    folder.write(
        {
            ".mailmap": "Dev One <one@example.com> <laptop@example.com>\nDev One <one@example.com> <dev1@example.com>\n"
        }
    )
    assert developers() == [("Dev One", "one@example.com", 2)]


def test_commits_are_in_cypher_and_exports_but_no_walk_or_plan_passes_one(folder, repo, lineal):
    hash = repo.git("rev-parse", "HEAD")
    folder.workspace.scan()
    query = "MATCH (c:Asset {kind: 'commit'})-[:CHANGED]->(f) RETURN c.id, f.name ORDER BY f.name"
    expected = [[f"commit:{hash}", "sql/orders.sql"], [f"commit:{hash}", "sql/other.sql"]]
    assert lineal(folder, "query", query, "--json").json["rows"] == expected
    exported = json.loads(folder.workspace.export_as("json"))
    assert [e["source"] for e in exported["edges"] if e["kind"] == "changed"] == [
        f"commit:{hash}"
    ] * 2
    assert [one.asset.name for one in folder.workspace.trace("orders").assets] == ["raw.orders"]
    touch(folder, "sql/other.sql")
    repo.commit("Edit", minute=1)
    folder.workspace.scan(type="git")
    assert len(lineal(folder, "query", query, "--json").json["rows"]) == 3


def test_a_workspace_may_be_in_a_repository_or_hold_several(folder, repo, tmp_path):
    with Folder(folder.root / "sql") as inner:
        assert subjects(inner) == ["Start"]
    with Folder(tmp_path / "outer") as outer:
        for name in ("a", "b"):
            outer.write({f"{name}/t.sql": f"create table {name} as select 1 as x"})
            Repository(outer.root / name).commit(f"In {name}")
        assert (subjects(outer, "a"), subjects(outer, "b")) == (["In a"], ["In b"])


def test_a_shallow_clone_blames_no_one_for_its_first_commit(folder, repo, tmp_path):
    touch(folder, "sql/other.sql")
    repo.commit("Another file", "dev2", 1)
    repo.git("clone", "--quiet", "--depth=1", folder.root.as_uri(), str(tmp_path / "clone"))
    with Folder(tmp_path / "clone") as clone:
        assert "shallow" in clone.workspace.scan().sources[-1].summary
        assert subjects(clone) == []
        subprocess.run(["git", "fetch", "--quiet", "--unshallow"], cwd=clone.root, check=True)
        assert subjects(clone) == ["Start"]


def test_git_can_be_left_out_and_its_absence_stops_no_scan(folder, repo, lineal, monkeypatch):
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        result = lineal(folder, "scan")
    assert (result.status, "Cannot run git" in result.err) == (0, True)
    folder.write({"lineal.toml": "[git]\nscan = false\n"})
    assert subjects(folder) == []


def test_a_password_in_a_subject_is_not_stored(folder, repo):
    touch(folder, "sql/orders.sql")
    repo.commit("Use postgres://app:hunter2222@db/x", minute=1)
    assert subjects(folder)[0] == "Use postgres://app:*****@db/x"


def test_codeowners_own_what_a_file_defines_and_not_what_it_reads(folder, repo):
    folder.write(
        {
            ".github/CODEOWNERS": "* @org/all\r\n/sql/orders.sql @org/sales nobody\r\n".encode(
                "utf-16"
            )
        }
    )
    report = folder.workspace.scan()
    owners = {one.name: one.owners for one in folder.workspace.ls(kind="table")}
    assert owners == {"orders": ("@org/sales",), "other": ("@org/all",), "raw.orders": ()}
    assert [str(f.origin) for f in report.findings if "nobody" in f.message] == [
        ".github/CODEOWNERS:2"
    ]
    (folder.root / "sql/other.sql").unlink()
    (folder.root / ".github/CODEOWNERS").write_text("*.sql @org/new\n")
    folder.workspace.scan()
    owners = {one.name: one.owners for one in folder.workspace.ls(kind="table")}
    assert owners == {"orders": ("@org/new",), "raw.orders": ()}


@pytest.mark.parametrize(
    ("rules", "path", "owners"),
    [
        ("*.sql @a # why", "x/y.sql", "@a"),
        ("* @a\n/x/ @b c@example.com", "x/z/y.sql", "@b c@example.com"),
        ("/x/ @b", "w/x/y.sql", ""),
        ("x/ @b", "w/x/y.sql", "@b"),
        ("x/ @b", "w/x", ""),
        ("docs/* @b", "docs/y.sql", "@b"),
        ("docs/* @b", "docs/deep/y.sql", ""),
        ("**/logs @b", "a/b/logs/c/y.sql", "@b"),
        ("/a/**/y.sql @b", "a/y.sql", "@b"),
        ("* @a\n/x/free", "x/free/y.sql", ""),
        (r"my\ files/ @a", "my files/y.sql", "@a"),
        ("Y.sql @a", "y.sql", ""),
        ("* @a\n[Data] @d\n*.sql\n^[Other][2]\n/x/ @o", "x/y.sql", "@a @d @o"),
    ],
)
def test_codeowners_patterns(rules, path, owners):
    assert " ".join(CodeOwners(rules).of(path)) == owners


def test_a_branch_that_was_read_lands_again_when_it_is_merged(folder, repo):
    repo.git("switch", "-c", "side")
    touch(folder, "sql/orders.sql")
    repo.commit("On the side", minute=20)
    folder.workspace.scan()
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "side", "-m", "Merge", minute=600)
    assert subjects(folder) == ["On the side", "Start"]
    assert folder.workspace.history("orders").entries[0].time[:16] == at(600)[:16]


def test_a_file_keeps_its_commits_where_a_merge_moves_it_or_undoes_its_move(folder, repo):
    repo.git("switch", "-c", "side")
    repo.git("mv", "sql/orders.sql", "sql/discarded.sql")
    repo.commit("Rename", minute=1)
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-commit", "--strategy=ours", "side")
    repo.git("mv", "sql/other.sql", "other.sql")
    repo.commit("Merge", minute=2)
    touch(folder, "sql/orders.sql")
    repo.commit("Later", minute=3)
    assert (subjects(folder), subjects(folder, "other")) == (
        ["Later", "Rename", "Start"],
        ["Start"],
    )
