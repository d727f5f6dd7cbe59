"""Make git histories with the real git, apart from the machine's own configuration."""

import os
import subprocess

from lineage import at


class Repository:
    def __init__(self, root):
        self.root = root
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *words, by="dev1", minute=0):
        who = {"NAME": by, "EMAIL": f"{by}@example.com", "DATE": at(minute)}
        env = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in who.items()}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *words], cwd=self.root, env=os.environ | env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, subject, by="dev1", minute=0, *options):
        """All that is in the folder. Gives its hash."""
        self.git("add", "--all")
        self.git(
            "commit", "--quiet", "--allow-empty", "-m", subject, *options, by=by, minute=minute
        )
        return self.git("rev-parse", "HEAD")
