"""Time a scan of a long git history beside git's own log."""

import random
import shutil
import subprocess

from timing import LINEAL, command, compare

COMMITS, FILES = 50_000, 200


def history(folder):
    """Each commit edits one to three of the SQL files, and one in 500 renames one."""
    chance, stream = random.Random(0), []
    paths = [f"sql/d{n % 10}/t{n}.sql" for n in range(FILES)]
    for number in range(COMMITS):
        who = (
            f"dev{number % 40} <dev{number % 40}@example.com> {1_600_000_000 + 600 * number} +0000"
        )
        subject = f"Change {number}"
        stream.append(f"commit refs/heads/main\ncommitter {who}\ndata {len(subject)}\n{subject}\n")
        edited = chance.sample(range(FILES), chance.randint(1, 3)) if number else range(FILES)
        if number % 500 == 499:
            old, paths[edited[0]] = paths[edited[0]], f"sql/moved/t{number}.sql"
            stream.append(f"R {old} {paths[edited[0]]}\n")
            continue
        for n in edited:
            text = f"create table t{n + 1} as select id, {number} as version from t{n // 2};"
            stream.append(f"M 644 inline {paths[n]}\ndata {len(text)}\n{text}\n")
    command("git", "init", "--initial-branch=main", folder)()
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=folder)
    command("git", "checkout", "main", cwd=folder)()


def commits(folder):
    history(folder)
    peer = ("git log --name-status", command("git", "log", "--name-status", cwd=folder))
    first = [
        ("lineal scan --type git", command(LINEAL, "scan", "--type", "git", cwd=folder)),
        (f"lineal scan, with {FILES} SQL files", command(LINEAL, "scan", cwd=folder)),
    ]
    compare(peer, first, 5, lambda: shutil.rmtree(folder / ".lineal", ignore_errors=True))
    me = "-c", "user.name=dev0", "-c", "user.email=dev0@example.com"
    later = [
        ("lineal scan --type git, one new commit", first[0][1]),
        ("lineal history", command(LINEAL, "history", "t200", cwd=folder)),
        ("lineal impact, all tables", command(LINEAL, "impact", "t0", cwd=folder)),
        ("lineal why", command(LINEAL, "why", "t200", cwd=folder)),
    ]
    compare(peer, later, 5, command("git", *me, "commit", "--allow-empty", "-m", "x", cwd=folder))
