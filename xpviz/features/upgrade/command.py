"""`xpviz upgrade-check`."""

import sys
from argparse import Namespace
from collections import Counter

import orjson

from xpviz.cli.output import emit
from xpviz.cli.sources import open_source
from xpviz.core.graph.details import Composite
from xpviz.core.graph.queries import standing_queries
from xpviz.core.objects import names
from xpviz.core.objects.kinds import Role
from xpviz.errors import UserError
from xpviz.features.compositions.logic.definition import read_xrd
from xpviz.features.upgrade.logic.blockers import find_blockers
from xpviz.features.upgrade.logic.coverage import can_block, find_gaps, is_repository
from xpviz.features.upgrade.logic.report import (
    LEGACY,
    Legacy,
    Report,
    RevisionUse,
    Verdict,
    group_by_check,
    legacy_xr_kinds,
)
from xpviz.features.upgrade.terminal import INCOMPLETE, upgrade_output
from xpviz.sources.one_shot import OneShot


async def upgrade_check(options: Namespace) -> int:
    async with open_source(options) as source:
        report = await read_report(source)
    emit(upgrade_output(report, options.output))
    graph = source.cache.graph
    kinds = (id.group_kind for id in graph.records)
    tolerated = options.allow_incomplete or is_repository(graph.contents, kinds)
    if report.verdict is Verdict.INCOMPLETE and not tolerated:
        sys.stdout.flush()
        raise UserError(INCOMPLETE)
    return int(report.verdict is Verdict.BLOCKED)


async def read_report(source: OneShot) -> Report:
    graph = source.cache.graph
    others = (names.XRD, names.DEPLOYMENT)
    needed = [kind for kind in graph.kinds.values() if can_block(kind) or kind.id in others]
    await source.fetch(standing_queries(needed, source.namespaces))
    manifests = {id: stored for id, stored in source.cache.manifests.items() if stored}
    blockers = (
        blocker
        for id, stored in manifests.items()
        for blocker in find_blockers(id, graph.records[id].role, stored)
    )
    xrs = {
        id: record.detail
        for id, record in graph.records.items()
        if record.role is Role.XR and isinstance(record.detail, Composite)
    }
    uses = (
        RevisionUse(xr.revision, xr.composition, xr.update_policy, id) for id, xr in xrs.items()
    )
    xrds = (stored for id, stored in manifests.items() if id.group_kind == names.XRD)
    old_kinds = legacy_xr_kinds(
        map(read_xrd, map(orjson.loads, xrds)),
        (id.group_kind for id, xr in xrs.items() if not xr.modern),
    )
    legacy = []
    for role in LEGACY:
        ids = sorted(
            id
            for id, record in graph.records.items()
            if record.role is role and (role is Role.CLAIM or not id.namespace)
            if role is not Role.XR or id.group_kind in old_kinds
        )
        legacy.append(Legacy(role, Counter(id.group_kind for id in ids), ids))
    checks = group_by_check(blockers, uses, source.kubectl_flags)
    return Report(checks, legacy, find_gaps(graph, source.namespaces))
