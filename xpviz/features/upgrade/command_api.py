"""`xpviz upgrade-check --server`."""

from typing import Literal

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from ninja import Router

from xpviz.features.trees.discovery import stored_header
from xpviz.features.upgrade.logic.coverage import is_repository
from xpviz.features.upgrade.logic.report import Verdict
from xpviz.features.upgrade.queries import upgrade_report
from xpviz.features.upgrade.terminal import INCOMPLETE, upgrade_output
from xpviz.store.permissions import is_limited
from xpviz.web.clusters import get_cluster
from xpviz.web.printed import TAGS, Printed

router = Router(tags=TAGS)


@router.get("/clusters/{cluster}/commands/upgrade-check", response=Printed)
def print_upgrade_check(
    request: HttpRequest,
    cluster: str,
    namespace: str = "",
    allow_incomplete: bool = False,
    output: Literal["text", "json"] = "text",
) -> Printed:
    """What `xpviz upgrade-check` prints."""
    row = get_cluster(cluster)
    if namespace:
        raise BadRequest("-n does not work with --server, which checks every namespace")
    report = upgrade_report(row, lambda role, count: slice(None if output == "json" else 0))
    header = None if is_limited() else stored_header(row)
    tolerated = allow_incomplete or (
        header and is_repository(header.contents, (kind.id for kind in header.kinds))
    )
    return Printed.of_output(
        upgrade_output(report, output),
        status=int(report.verdict is Verdict.BLOCKED),
        error=INCOMPLETE if report.verdict is Verdict.INCOMPLETE and not tolerated else "",
    )
