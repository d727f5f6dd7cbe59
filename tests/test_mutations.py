"""Damaged input is read, reported or refused with an `InputError`. Nothing else is raised.

LINEAL_TEST_MUTATIONS=N runs N rounds in place of one, each with a seed of its own.
"""

import json
import os
import re
import tomllib
from contextlib import suppress
from random import Random

import pytest
from manual import blocks
from mutation import mutated
from projects import REPOSITORY
from samples import SAMPLES, write

from lineal import InputError, Workspace
from lineal.clients.datahub import urns
from lineal.config import load_config
from lineal.explore.cypher.answering import Query
from lineal.files.delimited import tidy
from lineal.migrate.mapping import read_mapping
from lineal.model.names import join_name, split_name
from lineal.model.times import moment, seconds_in
from lineal.sources.git.codeowners import CodeOwners
from lineal.sources.usage.times import time_of
from lineal.sql.text.statements import LOST

pytestmark = pytest.mark.parametrize("seed", range(int(os.getenv("LINEAL_TEST_MUTATIONS", "1"))))

# A folder has only one of each of these.
_SINGLE = ("codeowners", "config", "mapping", "manifest", "hop metadata")


def cases(pattern):
    files = sorted((REPOSITORY / "tests").glob(pattern))
    return [case for file in files for case in tomllib.loads(file.read_text()).values()]


def sample(kind):
    return next(iter(SAMPLES[kind].values()))


def scan(root, files, **options):
    """The files stay in `root`, for whoever has to find the one at fault."""
    write(root, {"good.sql": "create table good as select 1 as a"} | files)
    with Workspace(root) as workspace:
        findings = workspace.scan(**options).findings
        assert [one for one in findings if LOST in one.message] == []
        assert "good" in [asset.name for asset in workspace.export().assets]


def test_sql(tmp_path, seed):
    random, scripts = Random(seed), {}
    for case in random.choices(cases("sql/columns/*.toml"), k=300):
        dialect = random.choice(case.get("dialects", ["duckdb"]))
        scripts.setdefault(dialect, []).append(mutated(case["sql"], random))
    schema = (REPOSITORY / "tests/sql/columns/schema.sql").read_text()
    for dialect, texts in scripts.items():
        files = {f"{n}.sql": text for n, text in enumerate([schema, *texts])}
        scan(tmp_path / dialect, files, dialect=dialect)


def test_code(tmp_path, seed):
    random = Random(seed)
    chosen = random.choices([one for one in cases("pycode/*.toml") if "code" in one], k=300)
    files = {
        f"{n}/{name}": mutated(text, random)
        for n, case in enumerate(chosen)
        for name, text in {case.get("entry", "a.py"): case["code"], **case.get("files", {})}.items()
    }
    scan(tmp_path, files)


def test_the_other_files_of_a_folder(tmp_path, seed):
    random, files = Random(seed), {}
    for kind in [kind for kind in SAMPLES if kind not in _SINGLE]:
        (name, text), *others = SAMPLES[kind].items()
        for n in range(60 if kind == "pipeline" else 15):
            files |= {f"{kind}/{n}/{name}": mutated(text, random)}
            files |= {f"{kind}/{n}/{other}": mutated(one, random) for other, one in others if n < 5}
    scan(tmp_path, files)


@pytest.mark.parametrize("kind", ["config", "manifest"])
def test_the_files_that_a_scan_may_stop_at(tmp_path, seed, kind):
    random, (name,) = Random(seed), SAMPLES[kind]
    for _ in range(8):
        with suppress(InputError):
            scan(tmp_path, {name: mutated(sample(kind), random)})


def _as_file(read):
    def call(text, folder):
        write(folder, {"lineal.toml": text})
        read(folder / "lineal.toml")

    return call


def _name(text, _):
    assert split_name(join_name(split_name(text))) == split_name(text)


def _urn(text, _):
    with suppress(ValueError):
        urns.parse(text)
    urns.column_of(text)


def _time(text, _):
    seconds_in(text)
    with suppress(ValueError):
        time_of(text, "day")
    moment(text)


_URNS = re.findall(r'"(urn:li:.*)"', sample("datahub"))
_TIMES = [
    "90s",
    "6 h ago",
    "2026-03-01T13:30:00+01:00",
    "3/14/26 9:00 PM",
    "14 March 2026",
    "46095.4",
]
_SMALL = {
    "configuration": (_as_file(lambda file: load_config(file.parent)), [sample("config"), *blocks("configuration.md", "toml")]),
    "mapping": (_as_file(lambda file: read_mapping(file, "m")), [sample("mapping")]),
    "table": (_as_file(lambda file: tidy(file, "t", {"user"}, file.with_name("out"))), [sample("usage")]),
    "query": (lambda text, _: Query.of(text, {"name": "a"}, None, None), blocks("cypher.md", "cypher")),
    "owners": (lambda text, _: CodeOwners(text).of("docs/a/x y/b.sql"), [sample("codeowners")]),
    "name": (_name, ['a."b.c".`d`', '"a""b".c']),
    "urn": (_urn, [*_URNS, "[version=2.0].[type=struct].a"]),
    "time": (_time, _TIMES),
}  # fmt: skip


@pytest.mark.parametrize("kind", _SMALL)
def test_small_inputs(tmp_path, seed, kind):
    random, (read, texts) = Random(seed), _SMALL[kind]
    for text in [mutated(text, random) for text in random.choices(texts, k=250)]:
        try:
            read(text, tmp_path)
        except InputError:
            continue
        except Exception as error:
            error.add_note(f"The input: {json.dumps(text)}")
            raise
