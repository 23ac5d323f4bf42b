"""Every cookie of the login has the same flags."""

from django.conf import settings
from django.http import HttpResponse


def cookie_name(purpose: str) -> str:
    return f"{settings.COOKIE_PREFIX}{purpose}"


def keep(response: HttpResponse, name: str, value: str, seconds: int) -> None:
    # Lax, since the way back from the provider is a navigation from another site.
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=settings.SESSION_COOKIE_PATH,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def forget(response: HttpResponse, name: str) -> None:
    keep(response, name, "", 0)
