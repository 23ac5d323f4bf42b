"""Notes that a query names something that no object has, with similar names."""

import re
from collections.abc import Iterable, Iterator, Sequence

from xpviz.core.fields import flat
from xpviz.core.objects.words import shortened
from xpviz.features.resources import candidates
from xpviz.features.resources.field_names import field_names
from xpviz.features.resources.logic import built_in
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import QUALIFIERS, Query, nearest
from xpviz.features.resources.matches import Matches
from xpviz.store.permissions import is_limited

EXAMPLES = 200
_SECTIONS = {flat.FOR_PROVIDER: "forProvider", flat.AT_PROVIDER: "atProvider", flat.SPEC: "spec"}


def about_terms(parts: Sequence[Matches], query: Query) -> list[str]:
    notes = []
    for test in query.tests:
        if not test.negated and (cell_of := candidates.IN_SCOPE.get(name := test.column.built_in)):
            known = {each for part in parts for each in candidates.present(part.cluster.name, name)}
            if not any(test.holds(cell_of(each)) for each in known):
                wanted = test.patterns[0].text
                short = known if "." in wanted else {each.partition(".")[0] for each in known}
                notes.append(f"{_nothing()} has the {name} {wanted}.{_near(wanted, short)}")
    for test in query.tests:
        if test.is_ordering and not (test.negated or test.column.built_in):
            cells = [c for c in map(test.column.cell, _examples(parts, test.column)) if c.values]
            if cells and not any(map(test.can_order, cells)):
                value, limit = (
                    shortened(s, 80) for s in (cells[0].values[0], test.patterns[0].text)
                )
                name = shortened(test.column.name, 80)
                notes.append(f"{name} has values like {value}, which do not compare with {limit}.")
    for word in (word for word in query.words[:3] if word.text.endswith("s")):
        kinds = (each for part in parts for each in candidates.present(part.cluster.name, "kind"))
        if any(word.text in map(str.casefold, built_in.kind(each).others) for each in kinds):
            notes.append(f"For the resources of a kind, write kind:{word.text}.")
    return notes


def about_meanings(query: Query) -> Iterator[str]:
    """For comparisons that can give rows, but not the rows that most people mean."""
    fields = [test.column for test in query.tests if not test.column.built_in]
    for name in sorted({column.name.lower() for column in fields} & QUALIFIERS.keys()):
        yield f"{name}= compares a field of the manifest. Did you mean {name}: with a colon?"
    if any(re.fullmatch(r"conditions\..*\.reason", column.key) for column in fields):
        yield "The reason of a condition that is True and has no message counts as absent."


def about_fields(parts: Sequence[Matches], columns: Iterable[Column]) -> list[str]:
    notes, known = [], None
    for column in columns:
        stored = _examples(parts, column)
        cells = list(map(column.cell, stored))
        if any(cell.values for cell in cells):
            continue
        name = shortened(column.name, 80)
        if any(cell.redacted for cell in cells):
            notes.append(f"{name} has redacted values. They never match, and are not shown.")
        elif any(candidates.with_fields_in(part.scope, column).exists() for part in parts):
            notes.append(f"{name} holds other fields. For a value, write {name}.KEY.")
        elif 0 < len(stored) < EXAMPLES:
            section = _SECTIONS.get(stored[0][0], "another section")
            notes.append(f"{name} was not found. There is a field with its name in {section}.")
        elif not stored:
            scopes = [(part.cluster.name, part.scope) for part in parts]
            known = field_names(scopes) if known is None else known
            hint = _near(column.key, known)
            if _is_label(parts, column.name):
                hint = f" It is a label: write label:{name}."
            notes.append(f"{_nothing()} here has the field {name}.{hint}")
    return notes


def _examples(parts: Sequence[Matches], column: Column) -> list[str]:
    """The stored values of a few objects that have a field with this name."""
    having = (part.scope.filter(fields__contains=flat.heading(column.key)) for part in parts)
    found = (candidates.fetch(rows[:EXAMPLES], {}, [column.key]) for rows in having)
    return [each for columns in found for each in columns[flat.heading(column.key)]]


def _is_label(parts: Sequence[Matches], key: str) -> bool:
    return any(part.scope.filter(labels__contains=f'"{key}":').exists() for part in parts)


def _nothing() -> str:
    return "No resource that you may see" if is_limited() else "No resource"


def _near(wanted: str, names: Iterable[str]) -> str:
    near = nearest(wanted, names)
    return f" Did you mean {' or '.join(near)}?" if near else ""
