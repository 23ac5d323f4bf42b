"""Alerts name their incident and their reach, and a message leaves a record."""

from typing import Any

from django.db import migrations, models


def fill(apps: Any, editor: Any) -> None:
    alerts, queued, incidents = (
        apps.get_model("store", name).objects for name in ("Alert", "QueuedMessage", "Incident")
    )

    def incident_of(cluster: str, problem: str) -> str:
        found = incidents.filter(cluster=cluster, problem=problem, ended=None).first()
        return found.uid if found else ""

    for alert in alerts.all():
        alert.incident = incident_of(alert.cluster, alert.problem)
        alert.reach = max(len(alert.roots), 1)
        alert.save()
    for row in queued.all():
        row.incident = incident_of(row.cluster, row.topic)
        row.message["key"] = row.message.pop("incident")
        row.save()


class Migration(migrations.Migration):
    dependencies = [("store", "0026_discovery")]

    operations = [
        migrations.RenameField("alert", "incident", "key"),
        migrations.AddField("alert", "incident", models.TextField(db_default="")),
        migrations.AddField("alert", "reach", models.IntegerField(db_default=1)),
        migrations.AddField("alert", "told", models.FloatField(null=True)),
        migrations.AddField("queuedmessage", "incident", models.TextField(db_default="")),
        migrations.CreateModel(
            name="PastMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cluster", models.TextField()),
                ("destination", models.TextField()),
                ("route", models.TextField()),
                ("incident", models.TextField()),
                ("title", models.TextField()),
                ("queued", models.FloatField()),
                ("finished", models.FloatField()),
                ("error", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["incident"], name="message_of_incident"),
                    models.Index(fields=["cluster", "error"], name="message_by_error"),
                ],
            },
        ),
        migrations.RunPython(fill),
    ]
