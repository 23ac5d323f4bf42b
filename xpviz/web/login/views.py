"""Signing in and out. Anybody can reach these pages, so they show nothing of any cluster."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import get_token, rotate_token
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from xpviz.web.login import provider, sessions
from xpviz.web.login.sessions import cookie_name, delete_cookie, set_cookie
from xpviz.web.login.viewer import AuthenticationFailed
from xpviz.web.serving.notices import notice, refusal

View = Callable[[HttpRequest], HttpResponse]

ATTEMPT_SECONDS = 15 * 60
# The `next` URL is stored in a cookie, and a cookie holds at most 4 KB.
MAX_NEXT_URL_LENGTH = 2000
URLCONF = "xpviz.web.login.urls"
SALT = "xpviz.login.attempt"

log = logging.getLogger(__name__)


def redirect_to_login(request: HttpRequest) -> HttpResponse:
    """After a sign-out, asks first. Otherwise the provider might sign an open tab in again."""
    route = "signed-out" if cookie_name("signed_out") in request.COOKIES else "login"
    return HttpResponseRedirect(settings.PUBLIC_ORIGIN + _with_next(route, request.get_full_path()))


def account(_request: HttpRequest) -> dict[str, str]:
    """Context processor for web/login/account.html."""
    return {"auth": settings.AUTH, "proxy_logout_url": settings.PROXY_LOGOUT_URL}


def _oidc_only(view: View) -> View:
    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponse:
        if settings.AUTH != "oidc":
            return HttpResponseRedirect(_safe_next_url(request))
        return view(request)

    return wrapper


@_oidc_only
def login(request: HttpRequest) -> HttpResponse:
    return _redirect_to_provider(request, _safe_next_url(request))


def _redirect_to_provider(request: HttpRequest, next_url: str, refusals: int = 0) -> HttpResponse:
    try:
        url, attempt = provider.start(_absolute_url(request, "login-callback"), refusals)
    except (AuthenticationFailed, provider.ProviderDown) as error:
        return _error_page(error, next_url)
    response = HttpResponseRedirect(url)
    # The attempt is kept in a cookie, so that an anonymous visitor cannot add rows to the database.
    # Each attempt has its own cookie, because several tabs may sign in at the same time.
    signed = signing.dumps(attempt | {"next": next_url}, salt=SALT, compress=True)
    set_cookie(response, _attempt_cookie(attempt["state"]), signed, ATTEMPT_SECONDS)
    return response


@_oidc_only
def callback(request: HttpRequest) -> HttpResponse:
    state = request.GET.get("state", "")
    try:
        signed = request.COOKIES.get(_attempt_cookie(state), "")
        attempt = signing.loads(signed, salt=SALT, max_age=ATTEMPT_SECONDS)
    except signing.BadSignature:
        attempt = {}
    if attempt.get("state") != state:
        reason = "This sign-in has expired, or began in another browser. Cookies must be enabled."
        return _error_page(AuthenticationFailed(reason), _safe_next_url(request))
    try:
        response = _sign_in(request, attempt)
    except (AuthenticationFailed, provider.ProviderDown) as error:
        response = _error_page(error, attempt["next"])
    delete_cookie(response, _attempt_cookie(state))
    return response


def _sign_in(request: HttpRequest, attempt: dict[str, Any]) -> HttpResponse:
    if request.GET.get("error") == "invalid_scope" and attempt.get("can_ask_less"):
        return _redirect_to_provider(request, attempt["next"], attempt["refusals"] + 1)
    if error := request.GET.get("error"):
        description = request.GET.get("error_description") or error
        raise AuthenticationFailed(f"The provider says: {description[:300]}")
    redirect_uri = _absolute_url(request, "login-callback")
    viewer, tokens = provider.finish(redirect_uri, request.GET.get("code", ""), attempt)
    response = HttpResponseRedirect(attempt["next"])
    sessions.begin(request, response, viewer, tokens)
    delete_cookie(response, cookie_name("signed_out"))
    rotate_token(request)
    log.info("%r signed in", viewer.name)
    if viewer.groups_missing:
        log.warning("The provider left out the groups of %r: there are too many", viewer.name)
    return response


@_oidc_only
def logout(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return confirm_logout(request)
    provider_url = None
    if id_token := sessions.end(request):
        with suppress(AuthenticationFailed, provider.ProviderDown):
            provider_url = provider.logout_url(id_token, _absolute_url(request, "signed-out"))
    response: HttpResponse = HttpResponseRedirect(reverse("signed-out"))
    if provider_url:
        # The Content-Security-Policy's `form-action` would block a redirect to another site.
        reason = "You will now be signed out at the identity provider too."
        response = notice(200, "Signing out", reason, action="Continue", href=provider_url)
        response["Refresh"] = f"0; url={provider_url}"
    delete_cookie(response, settings.SESSION_COOKIE_NAME)
    set_cookie(response, cookie_name("signed_out"), "1", settings.SESSION_COOKIE_AGE)
    return response


def confirm_logout(request: HttpRequest, reason: str = "") -> HttpResponse:
    """This is also the CSRF failure view. Only then does Django pass a `reason`."""
    message = "This ends your session in every tab of this browser."
    if reason:
        message = "That request was out of date or came from another site, so nothing has changed."
    return notice(403 if reason else 200, "Sign out?", message, csrf_token=get_token(request))


@_oidc_only
def signed_out(request: HttpRequest) -> HttpResponse:
    login_url = _with_next("login", _safe_next_url(request))
    reason = "Sign in again to see your control planes."
    return notice(200, "You are signed out", reason, action="Sign in", href=login_url)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 400, "This URL is not valid", "xpviz cannot read it.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 404, "Not found", "There is no such page.")


def _error_page(error: Exception, next_url: str) -> HttpResponse:
    retry = {"action": "Try again", "href": _with_next("login", next_url)}
    if isinstance(error, provider.ProviderDown):
        reason = "Nobody can sign in until it answers. The log of xpviz has the cause."
        return notice(503, "The identity provider does not answer", reason, **retry)
    log.warning("a sign-in failed: %r", str(error))
    return notice(403, "Signing in failed", str(error), **retry)


def _safe_next_url(request: HttpRequest) -> str:
    """The URL in `?next=` if it is a page of xpviz, and otherwise the home page."""
    home, url = f"{settings.PATH_PREFIX}/", request.GET.get("next", "")
    is_safe = (
        url.startswith(home)
        and not url.startswith(f"{home}auth/")
        and url.isprintable()
        and len(url) <= MAX_NEXT_URL_LENGTH
        and url_has_allowed_host_and_scheme(url, allowed_hosts=None)
    )
    return url if is_safe else home


def _with_next(route: str, next_url: str) -> str:
    return f"{reverse(route, URLCONF)}?{urlencode({'next': next_url}, safe='/')}"


def _absolute_url(request: HttpRequest, route: str) -> str:
    return request.build_absolute_uri(settings.PUBLIC_ORIGIN + reverse(route))


def _attempt_cookie(state: str) -> str:
    return cookie_name(f"login_{state[:8]}")
