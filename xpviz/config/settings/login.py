"""How viewers sign in, and how their names and groups become permissions in a cluster."""

import re

from xpviz.config import variables
from xpviz.config.settings.backends import ROLE
from xpviz.errors import UserError

AUTH = variables.choice_setting("XPVIZ_AUTH", ["none", "proxy", "oidc"])

TRUSTED_PROXIES = variables.networks_setting("XPVIZ_TRUSTED_PROXIES")
_groups_header = variables.header_setting("XPVIZ_PROXY_GROUPS_HEADER")
PROXY_USER_HEADER = variables.header_setting("XPVIZ_PROXY_USER_HEADER") or "X-Forwarded-User"
PROXY_GROUPS_HEADER = "" if _groups_header == "none" else _groups_header or "X-Forwarded-Groups"
PROXY_LOGOUT_URL = variables.text("XPVIZ_PROXY_LOGOUT_URL")

OIDC_ISSUER = variables.text("XPVIZ_OIDC_ISSUER").strip().rstrip("/")
OIDC_CLIENT_ID = variables.text("XPVIZ_OIDC_CLIENT_ID").strip()
OIDC_CLIENT_SECRET = variables.text("XPVIZ_OIDC_CLIENT_SECRET").strip()
OIDC_SCOPES = variables.text("XPVIZ_OIDC_SCOPES").replace(",", " ").split()
OIDC_USERNAME_CLAIM = variables.text("XPVIZ_OIDC_USERNAME_CLAIM", "email")
OIDC_GROUPS_CLAIM = variables.text("XPVIZ_OIDC_GROUPS_CLAIM", "groups")
SESSION_COOKIE_AGE = round(variables.duration_setting("XPVIZ_SESSION_LIFETIME", 8 * 3600))
SESSION_REFRESH_SECONDS = variables.duration_setting("XPVIZ_SESSION_REFRESH", 60)

USER_PREFIX = variables.text("XPVIZ_USER_PREFIX")
GROUP_PREFIX = variables.text("XPVIZ_GROUP_PREFIX")
ADMIN_GROUPS = frozenset(variables.list_setting("XPVIZ_ADMIN_GROUPS"))
SHOW_WHOLE_TREES = variables.switch_setting("XPVIZ_SHOW_WHOLE_TREES")
# Open sockets are checked every five seconds, so a revocation reaches them within 30.
ACCESS_CACHE_SECONDS = variables.duration_setting("XPVIZ_ACCESS_CACHE", 25)
if ACCESS_CACHE_SECONDS > 30:
    raise UserError("XPVIZ_ACCESS_CACHE: access reviews can be cached for at most 30s")

# Over plain HTTP, an attacker on the network could replace the provider's keys.
_SAFE_ISSUER = r"(https://[\w.\[\]:-]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/[^?#\s]*)?"

# A watcher or a worker signs nobody in, so it does not need the login's secrets.
_serves_pages = ROLE in ("serve", "web")
if _serves_pages and AUTH == "proxy":
    if not TRUSTED_PROXIES:
        raise UserError(
            "XPVIZ_TRUSTED_PROXIES is not set. Proxy login needs the proxy's addresses, "
            "as in 127.0.0.1 or 10.0.4.0/24."
        )
    # A proxy that sets other headers would pass on a visitor's own X-Forwarded-Groups.
    if not _groups_header and not PROXY_USER_HEADER.lower().startswith("x-forwarded-"):
        raise UserError(
            "XPVIZ_PROXY_GROUPS_HEADER is not set. Set it to the groups header that the proxy "
            f"sends with {PROXY_USER_HEADER}, or to none."
        )
    if PROXY_LOGOUT_URL and not PROXY_LOGOUT_URL.startswith(("/", "http://", "https://")):
        raise UserError(f"XPVIZ_PROXY_LOGOUT_URL: {PROXY_LOGOUT_URL!r} is not a URL or a path")
if _serves_pages and AUTH == "oidc":
    if not OIDC_ISSUER:
        raise UserError("XPVIZ_OIDC_ISSUER is not set. OIDC login needs the provider's URL.")
    if not re.fullmatch(_SAFE_ISSUER, OIDC_ISSUER):
        raise UserError(f"XPVIZ_OIDC_ISSUER: {OIDC_ISSUER!r} is not an https URL")
    if not OIDC_CLIENT_ID:
        raise UserError("XPVIZ_OIDC_CLIENT_ID is not set. Register xpviz with the provider first.")
    if SESSION_COOKIE_AGE < 1:
        raise UserError("XPVIZ_SESSION_LIFETIME: a session must last a second or more")
