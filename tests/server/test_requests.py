"""What a request that is slightly wrong is told."""

import pytest


@pytest.mark.parametrize(
    ("url", "message", "hint"),
    [
        ("impact?asset=a&dept=1", "/api/v1/impact has no parameter dept.", "Did you mean depth?"),
        ("path?from=a&end=b", "/api/v1/path has no parameter end.", "It takes from, to."),
        ("summary?limit=1", "/api/v1/summary has no parameter limit.", "It takes none."),
        ("runs/x/log?steps=1", "/api/v1/runs/x/log has no parameter steps.", "Did you mean step?"),
        ("show?asset=a&asset=b", "asset is given 2 times.", "/api/v1/show takes it once."),
        ("plans?limit=1&limit=2", "limit is given 2 times.", "/api/v1/plans takes it once."),
    ],
)
def test_a_parameter_that_would_be_passed_over_is_refused(server, url, message, hint):
    error = server.http.get(f"/api/v1/{url}").json()["error"]
    assert (error["status"], error["message"]) == (400, message)
    assert error["hint"].startswith(hint)


def test_a_post_is_told_that_its_parameters_go_in_the_body(server):
    error = server.http.post("/api/v1/recover?assets=a").json()["error"]
    assert error["hint"] == "It takes none in the query: use the JSON body."


@pytest.mark.parametrize(
    ("order", "hint"),
    [
        ({"cypher": "RETURN $n"}, 'Give it in the body: "parameters": {"n": VALUE}.'),
        ({"cypher": "COPY x TO 'y'"}, "To save the graph, use GET /api/v1/export."),
        (
            {"cypher": "UNWIND range(1, 99999) AS a UNWIND range(1, a) AS b RETURN sum(b)"},
            'Match fewer nodes, or add a LIMIT. "seconds" in the body allows more.',
        ),
    ],
)
def test_a_hint_names_what_the_api_takes_and_no_flag(server, order, hint):
    response = server.http.post("/api/v1/query", json=order | {"seconds": 0.05})
    assert response.json()["error"]["hint"] == hint
