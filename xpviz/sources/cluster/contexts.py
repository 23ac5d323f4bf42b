"""Choosing a kubeconfig's context, which need not wait for the Kubernetes library to load."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from xpviz.errors import UserError


class Context(NamedTuple):
    name: str
    namespace: str


def kubeconfig_files(paths: str) -> list[Path]:
    """Those of a list such as `KUBECONFIG` that exist."""
    files = (Path(path).expanduser() for path in paths.split(os.pathsep) if path)
    return [file for file in files if file.is_file()]


def find_context(paths: str, name: str | None) -> Context:
    """The one with this name, or else the current one."""
    try:
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        configs = [yaml.load(file.read_text(), loader) for file in kubeconfig_files(paths)]
        return _chosen(configs, name)
    except (yaml.YAMLError, OSError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        # A YAML error quotes the line, which may hold a token.
        cause = f"line {mark.line + 1} is not valid YAML" if mark else error
        raise UserError(f"{paths}: {cause}") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise UserError(f"{paths}: this is not a kubeconfig") from error


def _chosen(configs: list[Any], name: str | None) -> Context:
    if not configs or None in configs:
        raise ValueError("it is empty" if configs else "no such kubeconfig file")
    name = name or next(filter(None, (config.get("current-context") for config in configs)), None)
    contexts = _by_name(configs, "contexts")
    if name not in contexts:
        problem = f"it has no context named {name}" if name else "it has no current context"
        raise ValueError(f"{problem}. Give --context one of: {', '.join(contexts) or '(none)'}")
    context = contexts[name]["context"]
    if str(cluster := context["cluster"]) not in _by_name(configs, "clusters"):
        raise ValueError(f"its context {name} names the cluster {cluster}, which it does not have")
    return Context(name, context.get("namespace") or "")


def _by_name(configs: list[Any], section: str) -> dict[str, Any]:
    """As in kubectl, the first file to give a name wins."""
    entries: dict[str, Any] = {}
    for config in configs:
        for entry in config.get(section) or ():
            entries.setdefault(str(entry["name"]), entry)
    return entries
