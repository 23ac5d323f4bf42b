"""Why a watcher in this process cannot write, which is the one thing the database cannot hold."""

from django.db import Error as DatabaseError

_reasons: dict[str, str] = {}


def reason(cluster: str) -> str:
    return _reasons.get(cluster, "")


def note(cluster: str, error: Exception) -> bool:
    """True if this is news."""
    if isinstance(error, DatabaseError):
        # Later lines can quote a row.
        said = str(error).partition("\n")[0]
        why = f"the database cannot be written ({said}), so check its disk space"
    else:
        why = f"storing failed with {type(error).__name__}; the log has the details"
    known, _reasons[cluster] = reason(cluster), why
    return why != known


def clear(cluster: str) -> bool:
    """True if writes had been failing."""
    return _reasons.pop(cluster, None) is not None
