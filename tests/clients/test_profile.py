import pytest

from lineal import InputError
from lineal.clients.dbt.profile import read_profile
from lineal.clients.dbt.project import Project

PROFILE = """
p:
  target: "{{ env_var('STAGE', 'dev') }}"
  outputs:
    dev: {type: duckdb, path: %s.duckdb, threads: "{{ env_var('N', '2') | as_number }}"}
    prod: {type: duckdb, path: "{{ env_var('PROD_FILE') }}"}
    cloud: {type: duckdb, path: "md:shop?motherduck_token=abc"}
    pg: {type: postgres, host: db, password: "{{ env_var('NEVER_SET') }}"}
"""


@pytest.fixture
def profile(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder.write(
        {
            "dbt/dbt_project.yml": "name: x\nprofile: p",
            "../home/.dbt/profiles.yml": PROFILE % "home",
        }
    )
    return lambda **options: read_profile(Project.at("dbt", folder.root, options))


def test_profiles_are_found_in_dbts_order(folder, profile, monkeypatch):
    assert profile().file == folder.root / "dbt/home.duckdb"
    folder.write({f"{name}/profiles.yml": PROFILE % name for name in ("dbt", "env", "flag")})
    assert profile().file.stem == "dbt"
    monkeypatch.setenv("DBT_PROFILES_DIR", "env")
    assert profile().file.stem == "env"
    assert profile(profiles_dir="flag").file.stem == "flag"


def test_the_target_and_its_values_come_from_the_environment(profile, monkeypatch):
    assert (profile().target, profile().threads) == ("dev", 2)
    monkeypatch.setenv("STAGE", "prod")
    with pytest.raises(InputError, match="needs PROD_FILE"):
        profile()
    monkeypatch.setenv("PROD_FILE", "/data/live.duckdb")
    assert str(profile().file) == "/data/live.duckdb"
    assert profile(target="dev").file.stem == "home"


def test_a_database_beside_the_workspace_shows_where_dbt_is_run_from(folder, profile):
    (folder.root / "home.duckdb").touch()
    assert (profile().cwd, profile().file) == (folder.root, folder.root / "home.duckdb")


def test_other_warehouses_are_named_without_their_credentials(profile):
    assert (profile(target="pg").namespace, profile(target="pg").file) == (
        "postgres://db:5432",
        None,
    )
    assert (profile(target="cloud").namespace, profile(target="cloud").file) == ("duckdb", None)


def test_an_unknown_target_lists_those_there_are(profile):
    with pytest.raises(InputError, match="dev, prod, cloud, pg"):
        profile(target="live")


def test_a_broken_profile_gives_its_line_but_not_its_text(folder, profile):
    folder.write({"dbt/profiles.yml": "p:\n  password: 'hunter2\n"})
    with pytest.raises(InputError, match="line 3") as raised:
        profile()
    assert "hunter2" not in str(raised.value)
