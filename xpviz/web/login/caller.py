"""What a request and a socket have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from django.http import HttpRequest, parse_cookie


@dataclass(frozen=True)
class Caller:
    peer: str
    headers: tuple[tuple[str, str], ...]
    """As they were sent: Django's own view of them joins repeats and confuses `_` with `-`."""

    @classmethod
    def of_scope(cls, scope: Mapping[str, Any]) -> Self:
        headers = tuple(
            (name.decode("latin-1").lower(), value.decode(errors="replace"))
            for name, value in scope["headers"]
        )
        return cls((scope.get("client") or [""])[0], headers)

    @classmethod
    def of_request(cls, request: HttpRequest) -> Self:
        if scope := getattr(request, "scope", None):
            return cls.of_scope(scope)
        headers = tuple((name.lower(), value) for name, value in request.headers.items())
        return cls(request.META.get("REMOTE_ADDR", ""), headers)

    def sent(self, header: str) -> list[str]:
        return [value.strip() for name, value in self.headers if name == header]

    def cookie(self, name: str) -> str:
        return parse_cookie("; ".join(self.sent("cookie"))).get(name, "")
