from collections.abc import Mapping
from typing import Any

from django.conf import settings

from xpviz.errors import ReviewFailed
from xpviz.web.login.caller import Caller
from xpviz.web.login.claims import Refused
from xpviz.web.login.identity import identify
from xpviz.web.login.viewer import Viewer
from xpviz.web.serving.outage import DATABASE_DOWN


def socket_viewer(scope: Mapping[str, Any]) -> Viewer | None:
    """Who holds this socket now; None if nobody is signed in, or login is off. Blocks."""
    if settings.AUTH == "none":
        return None
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    try:
        return identify(Caller.of_scope(scope), path)
    except (Refused, ReviewFailed, *DATABASE_DOWN):
        return None
