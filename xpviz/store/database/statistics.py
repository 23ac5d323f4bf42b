"""The statistics by which PostgreSQL chooses an index."""

from django.apps import apps
from django.db import connection


def analyze() -> None:
    """Until autovacuum analyses a newly filled table, a lookup by key scans the cluster's rows."""
    if connection.vendor == "postgresql":
        tables = (model._meta.db_table for model in apps.get_app_config("store").get_models())
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
