from typing import Any

from django.db import migrations, models


def have_findings_written_again(apps: Any, editor: Any) -> None:
    """The watcher stores a tree, and so its findings' sources, when the digest differs."""
    findings = apps.get_model("store", "Finding").objects.values("root")
    apps.get_model("store", "CurrentTree").objects.filter(root__in=findings).update(digest="old")


class Migration(migrations.Migration):
    dependencies = [("store", "0002_alerts")]

    operations = [
        migrations.AddField("finding", "sources", models.TextField(db_default="")),
        migrations.RunPython(have_findings_written_again, migrations.RunPython.noop),
    ]
