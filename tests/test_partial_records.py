"""The quick readings of a record against the plain ones."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canary.registry.expressions import compiled, telltale
from canary.registry.partial_records import NOT_JSON, PartialRecords
from canary.transcripts.times import all_seconds, seconds
from tests.test_scanner_properties import objects, seeded, values

EXPRESSIONS = [
    "type",
    "message.content || data",
    "message.content.type == 'a' && attachment.stdout",
    "!payload.data.timestamp",
    "message.content[0].type",
    "data[?type].stdout",
    "contains(attachment.stdout, 'a')",
    'payload."a b".type',
    "item.type || item",
    "timestamp > `0`",
    "keys(@)",
]


@seeded
@given(st.lists(values | objects), st.lists(st.sampled_from(EXPRESSIONS), min_size=2), values)
def test_a_partial_record_answers_as_the_whole_one(records, expressions, item):
    partial = PartialRecords(expressions)
    parsed = partial.parse(json.dumps(record).encode() for record in records)
    quick, plain = partial.compiled(*expressions), compiled(*expressions)
    for record, part in zip(records, parsed, strict=True):
        assert quick(part) == plain(record)
        if isinstance(record, dict):
            assert partial.compiled(*expressions, with_item=True)(part, item) == plain(
                record | {"item": item}
            )


@pytest.mark.parametrize(
    "rest", [rb'"a":"\ud83d"', b'"a":"\xff\t"', b'"b":NaN', b'"c":1e999', b'"b":' + b"9" * 5000]
)
def test_a_partial_record_takes_what_javascript_writes(rest):
    partial = PartialRecords(["type", "a", "c.d"])
    whole, cut = partial.parse([b'{"type":"x",%b}' % rest, b'{"type":"x",%b' % rest])
    assert (partial.compiled("type")(whole), cut) == ("x", NOT_JSON)


@pytest.mark.parametrize(
    ("expression", "sign"),
    [
        ("message.role == 'assistant' && model != 'x' && id", b'"assistant"'),
        ("type == 'assistant' || id", b""),
        ("type != 'user'", b""),
        ("type(id) == 'number'", b""),
        ("type == 'a/b'", b""),
        (None, b""),
    ],
)
def test_only_a_word_that_every_fitting_line_holds_is_a_telltale(expression, sign):
    assert telltale(expression) == sign


@pytest.mark.parametrize(
    "odd",
    ["2026-01-01T02:00:00+02:00", "2026-01-01T00:00:00", "1969-01-01T00:00:00Z", 5, None, 10**400],
)
def test_many_times_are_read_as_each_one_is(odd):
    stamps = ["2026-01-01T00:00:00.123Z", odd]
    assert all_seconds(stamps) == [1767225600.123, seconds(odd)]
