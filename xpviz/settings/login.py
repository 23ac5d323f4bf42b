"""How viewers prove who they are."""

from xpviz import config
from xpviz.errors import UserError

AUTH = config.choice_setting("XPVIZ_AUTH", ["none", "proxy", "oidc"])

TRUSTED_PROXIES = config.networks_setting("XPVIZ_TRUSTED_PROXIES")
if AUTH == "proxy" and not TRUSTED_PROXIES:
    raise UserError(
        "XPVIZ_TRUSTED_PROXIES is not set. Proxy login needs the proxy's addresses, "
        "as in 127.0.0.1 or 10.0.4.0/24."
    )
