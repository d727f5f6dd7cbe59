import json

import pytest
from serving import event


def post(server, headers):
    sent = event("guarded")
    filled = {name: value.format(port=server.port) for name, value in headers.items()}
    response = server.http.post("/api/v1/lineage", content=json.dumps(sent), headers=filled)
    return response, server.get("/events", run=sent["run"]["runId"])["events"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:{port}"},
        {"Host": "rebound.example:{port}", "Origin": "http://rebound.example:{port}"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Host": "localhost@rebound.example"},
        {"Host": "0.0.0.0:{port}"},
        {"Host": "rebound.example", "X-Forwarded-Host": "localhost"},
        {"Origin": "https://other.example", "Content-Type": "text/plain"},
        {"Origin": "https://other.example", "Content-Type": "application/x-www-form-urlencoded"},
        {"Origin": "null"},
        {"Origin": ""},
        {"Origin": "http://127.0.0.1:3"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "http://localhost:3", "Host": "localhost:{port}"},
        {"Origin": "https://lineal.example.com:444"},
        {"Origin": "https://proxy.example.com"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_another_sites_page_is_refused_and_stores_nothing(server, headers):
    response, stored = post(server, headers)
    assert (response.status_code, stored) == (403, [])
    assert "--allow-host" in response.json()["error"]["hint"]


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Content-Type": "text/plain"},
        {"Content-Type": "application/x-www-form-urlencoded"},
        {"Authorization": "Bearer anything"},
        {"Host": "LOCALHOST:{port}"},
        {"Host": "[::1]:{port}"},
        {"Origin": "http://127.0.0.1:{port}", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost:9000", "Origin": "http://localhost:9000"},
        {"Host": "lineal.example.com", "Origin": "https://lineal.example.com"},
        {"Origin": "https://lineal.example.com"},
        {"Host": "proxy.example.com", "Origin": "https://proxy.example.com:8443"},
    ],
)
def test_producers_tunnels_proxies_and_the_servers_own_pages_are_let_in(server, headers):
    response, stored = post(server, headers)
    assert (response.status_code, len(stored)) == (200, 1)


@pytest.mark.parametrize(
    ("path", "destination", "status"),
    [("/", "document", 200), ("/", "iframe", 403), ("/api/health", "document", 403)],
)
def test_a_link_from_another_site_opens_a_page_and_nothing_else(server, path, destination, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
    assert server.http.get(path, headers=headers).status_code == status


def test_a_preflight_is_granted_nothing(server):
    headers = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    response = server.http.options("/api/v1/lineage", headers=headers)
    assert response.status_code == 403
    assert [name for name in response.headers if name.startswith("access-control")] == []


def test_a_name_that_looks_like_markup_comes_back_only_as_json(server):
    response = server.http.get("/api/%3Cscript%3E%0D%0AX-Injected:%201")
    assert "<script>\r\nX-Injected" in response.json()["error"]["message"]
    assert "x-injected" not in response.headers
    assert response.headers["content-type"] == "application/json"
    assert response.headers["x-content-type-options"] == "nosniff"
    assert "default-src 'none'" in response.headers["content-security-policy"]
