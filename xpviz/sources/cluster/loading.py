"""All use of the `kubernetes` library, which is slow to import: it loads credentials."""

import logging
import math
from typing import Any

import yaml
from kubernetes.client import Configuration
from kubernetes.config import ConfigException, load_incluster_config
from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

from xpviz.errors import UserError
from xpviz.sources.cluster.contexts import find_context


class _Loader(KubeConfigLoader):  # type: ignore[misc]
    """The library's loader logs a failed exec plugin and carries on as an anonymous user."""

    def _load_from_exec_plugin(self) -> Any:
        if "exec" not in self._user:
            return None
        complaints: list[str] = []

        def capture(record: logging.LogRecord) -> bool:
            complaints.append(record.getMessage())
            return False

        root = logging.getLogger()
        root.addFilter(capture)
        try:
            loaded = super()._load_from_exec_plugin()
        finally:
            root.removeFilter(capture)
        if not loaded:
            # On a terminal the plugin speaks for itself, and the library trips on the silence.
            said = " ".join(line for line in complaints if "'NoneType'" not in line)
            command = self._user["exec"].safe_get("command")
            raise ConfigException(f"the exec plugin {command} failed: {said or 'see above'}")
        return loaded


def load_configuration(paths: str, context: str) -> tuple[Any, float | None]:
    """The library's `Configuration`, and when it expires; None if it came from files."""
    configuration = Configuration()
    # The library would take a proxy from the environment and disregard NO_PROXY.
    configuration.proxy = None
    try:
        if not paths:
            load_incluster_config(configuration)
            return configuration, None
        name = find_context(paths, context).name
        loader = _Loader(KubeConfigMerger(paths).config, name, config_base_path=None)
        loader.load_and_set(configuration)
    except ConfigException as error:
        raise UserError(str(error)) from error
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise UserError(f"{paths}: this is not a kubeconfig") from error
    if expiry := getattr(loader, "expiry", None):
        return configuration, expiry.timestamp()
    return configuration, math.inf if loader._user and "exec" in loader._user else None
