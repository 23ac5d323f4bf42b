"""Moves each part of a packed value to its own column."""

from typing import Any

from django.db import migrations
from django.db.models import Case, F, Q, TextField, Value, When
from django.db.models.functions import Concat, Left, Length, Replace, StrIndex, Substr


def split_digests(apps: Any, editor: Any) -> None:
    """A digest was "CONTENT-SHAPE". One of 0.2.0 has no shape."""
    trees = apps.get_model("store", "CurrentTree").objects.filter(digest__contains="-")
    dash = StrIndex("digest", Value("-"))
    trees.update(digest=Left("digest", dash - 1), shape=Substr("digest", dash + 1))


def split_configs(apps: Any, editor: Any) -> None:
    """A parent was "KIND/NAME", or "KIND/NAMESPACE/NAME" with the resource's own namespace."""
    rows = apps.get_model("store", "Resource").objects.filter(role="managed").exclude(parent="")
    # A very long value was truncated, so it may have no slash.
    slash = StrIndex(Concat("parent", Value("/"), output_field=TextField()), Value("/"))
    cluster_wide = Q(namespace="") | Q(parent__startswith="ClusterProviderConfig/")
    name_start = slash + 1 + Case(When(cluster_wide, then=0), default=Length("namespace") + 1)
    rows.update(
        parent_kind=Left("parent", slash - 1),
        parent_namespace=Case(
            When(cluster_wide, then=Value("")), default=F("namespace"), output_field=TextField()
        ),
        # An id escapes its slashes.
        parent=Replace(Substr("parent", name_start), Value("/"), Value("%2F")),
    )


def name_parent_kinds(apps: Any, editor: Any) -> None:
    rows = apps.get_model("store", "Resource").objects.filter(kind="CompositionRevision")
    rows.filter(parent_kind="").exclude(parent="").update(parent_kind="Composition")


def mark_expired_clusters(apps: Any, editor: Any) -> None:
    """Their `former_name` was a tilde, and the real one was only in `name`, as "NAME~SUFFIX"."""
    rows = apps.get_model("store", "Cluster").objects.filter(former_name="~")
    for name in list(rows.values_list("name", flat=True)):
        rows.filter(name=name).update(former_name=name.rpartition("~")[0], expired=True)


class Migration(migrations.Migration):
    dependencies = [("store", "0031_add_unpacked_columns")]

    operations = [
        migrations.RunPython(step)
        for step in (split_digests, split_configs, name_parent_kinds, mark_expired_clusters)
    ]
