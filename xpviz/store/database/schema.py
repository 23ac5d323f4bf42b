"""Bringing the tables up to date, safely when several processes start at once."""

import pkgutil
from pathlib import Path

from django.apps import apps
from django.db import connection

from xpviz import config


def migrate() -> None:
    if _is_current():
        return
    from django.core.management import call_command
    from filelock import FileLock

    if connection.vendor == "sqlite":
        with FileLock(config.data_dir() / "migrate.lock"):
            call_command("migrate", verbosity=0, skip_checks=True)
    else:
        from xpviz.store.database import locks

        with locks.waiting_for("migrate"):
            call_command("migrate", verbosity=0, skip_checks=True)


def _is_current() -> bool:
    """By file names, which is far quicker than loading the migrations."""
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return False
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    return all(
        (app.label, module.name) in applied
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    )
