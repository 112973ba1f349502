"""The scanner against a plain reading of the same bytes, and the classifier on any record."""

import json
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from canary.core.jsondata import loads
from canary.registry.lookup import Registry
from canary.transcripts import layouts, lines
from canary.transcripts.audit.scan import lines_to_parse
from canary.transcripts.audit.tally import digest
from canary.transcripts.check.occurrences import occurrences_in
from canary.transcripts.check.queries import Phrase
from canary.transcripts.opening import open_lines
from canary.transcripts.transcript import Transcript

REGISTRY = Registry(shipped_only=True)
seeded = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
contents = st.lists(st.sampled_from([b"\n", b"\r\n", b"KEY", b"KE", b"Y", b"x" * 9]), max_size=40)
blocks = st.integers(1, 40)
texts = st.text('ab {}[],"\\\n<&é\u2028😀', max_size=8)
KEYS = ["type", "message", "content", "attachment", "payload", "data", "timestamp", "stdout", "a b"]
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 1 << 40) | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)
objects = st.dictionaries(st.sampled_from(KEYS), values, min_size=1, max_size=3)


def holding(content):
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(content)
    file.flush()
    return file


def plainly(content):
    """The offset, number and bytes of each line."""
    offset = 0
    for number, line in enumerate(content.splitlines(keepends=True), 1):
        yield offset, number, line
        offset += len(line)


@seeded
@given(contents.map(b"".join), blocks)
def test_the_search_finds_each_line_once_with_its_number(content, block):
    wanted = [each for each in plainly(content) if b"KEY" in each[2]]
    with holding(content) as file, patch.object(lines, "BLOCK", block):
        search = lines.LineSearch(file, len(content))
        found = list(search.containing([b"KEY"]))
        for counter in (search, lines.LineSearch(file, len(content))):
            numbers = {each.offset: counter.number_at(each.offset) for each in found}
            assert [(each.offset, numbers[each.offset], each.content) for each in found] == wanted


@seeded
@given(contents.map(b"".join), blocks, st.integers(0, 99))
def test_lines_are_the_same_from_either_end_and_from_the_middle(content, block, middle):
    wanted = [offset for offset, _, line in plainly(content) if line.strip()]
    with holding(content) as file, patch.object(lines, "BLOCK", block):
        assert [line.offset for line in lines.forwards(file)] == wanted
        assert [line.offset for line in lines.backwards(file, len(content))] == wanted[::-1]
        assert [line.offset for line in lines.after(file, middle)] == [
            offset for offset in wanted if offset >= middle
        ]


@seeded
@given(st.lists(objects, min_size=1, max_size=4), blocks, st.booleans(), st.booleans())
def test_any_layout_gives_back_the_records(records, block, as_array, escaped):
    parts = [records] if as_array else records
    text = "".join(json.dumps(part, indent=1, ensure_ascii=escaped) + "\n" for part in parts)
    Path("t").write_text(text)
    with patch.object(layouts, "BLOCK", block), open_lines(Path("t"), []) as file:
        assert [loads(line) for line in file] == records


@seeded
@given(objects, st.sampled_from([*REGISTRY.harnesses, REGISTRY.generic]), texts)
def test_text_under_a_key_that_nobody_knows_is_found_and_never_credited(record, harness, around):
    Path("t").write_text(json.dumps(record | {"novel": f"{around}NEEDLE{around}"}) + "\n")
    with Transcript(Path("t"), REGISTRY, harness) as transcript:
        ((_, hit),) = occurrences_in(transcript, Phrase("NEEDLE"), {})
    assert hit.path == ("novel",)
    assert hit.kind not in ("reaching", "logging")


@seeded
@given(texts.filter(str.strip), st.booleans(), st.sampled_from(["SessionStart", "PostToolUse"]))
def test_one_key_reaches_or_logs_by_its_event_whatever_the_text(text, escaped, event):
    attachment = {"type": "hook_success", "hookEvent": event, "content": f"1{text}2"}
    Path("t").write_text(json.dumps({"attachment": attachment}, ensure_ascii=escaped) + "\n")
    with Transcript(Path("t"), REGISTRY, REGISTRY.find("claude-code")) as transcript:
        kinds = [hit.kind for _, hit in occurrences_in(transcript, Phrase(f"1{text}2"), {})]
    assert kinds == ["reaching" if event == "SessionStart" else "logging"]


def test_of_a_text_in_every_turn_the_first_place_of_each_sort_is_given(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 512)
    logged = {"type": "hook_success", "hookEvent": "PostToolUse", "stdout": "NEEDLE"}
    sent = {"type": "hook_additional_context", "hookEvent": "PostToolUse", "content": ["NEEDLE"]}
    attachments = [logged] * 300
    attachments[150:152] = [sent, sent]
    attachments[290] = logged | {"hookEvent": "Stop"}
    Path("t").write_text("".join(json.dumps({"attachment": each}) + "\n" for each in attachments))
    with Transcript(Path("t"), REGISTRY, REGISTRY.find("claude-code")) as transcript:
        hits = [hit for _, hit in occurrences_in(transcript, Phrase("NEEDLE"), {})]
        assert [(hit.kind, hit.event, hit.locate()[1]["line"]) for hit in hits] == [
            ("logging", "PostToolUse", 1),
            ("reaching", "PostToolUse", 151),
            ("logging", "Stop", 291),
        ]


@seeded
@given(
    st.lists(
        st.sampled_from([b"}\n", b"}\r\n", b"\n", b"KEY", b"Y", b"}", b"\xe9" * 9]), max_size=40
    ),
    st.sampled_from([[b"KEY"], [b"Y}", b"KEY"], []]),
    blocks,
)
def test_audit_parses_the_marked_and_the_damaged_lines(pieces, marks, block):
    content = b"".join(pieces)
    wanted = [
        (offset, number, line)
        for offset, number, line in plainly(content)
        if line.strip()
        if any(mark in line for mark in marks) or not line.endswith((b"}\n", b"}\r\n"))
    ]
    with holding(content + b"written meanwhile}\n") as file, patch.object(lines, "BLOCK", block):
        transcript = SimpleNamespace(file=file, size=len(content))
        sifted = lines_to_parse(transcript, [mark.decode() for mark in marks])
        assert [(line.offset, number, line.content) for number, line in sifted] == wanted


def test_a_digest_tells_the_entries_of_a_record_apart():
    found = {digest((str(record), (entry, 0, 0))) for record in range(99) for entry in range(99)}
    assert len(found) == 99 * 99 and -(1 << 63) <= min(found) <= max(found) < 1 << 63


@pytest.mark.parametrize(
    "rest", [rb'"a":"\ud83d"', b'"a":"\xff\t"', b'"b":NaN', b'"c":1e999', b'"b":' + b"9" * 5000]
)
def test_a_line_may_hold_whatever_javascript_writes(rest):
    whole, cut = (lines.Line(0, b'{"type":"x",' + rest + ending) for ending in (b"}", b""))
    assert (whole.record["type"], cut.record) == ("x", None)
