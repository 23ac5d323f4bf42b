"""Django's settings, from `XPVIZ_*` variables. docs/configuration.md lists them."""

# ruff: noqa: F403
from xpviz.settings.access import *
from xpviz.settings.alerts import *
from xpviz.settings.backends import *
from xpviz.settings.logs import *
from xpviz.settings.metrics import *
from xpviz.settings.pages import *
from xpviz.settings.security import *
