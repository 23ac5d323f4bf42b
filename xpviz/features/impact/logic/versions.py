"""Version constraints, as Crossplane's Masterminds/semver library reads them."""

import re

_VERSION = (
    r"v?([\dxX*]{1,18})(?:\.([\dxX*]{1,18}))?(?:\.([\dxX*]{1,18}))?(?:-([\w.-]+))?(?:\+[\w.-]+)?"
)
_TERM = re.compile(rf"(!=|>=|=>|<=|=<|~>|[=<>~^])? ?{_VERSION}[ ,]*", re.ASCII)
_RANGE = re.compile(r"(?<!\S)(\S+) - (\S+)")

Key = tuple[tuple[int, ...], tuple[tuple[int, int, str], ...]]


def satisfies(version: str, constraints: str) -> bool | None:
    """None if either is not understood."""
    if constraints.startswith("sha256:") and version.startswith("sha256:"):
        return version == constraints
    found = re.fullmatch(_VERSION, version, re.ASCII)
    if not found or not all(part.isdecimal() for part in found.groups("0")[:3]):
        return None
    key = _key([int(part) for part in found.groups("0")[:3]], found[4])
    results = []
    for choice in _RANGE.sub(r">=\1 <=\2", " ".join(constraints.split())).split("||"):
        terms = list(_TERM.finditer(choice.strip()))
        if not terms or "".join(term[0] for term in terms) != choice.strip():
            return None
        # A pre-release counts only if the constraint names one.
        allowed = not found[4] or any(term[5] for term in terms)
        results.append(allowed and all(_satisfies_term(key, term) for term in terms))
    return any(results)


def _key(numbers: list[int], pre_release: str | None) -> Key:
    """Sorts by precedence. A release comes after its pre-releases."""
    words = pre_release.split(".") if pre_release else []
    parts = tuple((0, int(w[:18]), "") if w.isdecimal() else (1, 0, w) for w in words)
    return (*numbers, 0, 0, 0)[:3], parts or ((2, 0, ""),)


def _satisfies_term(key: Key, term: re.Match[str]) -> bool:
    operator, numbers = term[1] or "=", []
    for part in term.groups("*")[1:4]:
        if not part.isdecimal():
            break
        numbers.append(int(part))
    bound = _key(numbers, term[5])

    def same_prefix(count: int) -> bool:
        return list(key[0][:count]) == numbers[:count]

    equal = key == bound if len(numbers) == 3 else same_prefix(len(numbers))
    if operator in ("~", "~>"):
        return key >= bound and (numbers == [0, 0, 0] or same_prefix(min(len(numbers), 2)))
    if operator == "^":
        fixed = next((n + 1 for n, value in enumerate(numbers) if value), len(numbers))
        return key >= bound and same_prefix(fixed)
    if operator == "!=":
        return not equal
    if equal:
        return "=" in operator
    return key > bound if ">" in operator else "<" in operator and key < bound
