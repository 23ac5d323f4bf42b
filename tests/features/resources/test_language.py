from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpviz.core.fields import flat
from xpviz.features.resources.logic.columns import as_written, column
from xpviz.features.resources.logic.query import BadQuery, as_words, parse, term_for
from xpviz.features.resources.logic.values import Cell, measure_of, order_key

SIGNS = st.text(" \"'\\*,:=<>!-[]().ab1/", max_size=12)


@pytest.mark.parametrize(
    ("query", "wrong", "advice"),
    [
        ("a knd:Instance b", "knd:Instance", 'Did you mean "kind:"?'),
        ("region:us-east-1", "region:us-east-1", "write region=us-east-1"),
        ("health:failng", "health:failng", "Did you mean health:failing?"),
        ("health:unhealthy", "health:unhealthy", "Did you mean health:problems?"),
        ("member:a,b", "member:a,b", "one word"),
        ("kind: Instance", "kind:", "needs a value"),
        ("region = a", "=", "no spaces"),
        ("region=", "region=", "needs a value"),
        ("region=a,", "region=a,", "missing"),
        ("size>=1*", "size>=1*", "one value"),
        ("size=>1", "size=>1", "Compare with"),
        ('name:"a b', 'name:"a', "not closed"),
        ("a=1 OR a=2", "OR", "comma"),
        ("a=1 or a=2", "or", "comma"),
        ("not is:paused", "not", "put - before"),
        ("region in (a,b)", "in", "region=a,b"),
        ("-(a=1 b=2)", "-(a=1", "in brackets"),
        ("region=a,engine=b", "region=a,engine=b", "space between terms"),
        ("kind:A,kind:B", "kind:A,kind:B", "space between terms"),
        ("created>7d", "created>7d", "with a date"),
        ("created<yesterday", "created<yesterday", "with a date"),
        ("created<31/01/2026", "created<31/01/2026", "with a date"),
        ("-metadata.finalizers=*", "-metadata.finalizers=*", "cannot query"),
        ("status.conditions.type=Ready", "status.conditions.type=Ready", "conditions.Ready"),
        ("rules[0].port=80", "rules[0].port=80", "Leave out [0]"),
        ("label:a=b=c x", "label:a=b=c", "not a label selector"),
        ("a=\x1e", "\x1e", "control character"),
    ],
)
def test_a_mistake_is_pointed_at(query, wrong, advice):
    with pytest.raises(BadQuery) as raised:
        parse(query)
    assert raised.value.wrong == wrong
    assert advice in raised.value.reason


@pytest.mark.parametrize(
    "pasted",
    [
        "arn:aws:iam::123456789012:role/a+b=c",
        "https://example.org/a?b=c&d=e",
        "/subscriptions/1/resourceGroups/a",
        "db.example.org:5432",
        "localhost:5432",
        "s3:PutObject",
        "arn:aws",
        "project:europe-west1:db",
        "fd00:ec2::254",
        "StatusCode:",
    ],
)
def test_pasted_text_is_a_word(pasted):
    query = parse(pasted)
    assert ([word.text for word in query.words], query.predicates) == (
        [pasted.lower().rstrip(":")],
        [],
    )


def test_a_pasted_error_keeps_its_small_words():
    assert [word.text for word in parse("kind:A not found or gone").words][::2] == ["not", "or"]


def test_the_order_of_versions_and_of_amounts():
    for name, ordered in (
        ("version", "v1.9 9.6 13 13.4 13.4.1 13.10 latest postgres_9 postgres_13"),
        ("cpu", "-1 250m 0.3 1.25 1.5 2"),
        ("memory", "900 1ki 500m 512mi 1g 1gi"),
        ("timeout", "500ms 30s 5m 1h 1h30m 2d"),
        ("expires", "2026-03-01 2026-03-01t11:00:00+02:00 2026-03-01t10:00:00z 2026-03-02"),
    ):
        values = ordered.split()
        keys = [order_key(value, measure_of(name, *values)) for value in values]
        assert keys == sorted(set(keys))


@given(SIGNS)
def test_any_text_is_a_query_or_a_mistake_and_can_be_quoted(text):
    with suppress(BadQuery):
        parse(text)
    assert not parse(as_words(text)).predicates
    (predicate,) = parse(term_for(column("region"), text)).predicates
    assert predicate.matches(Cell((text,)))
    assert not predicate.matches(Cell((f"{text}x",)))


@pytest.mark.parametrize("key", ["a.b/c", "Cost Center", "aws:stack", "a,b"])
def test_a_suggested_name_finds_its_field(key):
    manifest = {"spec": {"forProvider": {"name": "x", "tags": {key: "x"}}}}
    for name, values in flat.fields_in(flat.flatten(manifest)):
        (predicate,) = parse(f"{as_written(name)}=x").predicates
        assert predicate.column.key == column(as_written(name)).key == name.casefold()
        assert predicate.matches(predicate.column.cell(values))


def test_a_long_value_is_cut_and_stays_redacted():
    text = "x" * flat.MAX_VALUE_LENGTH
    fields = dict(
        flat.fields_in(flat.flatten({"spec": {"a": f"{text}<redacted:0a1b2c3d>", "b": 1}}))
    )
    assert fields == {"a": f"{flat.SPEC}{text}{flat.REDACTED}", "b": f"{flat.SPEC}1"}
