"""Sessions are rows, so every replica knows them and signing out ends them for all."""

from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse

from xpviz.web.login import cookies
from xpviz.web.login.caller import Caller
from xpviz.web.login.claims import viewer_named
from xpviz.web.login.viewer import Viewer


def session_viewer(caller: Caller) -> Viewer | None:
    session = _session(caller)
    # What an earlier provider vouched for does not outlast the change to another.
    if session.get("issuer") != settings.OIDC_ISSUER:
        return None
    return viewer_named(session["name"], session["groups"])


def begin(request: HttpRequest, response: HttpResponse, viewer: Viewer, id_token: str) -> None:
    """The only place that adds a row, and so the place that clears the expired."""
    SessionStore.clear_expired()
    _session(Caller.of_request(request)).delete()
    session = SessionStore()
    session.update({"name": viewer.name, "groups": viewer.groups})
    session.update({"issuer": settings.OIDC_ISSUER, "id_token": id_token})
    session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    session.create()
    key = str(session.session_key)
    cookies.keep(response, settings.SESSION_COOKIE_NAME, key, settings.SESSION_COOKIE_AGE)


def end(request: HttpRequest) -> str:
    """Returns the session's ID token, if there was a session."""
    session = _session(Caller.of_request(request))
    id_token: str = session.get("id_token", "")
    session.delete()
    return id_token


def _session(caller: Caller) -> SessionStore:
    key = caller.cookie(settings.SESSION_COOKIE_NAME)
    return SessionStore(key if key.isalnum() else None)
