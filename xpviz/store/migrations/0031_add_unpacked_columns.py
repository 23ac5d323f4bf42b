"""Columns for values that were packed into other columns. The next migration fills them."""

from django.db import migrations, models


def add_column(model: str, name: str) -> migrations.SeparateDatabaseAndState:
    """On SQLite, `AddField` would copy the whole table for each column."""
    table = f"ALTER TABLE store_{model}"
    add = f"{table} ADD COLUMN {name} text DEFAULT '' NOT NULL"
    return migrations.SeparateDatabaseAndState(
        database_operations=[migrations.RunSQL(add, f"{table} DROP COLUMN {name}")],
        state_operations=[migrations.AddField(model, name, models.TextField(db_default=""))],
    )


class Migration(migrations.Migration):
    dependencies = [("store", "0030_rename_recoveries")]

    operations = [
        add_column("currenttree", "shape"),
        add_column("resource", "parent_kind"),
        add_column("resource", "parent_namespace"),
        migrations.AddField(
            "cluster", "expired", models.BooleanField(default=False, db_default=False)
        ),
    ]
