"""Taking a login proxy's word."""

import logging
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network

from django.conf import settings

from xpviz.web.login.caller import Caller
from xpviz.web.login.claims import Refused, viewer_named
from xpviz.web.login.viewer import Viewer

log = logging.getLogger(__name__)


def proxied_viewer(caller: Caller) -> Viewer | None:
    names = caller.sent("x-forwarded-user")
    if not any(names):
        return None
    if not is_trusted(caller.peer):
        _warn_once(caller.peer)
        return None
    if len(names) > 1:
        raise Refused("X-Forwarded-User came twice. The proxy must replace it, not add to it.")
    groups = ",".join(caller.sent("x-forwarded-groups")).split(",")
    return viewer_named(names[0], map(str.strip, groups))


def is_trusted(peer: str) -> bool:
    try:
        address = ip_address(peer)
    except ValueError:
        return False
    spellings = [address]
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        spellings.append(address.ipv4_mapped)
    networks = map(ip_network, settings.TRUSTED_PROXIES)
    return any(spelling in network for network in networks for spelling in spellings)


@lru_cache(maxsize=256)
def _warn_once(peer: str) -> None:
    log.warning("ignoring X-Forwarded-User from %s, which is not in XPVIZ_TRUSTED_PROXIES", peer)
