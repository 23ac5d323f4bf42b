"""What an error can mean, whichever vendor reports it."""

from enum import Enum, auto


class Meaning(Enum):
    UNAUTHENTICATED = auto()
    DENIED = auto()
    THROTTLED = auto()
    QUOTA = auto()
    CAPACITY = auto()
    DISABLED = auto()
    """An API, a feature or billing is not enabled for the account."""
    POLICY = auto()
    EXISTS = auto()
    NAME_TAKEN = auto()
    """The name belongs to another account, so the resource cannot be imported."""
    NAME_HELD = auto()
    """A deleted resource keeps the name for a time."""
    OVERLAP = auto()
    NOT_FOUND = auto()
    IMMUTABLE = auto()
    IN_USE = auto()
    BUSY = auto()
    LOCKED = auto()
    """An unfinished run holds Terraform's state or a Helm release."""
    INVALID = auto()
    UNREACHABLE = auto()
    CERTIFICATE = auto()
    TIMEOUT = auto()
    SERVER = auto()
    PROVIDER_BUG = auto()
    UNKNOWN = auto()


BROAD = frozenset(
    (
        Meaning.INVALID,
        Meaning.BUSY,
        Meaning.IN_USE,
        Meaning.SERVER,
        Meaning.TIMEOUT,
        Meaning.UNKNOWN,
    )
)
"""Vendors use these codes for many faults, so the sentence may be more specific."""

ACCESS_FAULTS = frozenset((Meaning.UNAUTHENTICATED, Meaning.DENIED))
CALLER_FAULTS = ACCESS_FAULTS | {Meaning.THROTTLED}
"""These are faults of the provider's identity, and not of one resource."""
