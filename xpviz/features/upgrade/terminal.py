"""The text that `xpviz upgrade-check` prints."""

from collections.abc import Iterator

from rich.text import Text

from xpviz.core.objects.words import listed
from xpviz.features.upgrade.logic.report import Report, Verdict
from xpviz.render.printout import Output

INCOMPLETE = (
    "the check is incomplete, so it does not pass; --allow-incomplete checks only what was read"
)
_STYLES = {Verdict.BLOCKED: "bold red", Verdict.INCOMPLETE: "bold yellow", Verdict.READY: "green"}
_MAX_KINDS = 12


def upgrade_output(report: Report, format: str) -> Output:
    if format != "json":
        return upgrade_lines(report)
    from xpviz.features.upgrade.schemas import UpgradeCheck

    return UpgradeCheck.of_report(report).document()


def upgrade_lines(report: Report) -> Iterator[Text]:
    yield Text(report.summary, _STYLES[report.verdict])
    for check in report.checks:
        yield Text()
        if not check.blockers:
            unsure = ("?", "none in what was read", "yellow")
            mark, words, style = unsure if report.gaps else ("✓", "none", "green")
            yield Text(f"{mark} {check.title}: {words}", style)
            continue
        yield Text(f"✕ {check.title}: {len(check.blockers):,}", "bold red")
        for blocker in check.blockers:
            yield Text.assemble(
                "  ", (_one_line(str(blocker.id)), "bold"), "  ", _one_line(blocker.reason)
            )
            yield from (Text(f"    {_one_line(str(xr))}") for xr in blocker.xrs)
            if blocker.command:
                yield Text(f"    $ {_one_line(blocker.command)}", "dim")
        yield Text.assemble(("  Fix: ", "bold"), check.fix)
    yield from (Text(), Text("For information", "bold"))
    for legacy in report.legacy:
        advice = f" {legacy.note.advice}" if legacy.count else ""
        yield Text(f"  {legacy.note.title}: {legacy.count:,}.{advice}")
        yield from (Text(_one_line(f"  {n:>7,} {kind}")) for kind, n in legacy.kinds.items())
    if report.gaps:
        yield from (Text(), Text("Not checked", "bold yellow"))
    for gap in report.gaps:
        yield Text(f"  {_one_line(gap.message)}")
        if gap.kinds and gap.kinds[0] not in gap.message:
            yield Text(f"    {_one_line(listed(gap.kinds, _MAX_KINDS))}", "dim")


def _one_line(value: str) -> str:
    """A line break in a name must not look like a line of the report."""
    return value.replace("\n", "\\n")
