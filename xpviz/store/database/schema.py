"""Running migrations. Several processes may start at the same time."""

import pkgutil
from contextlib import AbstractContextManager
from pathlib import Path

from django.apps import apps
from django.db import connection

from xpviz.config import variables
from xpviz.store.database import space


def migrate() -> None:
    """Apply new migrations, and redact again the rows that were written under older rules."""
    from xpviz.store.database import redaction

    if _is_current() and not redaction.outdated():
        return
    with _migration_lock():
        if connection.vendor == "sqlite" and not connection.introspection.table_names():
            _create_tables()
            return
        from django.core.management import call_command

        call_command("migrate", verbosity=0, skip_checks=True)
        redaction.redact_again(list(filter(_is_unwatched, redaction.outdated())))


def _create_tables() -> None:
    """Create the tables from the models. The migrations would delay the first sync by a second."""
    from django.db.migrations.recorder import MigrationRecorder

    space.enable_incremental_vacuum()
    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        for app, name in _migrations():
            recorder.record_applied(app, name)


def _migration_lock() -> AbstractContextManager[object]:
    if connection.vendor == "sqlite":
        from filelock import FileLock

        return FileLock(variables.data_dir() / "migrate.lock")
    from xpviz.store.database import locks

    return locks.waiting_for("migrate")


def _is_unwatched(cluster: str) -> bool:
    """In a rolling upgrade the old watcher still runs, so the new one redacts the rows later."""
    if connection.vendor == "sqlite":
        return True
    from xpviz.store.database import locks

    with locks.trying(f"watch {cluster}") as free:
        return free


def _is_current() -> bool:
    """Compares file names, which is much faster than loading the migrations."""
    with connection.cursor() as cursor:
        if "django_migrations" not in connection.introspection.table_names(cursor):
            return False
        cursor.execute("SELECT app, name FROM django_migrations")
        return set(cursor.fetchall()).issuperset(_migrations())


def _migrations() -> list[tuple[str, str]]:
    return [
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
    ]
