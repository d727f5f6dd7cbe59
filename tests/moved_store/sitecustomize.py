"""Give each workspace folder a schema of its own, in the database that a test has chosen.

Python imports this at its start when its folder is on PYTHONPATH, so it reaches subprocesses too.
"""

import functools
import hashlib
import importlib.util
import os
import sys

DATABASE = "LINEAL_TEST_STORE_DATABASE"
_MODULE = "lineal.workspace.folder"


def move_stores(module):
    plain = module.Folder.__init__

    @functools.wraps(plain)
    def moved(self, *arguments, **options):
        plain(self, *arguments, **options)
        if os.environ.get(DATABASE) and not self._url:
            schema = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]
            self._url = f"{os.environ[DATABASE]}?schema=of_{schema}"

    module.Folder.__init__ = moved


class _OnImport:
    def find_spec(self, name, *_):
        if name != _MODULE:
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (load(module), move_stores(module))
        return spec


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _OnImport())
