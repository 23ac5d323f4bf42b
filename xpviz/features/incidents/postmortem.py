"""An incident as Markdown, to start a post-mortem from."""

from collections.abc import Iterator

from xpviz.core.objects.words import counted, listed
from xpviz.features.incidents import timeline
from xpviz.features.incidents.actions import ActionType
from xpviz.features.incidents.queries import Account
from xpviz.features.incidents.wording import caveats, lasted, moment, size
from xpviz.render.markdown import escaped, fenced
from xpviz.store.permissions import is_limited
from xpviz.store.queries.incidents import Member

MOST_TREES = 200


def postmortem(account: Account, cluster: str, link: str) -> str:
    sections = {
        "Cause": _cause(account),
        "Changes": _change(account),
        "Timeline": _timeline(account),
        "Notes": _notes(account),
        "Reach": _reach(account),
        "Caveats": ["\n".join(f"- {escaped(caveat)}" for caveat in caveats(account))],
    }
    blocks = [f"# Post-mortem: {escaped(account.incident.title)}", _summary(account, cluster)]
    for heading, content in sections.items():
        if parts := list(filter(None, content)):
            blocks += [f"## {heading}", *parts]
    blocks.append(f"As of {moment(account.now)}: <{link}>")
    return "\n\n".join(blocks) + "\n"


def _summary(account: Account, cluster: str) -> str:
    incident = account.incident
    owners = [f"{owner} ({count:,})" for owner, count in account.owner_counts]
    ended = incident.ended and f"{'' if incident.ended_exact else 'by '}{moment(incident.ended)}"
    unended = "Not yet. The incident is still open"
    if account.may_have_ended:
        unended = "Not known. It was open when xpviz last saw it"
    facts = {
        "Cluster": cluster,
        "Began": f"{'' if incident.began_exact else 'by '}{moment(incident.began)}",
        "Ended": ended or unended,
        "Lasted": lasted(account) + " so far" * (not ended),
        "Peak reach": size(incident, incident.peak),
        "Owners": listed(owners, 20) or "None in the labels",
        "Earlier": account.earlier and f"The same problem began at {moment(account.earlier.began)}",
    }
    return "\n".join(f"- **{name}:** {escaped(value)}" for name, value in facts.items() if value)


def _cause(account: Account) -> Iterator[str]:
    if cause := account.cause:
        yield f"**{escaped(cause.statement)}.** ({cause.category}, {cause.confidence} confidence)"
        yield cause.evidence and fenced(cause.evidence, "text")
        yield account.advice and f"Advice: {escaped(account.advice)}"
        yield cause.advice and cause.caution and f"**Warning:** {escaped(cause.caution)}"


def _change(account: Account) -> Iterator[str]:
    if change := account.change:
        yield f"It began {change.gap} after {escaped(change.words)}."
        yield fenced("\n".join(diff), "diff") if (diff := change.entry.data.get("diff")) else ""
    if account.suggested_change:
        yield f"From the objects: {escaped(account.suggested_change)}"
    elif not change:
        yield f"None that {'you may see' if is_limited() else 'xpviz saw'}."
    if remedy := account.remedy:
        yield f"It ended {remedy.gap} after {escaped(remedy.words)}."
    if change or remedy:
        yield "This is the order of events, not proof of a cause."


def _timeline(account: Account) -> Iterator[str]:
    lines = []
    for step in timeline.steps(account):
        text = step.text + (f" until {moment(step.until)}" if step.until else "")
        is_note = step.action and step.action.type is ActionType.NOTE
        text += f". {step.detail}" if step.detail and not is_note else ""
        lines.append(f"- {moment(step.at)}: {escaped(text)}")
    yield "\n".join(lines)


def _notes(account: Account) -> Iterator[str]:
    for action in account.actions:
        if action.type is ActionType.NOTE and action.text:
            yield f"From {escaped(action.who)}, at {moment(action.at)}:"
            yield fenced(action.text, "text")


def _reach(account: Account) -> Iterator[str]:
    members = account.incident.members
    rows = (
        (each.root, account.owners.get(each.root, ""), moment(each.began), _end(each, account))
        for each in members[:MOST_TREES]
    )
    lines = (f"| {' | '.join(map(escaped, row))} |" for row in rows)
    yield "\n".join(("| Resource | Owner | Began | Ended |", "|---|---|---|---|", *lines))
    if rest := len(members[MOST_TREES:]):
        yield f"{counted(rest, 'more tree')} had it later. The page and the API list them all."


def _end(member: Member, account: Account) -> str:
    returns = f", after it returned {counted(member.returns, 'time')}" * bool(member.returns)
    if member.ended is None:
        unended = "Not yet" if account.is_watched else "Not known"
        return f"Not read since {moment(member.last_seen)}" if member.last_seen else unended
    how = "Deleted " if member.deleted else ""
    return f"{how}{'by ' * bool(member.last_seen)}{moment(member.ended)}{returns}"
