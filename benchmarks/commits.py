"""Time a scan of a long git history beside git's own log."""

import random
import subprocess

from timing import Command, compare, forget, lineal

FILES = 200


def history(folder, count):
    """Each commit edits one to three of the SQL files, and one in 500 renames one."""
    chance, stream = random.Random(0), []
    paths = [f"sql/d{n % 10}/t{n}.sql" for n in range(FILES)]
    for number in range(count):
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
    Command("git", "init", "--initial-branch=main", folder)()
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=folder)
    Command("git", "checkout", "main", cwd=folder)()


def commits(folder, count):
    history(folder, count)
    peer = "`git log --name-status`", Command("git", "log", "--name-status", cwd=folder)
    scan = lineal("scan", "--type", "git", cwd=folder)
    yield from compare(peer, {"`lineal scan --type git`": scan}, forget(folder), rounds=5)
    lineal("scan", cwd=folder)()
    me = "-c", "user.name=dev0", "-c", "user.email=dev0@example.com"
    later = {
        "again, after one commit": scan,
        "`lineal history`": lineal("history", "t200", cwd=folder),
        "`lineal why`": lineal("why", "t200", cwd=folder),
    }
    commit = Command("git", *me, "commit", "--allow-empty", "-m", "x", cwd=folder)
    yield from compare(peer, later, commit, rounds=5)
