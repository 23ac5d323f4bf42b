"""Reading kubeconfig files, and merging them as kubectl does."""

import base64
import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from xpviz.core.objects.fields import Manifest
from xpviz.errors import UserError

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Entry(NamedTuple):
    """A cluster, a user or a context."""

    fields: Manifest
    folder: Path
    """The folder of its kubeconfig file. Relative paths start there."""

    def path(self, key: str) -> Path:
        """As in kubectl, `..` is resolved before any symbolic link."""
        return Path(os.path.normpath(self.folder / self.fields[key]))

    def content(self, key: str) -> bytes:
        """A certificate or a key: from `KEY-data`, or else from the file that `KEY` names."""
        if data := self.fields.get(f"{key}-data"):
            return base64.b64decode(data)
        return self.path(key).read_bytes() if self.fields.get(key) else b""


class Context(NamedTuple):
    name: str
    namespace: str
    cluster: Entry
    user: Entry


def read_context(paths: str, name: str | None) -> Context | None:
    """The named context, or else the current one. None if every file is absent or empty.

    `paths` is a list of files, written as in `KUBECONFIG`.
    """
    with _errors_of(paths):
        configs = _load(paths)
        return _select_context(configs, name) if configs else None


def context_names(paths: str) -> list[str]:
    with _errors_of(paths):
        return list(_merge(_load(paths), "context"))


def _load(paths: str) -> dict[Path, Any]:
    files = (Path(path).expanduser().absolute() for path in paths.split(os.pathsep) if path)
    parsed = {file: yaml.load(file.read_text(), _LOADER) for file in files if file.is_file()}
    return {file: config for file, config in parsed.items() if config is not None}


@contextmanager
def _errors_of(paths: str) -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, OSError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        # A YAML error quotes the line, which may hold a token.
        cause = f"line {mark.line + 1} is not valid YAML" if mark else error
        raise UserError(f"{paths}: {cause}") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise UserError(f"{paths}: this is not a kubeconfig") from error


def endpoint_of(paths: str, name: str) -> tuple[str, ...]:
    """Digests of a context's server and of its CA. Empty if it has no CA that can be read."""
    try:
        if not (context := read_context(paths, name)):
            return ()
        authority = b"".join(context.cluster.content("certificate-authority").split())
        server = context.cluster.fields["server"].rstrip("/").encode()
    except (UserError, OSError, ValueError, AttributeError, KeyError, TypeError):
        return ()
    parts = (server, authority) if authority else ()
    return tuple(hashlib.sha256(part).hexdigest() for part in parts)


def _select_context(configs: Mapping[Path, Any], name: str | None) -> Context:
    current = (config.get("current-context") for config in configs.values())
    name = name or next(filter(None, current), None)
    contexts, clusters, users = (_merge(configs, key) for key in ("context", "cluster", "user"))
    if name not in contexts:
        problem = f"it has no context named {name}" if name else "it has no current context"
        raise ValueError(f"{problem}. Give --context one of: {', '.join(contexts) or '(none)'}")
    context, folder = contexts[name]
    if (cluster := str(context["cluster"])) not in clusters:
        raise ValueError(f"its context {name} names the cluster {cluster}, which it does not have")
    user = users.get(str(context.get("user") or ""), Entry({}, folder))
    return Context(name, context.get("namespace") or "", clusters[cluster], user)


def _merge(configs: Mapping[Path, Any], key: str) -> dict[str, Entry]:
    """One section's entries by name. If several files have a name, the first file wins."""
    entries: dict[str, Entry] = {}
    for file, config in configs.items():
        for entry in config.get(f"{key}s") or ():
            entries.setdefault(str(entry["name"]), Entry(entry.get(key) or {}, file.parent))
    return entries
