"""Which strings of a statement are taken for credentials."""

import pytest

from lineal.sql.text.masking import masked, seal


@pytest.mark.parametrize(
    "sql",
    [
        "select * from keys where api_key = '{}'",
        "update users set db_password='{}'",
        "select 'it''s' as note, -- isn't\n 'a''{}' as \"client_secret\" from t",
        "select '{}' AS Access_Token",
    ],
)
def test_a_value_of_a_column_that_is_named_like_a_credential_is_masked_and_sealed(sql):
    first, second = sql.format("hunter2"), sql.format("hunter3")
    assert masked(first) == masked(second)
    assert "hunter" not in masked(first)
    assert seal(first) != seal(second)


@pytest.mark.parametrize(
    "sql",
    [
        "select * from words where token = 'the' and key = 'a'",
        "select 'reset' as password_event, 'Ann' as secretary, '' as password",
        "select * from staff where undersecret = 'no' and a.api_key = b.api_key",
    ],
)
def test_ordinary_values_are_left(sql):
    assert masked(sql) == sql
