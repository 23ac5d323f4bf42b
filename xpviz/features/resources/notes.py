"""Notes that explain an empty or surprising result, and suggest similar names."""

import re
from collections.abc import Iterable, Iterator, Sequence

from xpviz.core.fields import flat
from xpviz.core.objects.words import shortened
from xpviz.features.resources import candidates
from xpviz.features.resources.field_names import field_names
from xpviz.features.resources.logic import built_in
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import QUALIFIERS, Query, nearest
from xpviz.features.resources.logic.terms import Predicate
from xpviz.features.resources.matches import Matches
from xpviz.store.permissions import is_limited

EXAMPLES = 200
_SECTIONS = {flat.FOR_PROVIDER: "forProvider", flat.AT_PROVIDER: "atProvider", flat.SPEC: "spec"}


def about_terms(matches: Sequence[Matches], query: Query) -> list[str]:
    positive = [each for each in query.predicates if not each.negated]
    return [
        *_about_scope(matches, positive),
        *_about_orderings(matches, positive),
        *_about_plurals(matches, query),
    ]


def _about_scope(matches: Sequence[Matches], predicates: list[Predicate]) -> Iterator[str]:
    for predicate in predicates:
        if cell_of := candidates.SCOPE_COLUMNS.get(name := predicate.column.built_in):
            known = _distinct_values(matches, name)
            if not any(predicate.matches(cell_of(each)) for each in known):
                wanted = predicate.patterns[0].text
                short = known if "." in wanted else {each.partition(".")[0] for each in known}
                yield f"{_no_resource()} has the {name} {wanted}.{_did_you_mean(wanted, short)}"


def _about_orderings(matches: Sequence[Matches], predicates: list[Predicate]) -> Iterator[str]:
    for predicate in predicates:
        if predicate.is_ordering and not (column := predicate.column).built_in:
            cells = [cell for cell in map(column.cell, _examples(matches, column)) if cell.values]
            if cells and not any(map(predicate.is_comparable, cells)):
                texts = column.name, cells[0].values[0], predicate.patterns[0].text
                name, value, limit = (shortened(text, 80) for text in texts)
                yield f"{name} has values like {value}, which do not compare with {limit}."


def _about_plurals(matches: Sequence[Matches], query: Query) -> Iterator[str]:
    for word in (word for word in query.words[:3] if word.text.endswith("s")):
        kinds = map(built_in.kind, _distinct_values(matches, "kind"))
        if any(word.text in map(str.casefold, kind.others) for kind in kinds):
            yield f"For the resources of a kind, write kind:{word.text}."


def _distinct_values(matches: Sequence[Matches], column: str) -> set[str]:
    return {v for each in matches for v in candidates.distinct_values(each.cluster.name, column)}


def about_likely_mistakes(query: Query) -> Iterator[str]:
    """Notes on comparisons that are valid, but probably not what the user meant."""
    fields = [predicate.column for predicate in query.predicates if not predicate.column.built_in]
    for name in sorted({column.name.lower() for column in fields} & QUALIFIERS.keys()):
        yield f"{name}= compares a field of the manifest. Did you mean {name}: with a colon?"
    if any(re.fullmatch(r"conditions\..*\.reason", column.key) for column in fields):
        yield "The reason of a condition that is True and has no message counts as absent."


def about_fields(matches: Sequence[Matches], columns: Iterable[Column]) -> list[str]:
    notes, known = [], None
    for column in columns:
        stored = _examples(matches, column)
        cells = list(map(column.cell, stored))
        if any(cell.values for cell in cells):
            continue
        name = shortened(column.name, 80)
        if any(cell.redacted for cell in cells):
            notes.append(f"{name} has redacted values. They never match, and are not shown.")
        elif any(candidates.with_nested_fields(found.scope, column).exists() for found in matches):
            notes.append(f"{name} holds other fields. For a value, write {name}.KEY.")
        elif 0 < len(stored) < EXAMPLES:
            section = _SECTIONS.get(stored[0][0], "another section")
            notes.append(f"{name} was not found. There is a field with its name in {section}.")
        elif not stored:
            scopes = [(found.cluster.name, found.scope) for found in matches]
            known = field_names(scopes) if known is None else known
            hint = _did_you_mean(column.key, known)
            if _is_label(matches, column.name):
                hint = f" It is a label: write label:{name}."
            notes.append(f"{_no_resource()} here has the field {name}.{hint}")
    return notes


def _examples(matches: Sequence[Matches], column: Column) -> list[str]:
    """The stored values of a few objects that have a field with this name."""
    having = (each.scope.filter(fields__contains=flat.heading(column.key)) for each in matches)
    found = (candidates.fetch(rows[:EXAMPLES], {}, [column.key]) for rows in having)
    return [each for columns in found for each in columns[flat.heading(column.key)]]


def _is_label(matches: Sequence[Matches], key: str) -> bool:
    return any(found.scope.filter(labels__contains=f'"{key}":').exists() for found in matches)


def _no_resource() -> str:
    return "No resource that you may see" if is_limited() else "No resource"


def _did_you_mean(wanted: str, names: Iterable[str]) -> str:
    near = nearest(wanted, names)
    return f" Did you mean {' or '.join(near)}?" if near else ""
