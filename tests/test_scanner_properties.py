"""The scanner against a plain reading of the same bytes, and the classifier on any record."""

import json
import tempfile
from pathlib import Path
from unittest.mock import patch

import jmespath
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jmespath.exceptions import JMESPathError
from msgspec.structs import replace

from canary.core.jsondata import loads
from canary.registry.expressions import evaluate
from canary.registry.lookup import Registry
from canary.transcripts import layouts, lines, search, substrings
from canary.transcripts.audit import sieve
from canary.transcripts.check import occurrences
from canary.transcripts.check.occurrences import occurrences_in
from canary.transcripts.check.queries import Phrase
from canary.transcripts.opening import open_lines
from canary.transcripts.transcript import Transcript
from tests.support import ROOT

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
@given(contents.map(b"".join), blocks, st.sampled_from([1, 1, 1, 3]))
def test_the_search_finds_each_line_once_with_its_number(content, block, processes):
    wanted = [each for each in plainly(content) if b"KEY" in each[2]]
    with (
        holding(content) as file,
        patch.object(lines, "BLOCK", block),
        patch.object(search, "_processes", lambda size: processes),
    ):
        counts = []
        found = list(lines.containing(file, [b"KEY"], len(content), counts))
        for known in (counts, []):
            numbers = {each.offset: lines.line_number(file, each.offset, known) for each in found}
            assert [(each.offset, numbers[each.offset], each.content) for each in found] == wanted


@seeded
@given(contents.map(b"".join), blocks, st.sampled_from([1, 1, 3]))
def test_a_line_that_matters_is_never_left_out(content, block, processes):
    with (
        holding(content) as file,
        patch.object(lines, "BLOCK", block),
        patch.object(search, "_processes", lambda size: processes),
    ):
        found = lines.containing(file, [b"KEY"], len(content), None, lambda e: b"x" in e.content)
        kept = [each.offset for each in found if b"x" in each.content]
    assert kept == [at for at, _, line in plainly(content) if b"KEY" in line and b"x" in line]


@seeded
@given(
    contents.map(b"".join),
    st.sampled_from([b"KEY", b"YKE", b"KEx", b"x" * 40]),
    st.integers(0, 3),
    st.sampled_from([substrings.stringzilla, None]),
)
def test_the_shortcuts_agree_with_the_plain_ways(content, substring, hops, library):
    find = substrings.find if library else bytes.find
    with patch.multiple(substrings, stringzilla=library, find=find, _HOPS=hops):
        assert substrings.find(content, substring, hops) == content.find(substring, hops)
        assert substrings.holds(content, substring) == (substring in content)
        assert substrings.newlines(content) == content.count(b"\n")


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


atoms = st.sampled_from(
    ["type", "data", "data.type", "data.data.type", "@", "'a'", "`0`", "`null`"]
)
FORMS = (
    "({} && {})", "({} || {})", "!({})", "({}) == ({})", "({}) != 'a'", "({}) == `null`",
    "[{}, {}]", "({}).data", "({}).[{}, type]", "({})[0].type", "({})[]", "({})[].data",
    "({})[*].[{}]", "({})[?{}].type", "({} | {})", "({})[1:]",
    "contains({}, {})", "starts_with({}, {})", "type({})",
)  # fmt: skip
expressions = st.recursive(
    atoms, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=8
)
small_values = st.recursive(
    st.sampled_from([None, True, False, 0, 1, "", "a", "ab"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.fixed_dictionaries({"type": inner, "data": inner})
    ),
    max_leaves=10,
)


@settings(seeded, max_examples=200)
@given(expressions, st.lists(small_values, min_size=3, max_size=3))
def test_any_compiled_expression_gives_what_jmespath_gives(expression, records):
    for record in records:
        try:
            wanted = jmespath.search(expression, record)
        except (JMESPathError, TypeError):
            wanted = None
        assert json.dumps(evaluate(expression, record)) == json.dumps(wanted)


@pytest.mark.parametrize("processes", [1, 3])
def test_of_a_text_in_every_turn_the_first_place_of_each_sort_is_given(processes, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 512)
    monkeypatch.setattr(search, "_processes", lambda size: processes)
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
    st.sampled_from([substrings.stringzilla, None]),
)
def test_the_sieve_gives_the_marked_and_the_damaged_lines(pieces, marks, block, library):
    content = b"".join(pieces)
    wanted = [
        (offset, number, line)
        for offset, number, line in plainly(content)
        if line.strip()
        if any(mark in line for mark in marks) or not line.endswith((b"}\n", b"}\r\n"))
    ]
    with (
        holding(content + b"written meanwhile}\n") as file,
        patch.object(lines, "BLOCK", block),
        patch.object(substrings, "stringzilla", library),
        patch.multiple(sieve, _BYTES_AT_ONCE=50, _LINES_AT_ONCE=3),
    ):
        sifted = sieve.LineSieve(file, len(content), marks)
        found = [(at, sifted.line_number(at), line) for part in sifted for at, line in part.items()]
    assert found == wanted


@pytest.mark.parametrize("digest", [substrings.digest, substrings._digest])
def test_a_digest_tells_the_entries_of_a_record_apart(digest):
    found = {digest(b"%d" % record, entry << 20) for record in range(99) for entry in range(99)}
    assert len(found) == 99 * 99 and 0 <= min(found) <= max(found) < 1 << 64


@pytest.mark.parametrize("folder", sorted(ROOT.glob("fixtures/audit/*")), ids=lambda f: f.name)
def test_passing_over_repeats_loses_no_place(folder):
    def places(path, text):
        with Transcript(path, REGISTRY) as transcript:
            found = occurrences_in(transcript, Phrase(text), {})
            return [replace(each, transcript=None) for _, each in found]

    paths = sorted(folder.rglob("*.jsonl"))[:3]
    trials = [(path, text) for path in paths for text in ("hook", "sh", "CANARY-", "the ", '"')]
    quick = [places(*each) for each in trials]
    with patch.object(occurrences._Finder, "_only_repeats", return_value=False):
        assert any(quick) and quick == [places(*each) for each in trials]
