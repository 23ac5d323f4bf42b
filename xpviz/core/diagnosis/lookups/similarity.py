"""Measures how similar two names or two sets of labels are."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

SIMILAR = 0.8
_MIN_SUBSTRING = 4


def similarity(one: str, other: str) -> float:
    """From 0 to 1. A typo of one letter, a prefix or a suffix gives at least `SIMILAR`."""
    short, long = sorted((one.lower(), other.lower()), key=len)
    matcher = SequenceMatcher(None, short[:100], long[:100])
    ratio = matcher.ratio()
    unmatched = len(long) - sum(block.size for block in matcher.get_matching_blocks())
    # Long names often share a suffix, which is not enough to make them similar.
    typo = len(short) > 2 and unmatched <= (1 if len(long) < 8 else max(2, len(long) // 7))
    part = len(short) >= _MIN_SUBSTRING and (f"-{short}-" in f"-{long}-" or long.startswith(short))
    return max(ratio, SIMILAR) if typo or part or short == long else ratio * SIMILAR


def most_similar(wanted: str, names: Iterable[str]) -> str:
    """Return the most similar other name, or an empty string if none is similar."""
    scored = [(similarity(wanted, name), name) for name in names if name != wanted]
    score, name = max(scored, default=(0, ""))
    return name if score >= SIMILAR else ""


def label_mismatches(
    wanted: Mapping[str, str], labels: Mapping[str, str]
) -> list[tuple[float, str]]:
    """Return a similarity score and a description for each label that does not match."""
    mismatches = []
    for key, value in sorted(wanted.items()):
        if key in labels:
            if labels[key] != value:
                words = f"has {key}={labels[key]}, not {key}={value}"
                mismatches.append((max(similarity(value, labels[key]), 0.5), words))
            continue
        same_value = [other for other in labels if labels[other] == value and other not in wanted]
        # Often only the key's prefix is missing or different.
        same_suffix = [other for other in same_value if other.split("/")[-1] == key.split("/")[-1]]
        if other := min(same_suffix, default="") or most_similar(key, same_value):
            mismatches.append((SIMILAR, f"has {other}={value}, not {key}={value}"))
        else:
            mismatches.append((0, f"lacks the label {key}={value}"))
    return mismatches
