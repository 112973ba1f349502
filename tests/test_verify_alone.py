"""`verify` where no harness is installed, and its parts. The projects are constructed."""

import json
import shutil

import pytest

from canary.judge.arrival import arrival, words
from canary.tap.pretend import defused, pretending
from tests.cases import lay_out, load_cases
from tests.support import ROOT, canary, report


@pytest.mark.parametrize("case", load_cases("reported"), ids=lambda case: case["name"])
def test_the_prediction_is_what_the_real_harness_did(case, project):
    flags = ["--assume-trusted"] * case.get("trusted", True)
    _, found = report("verify", "--yes", *flags, cwd=lay_out(case, project))
    (finding,) = found["findings"]
    assert (finding["harness"], finding["evidence"]) == (case["harness"], "predicted")
    assert finding["verdict"] == case["expect"]["verdict"]
    assert finding["blocked"] == case["expect"].get("blocked")


def test_fix_and_record_say_that_they_need_the_harness(project):
    shutil.copytree(ROOT / "examples/silent-hook", project, dirs_exist_ok=True)
    status, found = report("fix", "--yes")
    assert (status, found["changes"]) == (1, [])
    assert "canary fix claude-code@latest" in "".join(found["notes"])
    status, found = report("test", "--record", "--yes")
    (finding,) = found["findings"]
    assert (status, finding["reason"], found["recorded"]) == (3, "not-installed", 0)
    assert "canary test --record claude-code@latest" in finding["fix"]


def test_no_hooks_is_no_verdict():
    status, found = report("verify")
    assert (status, found["findings"][0]["reason"]) == (3, "no-hooks")


@pytest.mark.parametrize("flags", [["--scope", "usr"], ["--plugin", "nowhere"], ["--as-if", " "]])
def test_bad_arguments(flags):
    assert canary("verify", *flags).returncode == 64


@pytest.mark.parametrize(
    "output",
    [
        '{"hookSpecificOutput": {"updatedInput": {"command": "harm"}}}',
        '{"modifiedArgs": "{\\"command\\": \\"harm\\"}"}',
        '{"updated_input": {"other": "harm"}, "novel": {"command": "harm"}}',
        '{"\\u0075pdatedInput": {"command": "harm"}}',
    ],
)
def test_no_rewrite_carries_the_pretend_command_to_the_harness(output):
    payload = pretending(b'{"tool_input": {"command": "touch x"}}', "touch x", "harm")
    assert json.loads(payload) == {"tool_input": {"command": "harm"}}
    assert b"harm" not in defused(output.encode(), payload, "touch x", "harm")
    after_text = defused(f"note\n{output}".encode(), payload, "touch x", "harm")
    assert b"pdated" not in after_text
    assert b"modifiedArgs" not in after_text


def test_a_short_text_is_not_found_inside_a_longer_word():
    assert not arrival("ok", [words("a token")], [words("")]).arrived
    assert arrival("ok", [words("it is ok.")], [words("")]).whole
