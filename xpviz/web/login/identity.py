"""The one place that decides who a request or a socket is from."""

from django.conf import settings

from xpviz.web.login.caller import Caller
from xpviz.web.login.proxy import proxied_viewer
from xpviz.web.login.sessions import session_viewer
from xpviz.web.login.tokens import token_viewer
from xpviz.web.login.viewer import Viewer


def identify(caller: Caller, path: str) -> Viewer | None:
    """None if nothing was offered. Blocks, and raises Refused or ReviewFailed."""
    # The token comes last: a proxy may pass on its own provider's, which is not for the cluster.
    signed_in = proxied_viewer if settings.AUTH == "proxy" else session_viewer
    return signed_in(caller) or token_viewer(caller, path)
