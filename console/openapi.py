"""Print the server's /openapi.json, from which the API client's types are generated."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

from lineal.server.app import create_app
from lineal.server.services import Services

with tempfile.TemporaryDirectory() as folder, closing(Services(Path(folder))) as services:
    print(json.dumps(create_app(services).openapi()))
