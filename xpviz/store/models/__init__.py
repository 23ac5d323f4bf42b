"""The tables. Times are seconds since the epoch."""

from xpviz.store.models.alerts import Alert, AlertCheck, PastMessage, QueuedMessage
from xpviz.store.models.cluster import SILENT_SECONDS, Cluster
from xpviz.store.models.history import (
    Change,
    FirstReady,
    NodeVersion,
    PastManifest,
    UsualTime,
    Verdict,
    WatchPeriod,
)
from xpviz.store.models.incidents import Incident, IncidentAction, IncidentMember
from xpviz.store.models.index import ResourceIndex
from xpviz.store.models.objects import (
    Applied,
    DeliveryStatus,
    Discovery,
    Event,
    Mount,
    OperationRun,
    PolicyResult,
    ReferenceIndex,
    Resource,
)
from xpviz.store.models.report import ReadyHistogram, TreePeriod, Trend
from xpviz.store.models.rows import Row
from xpviz.store.models.trees import (
    CrossNamespaceMember,
    CurrentTree,
    Placement,
    ProblemOccurrence,
    ProblemSource,
    TreeDependency,
)

__all__ = [
    "SILENT_SECONDS",
    "Alert",
    "AlertCheck",
    "Applied",
    "Change",
    "Cluster",
    "CrossNamespaceMember",
    "CurrentTree",
    "DeliveryStatus",
    "Discovery",
    "Event",
    "FirstReady",
    "Incident",
    "IncidentAction",
    "IncidentMember",
    "Mount",
    "NodeVersion",
    "OperationRun",
    "PastManifest",
    "PastMessage",
    "Placement",
    "PolicyResult",
    "ProblemOccurrence",
    "ProblemSource",
    "QueuedMessage",
    "ReadyHistogram",
    "ReferenceIndex",
    "Resource",
    "ResourceIndex",
    "Row",
    "TreeDependency",
    "TreePeriod",
    "Trend",
    "UsualTime",
    "Verdict",
    "WatchPeriod",
]
