"""Reading a query. Every term of a query must hold."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import translate
from functools import cached_property
from typing import Any

from xpviz.core.health import TREE_HEALTHS, Health
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.selectors import BadSelector, Selector
from xpviz.features.resources.logic import columns
from xpviz.features.resources.logic.columns import BadColumn, Column
from xpviz.features.resources.logic.values import Cell, amount, measure_of, order_key

LONGEST, MOST_TERMS = 4000, 30
QUALIFIERS = columns.BUILT_IN | {
    "is": "root, paused, drifted and more",
    "label": "A selector, as in kubectl",
    "member": "Its tree has a member with this word",
}
MARKS = {
    "paused": "paused",
    "drifted": "differs",
    "observe-only": "observe-only",
    "orphan-on-delete": "orphan-on-delete",
}
CHOICES = {
    "is": ("root", *MARKS, *(role.value for role in Role if role is not Role.RESOURCE)),
    "health": ("problems", *(health.value for health in Health)),
    "tree": ("problems", "warnings", *(health.value for health in TREE_HEALTHS)),
}
_SCHEMES = ("arn", "urn", "crn", "acs", "do", "http", "https")
_OTHER_NAMES = {"ns": "namespace"}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_QUOTED = r'"(?>(?:[^"\\]|\\.)*)"'
# A space ends a term, except in quotes, in a field's brackets and in a selector's set.
TOKEN = re.compile(
    rf"[-!]?(?i:label):(?>(?:[^\s\"(]++(?:\s++(?:not)?in\s*+(?=\())?|\([^()]*+\)|{_QUOTED}|\S)*)"
    rf"|(?:[-!]?{columns.PATH})?(?>(?:{_QUOTED}|\S)*)"
)
COMPARISON = re.compile(rf"({columns.PATH})(==|!=|<=|>=|=~|=>|=<|<>|=|<|>)(.*)")
QUALIFIED = re.compile(r"([A-Za-z][A-Za-z-]*):(.*)")
_VALUE = re.compile(rf"({_QUOTED}|'[^']*')(?=,|$)|[^,]*")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
# What follows the colon in an ARN, a URL, host:port, an image's tag or an IAM action.
_PASTED = re.compile(r"$|[\d/*]|.*[:/]|[A-Z][a-z]+[A-Z]")
_DATE = re.compile(r"\d{4}(?:-\d\d?(?:-\d\d?(?:t\d.*)?)?)?")
_PERIOD = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:|$)")
_WHOLE = re.compile(r"(-?\d+)(?:\.0)?")
_HOST = re.compile(
    r"(?:s3a?://|gs://|arn:[\w-]+:s3:::)([\w.-]+)(?:/.*)?"
    r"|(?:[\w+:]+://(?:[^/]*@)?)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:[/?].*)?"
)


class Mistake(ValueError):
    """`start` and `end` are the place in the query."""

    def __init__(self, reason: str, query: str, start: int, end: int) -> None:
        self.reason, self.start, self.end = reason, start, end
        self.before, self.wrong, self.after = query[:start], query[start:end], query[end:]
        super().__init__(f"The query has a mistake at character {start + 1}: {reason}")

    @property
    def pointed(self) -> str:
        """The message, and the query with marks under the mistake."""
        before, wrong = self.before[-60:], self.wrong[:80]
        line = "".join(c if c.isprintable() else " " for c in before + wrong + self.after[:20])
        return f"{self}\n  {line}\n  {' ' * len(before)}{'^' * len(wrong)}"


@dataclass(frozen=True)
class Pattern:
    text: str
    """In lower case."""
    wild: bool
    """Each `*` stands for any text."""

    @property
    def piece(self) -> str:
        """Text that every value that matches contains."""
        if self.wild:
            return max(self.text.split("*"), key=len)
        return "" if _has_unit(self.text) else min(self._spellings, key=len)

    def matches(self, value: str) -> bool:
        if self.wild:
            return self._expression.match(value) is not None
        if self._is_period:
            return self.as_precise(value) == self.text
        return value in self._spellings or (
            _has_unit(self.text) and amount(value) == amount(self.text)
        )

    def as_precise(self, value: str) -> str:
        """When it is compared with a day or a month, a time is cut to its day or month."""
        return value[: len(self.text)] if self._is_period and _MOMENT.match(value) else value

    @cached_property
    def _is_period(self) -> bool:
        return _PERIOD.fullmatch(self.text) is not None

    @cached_property
    def _spellings(self) -> tuple[str, ...]:
        """The API server stores a manifest's 2.0 as 2, and a file keeps it."""
        whole = _WHOLE.fullmatch(self.text)
        return (whole[1], f"{whole[1]}.0") if whole else (self.text,)

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        return re.compile(translate(re.sub(r"[?[]", r"[\g<0>]", self.text)))


