"""An incident as Markdown, to start a post-mortem from."""

from collections.abc import Iterator

from xpviz.core.objects.words import counted, listed
from xpviz.features.incidents import timeline
from xpviz.features.incidents.actions import ActionType
from xpviz.features.incidents.queries import IncidentDetails
from xpviz.features.incidents.wording import caveats, describe_duration, describe_size, moment
from xpviz.render.markdown import escaped, fenced
from xpviz.store.permissions import is_limited
from xpviz.store.queries.incidents import Member

MAX_TREES = 200


def postmortem(details: IncidentDetails, cluster: str, link: str) -> str:
    sections = {
        "Cause": _cause(details),
        "Changes": _change(details),
        "Timeline": _timeline(details),
        "Notes": _notes(details),
        "Reach": _reach(details),
        "Caveats": ["\n".join(f"- {escaped(caveat)}" for caveat in caveats(details))],
    }
    blocks = [f"# Post-mortem: {escaped(details.incident.title)}", _summary(details, cluster)]
    for heading, content in sections.items():
        if parts := list(filter(None, content)):
            blocks += [f"## {heading}", *parts]
    blocks.append(f"As of {moment(details.now)}: <{link}>")
    return "\n\n".join(blocks) + "\n"


def _summary(details: IncidentDetails, cluster: str) -> str:
    incident = details.incident
    owners = [f"{owner} ({count:,})" for owner, count in details.owner_counts]
    ended = incident.ended and f"{'' if incident.ended_exact else 'by '}{moment(incident.ended)}"
    if_open = "Not yet. The incident is still open"
    if details.may_have_ended:
        if_open = "Not known. It was open when xpviz last saw it"
    facts = {
        "Cluster": cluster,
        "Began": f"{'' if incident.began_exact else 'by '}{moment(incident.began)}",
        "Ended": ended or if_open,
        "Lasted": describe_duration(details) + " so far" * (not ended),
        "Peak reach": describe_size(incident, incident.peak),
        "Owners": listed(owners, 20) or "None in the labels",
        "Earlier": details.earlier and f"The same problem began at {moment(details.earlier.began)}",
    }
    return "\n".join(f"- **{name}:** {escaped(value)}" for name, value in facts.items() if value)


def _cause(details: IncidentDetails) -> Iterator[str]:
    if cause := details.cause:
        yield f"**{escaped(cause.statement)}.** ({cause.category}, {cause.confidence} confidence)"
        yield cause.evidence and fenced(cause.evidence, "text")
        yield details.advice and f"Advice: {escaped(details.advice)}"
        yield cause.advice and cause.caution and f"**Warning:** {escaped(cause.caution)}"


def _change(details: IncidentDetails) -> Iterator[str]:
    if change := details.change:
        yield f"It began {change.delay} after {escaped(change.words)}."
        yield fenced("\n".join(diff), "diff") if (diff := change.entry.data.diff) else ""
    if details.suggested_change:
        yield f"From the objects: {escaped(details.suggested_change)}"
    elif not change:
        yield f"None that {'you may see' if is_limited() else 'xpviz saw'}."
    if remedy := details.remedy:
        yield f"It ended {remedy.delay} after {escaped(remedy.words)}."
    if change or remedy:
        yield "This is the order of events, not proof of a cause."


def _timeline(details: IncidentDetails) -> Iterator[str]:
    lines = []
    for step in timeline.steps(details):
        text = step.text + (f" until {moment(step.until)}" if step.until else "")
        is_note = step.action and step.action.type is ActionType.NOTE
        text += f". {step.detail}" if step.detail and not is_note else ""
        lines.append(f"- {moment(step.at)}: {escaped(text)}")
    yield "\n".join(lines)


def _notes(details: IncidentDetails) -> Iterator[str]:
    for action in details.actions:
        if action.type is ActionType.NOTE and action.text:
            yield f"From {escaped(action.who)}, at {moment(action.at)}:"
            yield fenced(action.text, "text")


def _reach(details: IncidentDetails) -> Iterator[str]:
    members = details.incident.members
    rows = (
        (each.root, details.owners.get(each.root, ""), moment(each.began), _end(each, details))
        for each in members[:MAX_TREES]
    )
    lines = (f"| {' | '.join(map(escaped, row))} |" for row in rows)
    yield "\n".join(("| Resource | Owner | Began | Ended |", "|---|---|---|---|", *lines))
    if rest := len(members[MAX_TREES:]):
        yield f"{counted(rest, 'more tree')} had the problem later. See the page or the API."


def _end(member: Member, details: IncidentDetails) -> str:
    returns = f", after it returned {counted(member.returns, 'time')}" * bool(member.returns)
    if member.ended is None:
        if_open = "Not yet" if details.is_watched else "Not known"
        return f"Not read since {moment(member.last_seen)}" if member.last_seen else if_open
    how = "Deleted " if member.deleted else ""
    return f"{how}{'by ' * bool(member.last_seen)}{moment(member.ended)}{returns}"
