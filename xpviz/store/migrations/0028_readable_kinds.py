"""An incident's member notes the kinds that could be read, in place of those that could not."""

from typing import Any

from django.db import migrations


def fill(apps: Any, editor: Any) -> None:
    members, versions, clusters = (
        apps.get_model("store", name).objects
        for name in ("IncidentMember", "NodeVersion", "Cluster")
    )
    unreadable = dict(clusters.values_list("name", "unreadable"))
    for row in members.filter(ended=None):
        nodes = versions.filter(cluster=row.cluster, root=row.root, ended=None)
        kinds = {*nodes.values_list("kind", flat=True), *dict(row.sources), row.kind, "Event"}
        lost = {entry["kind"] for entry in unreadable.get(row.cluster, ())}
        row.readable = sorted(kinds if row.last_seen else kinds - lost)
        row.save(update_fields=["readable"])


class Migration(migrations.Migration):
    dependencies = [("store", "0027_past_messages")]

    operations = [
        migrations.RenameField("incidentmember", "unreadable", "readable"),
        migrations.RunPython(fill),
    ]
