"""The URLs that routes send to. A URL holds credentials, so it is never stored."""

import hashlib
from dataclasses import dataclass, field
from functools import cache

from xpviz.config import variables
from xpviz.config.alerting import Address, Alerting, Route
from xpviz.errors import UserError
from xpviz.features.alerts import services


@dataclass(frozen=True)
class Destination:
    key: str
    url: str = field(repr=False)
    place: str
    routes: tuple[Route, ...]


def destinations(alerting: Alerting) -> list[Destination]:
    """One destination per URL, even if several routes use it."""
    named: dict[str, list[tuple[Address, Route]]] = {}
    for route in alerting.routes:
        for address in route.addresses:
            named.setdefault(_url(address), []).append((address, route))
    return [
        Destination(
            min(_key(address) for address, _ in uses),
            url,
            uses[0][0].place,
            tuple(dict.fromkeys(route for _, route in uses)),
        )
        for url, uses in named.items()
    ]


def check(alerting: Alerting) -> None:
    for destination in destinations(alerting):
        if error := services.url_error(destination.url):
            raise UserError(f"{destination.place}: {error}")


def _url(address: Address) -> str:
    url = address.url or variables.text(address.variable).strip()
    if not url:
        raise UserError(f"{address.place}: the variable {address.variable} is not set")
    return url


@cache
def _key(address: Address) -> str:
    """For a variable the key comes from its name, so rotating a token does not resend alerts."""
    # Slow on purpose: a URL may hold a password that a person chose.
    identity = (address.variable or address.url).encode()
    return hashlib.pbkdf2_hmac("sha256", identity, b"xpviz destination", 50_000, 12).hex()
