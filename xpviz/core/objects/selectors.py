"""Label selectors, in the syntax of `kubectl get -l`."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache

from xpviz.core.objects.caching import RECENT, regex
from xpviz.core.objects.words import shortened

Predicate = Callable[[str | None], bool]
"""Takes a label's value, or None if the object has no such label."""

_WORD = r"[^\s=!(),<>]"
# Commas separate requirements, except inside the brackets of a set.
_REQUIREMENTS = regex(r"(?:[^,(]|\([^)]*\)?)+")
_EXISTS = regex(rf"(!?)\s*({_WORD}+)")
_COMPARISON = regex(rf"({_WORD}+)\s*(==|!=|=|<|>)\s*({_WORD}*)")
_SET = regex(rf"({_WORD}+)\s+(in|notin)\s*\(([^()]*)\)")
_NAME = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_KEY = regex(rf"(?:(?=[^/]{{1,253}}/){_DNS_LABEL}(?:\.{_DNS_LABEL})*/)?{_NAME}")
_VALUE = regex(rf"(?:{_NAME})?")
_NUMBER = regex(r"[0-9]{1,63}")
_NAME_RULE = "up to 63 letters, digits, -, _ and ., with a letter or digit at each end"


class BadSelector(ValueError):
    """The message is shown to the user who wrote the selector."""


class Selector:
    """Results are cached, so a selector with thousands of requirements is still quick to match."""

    def __init__(self, text: str) -> None:
        tests: dict[str, list[Predicate]] = defaultdict(list)
        for requirement in filter(None, map(str.strip, _REQUIREMENTS.findall(text))):
            key, test = _parse(requirement)
            if not _KEY.fullmatch(key):
                rule = f"A key has {_NAME_RULE}, and may have a prefix such as example.org/."
                raise BadSelector(f"{_quoted(key)} is not a label's key. {rule}")
            tests[key].append(test)

        @lru_cache(maxsize=4 * RECENT)
        def accepts(key: str, value: str | None) -> bool:
            return all(test(value) for test in tests[key])

        self._keys, self._accepts = set(tests), accepts
        self._required = {key for key in tests if not accepts(key, None)}

    def matches(self, labels: Mapping[str, str]) -> bool:
        tested = self._keys.intersection(labels)
        return self._required <= tested and all(self._accepts(key, labels[key]) for key in tested)


def label_text(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(labels.items()))


def _parse(requirement: str) -> tuple[str, Predicate]:
    if found := _EXISTS.fullmatch(requirement):
        absent = bool(found[1])
        return found[2], lambda value: (value is None) == absent
    if found := _COMPARISON.fullmatch(requirement) or _SET.fullmatch(requirement):
        key, operator, operand = found.groups()
        build = _ordering if operator in ("<", ">") else _membership
        return key, build(operator, operand)
    raise BadSelector(
        f"{_quoted(requirement)} is not a label selector. "
        "Write a=b, a!=b, a in (b,c), a notin (b,c), a>1, a<1, a or !a, with commas between them."
    )


def _membership(operator: str, operand: str) -> Predicate:
    values = [value.strip() for value in operand.split(",")]
    for value in values:
        if not _VALUE.fullmatch(value):
            raise BadSelector(f"{_quoted(value)} is not a label's value. A value has {_NAME_RULE}.")
    members, wanted = set(values), operator not in ("!=", "notin")
    return lambda value: (value in members) == wanted


def _ordering(operator: str, operand: str) -> Predicate:
    if not _NUMBER.fullmatch(operand):
        raise BadSelector(f"{operator} needs a whole number after it, not {_quoted(operand)}.")
    limit = int(operand)

    def test(value: str | None) -> bool:
        if value is None or not _NUMBER.fullmatch(value):
            return False
        return int(value) < limit if operator == "<" else int(value) > limit

    return test


def _quoted(text: str) -> str:
    return repr(shortened(text, 80))
