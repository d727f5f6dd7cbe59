"""Check an OpenID Connect issuer's tokens against the keys that it publishes."""

import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from lineal.clients import web
from lineal.config import FILE, OidcSection, expand
from lineal.model.access import ROLES, Identity
from lineal.model.errors import InputError, LinealError
from lineal.model.stamps import stamp_of
from lineal.server.log import log
from lineal.server.problems import HttpError

if TYPE_CHECKING:
    from jwt import PyJWK

# None with a shared secret, for which a public key could be passed off.
_ALGORITHMS = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA".split()
# In seconds: how long keys are taken as they are; how long they serve while the issuer is away;
# and the least time between two fetches, however many unknown keys are named.
_FRESH, _USABLE, _REST = 300, 6 * 3600, 10
_CLOCK_SKEW = 30
_LONGEST_NAME = 256


class Issuer:
    def __init__(self, section: OidcSection, clock: Callable[[], float] = time.monotonic) -> None:
        if not (find_spec("jwt") and find_spec("cryptography")):
            raise InputError(f"{FILE} has [oidc], which needs PyJWT.", "Install lineal[oidc].")
        self._section, self._clock = section, clock
        self._url, self._audience = expand(section.issuer), expand(section.audience)
        if not (_is_safe(self._url) and self._audience):
            hint = "Give the `iss` and the `aud` of its tokens. Only loopback may use http://."
            raise InputError(f"{FILE}: [oidc] needs an https:// issuer and an audience.", hint)
        self._keys: list[PyJWK] = []
        self._fetched = self._tried = -math.inf
        self._fetching = threading.Lock()

    def identify(self, token: str) -> tuple[Identity, str]:
        """Whose it is, and when it expires. It may wait for the issuer."""
        claims, section = self._claims(token), self._section
        name, groups = _claim(claims, section.name_claim), _claim(claims, section.groups_claim)
        if not (isinstance(name, str) and 0 < len(name.strip()) <= _LONGEST_NAME):
            raise _refusal(f"it has no name in its claim {section.name_claim}")
        if not name.isprintable():
            raise _refusal("its name holds control characters")
        if section.name_claim == "email" and claims.get("email_verified") in (False, "false"):
            raise _refusal("its email address is not verified")
        groups = groups if isinstance(groups, list) else [groups]
        roles = (role for role in ROLES if any(g in getattr(section.roles, role) for g in groups))
        return Identity(name.strip(), tuple(roles), "oidc"), stamp_of(int(claims["exp"]) * 10**6)

    def _claims(self, token: str) -> dict[str, Any]:
        import jwt

        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise _refusal("it is neither one of this server's nor a JWT") from None
        if header.get("alg") not in _ALGORITHMS:
            raise _refusal("it is not signed with a public-key algorithm")
        for key in self._keys_named(header.get("kid")):
            try:
                return jwt.decode(
                    token,
                    key.key,
                    algorithms=[header["alg"]],
                    issuer=[self._url],
                    audience=self._audience,
                    leeway=_CLOCK_SKEW,
                    options={"require": ["exp", "iss", "aud"]},
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, TypeError, ValueError):
                continue  # The last three are for a key of another kind than the algorithm's.
            except jwt.PyJWTError as error:
                raise _refusal(str(error)[:200].rstrip(".")) from None
        raise _refusal("none of the issuer's keys signed it")

    def _keys_named(self, id: str | None) -> "list[PyJWK]":
        def named() -> "list[PyJWK]":
            return [key for key in self._keys if id in (None, key.key_id)]

        age = self._clock() - self._fetched
        # While one request fetches, those whose key is at hand do not wait for it. The others wait
        # a second at most, since strangers can name unknown keys and each holds a thread.
        must_wait = not named() or age > _USABLE
        if (must_wait or age > _FRESH) and self._fetching.acquire(timeout=int(must_wait)):
            try:
                if self._clock() - self._tried >= _REST:
                    self._refresh()
            finally:
                self._fetching.release()
        if self._clock() - self._fetched > _USABLE:
            hint = "Ask again. The server's log says why."
            raise HttpError(503, "The issuer's keys cannot be fetched.", hint)
        return named()

    def _refresh(self) -> None:
        try:
            self._keys, self._fetched = self._fetch(), self._clock()
        except LinealError as error:
            log.error("The issuer's keys cannot be fetched. %s", error.message)
        finally:
            self._tried = self._clock()

    def _fetch(self) -> "list[PyJWK]":
        import jwt

        about = _document(f"{self._url.rstrip('/')}/.well-known/openid-configuration")
        if about.get("issuer") != self._url:
            raise LinealError(f"It calls itself {str(about.get('issuer'))[:200]}, not {self._url}.")
        if not _is_safe(address := str(about.get("jwks_uri"))):
            raise LinealError("Its jwks_uri is not an https:// address.")
        listed, keys = _document(address).get("keys"), []
        for one in listed if isinstance(listed, list) else ():
            # An issuer may list keys of kinds that are of no use here.
            with suppress(jwt.PyJWTError, AttributeError, KeyError, TypeError, ValueError):
                if one.get("use", "sig") == "sig" and one["kty"] != "oct":
                    keys.append(jwt.PyJWK(one))
        return keys


def _is_safe(url: str) -> bool:
    """Whether keys that come from there cannot have been changed on the way."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_local = parts.scheme == "http" and web.is_loopback(parts.hostname or "")
    return is_local or (parts.scheme == "https" and bool(parts.hostname))


def _document(url: str) -> dict[str, Any]:
    answer = web.request("GET", url, {"Accept": "application/json"}, None, 5)
    with suppress(ValueError):
        if answer.status == 200 and isinstance(found := json.loads(answer.text), dict):
            return found
    raise LinealError(f"{url} answered with status {answer.status}, and not with its document.")


def _claim(claims: dict[str, Any], name: str) -> object:
    """A name may hold dots, as a URL does, or lead inwards, as `realm_access.roles` does."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _claim(claims[first], rest) if isinstance(claims.get(first), dict) else None


def _refusal(why: str) -> HttpError:
    return HttpError(401, f"The token is refused: {why}.", "Get a new one from the issuer.")
