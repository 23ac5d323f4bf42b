"""The query parser. An object must match every term of a query."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from xpviz.core.health import TREE_HEALTHS, Health
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.selectors import BadSelector, Selector
from xpviz.features.resources.logic import columns
from xpviz.features.resources.logic.columns import BadColumn, Column, as_written
from xpviz.features.resources.logic.terms import ORDERINGS, Pattern, Predicate, Word

MAX_QUERY_LENGTH, MAX_TERMS = 4000, 30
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
_ALIASES = {"ns": "namespace"}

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


class BadQuery(ValueError):
    """`start` and `end` are the place in the query."""

    def __init__(self, reason: str, query: str, start: int, end: int) -> None:
        self.reason, self.start, self.end = reason, start, end
        self.before, self.wrong, self.after = query[:start], query[start:end], query[end:]
        super().__init__(f"The query has a mistake at character {start + 1}: {reason}")

    @property
    def with_carets(self) -> str:
        """The message, followed by the query with `^` under the error."""
        before, wrong = self.before[-60:], self.wrong[:80]
        line = "".join(c if c.isprintable() else " " for c in before + wrong + self.after[:20])
        return f"{self}\n  {line}\n  {' ' * len(before)}{'^' * len(wrong)}"


@dataclass
class Query:
    text: str = ""
    words: list[Word] = field(default_factory=list)
    predicates: list[Predicate] = field(default_factory=list)
    selectors: list[tuple[Selector, bool]] = field(default_factory=list)
    """Each with whether it is negated."""
    members: list[Word] = field(default_factory=list)

    @classmethod
    def of_words(cls, text: str) -> "Query":
        """Treat the text as plain words, with no query syntax."""
        typed = _CONTROL.sub("\ufffd", text[:MAX_QUERY_LENGTH]).split()[:MAX_TERMS]
        return cls(text, [Word.of(each) for each in typed])

    @property
    def fields(self) -> list[Column]:
        tested = {predicate.column.name: predicate.column for predicate in self.predicates}
        # As a column, `name` is the object's name and not the field.
        return [
            replace(each, name=as_written(name)) if name.lower() in columns.BUILT_IN else each
            for name, each in tested.items()
            if not each.built_in
        ]


NOTHING = Query(predicates=[Predicate(Column("kind", "kind"), "=", (), negated=False)])
"""A query that matches no object, for an empty search."""


@dataclass(frozen=True)
class ListOptions:
    """A query, with the columns, order and counts of its results."""

    query: Query
    columns: Sequence[Column] = ()
    sort: Column | None = None
    descending: bool = False
    count_by: Column | None = None

    @classmethod
    def of(cls, query: Query, listed: str, sort: str, count_by: str) -> "ListOptions":
        """The default columns are the fields that the query compares. Raises `BadColumn`."""
        sort, count_by = sort.strip(), count_by.strip()
        return cls(
            query,
            columns.columns(listed) if listed else query.fields[: columns.MAX_COLUMNS],
            columns.column(sort.removeprefix("-")) if sort else None,
            sort.startswith("-"),
            columns.column(count_by) if count_by else None,
        )

    @property
    def fields(self) -> list[Column]:
        """Every manifest field that is compared, shown, sorted by or counted."""
        named = filter(None, (*self.query.fields, *self.columns, self.sort, self.count_by))
        return list({each.name: each for each in named if not each.built_in}.values())


def parse(text: str) -> Query:
    if len(text) > MAX_QUERY_LENGTH:
        raise BadQuery(
            f"A query has at most {MAX_QUERY_LENGTH:,} characters.",
            text,
            MAX_QUERY_LENGTH,
            len(text),
        )
    if control := _CONTROL.search(text):
        raise BadQuery("A query cannot have a control character.", text, *control.span())
    query = Query(text)
    for count, token in enumerate(tokens(text)):
        following = next(tokens(text[token.end() :]), [""])[0]
        try:
            if count == MAX_TERMS:
                raise _BadTerm(f"A query has at most {MAX_TERMS} terms.")
            _add(query, _normalise_operator(token[0], following))
        except (_BadTerm, BadColumn, BadSelector) as error:
            raise BadQuery(str(error), text, *token.span()) from None
    return query


def tokens(text: str) -> Iterator[re.Match[str]]:
    return (token for token in TOKEN.finditer(text) if token[0])


def quoted(value: str) -> str:
    """Quote a value if necessary, so that a query matches it literally."""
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
    """Names that differ from the wanted name by a typo, or that contain it."""
    wanted, known = wanted.casefold(), {name.casefold(): name for name in names}
    inside = sorted((name for name in known if len(wanted) > 2 and wanted in name), key=len)
    near = dict.fromkeys([*get_close_matches(wanted, known, most, 0.75), *inside])
    return [known[name] for name in near][:most]


class _BadTerm(ValueError):
    pass


def _normalise_operator(token: str, following: str) -> str:
    """`and`, `or` and `not` are operators before a predicate. Elsewhere they are pasted text."""
    if token.lower() in ("in", "notin") and following.startswith("("):
        raise _BadTerm("For one of several values write commas, as in region=a,b.")
    is_operator = token.lower() in ("and", "or", "not") and _is_predicate(following.lstrip("-!("))
    return "AND" if token in ("&", "&&") else token.upper() if is_operator else token


def _is_predicate(term: str) -> bool:
    name, colon, _ = term.lower().partition(":")
    return bool(COMPARISON.fullmatch(term) or (colon and name in QUALIFIERS | _ALIASES))


def _add(query: Query, token: str) -> None:
    negated = len(token) > 1 and token[0] in "-!" and token[1] != "="
    term = token[negated:]
    if re.sub(_QUOTED, "", term).count('"'):
        raise _BadTerm("This quote is not closed.")
    if term in ("OR", "NOT", "|", "||"):
        raise _BadTerm("For OR, use a comma, as in region=a,b. For NOT, put - before the term.")
    if re.match(r"!?=|[<>](=|$|\d)", term):
        raise _BadTerm(
            "A comparison has a field on its left and no spaces, as in region=us-east-1."
        )
    if term.startswith("(") and _is_predicate(term.lstrip("(-!")):
        raise _BadTerm("Terms cannot be put in brackets. Every term must match.")
    if found := QUALIFIED.fullmatch(term):
        name = _ALIASES.get(found[1].lower(), found[1].lower())
        if name in QUALIFIERS:
            return _add_qualifier(query, name, found[2], negated)
        _check_unknown_qualifier(*found.groups())
    if found := COMPARISON.fullmatch(term):
        query.predicates.append(_comparison(found[1], found[2], found[3], negated))
    elif re.fullmatch(_QUOTED, term):
        query.words += [Word.of(_unquoted(term), negated, quoted=True)] if term != '""' else []
    elif re.fullmatch(r"[\w.-]+(?:\*[\w.-]+)+", term.strip("*")):
        _add_qualifier(query, "name", f"*{term}*", negated)
    elif term != "AND" and (bare := term.strip("*")):
        query.words.append(Word.of(bare, negated))
    return None


def _check_unknown_qualifier(name: str, value: str) -> None:
    if name.lower() in _SCHEMES:
        return
    close = get_close_matches(name.lower(), QUALIFIERS, 1, 0.75) if value else []
    if close and not re.match(r"/|.*:", value):
        raise _BadTerm(f'"{name}:" is not known. Did you mean "{close[0]}:"?')
    if not _PASTED.match(value):
        raise _BadTerm(
            f'"{name}:" is not known. To compare a field write {name}={value}. '
            "To search for this text, put it in quotes."
        )


def _add_qualifier(query: Query, name: str, value: str, negated: bool) -> None:
    if not value:
        raise _BadTerm(f"{name}: needs a value after it, with no space.")
    if name == "label":
        query.selectors.append((Selector(_unquoted(value)), negated))
    elif name == "member":
        first, *others = _patterns(value)
        if others or (first.is_glob and "*" in first.text.strip("*")):
            raise _BadTerm("member: takes one word, with no comma and no * inside it.")
        query.members.append(Word(first.text.strip("*" * first.is_glob), negated))
    else:
        patterns = _patterns(value)
        for text in (each.text for each in patterns if name in CHOICES):
            if text not in CHOICES[name]:
                meant = "problems" if text == "unhealthy" else text
                near = [f"Did you mean {name}:{each}?" for each in nearest(meant, CHOICES[name], 1)]
                choices = f"{name}: takes {', '.join(CHOICES[name])}."
                raise _BadTerm(" ".join([f"There is no {name}:{text}.", *near, choices]))
        query.predicates.append(Predicate(Column(name, name), "=", patterns, negated))


def _comparison(name: str, sign: str, value: str, negated: bool) -> Predicate:
    if sign in ("=~", "=>", "=<", "<>") or value.startswith(("=", "<", ">")):
        raise _BadTerm("Compare with =, !=, <, <=, > or >=. In a value, * stands for any text.")
    if not value:
        raise _BadTerm(
            f"{name}{sign} needs a value after it, with no space. {name}=* is any value."
        )
    patterns = _patterns(value)
    if sign in ORDERINGS and (len(patterns) > 1 or patterns[0].is_glob):
        raise _BadTerm(f"{sign} takes one value, with no comma and no *.")
    column = columns.field(name)
    # A provider's timestamp can also be a count of seconds.
    is_time = _DATE.fullmatch(limit := patterns[0].text) or limit.isdecimal()
    if sign in ORDERINGS and column.key.endswith("timestamp") and not is_time:
        raise _BadTerm(f"Compare {name} with a date, as in {name}{sign}2026-01-31.")
    return Predicate(column, sign.replace("==", "="), patterns, negated)


def _patterns(values: str) -> tuple[Pattern, ...]:
    patterns: list[Pattern] = []
    at = 0
    while at <= len(values) and (found := _VALUE.match(values, at)):
        if not found[0]:
            raise _BadTerm("A value is missing beside a comma.")
        if at and _is_predicate(found[0].lstrip("-!")):
            raise _BadTerm("Put a space between terms. If this is one value, put it in quotes.")
        is_glob = not found[1] and "*" in found[0]
        patterns.append(Pattern(_unquoted(found[0]).casefold(), is_glob))
        at = found.end() + 1
    if len(patterns) > 100:
        raise _BadTerm("A term has at most 100 values.")
    return tuple(patterns)


def _unquoted(value: str) -> str:
    if re.fullmatch(_QUOTED, value):
        return re.sub(r'\\(["\\])', r"\1", value[1:-1])
    return value[1:-1] if re.fullmatch(r"'[^']*'", value) else value
