import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineal.model.names import join_name, path_ref, split_name
from lineal.model.secrets import credentials_in, masked_command, scrub, without


@given(st.lists(st.text('ab."` \n', min_size=1), min_size=1, max_size=4).map(tuple))
def test_any_name_survives_being_joined_and_split(parts):
    assert split_name(join_name(parts)) == parts


def test_a_storage_path_is_its_own_id():
    assert path_ref("s3://Bucket/Orders/").id == "s3://Bucket/Orders"


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://app:hunter2@db/shop",
        "postgresql://app:x@hunter2@db/shop",
        "host=db password=hunter2 dbname=shop",
        "https://files.example.com/a.csv?x=1&token=hunter2",
        "https://b.example.com/a.csv?X-Amz-Signature=hunter2",
    ],
)
def test_credentials_are_masked(text):
    assert "hunter2" not in scrub(text)


@pytest.mark.parametrize(
    ("command", "secret"),
    [
        ("load --password={}; for i in 1 2; do echo; done", "hunter2"),
        ("load --token {}&&publish", "hunter2"),
        ("(load --password={})|tee log", "hunter2"),
        ("load --password={}>log", "hunter2"),
        ("load --password={}; publish", r"hun\;ter2"),
        ("load --password='{}'; publish 'it'", "hun; ter2"),
        ('load --secret "{}" | publish', 'hun|\\"ter2'),
        ("psql 'host=db password={}'; publish", "hun;ter|2"),
        ("# don't\nload --password='{}'", "hun;ter2"),
        ("load <<END\npassword={}\nEND", "hun|ter2"),
    ],
)
def test_a_masked_command_keeps_its_separators_and_none_of_its_secret(command, secret):
    assert masked_command(command.format(secret)) == command.format("*****")
    assert without(credentials_in(command.format(secret)), f"got {secret}.") == "got *****."


def test_the_value_of_a_secret_variable_is_masked(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "k-123456")
    assert scrub("401 for k-123456") == "401 for *****"


def test_a_filter_on_a_column_called_token_is_left_alone():
    assert scrub("where token = 'abc'") == "where token = 'abc'"
