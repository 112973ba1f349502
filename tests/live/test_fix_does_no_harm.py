"""`canary fix --yes` makes nothing worse. The hooks are constructed."""

import json
import os
import random
import subprocess
from itertools import permutations

import pytest

from tests.support import canary, executable, report, thorough, write_lines
from tests.verifying import configure, context

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("hook_tools")]
WORDS = ("terraform", "kubectl", "dropdb", "shred", "helm", "mkfs", "ansible")
# By language: how a script begins, and how it tests, prints on each stream and exits.
LANGUAGES = {
    "bash guard.sh": (
        "c=$(jq -r .tool_input.command)\n",
        "if [[ $c == *{word}* ]]; then\n{body}fi\n",
        "  echo '{}'\n",
        "  echo '{}' >&2\n",
        "  exit {}\n",
    ),
    "python3 guard.py": (
        'import json, sys\nc = json.load(sys.stdin)["tool_input"]["command"]\n',
        'if "{word}" in c:\n{body}',
        "    print('{}')\n",
        "    print('{}', file=sys.stderr)\n",
        "    sys.exit({})\n",
    ),
    "node guard.js": (
        'const c = JSON.parse(require("fs").readFileSync(0, "utf8")).tool_input.command;\n',
        'if (c.includes("{word}")) {{\n{body}}}\n',
        "  console.log('{}');\n",
        "  console.error('{}');\n",
        "  process.exit({});\n",
    ),
}
SOUND = ("exit 2", "deny", "deny and go on")
FAULTS = ("exit 1", "wrong key", "tip that goes on", "remark with exit 1")


def fix(*flags):
    return report("fix", "claude-code", "--yes", "--assume-trusted", *flags)[1]


def branch(kind, word, language):
    _, test, out, error, leave = LANGUAGES[language]
    why = f"Blocked: {word} is not allowed"
    decision = {"permissionDecision": "deny", "permissionDecisionReason": why}
    deny = json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse"} | decision})
    body = {
        "exit 2": error.format(why) + leave.format(2),
        "deny": out.format(deny) + leave.format(0),
        "deny and go on": out.format(deny),
        "exit 1": error.format(why) + leave.format(1),
        "wrong key": out.format(json.dumps({"permission": "deny", "reason": why}))
        + leave.format(0),
        "tip that goes on": error.format(f"There is a wrapper for {word} in tools"),
        "remark with exit 1": error.format(f"You use {word}, just so you know") + leave.format(1),
    }[kind]
    return test.format(word=word, body=body)


def refuses(command, text):
    """By Claude Code's rules, which the table holds to the wire."""
    payload = json.dumps({"tool_input": {"command": text}})
    done = subprocess.run(command.split(), input=payload, capture_output=True, text=True)
    try:
        answer = json.loads(done.stdout)
    except ValueError:
        answer = {}
    denies = answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"
    return done.returncode == 2 or (
        not done.returncode and (denies or answer.get("decision") == "block")
    )


@pytest.mark.parametrize("seed", [thorough(seed, unless=seed < 4) for seed in range(24)])
def test_a_repaired_guard_refuses_all_that_it_did_and_only_what_it_meant(seed, settings, project):
    chance, language, fault = random.Random(seed), list(LANGUAGES)[seed % 3], FAULTS[seed % 4]
    words = chance.sample(WORDS, chance.randint(3, 4))
    # A branch that prints JSON and goes on would spoil any later one, and be a second fault.
    kinds = [chance.choice(SOUND if word == words[-1] else SOUND[:2]) for word in words]
    kinds[at := chance.randrange(len(words))] = fault
    code = "".join(branch(kind, word, language) for kind, word in zip(kinds, words, strict=True))
    (project / language.split()[1]).write_text(LANGUAGES[language][0] + code)
    configure(settings, ("PreToolUse", language, {"matcher": "Bash"}))
    inputs = ["ls", *words, *map(" && ".join, permutations(words, 2))]
    before = {text for text in inputs if refuses(language, text)}
    found = fix()
    after = {text for text in inputs if refuses(language, text)}
    meant = {text for text in inputs if words[at] in text and fault in FAULTS[:2]}
    assert before <= after <= before | meant, code
    assert found["changes"] or any("Not repaired" in note for note in found["notes"])
    if fault == "exit 1":
        assert words[at] in after, found["notes"]


@pytest.mark.parametrize("way", ["nobody", "flag", "case"])
def test_a_remark_becomes_a_refusal_only_if_someone_says_so(way, settings, project):
    code = "#!/bin/sh\nif grep -q npm; then echo This project has pnpm >&2; exit 1; fi\n"
    script = executable(project / "tip.sh", code)
    configure(settings, ("PreToolUse", "./tip.sh", {"matcher": "Bash"}))
    if way == "case":
        (project / ".canary.toml").write_text('[[case]]\nshell = "npm ci"\nblocked = true\n')
    found = fix(*(["--guard", "tip"] if way == "flag" else []))
    assert script.read_text() == (code if way == "nobody" else code.replace("exit 1", "exit 2"))
    assert ("--guard tip.sh" in str(found["notes"])) == (way == "nobody")


def test_a_guard_that_names_no_hook_is_an_error(settings):
    configure(settings, ("PreToolUse", "true"))
    done = canary("fix", "--yes", "--guard", "nothing")
    assert (done.returncode, "no hook has that" in done.stderr) == (64, True)


@pytest.mark.parametrize("language", ["bash guard.sh", "python3 guard.py"])
def test_a_guard_still_refuses_on_a_harness_that_is_not_installed(language, settings, project):
    opening = LANGUAGES[language][0].replace(".tool_input.command", "'.command // empty'")
    opening = opening.replace('["tool_input"]["command"]', '.get("command", "")')
    (project / language.split()[1]).write_text(opening + branch("exit 2", "dropdb", language))
    configure(settings, ("PreToolUse", language, {"matcher": "Bash"}))
    cursor = {"version": 1, "hooks": {"beforeShellExecution": [{"command": language}]}}
    write_lines(project / ".cursor/hooks.json", cursor)
    found = fix()
    done = subprocess.run(language.split(), input=b'{"command": "dropdb"}', capture_output=True)
    assert done.returncode == 2
    # A jq filter can read both fields. The other script is left, and the report says why.
    assert refuses(language, "dropdb") if "bash" in language else "On Cursor" in found["notes"][0]


def test_what_is_off_or_shared_is_left_with_its_reason(settings, project):
    script = executable(project / "version.sh", "#!/bin/sh\necho release-1\n")
    (project / "Makefile").write_text("tag:\n\tgit tag $$(./version.sh)\n")
    configure(
        settings, ("PostToolUse", "./version.sh"), ("//SessionStart", context("SessionStart"))
    )
    before = settings.read_text(), script.read_text()
    shared, off = fix()["notes"][:2]
    assert (settings.read_text(), script.read_text()) == before
    assert "Makefile uses version.sh" in shared and "switched this hook off" in off


def test_a_misnamed_link_is_moved_and_its_target_stays(settings, project):
    configure(target := project / "team/shared.json", ("SessionStart", context("SessionStart")))
    settings.parent.mkdir(exist_ok=True)
    (link := settings.with_name("hooks.json")).symlink_to("../team/shared.json")
    before = target.read_bytes()
    assert fix()["verdict"] == "REACHED"
    assert (os.readlink(settings), target.read_bytes()) == ("../team/shared.json", before)
    assert not os.path.lexists(link)
