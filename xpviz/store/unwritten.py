"""Why a cluster's watcher cannot write. It is kept in memory, because the database may be down."""

from django.db import DataError, IntegrityError, ProgrammingError
from django.db import Error as DatabaseError

from xpviz.store.database import damage

# PostgreSQL's error classes for a value over a limit, and for an error raised by a trigger.
_BAD_VALUE = ("54", "P0")

_reasons: dict[str, str] = {}


def reason(cluster: str) -> str:
    return damage.reason() or _reasons.get(cluster, "")


def is_outage(error: BaseException) -> bool:
    """Whether the database itself has failed, as opposed to refusing a value."""
    if not isinstance(error, DatabaseError):
        return False
    if damage.note(error):
        return True
    code = getattr(error.__cause__, "sqlstate", None) or ""
    if isinstance(error, ProgrammingError) and not code:
        # The driver could not convert a value.
        return False
    return not (isinstance(error, DataError | IntegrityError) or code.startswith(_BAD_VALUE))


def note(cluster: str, error: BaseException) -> bool:
    """Record the error, and return True if the reason has changed."""
    if not is_outage(error):
        name = type(error).__name__
        why = f"the watcher failed with {name} and is starting again; its log has the details"
    elif not (why := damage.reason()):
        # Keep only the first line, because the others can quote a row.
        message = str(error).partition("\n")[0]
        hint = ", so check its disk space" if "disk" in message or "space" in message else ""
        why = f"the database cannot be written ({message}){hint}"
    previous, _reasons[cluster] = _reasons.get(cluster), why
    return why != previous


def set_reason(cluster: str, why: str) -> None:
    """For the web process of `xpviz serve`, which learns the reason from the watcher process."""
    _reasons[cluster] = why


def clear(cluster: str) -> bool:
    """Forget the reason, and return True if there was one."""
    return bool(_reasons.pop(cluster, ""))
