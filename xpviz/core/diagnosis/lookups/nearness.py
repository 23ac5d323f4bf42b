"""How alike two names or two sets of labels are."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

ALIKE = 0.8
_SHORTEST_PART = 4


def likeness(one: str, other: str) -> float:
    """From 0 to 1. A typo of one letter, a prefix or a suffix gives at least `ALIKE`."""
    short, long = sorted((one.lower(), other.lower()), key=len)
    matcher = SequenceMatcher(None, short[:100], long[:100])
    ratio = matcher.ratio()
    unmatched = len(long) - sum(block.size for block in matcher.get_matching_blocks())
    # Long names often share their ending, which alone must not make them alike.
    typo = len(short) > 2 and unmatched <= (1 if len(long) < 8 else max(2, len(long) // 7))
    part = len(short) >= _SHORTEST_PART and (f"-{short}-" in f"-{long}-" or long.startswith(short))
    return max(ratio, ALIKE) if typo or part or short == long else ratio * ALIKE


def nearest(wanted: str, names: Iterable[str]) -> str:
    """The other name that is most like it, or an empty string if none is alike."""
    scored = [(likeness(wanted, name), name) for name in names if name != wanted]
    score, name = max(scored, default=(0, ""))
    return name if score >= ALIKE else ""


def label_misses(wanted: Mapping[str, str], labels: Mapping[str, str]) -> list[tuple[float, str]]:
    """For each label that does not match: how near it comes, and words for that."""
    misses = []
    for key, value in sorted(wanted.items()):
        if key in labels:
            if labels[key] != value:
                words = f"has {key}={labels[key]}, not {key}={value}"
                misses.append((max(likeness(value, labels[key]), 0.5), words))
            continue
        twins = [other for other in labels if labels[other] == value and other not in wanted]
        # A key often lacks only its prefix, or has another.
        ends = [other for other in twins if other.split("/")[-1] == key.split("/")[-1]]
        if other := min(ends, default="") or nearest(key, twins):
            misses.append((ALIKE, f"has {other}={value}, not {key}={value}"))
        else:
            misses.append((0, f"lacks the label {key}={value}"))
    return misses
