"""The contents of the configuration file. Each process sets it once, when it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xpviz.config.alerting import Alerting
from xpviz.core.health import custom
from xpviz.core.objects.ids import GroupKind
from xpviz.core.tree import delivery
from xpviz.core.tree.delivery import ArgoCd
from xpviz.core.tree.links import LinkRule, UrlTemplate


@dataclass(frozen=True)
class ListedCluster:
    name: str
    context: str
    kubeconfig: str
    namespaces: tuple[str, ...]
    in_cluster: bool
    kubectl_context: str
    """The name that users give this cluster's context in their own kubeconfigs."""


@dataclass(frozen=True)
class Configuration:
    argocd: ArgoCd = field(default_factory=ArgoCd)
    flux: Mapping[GroupKind, UrlTemplate] = field(default_factory=dict)
    links: tuple[LinkRule, ...] = ()
    health: Mapping[GroupKind, tuple[custom.Case, ...]] = field(default_factory=dict)
    clusters: tuple[ListedCluster, ...] = ()
    alerts: Alerting = field(default_factory=Alerting)


_current = Configuration()


def current() -> Configuration:
    return _current


def use(chosen: Configuration) -> None:
    global _current
    _current = chosen
    # `core` must not import `config`, so its settings are assigned here.
    custom.rules = chosen.health
    delivery.settings = delivery.Settings(chosen.argocd, chosen.flux)
