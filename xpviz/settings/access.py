"""How a viewer's name and groups become rights in a cluster."""

import os

from xpviz import config

USER_PREFIX = os.environ.get("XPVIZ_USER_PREFIX", "")
GROUP_PREFIX = os.environ.get("XPVIZ_GROUP_PREFIX", "")
ADMIN_GROUPS = frozenset(config.list_setting("XPVIZ_ADMIN_GROUPS"))
SHOW_WHOLE_TREES = config.switch_setting("XPVIZ_SHOW_WHOLE_TREES")
ACCESS_CACHE_SECONDS = min(config.duration_setting("XPVIZ_ACCESS_CACHE", 30), 30)
