"""Plainer names for the periods in which a problem was absent before it returned."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("store", "0029_drop_resource_search")]

    operations = [
        migrations.RenameField("incidentmember", "lulls", "recoveries"),
        migrations.RenameField("alert", "longest_lull", "longest_recovery"),
    ]
