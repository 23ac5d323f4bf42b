from typing import Any

from django import template

from xpviz.features.incidents import deliveries
from xpviz.store.models import Cluster

register = template.Library()


@register.inclusion_tag("incidents/undelivered.html")
def undelivered_alerts(cluster: Cluster) -> dict[str, Any]:
    return {"cluster": cluster, "failed": deliveries.undelivered(cluster.name, cluster.now)}
