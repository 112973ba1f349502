"""Each rule of the Agent Gate Contract, on constructed answers."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from canary.hook.agc.answers import escalated, spelled_out
from canary.hook.agc.rules import find, violations
from canary.hook.agc.wording import as_text
from tests.answers import REMEDIES, answer, finding

KINDS = list(REMEDIES)
GONE = object()
FULL = answer(
    "escalate",
    *(finding(kind) for kind in KINDS),
    finding(id="a", check={"kind": "command", "run": "make"}),
    finding(id="b", check={"kind": "condition", "condition": "It reads well."}),
    gate={"id": "style", "kind": "judgment", "version": "1"},
    subject={"kind": "diff", "fingerprint": "12345678", "scope": ["a.py"]},
    coverage={"complete": True, "classes": ["tools"], "not_checked": ["docs"]},
    carried=["old"],
)
OPTIONAL = {"gate.version", "subject.scope", "coverage.not_checked", "carried"}


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, each in children:
        yield ".".join(map(str, (*path, key))), each
        if isinstance(each, dict | list) and key != "input":
            yield from places(each, (*path, key))


def changed(path, value):
    top = inner = json.loads(json.dumps(FULL))
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        inner = inner[key]
    if value is GONE:
        del inner[last]
    else:
        inner[last] = value
    return top


PLACES = dict(places(FULL))


def test_valid_answers_pass_and_can_be_worded():
    bare = {key: value for key, value in answer("allow").items() if key != "findings"}
    mixed = answer("block", finding(), finding("generate"))
    for each in (FULL, bare, mixed, answer("repaired", finding("rewrite"), n=5.0)):
        assert violations(each) == []
        assert all(one["what"] in as_text(each) for one in each.get("findings", ()))


def test_every_field_is_required_but_the_optional_ones():
    for path in (path for path in PLACES if not path[-1].isdigit()):
        optional = path in OPTIONAL or path.endswith(("applied", "authority"))
        assert bool(violations(changed(path, GONE))) != optional, path


def test_every_field_has_a_type_and_no_string_is_empty():
    for path, value in PLACES.items():
        for wrong in (None, 1.5, "", "text", True, [7], {"a": 1}):
            same_kind = type(wrong) is type(value) and wrong in ("text", True)
            allowed = (wrong == "" and path.endswith("replace")) or (
                wrong == {"a": 1} and path.endswith("input")
            )
            if not same_kind:
                assert bool(violations(changed(path, wrong))) != allowed, (path, wrong)


def test_no_object_takes_other_fields():
    objects = [p for p, value in PLACES.items() if isinstance(value, dict) and "input" not in p]
    for path in ("extra", *(f"{each}.extra" for each in objects)):
        assert "extra is unknown" in violations(changed(path, 1))[0]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("agc", "0.2"),
        *((path, "other") for path in ("verdict", "gate.kind", "subject.kind")),
        *(
            (f"findings.0.{p}", "other")
            for p in ("severity", "status", "remedy.kind", "check.kind")
        ),
        ("subject.fingerprint", "1234567"),
        ("attempt.n", 0),
        ("attempt.budget", 0),
        ("findings", []),
        (f"findings.{KINDS.index('patch')}.remedy.edits", []),
        (f"findings.{KINDS.index('decide')}.remedy.options", ["Ship"]),
        ("carried", ["old", "old"]),
    ],
)
def test_choices_and_bounds(path, value):
    assert violations(changed(path, value))


UNAPPLIED = finding("rewrite") | {"remedy": {"kind": "rewrite", "input": {}, "applied": False}}


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        (answer("allow", finding()), "allow has a blocking"),
        (answer("block", finding(severity="advisory")), "no blocking"),
        (answer("repaired", finding("rewrite", severity="advisory")), "no blocking"),
        (answer("repaired", finding("rewrite"), finding()), "no applied"),
        (answer("repaired", UNAPPLIED), "no applied"),
        (answer("block", finding("rewrite"), finding("generate")), "could repair"),
        (answer("block", finding(), UNAPPLIED), "not applied"),
        (answer("escalate", finding()), "no decide"),
        (answer("block", finding(), finding()), "used twice"),
        (answer("block", finding(check={"kind": "condition", "condition": "x"})), "deterministic"),
        (answer("block", finding(**{"class": "other"})), "coverage"),
        (answer("allow", n=6), "over the budget"),
        (answer("block", finding(), n=5), "must escalate"),
        (answer("block", finding(id="a"), carried=["a"]), "both carried and"),
    ],
)
def test_rules_beyond_the_fields(stated, words):
    (found,) = violations(stated)
    assert words in found


@pytest.mark.parametrize(
    ("stated", "needs"),
    [
        (answer("block", finding(id="a", status="still-open")), "raised"),
        (answer("block", finding(id="a", status="regressed")), "carried"),
        (answer("allow", carried=["a"]), "raised"),
    ],
)
def test_rules_of_a_chain(stated, needs):
    other = "carried" if needs == "raised" else "raised"
    assert violations(stated) == violations(stated, {needs: ["a"]}) == []
    assert f"never {needs}" in violations(stated, {other: ["a"]})[0]


def test_what_canary_makes_of_an_answer_is_valid_too():
    wide = finding("rewrite", {"path": "a.py"}, id="wide")
    block = spelled_out(answer("repaired", finding("rewrite"), wide, finding("generate")))
    assert violations(block) == violations(escalated(block, 3)) == []
    assert '{"path": "a.py"}' in as_text(block)


def test_an_answer_is_found_whole_fenced_or_last():
    spread = json.dumps(FULL, indent=1)
    for output in (spread, f"Notes\n```agc\n{spread}\n```\n", f"Working\n{json.dumps(FULL)}\n"):
        assert find(output) == FULL
    for output in ("", "3 passed", '{"passed": 3}', '{"name": "agc"}', '["agc"]'):
        assert find(output) is None


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("kind"), inner),
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(PLACES)), ANYTHING)
def test_whatever_passes_can_be_worded(path, value):
    stated = changed(path, value)
    assert violations(stated, {"raised": ["old"]}) or as_text(stated).startswith("A check")
