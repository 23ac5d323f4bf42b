"""Logging."""

from xpviz import config, logs

LOGGING = logs.configuration(config.log_level())
