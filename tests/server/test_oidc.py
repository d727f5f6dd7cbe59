"""Tokens of an issuer: a stand-in on loopback, with real keys."""

import time
from contextlib import contextmanager

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from servers import web
from serving import event, serving

from lineal import InputError
from lineal.config import OidcSection, RolesSection
from lineal.server.oidc import Issuer
from lineal.server.problems import HttpError

SHARED = "a secret that anyone can fetch, as it is in the set"
KEYS = {
    "rsa": rsa.generate_private_key(65537, 2048),
    "ec": ec.generate_private_key(ec.SECP256R1()),
    "stolen": ec.generate_private_key(ec.SECP256R1()),
}
ROLES = RolesSection(viewer=("staff",), producer=("jobs",), approver=("leads",))


def public(id):
    kind = RSAAlgorithm if id == "rsa" else ECAlgorithm
    return kind.to_jwk(KEYS[id].public_key(), as_dict=True) | {"kid": id}


@contextmanager
def standing_in():
    def answer(request):
        if site.is_down:
            return 500, {}
        if request.path == "/keys":
            return 200, {"keys": [{"kty": "unheard of"}, "junk", *site.keys]}
        return 200, {"issuer": site.url, "jwks_uri": f"{site.url}/keys"} | site.about

    def sign(key="rsa", kid=None, algorithm=None, **claims):
        usual = {
            "iss": site.url,
            "aud": "lineal",
            "exp": time.time() + 600,
            "email": "ana@example.com",
        }
        whole = {name: value for name, value in (usual | claims).items() if value is not None}
        algorithm = algorithm or ("RS256" if key == "rsa" else "ES256")
        return jwt.encode(whole, KEYS.get(key, key), algorithm, {"kid": kid or key})

    with web(answer) as site:
        shared = {
            "kty": "oct",
            "kid": "shared",
            "k": jwt.utils.base64url_encode(SHARED.encode()).decode(),
        }
        site.keys, site.about, site.is_down = [public("rsa"), shared], {}, False
        site.sign, site.time = sign, 0
        yield site


@pytest.fixture
def site():
    with standing_in() as made:
        made.issuer = Issuer(OidcSection(made.url, "lineal", ROLES), lambda: made.time)
        yield made


def status(site, token):
    try:
        site.issuer.identify(token)
    except HttpError as error:
        return error.status
    return 200


def test_groups_give_roles_and_claims_may_be_nested(site):
    assert site.issuer.identify(site.sign(groups=["staff", "jobs", 7, {}]))[0].roles == (
        "producer",
        "viewer",
    )
    assert site.issuer.identify(site.sign(groups="leads"))[0].role == "approver"
    assert site.issuer.identify(site.sign(groups="leadsmen"))[0].role is None
    nested = Issuer(OidcSection(site.url, "lineal", ROLES, "sub", "realm.roles"))
    who = nested.identify(site.sign(sub="u1", realm={"roles": ["leads"]}))[0]
    assert (who.name, who.role) == ("u1", "approver")


def test_a_token_that_is_wrong_in_any_way_is_refused(site):
    site.keys.append(public("ec"))
    wrong = [
        {"iss": site.url[:-1]},
        {"iss": None},
        {"aud": "another"},
        {"aud": None},
        {"exp": time.time() - 600},
        {"exp": None},
        {"exp": "soon"},
        {"nbf": time.time() + 600},
        {"email": None},
        {"email": ["ana"]},
        {"email": "ana\nroot"},
        {"email_verified": False},
        {"key": "stolen"},
        {"key": "stolen", "kid": "ec"},
        {"key": "ec", "kid": "rsa"},
        {"key": "rsa", "kid": "ec"},
        {"key": SHARED, "kid": "shared", "algorithm": "HS256"},
        {"key": None, "kid": "rsa", "algorithm": "none"},
    ]
    assert [status(site, site.sign(key)) for key in ("rsa", "ec")] == [200, 200]
    assert [fault for fault in wrong if status(site, site.sign(**fault)) != 401] == []
    assert {status(site, text) for text in ("", "a.b.c", "é", "W10.e30.")} == {401}


def test_keys_rotate_and_unknown_ones_do_not_hammer_the_issuer(site):
    assert status(site, site.sign()) == 200
    site.keys = [public("ec")]
    assert {status(site, site.sign(kid=f"guess {number}")) for number in range(20)} == {401}
    assert (status(site, site.sign()), len(site.requests)) == (200, 2)
    site.time += 11
    assert [status(site, site.sign(key)) for key in ("ec", "rsa")] == [200, 401]
    site.keys, site.time = [], site.time + 301
    assert (status(site, site.sign("ec")), len(site.requests)) == (401, 6)


def test_known_keys_serve_for_some_hours_while_the_issuer_is_away(site):
    assert status(site, site.sign()) == 200
    site.is_down, site.time = True, 3600
    assert ([status(site, site.sign()) for _ in range(3)], len(site.requests)) == ([200] * 3, 3)
    site.time = 7 * 3600
    assert status(site, site.sign()) == 503


@pytest.mark.parametrize(
    "about", [{"issuer": "another"}, {"jwks_uri": "keys.json"}, {"jwks_uri": None}]
)
def test_keys_are_not_taken_from_a_doubtful_document(site, about):
    site.about = about
    assert (status(site, site.sign()), len(site.requests)) == (503, 1)


def test_an_issuer_beyond_loopback_needs_tls():
    with pytest.raises(InputError, match="https://"):
        Issuer(OidcSection("http://login.example.com", "lineal", ROLES))


def test_a_server_with_an_issuer_asks_for_its_tokens_and_does_not_start_if_it_cannot_read_it(
    site, tmp_path, lineal
):
    text = f'[oidc]\nissuer = "{site.url}"\naudience = "lineal"\nroles = {{viewer = "staff", producer = ["jobs"]}}\n'
    (tmp_path / "lineal.toml").write_text(text.replace("viewer", "veiwer"))
    refused = lineal(tmp_path, "serve", "--port", site.url.rpartition(":")[2])
    assert (refused.status, "Did you mean `viewer`?" in refused.err) == (2, True)
    (tmp_path / "lineal.toml").write_text(text)
    with serving(tmp_path) as server:
        assert server.http.get("/api/v1/assets").status_code == 401
        assert server.by(site.sign()).http.get("/api/v1/assets").status_code == 403
        ana = server.by(site.sign(groups=["staff", "jobs"]))
        ana.post("/lineage", event())
        cookie = ana.http.post("/api/v1/sign-in").headers["set-cookie"].partition(";")[0]
        assert server.http.get("/api/v1/whoami", headers={"Cookie": cookie}).json()["may"] == [
            "producer",
            "viewer",
        ]
        assert [(one["actor"], one["via"]) for one in ana.get("/log")["entries"]] == [
            ("ana@example.com", "oidc")
        ] * 2
