"""Which Host headers are accepted.

Another site can point its own DNS name at xpviz, and then read xpviz through a visitor's browser.
"""

from ipaddress import ip_address

from django.conf import settings
from django.http.request import split_domain_port, validate_host

REFUSAL = (
    "xpviz does not accept this host name. "
    "Set XPVIZ_PUBLIC_URL, or add the name to XPVIZ_ALLOWED_HOSTS."
)
# Kubernetes' Services, and the top-level domain that is reserved for private networks.
_PRIVATE_DOMAINS = (".svc", ".cluster.local", ".internal")


def host_allowed(host: str) -> bool:
    domain = split_domain_port(host)[0]
    if settings.ALLOW_PRIVATE_HOSTS and _is_private(domain):
        return True
    return bool(domain) and validate_host(domain, settings.HOST_NAMES)


def metrics_host_allowed(host: str) -> bool:
    """Prometheus uses a Pod's IP or Service name. A token is enough: no website knows it."""
    private = _is_private(split_domain_port(host)[0])
    return private or bool(settings.METRICS_TOKEN) or host_allowed(host)


def origin_allowed(origin: str | None, host: str) -> bool:
    """A browser always sends Origin. Another port of localhost is another site."""
    return origin in (None, f"http://{host}", f"https://{host}", settings.PUBLIC_ORIGIN or None)


def _is_private(domain: str) -> bool:
    """Whether it is an address, or a name that nobody can register in public DNS."""
    try:
        ip_address(domain.strip("[]"))
    except ValueError:
        return bool(domain) and ("." not in domain or domain.endswith(_PRIVATE_DOMAINS))
    return True
