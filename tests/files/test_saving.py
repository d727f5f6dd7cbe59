"""Every kind of file gives the same, however it was saved."""

import gzip
import json
from pathlib import PurePosixPath

import pytest
from samples import SAMPLES, read_back, write

from lineal import InputError
from lineal.config import load_config

# These are known by their whole name.
_NAMED = ("bundle", "codeowners", "config", "manifest")


def given(root, kind, change=None, rename=str):
    (name, text), *others = SAMPLES[kind].items()
    name = rename(name)
    write(root, {name: change(text) if change else text, **dict(others)})
    return read_back(root, name)


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_file_from_windows_reads_the_same(tmp_path, kind):
    def shouted(name):
        path = PurePosixPath(name)
        return (
            name if kind in _NAMED else str(path.with_name(f"{path.stem} (2){path.suffix}".upper()))
        )

    usual = given(tmp_path / "plain", kind)
    assert len(usual) > 2
    for encoding in ("utf-16", "cp1252"):

        def saved(text, encoding=encoding):
            return text.replace("\n", "\r\n").encode(encoding)

        assert given(tmp_path / f"My {encoding}", kind, saved, shouted) == usual


def test_a_log_that_went_through_a_mail_reads_the_same(tmp_path):
    def mailed(text):
        return gzip.compress(text.replace(" - ", " \u2013 ").replace(" ", "\xa0").encode())

    assert given(tmp_path / "a", "hop log", mailed) == given(tmp_path / "b", "hop log")


def test_a_records_numbers_may_have_a_point_and_its_times_be_seconds(tmp_path):
    def rewritten(text):
        def number(digits):
            return float(digits) / (1000 if len(digits) > 12 else 1)

        return json.dumps(json.loads(text, parse_int=number))

    usual = given(tmp_path / "a", "hop record")
    assert '"rowsRead":100' in usual[-1]
    assert given(tmp_path / "b", "hop record", rewritten) == usual


def test_a_count_that_is_no_number_is_a_finding(tmp_path):
    found = given(tmp_path, "hop record", lambda text: text.replace('"Input": 100', '"Input": NaN'))
    assert "nan is neither a count nor a time" in found[0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\n[[source]]\npath = "x"', "line 2: there is no key `source`.\nDid you mean `sources`"),
        ('[[sources]]\npath = "dialet"\n[[sources]]\npath = "b"\ndialet = "x"', "line 5: .*\n.*`dialect`"),
        ('[[sources]]\npath = "a"\n[[sources]]\ntype = "sql"', "line 3: sources has no `path`"),
        ('sources = [\n{path = "a"},\n{pth = "b"},\n]', "line 3: .*\n.*`path`"),
        ('[assets.a]\ndescription = """\nonwer = 1\n"""\nonwer = "x"', "line 5: .*\n.*`owner`"),
        ('[assets]\nb = {}\na = {freshness = {column = "x", max_ag = "1d"}}', "line 3: .*\n.*`max_age`"),
        ('[assets.a]\nneeds = ["b"]\nretries = 1\n[assets.b]\nretries = "x"', "line 5: `retries` is wrong"),
        ('[oidc]\nissuer = "a"\naudience = "b"\nroles.admn = ["a"]', "line 4: .*\n.*`admin`"),
        ('[notify]\n\n[notify.smpt]\nhost = "x"', "line 3: .*\n.*`smtp`"),
        ('[sources]\npath = "a"', r"line 1: .*\n.*\[\[sources]]"),
        ("[recovery]\ntimeout\xa0= 3", "line 2.*\n.*no-break space"),
        ("[assets.a]\nowner = \u201cx\u201d", "line 2.*\n.*quotation mark"),
        pytest.param("a = " + "[" * 5000, "nests too deeply", id="deep"),
        pytest.param("a = " + "1" * 5000, "endless number", id="long"),
    ],
)  # fmt: skip
def test_a_mistake_in_the_configuration_has_its_line_and_its_cause(tmp_path, text, said):
    write(tmp_path, {"lineal.toml": text})
    with pytest.raises(InputError, match=said):
        load_config(tmp_path)


@pytest.mark.parametrize("kind", ["manifest", "hop metadata"])
def test_half_of_a_surrogate_pair_is_replaced(tmp_path, kind):
    def cut_in_half(text):
        return text.replace('"main"', '"a\\ud83d"').replace('"shop"', '"a\\ud83d"')

    assert any("a\ufffd" in line for line in given(tmp_path, kind, cut_in_half))
