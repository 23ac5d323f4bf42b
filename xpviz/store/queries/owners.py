"""A tree's owner: the value of a label on its root. `XPVIZ_OWNER_LABEL` says which label."""

from collections.abc import Mapping

from django.conf import settings

from xpviz.core.objects.fields import text
from xpviz.core.redaction.literals import MASK


def owner_in(labels: Mapping[str, object]) -> str:
    """Empty if the labels name no owner."""
    values = (text(labels.get(key)) for key in settings.OWNER_LABELS)
    return next((value for value in values if value and not MASK.search(value)), "")
