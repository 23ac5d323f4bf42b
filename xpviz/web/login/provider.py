"""The OpenID provider: the code flow with PKCE, through Authlib."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cachetools.func import ttl_cache
from django.conf import settings

from xpviz.web.login.claims import Refused, viewer_from_claims
from xpviz.web.login.viewer import Viewer

LONGEST_WAIT = 10
REDISCOVER_SECONDS = 60

log = logging.getLogger(__name__)


class ProviderDown(Exception):
    """It gave no answer that could be used."""


def start(redirect_uri: str) -> tuple[str, dict[str, str]]:
    """Where to send the browser, and the `state` and secrets that `finish` will need."""
    with _talking() as client:
        # Dex and Okta give groups only when asked. Others refuse a scope that they do not know.
        offered = {"groups"}.intersection(client.server_metadata.get("scopes_supported") or ())
        scopes = dict.fromkeys(
            ["openid", *(settings.OIDC_SCOPES or ["email", "profile", *offered])]
        )
        attempt = client.create_authorization_url(redirect_uri, scope=" ".join(scopes))
    return attempt.pop("url"), attempt


def finish(redirect_uri: str, code: str, attempt: dict[str, str]) -> tuple[Viewer, str]:
    """Who signed in, and their ID token."""
    with _talking() as client:
        token = client.fetch_access_token(
            redirect_uri, code=code, code_verifier=attempt["code_verifier"]
        )
        claims = token["userinfo"] = client.parse_id_token(token, attempt["nonce"])
        if claims is None:
            raise Refused("The provider sent no ID token.")
        sources = [claims]
        wanted = {settings.OIDC_USERNAME_CLAIM, settings.OIDC_GROUPS_CLAIM}
        if wanted - claims.keys() and client.server_metadata.get("userinfo_endpoint"):
            sources.append(client.userinfo(token=token))
    return viewer_from_claims(sources), token["id_token"]


def logout_url(id_token: str, back_to: str) -> str | None:
    """None if the provider offers no way to end its own session."""
    with _talking() as client:
        if not client.server_metadata.get("end_session_endpoint"):
            return None
        return str(client.create_logout_url(back_to, id_token, client_id=client.client_id)["url"])


@contextmanager
def _talking() -> Iterator[Any]:
    # Here, so that a server without OIDC starts without them.
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError
    from requests import RequestException

    try:
        yield _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET)
    except (AuthlibBaseError, JoseError) as error:
        raise Refused(f"xpviz and the provider do not agree: {error}") from error
    # Authlib raises the last four for a reply of the wrong shape.
    except (RequestException, AttributeError, LookupError, RuntimeError, ValueError) as error:
        log.warning("no usable answer from XPVIZ_OIDC_ISSUER %s: %s", settings.OIDC_ISSUER, error)
        raise ProviderDown from error


@ttl_cache(maxsize=1, ttl=REDISCOVER_SECONDS)
def _client(issuer: str, client_id: str, secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    client = OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret or None,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "default_timeout": LONGEST_WAIT},
    )
    methods = client.load_server_metadata().get("token_endpoint_auth_methods_supported") or ()
    if secret and "client_secret_post" in methods and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client