def _has_unit(text: str) -> bool:
    return text.endswith("i") and amount(text) is not None


@dataclass(frozen=True)
class Test:
    """A qualifier such as `kind:Instance`, or a comparison such as `region=us-east-1`."""

    column: Column
    operator: str
    patterns: tuple[Pattern, ...]
    negated: bool

    def holds(self, cell: Cell) -> bool:
        values = [value.casefold() for value in cell.values + cell.others]
        if self.operator in _ORDERINGS:
            found = any(self._in_order(value, cell.decimal) for value in values)
        else:
            found = any(pattern.matches(value) for pattern in self.patterns for value in values)
            if self.operator == "!=":
                found = bool(values) and not found
        return found != self.negated

    @property
    def is_presence(self) -> bool:
        """As `tags=*`, which also holds for a field that has other fields in it."""
        anything = Pattern("*", wild=True) in self.patterns
        return anything and self.operator == "=" and not self.column.built_in

    @property
    def pieces(self) -> list[str]:
        """One of these is in each object that matches. Empty if that cannot be said."""
        pieces = [pattern.piece for pattern in self.patterns]
        return pieces if self.operator == "=" and not self.negated and all(pieces) else []

    @property
    def is_ordering(self) -> bool:
        return self.operator in _ORDERINGS

    def can_order(self, cell: Cell) -> bool:
        """False if the limit is a number and every value is a word, or the reverse."""
        keys = (self._keys(value.casefold(), cell.decimal) for value in cell.values + cell.others)
        return any(own[0] == other[0] for own, other in keys)

    def _in_order(self, value: str, decimal: bool) -> bool:
        own, other = self._keys(value, decimal)
        return own[0] == other[0] and _ORDERINGS[self.operator](own, other)

    def _keys(self, value: str, decimal: bool) -> tuple[tuple[int, Any], tuple[int, Any]]:
        limit = self.patterns[0]
        measure = measure_of(self.column.key, value, limit.text, decimal=decimal)
        return order_key(limit.as_precise(value), measure), order_key(limit.text, measure)


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case."""
    negated: bool = False
    everywhere: bool = False
    """It is looked for in all values, and not only in names and errors."""
    in_events: bool = False
    """It is also looked for in Warning events."""

    @classmethod
    def of(cls, typed: str, negated: bool = False, quoted: bool = False) -> "Word":
        # Pasted text often brings the punctuation around it.
        text = typed if quoted else typed.strip("\"'`,;()<>").rstrip(".:/") or typed
        like_an_id = len(text) > 5 and re.search(r"[0-9:./@_]|^[A-Z]+$", text)
        like_a_code = re.fullmatch(r"[A-Z][A-Za-z0-9]+[._A-Z][\w.]+", text[:100])
        return cls(
            text.casefold(), negated, quoted or bool(like_an_id), quoted or bool(like_a_code)
        )

    @property
    def parts(self) -> list[str]:
        """A slash separates names, so `team-a/db` is a namespace and a name."""
        return list(filter(None, self.text.split("/")))[:10] or [self.text]

    @property
    def host(self) -> str:
        """The host or the bucket in an address, which a provider often reports by itself."""
        found = _HOST.fullmatch(self.text)
        return found[1] or found[2] if found and ":" in self.text else ""


@dataclass
class Query:
    text: str = ""
    words: list[Word] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    selectors: list[tuple[Selector, bool]] = field(default_factory=list)
    """Each with whether it is negated."""
    members: list[Word] = field(default_factory=list)

    @classmethod
    def of_words(cls, text: str) -> "Query":
        """For a search, in which no character has a meaning."""
        typed = _CONTROL.sub("\ufffd", text[:LONGEST]).split()[:MOST_TERMS]
        return cls(text, [Word.of(each) for each in typed])

    @property
    def fields(self) -> list[Column]:
        tested = {test.column.name: test.column for test in self.tests}
        # As a column, `name` is the object's name and not the field.
        return [
            replace(each, name=columns.as_written(name))
            if name.lower() in columns.BUILT_IN
            else each
            for name, each in tested.items()
            if not each.built_in
        ]


NOTHING = Query(tests=[Test(Column("kind", "kind"), "=", (), negated=False)])
"""What a search for no words finds."""


def parse(text: str) -> Query:
    if len(text) > LONGEST:
        raise Mistake(f"A query has at most {LONGEST:,} characters.", text, LONGEST, len(text))
    if control := _CONTROL.search(text):
        raise Mistake("A query cannot have a control character.", text, *control.span())
    query = Query(text)
    for count, token in enumerate(tokens(text)):
        following = next(tokens(text[token.end() :]), [""])[0]
        try:
            if count == MOST_TERMS:
                raise _Wrong(f"A query has at most {MOST_TERMS} terms.")
            _add(query, _as_operator(token[0], following))
        except (_Wrong, BadColumn, BadSelector) as error:
            raise Mistake(str(error), text, *token.span()) from None
    return query


def tokens(text: str) -> Iterator[re.Match[str]]:
    return (token for token in TOKEN.finditer(text) if token[0])


def quoted(value: str) -> str:
    """A value as a query writes it, so that it means only itself."""
    if re.fullmatch(r"[^\s\"',*=<>~][^\s\",*]*", value):
        return value
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", value))


def as_words(text: str) -> str:
    """A query that searches for each word of any text."""
    words = (
        word.text.replace("\\", "\\\\").replace('"', '\\"') for word in Query.of_words(text).words
    )
    return " ".join(f'"{word}"' for word in words)


def term_for(column: Column, value: str | None) -> str:
    """The term for objects that have this value in a column. None is for those that have none."""
    if column.built_in == "label":
        return f"label:!{column.key}" if value is None else f"label:{column.key}={value}"
    start = f"{column.built_in}:" if column.built_in else f"{column.name}="
    if value is None:
        return f"-{start}{','.join(CHOICES.get(column.built_in, '*'))}"
    return start + quoted(value)


def nearest(wanted: str, names: Iterable[str], most: int = 3) -> list[str]:
    """Names that differ by a typo, or that end in the wanted name."""
    wanted, known = wanted.casefold(), {name.casefold(): name for name in names}
    inside = sorted((name for name in known if len(wanted) > 2 and wanted in name), key=len)
    near = dict.fromkeys([*get_close_matches(wanted, known, most, 0.75), *inside])
    return [known[name] for name in near][:most]


class _Wrong(ValueError):
    pass


def _as_operator(token: str, following: str) -> str:
    """Before a test, these words are not part of a pasted error."""
    if token.lower() in ("in", "notin") and following.startswith("("):
        raise _Wrong("For one of several values write commas, as in region=a,b.")
    is_operator = token.lower() in ("and", "or", "not") and _is_test(following.lstrip("-!("))
    return "AND" if token in ("&", "&&") else token.upper() if is_operator else token


def _is_test(term: str) -> bool:
    name, colon, _ = term.lower().partition(":")
    return bool(COMPARISON.fullmatch(term) or (colon and name in QUALIFIERS | _OTHER_NAMES))


def _add(query: Query, token: str) -> None:
    negated = len(token) > 1 and token[0] in "-!" and token[1] != "="
    term = token[negated:]
    if re.sub(_QUOTED, "", term).count('"'):
        raise _Wrong("This quote is not closed.")
    if term in ("OR", "NOT", "|", "||"):
        raise _Wrong("For either value write a comma, as in region=a,b. For not, write - first.")
    if re.match(r"!?=|[<>](=|$|\d)", term):
        raise _Wrong("A comparison has a field on its left and no spaces, as in region=us-east-1.")
    if term.startswith("(") and _is_test(term.lstrip("(-!")):
        raise _Wrong("A query has no brackets around terms. Every term must hold.")
    if found := QUALIFIED.fullmatch(term):
        name = _OTHER_NAMES.get(found[1].lower(), found[1].lower())
        if name in QUALIFIERS:
            return _add_qualifier(query, name, found[2], negated)
        _refuse_unless_pasted(*found.groups())
    if found := COMPARISON.fullmatch(term):
        query.tests.append(_comparison(found[1], found[2], found[3], negated))
    elif re.fullmatch(_QUOTED, term):
        query.words += [Word.of(_unquoted(term), negated, quoted=True)] if term != '""' else []
    elif re.fullmatch(r"[\w.-]+(?:\*[\w.-]+)+", term.strip("*")):
        _add_qualifier(query, "name", f"*{term}*", negated)
    elif term != "AND" and (bare := term.strip("*")):
        query.words.append(Word.of(bare, negated))
    return None


def _refuse_unless_pasted(name: str, value: str) -> None:
    if name.lower() in _SCHEMES:
        return
    close = get_close_matches(name.lower(), QUALIFIERS, 1, 0.75) if value else []
    if close and not re.match(r"/|.*:", value):
        raise _Wrong(f'"{name}:" is not known. Did you mean "{close[0]}:"?')
    if not _PASTED.match(value):
        raise _Wrong(
            f'"{name}:" is not known. To compare a field write {name}={value}. '
            "To search for this text, put it in quotes."
        )


def _add_qualifier(query: Query, name: str, value: str, negated: bool) -> None:
    if not value:
        raise _Wrong(f"{name}: needs a value after it, with no space.")
    if name == "label":
        query.selectors.append((Selector(_unquoted(value)), negated))
    elif name == "member":
        first, *others = _patterns(value)
        if others or (first.wild and "*" in first.text.strip("*")):
            raise _Wrong("member: takes one word, with no comma and no * inside it.")
        query.members.append(Word(first.text.strip("*" * first.wild), negated))
    else:
        patterns = _patterns(value)
        for text in (each.text for each in patterns if name in CHOICES):
            if text not in CHOICES[name]:
                meant = "problems" if text == "unhealthy" else text
                near = [f"Did you mean {name}:{each}?" for each in nearest(meant, CHOICES[name], 1)]
                choices = f"{name}: takes {', '.join(CHOICES[name])}."
                raise _Wrong(" ".join([f"There is no {name}:{text}.", *near, choices]))
        query.tests.append(Test(Column(name, name), "=", patterns, negated))


def _comparison(name: str, sign: str, value: str, negated: bool) -> Test:
    if sign in ("=~", "=>", "=<", "<>") or value.startswith(("=", "<", ">")):
        raise _Wrong("Compare with =, !=, <, <=, > or >=. In a value, * stands for any text.")
    if not value:
        raise _Wrong(f"{name}{sign} needs a value after it, with no space. {name}=* is any value.")
    patterns = _patterns(value)
    if sign in _ORDERINGS and (len(patterns) > 1 or patterns[0].wild):
        raise _Wrong(f"{sign} takes one value, with no comma and no *.")
    column = columns.field(name)
    # A provider's timestamp can also be a count of seconds.
    is_time = _DATE.fullmatch(limit := patterns[0].text) or limit.isdecimal()
    if sign in _ORDERINGS and column.key.endswith("timestamp") and not is_time:
        raise _Wrong(f"Compare {name} with a date, as in {name}{sign}2026-01-31.")
    return Test(column, sign.replace("==", "="), patterns, negated)


def _patterns(values: str) -> tuple[Pattern, ...]:
    patterns: list[Pattern] = []
    at = 0
    while at <= len(values) and (found := _VALUE.match(values, at)):
        if not found[0]:
            raise _Wrong("A value is missing beside a comma.")
        if at and _is_test(found[0].lstrip("-!")):
            raise _Wrong("Put a space between terms. If this is one value, put it in quotes.")
        wild = not found[1] and "*" in found[0]
        patterns.append(Pattern(_unquoted(found[0]).casefold(), wild))
        at = found.end() + 1
    if len(patterns) > 100:
        raise _Wrong("A term has at most 100 values.")
    return tuple(patterns)


def _unquoted(value: str) -> str:
    if re.fullmatch(_QUOTED, value):
        return re.sub(r'\\(["\\])', r"\1", value[1:-1])
    return value[1:-1] if re.fullmatch(r"'[^']*'", value) else value
