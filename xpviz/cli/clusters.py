"""Selects clusters from the options and the configuration file."""

import os
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from xpviz.config import configuration
from xpviz.config.configuration import ListedCluster
from xpviz.core.tree.kubectl import cluster_flags
from xpviz.errors import UserError

if TYPE_CHECKING:
    from xpviz.sources.cluster.credentials import CredentialSource


Item = TypeVar("Item")


@dataclass(frozen=True)
class SelectedCluster:
    """A cluster to connect to."""

    name: str
    login: "CredentialSource"
    namespaces: tuple[str, ...]
    kubectl_context: str = ""

    def kubectl_flags(self, local: bool) -> str:
        """`local` means that the user runs kubectl on this machine, with the same kubeconfig."""
        paths, context = self.login.paths, self.login.context
        if self.kubectl_context or not paths:
            return cluster_flags(self.kubectl_context or self.name)
        if not local:
            # If each cluster has its own kubeconfig, every context may be called `default`.
            return cluster_flags(context if self.name == self.login.cluster_name else self.name)
        # kubectl's --kubeconfig takes only one file, and is not needed for the default file.
        path = Path(paths).expanduser().absolute()
        needs_flag = os.pathsep not in paths and path != Path.home() / ".kube" / "config"
        return cluster_flags(context, str(path) if needs_flag else "")


def is_cluster(options: Namespace) -> bool:
    given = {"--demo": options.demo, "-f": options.file, "--kubeconfig": options.kubeconfig}
    flags = [name for name, value in given.items() if value]
    if options.context and not options.kubeconfig:
        flags.append("--context")
    if len(flags) > 1:
        raise UserError(f"{flags[0]} and {flags[1]} are different sources; give one")
    return not options.demo and not options.file


def listed(options: Namespace) -> list[ListedCluster]:
    """The configured clusters, filtered by `--cluster`. Empty if `--context` is given."""
    clusters = () if options.context else configuration.current().clusters
    by_name = {cluster.name: cluster for cluster in clusters}
    return _filter_by_cluster_flag(by_name, options) if by_name else []


def select_clusters(options: Namespace) -> list[SelectedCluster]:
    """Reads the kubeconfigs, and makes no connection."""
    from xpviz.sources.cluster.credentials import find_credential_source

    if clusters := listed(options):
        return [
            SelectedCluster(
                c.name,
                _login_of(c, options),
                c.namespaces or tuple(options.namespace),
                c.kubectl_context,
            )
            for c in clusters
        ]
    logins = [
        find_credential_source(options.kubeconfig, name)
        for name in dict.fromkeys(options.context or [None])
    ]
    found = {
        login.cluster_name: SelectedCluster(login.cluster_name, login, tuple(options.namespace))
        for login in logins
    }
    if len(found) < len(logins):
        raise UserError("two of these contexts would have the same name in URLs; rename one")
    return _filter_by_cluster_flag(found, options)


def one_cluster(options: Namespace) -> SelectedCluster:
    if len(options.context) > 1:
        raise UserError(f"{options.command} reads one cluster; give --context once")
    cluster, *others = select_clusters(options)
    if others:
        names = ", ".join(each.name for each in (cluster, *others))
        raise UserError(f"{options.command} reads one cluster; give --cluster one of: {names}")
    return cluster


def _filter_by_cluster_flag(known: dict[str, Item], options: Namespace) -> list[Item]:
    for name in options.cluster:
        if name not in known:
            raise UserError(f"--cluster: {name!r} is not one of {', '.join(known)}")
    return [known[name] for name in dict.fromkeys(options.cluster or known)]


def _login_of(cluster: ListedCluster, options: Namespace) -> "CredentialSource":
    from xpviz.sources.cluster.credentials import CredentialSource, find_credential_source

    try:
        if not cluster.in_cluster:
            return find_credential_source(
                cluster.kubeconfig or options.kubeconfig, cluster.context or None
            )
    except UserError as error:
        raise UserError(f"cluster {cluster.name}: {error}") from error
    if not os.environ.get("KUBERNETES_SERVICE_HOST"):
        raise UserError(f"cluster {cluster.name}: inCluster works only in a Pod")
    return CredentialSource()
