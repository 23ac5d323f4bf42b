"""Login sessions and cookies. Sessions are in the database, so all replicas share them."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from xpviz.web.access.reviews import release_connection
from xpviz.web.login import provider
from xpviz.web.login.provider import TokenSet
from xpviz.web.login.viewer import AuthenticationFailed, RawRequest, Viewer, make_viewer

# One request may take this long to refresh a session. After that, another request tries.
REFRESH_TIMEOUT_SECONDS = 6 * provider.TIMEOUT_SECONDS
# During a refresh, other requests use the old groups until this long after the refresh was due.
GRACE_SECONDS = 2 * provider.TIMEOUT_SECONDS

log = logging.getLogger(__name__)

SessionData = dict[str, Any]


def cookie_name(purpose: str) -> str:
    return f"{settings.COOKIE_PREFIX}{purpose}"


def set_cookie(response: HttpResponse, name: str, value: str, max_age: int) -> None:
    # SameSite is Lax, because the redirect back from the provider comes from another site.
    response.set_cookie(
        name,
        value,
        max_age=max_age,
        path=settings.SESSION_COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def delete_cookie(response: HttpResponse, name: str) -> None:
    set_cookie(response, name, "", 0)


def session_viewer(request: RawRequest) -> Viewer | None:
    return _load_viewer(request.cookie(settings.SESSION_COOKIE_NAME))


def _load_viewer(key: str) -> Viewer | None:
    """Refreshes the session when due. Only one request does so: a refresh token works once."""
    while row := _get_session(key):
        data, now = SessionStore().decode(row.session_data), time.time()
        # A session from another provider is not valid, and neither is one without tokens.
        if data.get("issuer") != settings.OIDC_ISSUER or "grant" not in data:
            return None
        if "follows" in data:
            return _load_viewer(data["follows"])
        being_refreshed = now < data.get("claimed_until", 0)
        if now < data["due"] + (GRACE_SECONDS if being_refreshed else 0):
            return _stored_viewer(data)
        if being_refreshed:
            release_connection()
            time.sleep(0.1)
        elif _compare_and_set(row, data | {"claimed_until": now + REFRESH_TIMEOUT_SECONDS}):
            return _refresh(row, data)
    return None


def begin(request: HttpRequest, response: HttpResponse, viewer: Viewer, tokens: TokenSet) -> None:
    """Only this function adds sessions, so it also deletes the expired ones."""
    SessionStore.clear_expired()
    end(request)
    session = SessionStore()
    session.update({"issuer": settings.OIDC_ISSUER, "subject": tokens.claims["sub"]})
    session.update(_session_data(viewer, tokens))
    session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    session.create()
    key = str(session.session_key)
    set_cookie(response, settings.SESSION_COOKIE_NAME, key, settings.SESSION_COOKIE_AGE)


def end(request: HttpRequest) -> str:
    """Returns the session's ID token, if there was a session."""
    key = RawRequest.from_request(request).cookie(settings.SESSION_COOKIE_NAME)
    if not (row := _get_session(key)):
        return ""
    data = SessionStore().decode(row.session_data)
    row.delete()
    return TokenSet.decrypt(data["grant"]).id_token if "grant" in data else ""


def _refresh(row: Session, data: SessionData) -> Viewer | None:
    tokens = TokenSet.decrypt(data["grant"])
    release_connection()
    try:
        viewer = provider.refresh(tokens)
    except provider.ProviderDown:
        # The session continues, because people may need xpviz to repair the provider.
        viewer = _stored_viewer(data)
    except AuthenticationFailed as error:
        if later := _later_session(row, data):
            _compare_and_set(row, data | {"follows": later})
            return _load_viewer(later)
        log.info("The session of %r has ended: %r", data["name"], str(error))
        row.delete()
        return None
    _compare_and_set(row, data | _session_data(viewer, tokens))
    return viewer


def _later_session(row: Session, data: SessionData) -> str | None:
    """The key of the same person's newest session, if this session may use that one instead.

    Dex keeps one refresh token for each person, so a second browser would sign the first one out.
    If the provider has a logout endpoint, a refused token may be a real sign-out, so this is None.
    """
    later = Session.objects.filter(expire_date__gt=row.expire_date)
    with suppress(AuthenticationFailed, provider.ProviderDown):
        if not provider.has_logout():
            for other in later.order_by("-expire_date"):
                other_data = SessionStore().decode(other.session_data)
                if all(other_data.get(key) == data[key] for key in ("issuer", "subject")):
                    return other.session_key
    return None


def _session_data(viewer: Viewer, tokens: TokenSet) -> SessionData:
    return {
        "name": viewer.name,
        "groups": viewer.groups,
        "groups_missing": viewer.groups_missing,
        "grant": tokens.encrypt(),
        "due": time.time() + min(settings.SESSION_REFRESH_SECONDS, tokens.lifetime),
    }


def _stored_viewer(data: SessionData) -> Viewer:
    return make_viewer(data["name"], data["groups"], data["groups_missing"])


def _get_session(key: str) -> Session | None:
    # This runs for every request, and Django builds a query by primary key alone much faster.
    row = next(iter(Session.objects.filter(pk=key)), None) if key.isalnum() else None
    return row if row and row.expire_date > timezone.now() else None


def _compare_and_set(row: Session, data: SessionData) -> bool:
    """False if another request has changed or ended the session since `row` was read."""
    unchanged = Session.objects.filter(pk=row.pk, session_data=row.session_data)
    row.session_data = SessionStore().encode(data)
    return bool(unchanged.update(session_data=row.session_data))
