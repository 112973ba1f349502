"""Follows canary's advice as a person would, and verifies the result in the real harnesses."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, executable, report, thorough
from tests.verifying import configure, verify

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]
EXAMPLES = sorted(each.name for each in (ROOT / "examples").iterdir() if each.is_dir())
FAULTS = ("DID NOT REACH", "NEVER RAN")
BOTH = ("claude-code", "copilot-cli")
SAYS = re.compile(r"""echo (["'])(.*?)\1(?: >&2)?(?:\n\s*exit \d)?""")


def lines_to_paste(finding):
    return [line.strip() for line in finding["fix"].split("\n") if line.startswith("  ")]


def follow(finding, line):
    """Puts one line of advice where it belongs. A line of another kind fails the test."""
    config, command = Path(finding["file"]), finding["command"]
    if line.startswith("not_for_the_model"):
        Path(".canary.toml").write_text(line)
    elif line.startswith("canary say"):
        config.write_text(config.read_text().replace(json.dumps(command), json.dumps(line)))
    elif line.startswith('"matcher"'):
        config.write_text(config.read_text().replace(f'"matcher": "{finding["matcher"]}"', line))
    elif line.startswith("on("):
        config.write_text(f"export function register(on) {{ {line.replace('...', 'Not so')} }}")
    else:
        assert line.startswith(("{", "echo ")), line
        script = Path(command.partition("/")[2])
        form = f"echo '{line}'" if line.startswith("{") else line.replace("...", "'...'")
        text = SAYS.sub(lambda said: form.replace("...", said[2]), script.read_text())
        script.write_text(text)


def faults_on(*names):
    return [each for each in verify(*names, search=True)[1] if each["verdict"] in FAULTS]


def hook_of(finding):
    return finding["harness"], finding["event"]


@pytest.mark.parametrize("example", [thorough(name, unless=name != "team") for name in EXAMPLES])
def test_each_piece_of_advice_for_an_example_works(example, settings, project):
    def lay_out():
        (project / ".canary.toml").unlink(missing_ok=True)
        shutil.copytree(ROOT / "examples" / example, project, dirs_exist_ok=True)

    lay_out()
    faults = faults_on("claude-code")
    assert bool(faults) == (example != "team")
    doctors = report("doctor", "--assume-trusted", "--harness", "claude-code")[1]["findings"]
    assert {each["fix"].split("\n")[1] for each in doctors} <= {
        each["fix"].split("\n")[1] for each in faults
    }
    for fault in faults:
        assert lines_to_paste(fault), fault["fix"]
        for line in lines_to_paste(fault):
            lay_out()
            follow(fault, line)
            after = verify("claude-code", search=True)[1]
            (own,) = (each for each in after if hook_of(each) == hook_of(fault))
            assert own["proof"] == ("excused" if "not_for_the_model" in line else "proved"), line
            assert own["blocked"] or fault["event"] != "PreToolUse"
            assert sum(each["verdict"] in FAULTS for each in after) == len(faults) - 1


@pytest.mark.parametrize(
    ("example", "asked"),
    [
        ("silent-hook", "copilot-cli"),
        pytest.param("broken-guard", "claude-code", marks=pytest.mark.thorough),
    ],
)
def test_advice_for_an_example_works_on_both_harnesses_that_read_it(
    example, asked, settings, project, installed
):
    installed("copilot-cli")
    shutil.copytree(ROOT / "examples" / example, project, dirs_exist_ok=True)
    (fault,) = faults_on(asked)
    follow(fault, lines_to_paste(fault)[0])
    after = verify(*BOTH, search=True)[1]
    assert [(each["harness"], each["proof"]) for each in after] == [(n, "proved") for n in BOTH]


def test_advice_for_an_importer_keeps_the_guard_shut_on_the_owner(settings, project, installed):
    installed("copilot-cli")
    guard = "grep -q 'git push' || exit 0\necho 'A person pushes here' >&2\nexit 2\n"  # constructed
    (project / "guard.sh").write_text(guard)
    command = 'sh "$CLAUDE_PROJECT_DIR"/guard.sh'
    configure(settings, ("PreToolUse", command, {"matcher": "Bash"}))
    _, (fault,) = verify("copilot-cli", "--as-if", "git push")
    follow(fault, *lines_to_paste(fault))
    _, after = verify(*BOTH, "--as-if", "git push")
    assert [(each["proof"], each["blocked"]) for each in after] == [("proved", True)] * 2


@pytest.mark.parametrize("excuse", [None, 'not_for_the_model = ["dispatch.sh"]'])
def test_an_excuse_for_a_dispatchers_status_line_leaves_its_guard_at_fault(
    excuse, settings, project
):
    script = """#!/bin/sh
case $(cat) in
  *PostToolUse*) echo "Command logged." ;;
  *'git push --force'*) echo "No force pushes." >&2; exit 1 ;;
esac
"""  # constructed
    executable(project / "dispatch.sh", script)
    hook = ('"$CLAUDE_PROJECT_DIR"/dispatch.sh', {"matcher": "Bash"})
    configure(settings, ("PreToolUse", *hook), ("PostToolUse", *hook))
    (project / ".canary.toml").write_text(excuse or lines_to_paste(verify()[1][1])[-1])
    status, found = verify("--strict", search=True)
    assert (status, [each["proof"] for each in found]) == (1, ["failed", "excused"])


def test_a_hook_that_a_case_expects_to_refuse_is_told_how_to(settings, project):
    constructed = "grep -q 'git push' && echo Leave pushes to a person; exit 0"
    configure(settings, ("PreToolUse", constructed, {"matcher": "Bash"}))
    (project / ".canary.toml").write_text('[[case]]\nshell = "git push"\nblocked = true\n')
    status, found = report("test", "--yes", "--assume-trusted")
    (fix,) = (each["fix"] for each in found["findings"])
    assert status == 1 and fix.startswith("To refuse, print this") and fix.count("\n") == 1
