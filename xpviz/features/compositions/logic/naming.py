"""How a command's arguments name a Composition or a revision."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from xpviz.errors import UserError
from xpviz.features.compositions.logic.revision import CompositionRevision
from xpviz.features.compositions.logic.rollbacks import find_rollbacks


def without_kind(given: str) -> str:
    """`kubectl get -o name` prints KIND/NAME."""
    if name := given.rpartition("/")[2]:
        return name
    raise UserError(f"{given!r} is not a name")


def by_number(revisions: Sequence[CompositionRevision]) -> dict[str, str]:
    """Revision names by number, including the numbers that they had before a rollback."""
    former = {str(n): name for name, was in find_rollbacks(revisions).items() for n in was}
    return former | {str(r.number): r.name for r in sorted(revisions, key=lambda r: r.live)}


def revision_name(
    composition: str, number: str, revisions: Sequence[CompositionRevision], program: str
) -> str:
    """The name of the revision that COMPOSITION@NUMBER means."""
    if number not in (found := by_number(revisions)):
        raise UserError(
            f"Composition {composition} has no revision {number}; "
            f"`{program} revisions {composition}` lists them"
        )
    return found[number]


def not_found(source: str, kind: str, name: str, known: Iterable[str]) -> UserError:
    if kind == "CompositionRevision" and name.isdecimal():
        return UserError(f"give a revision's name, or its number as COMPOSITION@{name}")
    hint = "".join(f". Did you mean {close}?" for close in get_close_matches(name, known, n=1))
    return UserError(f"{source} has no {kind} {name}{hint}")
