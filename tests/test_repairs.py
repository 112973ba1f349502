"""The edits that `fix` makes to scripts and config files, with no harness."""
# ruff: noqa: E501

import json
import subprocess
from pathlib import Path

import pytest

from canary.base.drafts import Draft, on_disk
from canary.base.errors import UsageError
from canary.config.reading import parse_document
from canary.config.rewriting import with_edits, without
from canary.core.fixes import Edit
from canary.fix import intent
from canary.fix.answers import reshaped
from canary.fix.printing import as_json, exits_with_a_text, that_printed, to_stream, with_status
from canary.fix.reading import reading_instead
from canary.fix.repairs import scripts_of
from canary.fix.writing import RepairedFile, write_all
from canary.outputs.reading import read_output, with_its_reason
from tests.doctoring import CLAUDE, REGISTRY, discover, hooks, write

pytestmark = pytest.mark.usefixtures("hook_tools")
RUNNERS = {".sh": "bash", ".py": "python3", ".js": "node"}
NOTE = {"hookSpecificOutput": {"hookEventName": "{event}", "additionalContext": "{text}"}}
FILE = Path("settings.json")


class Hook:
    def __init__(self, ending, code):
        self.path = Path(f"hook{ending}").absolute()
        self.path.write_text(code)
        write(CLAUDE, hooks(f"{RUNNERS[ending]} {self.path.name}", "PreToolUse"))
        self.setup = discover(REGISTRY.find("claude"), Path())
        self.script = list(scripts_of(self.setup, self.setup.hooks[0]))[1]

    def run(self, changes=(), sent="{}"):
        self.path.write_bytes(self.script.changed(list(changes))[self.path].content)
        command = [RUNNERS[self.path.suffix], self.path]
        done = subprocess.run(command, input=sent, capture_output=True, text=True)
        return done.stdout, done.stderr, done.returncode


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (".sh", """echo '{"decision": "reject", "reason": "No, é", "systemMessage": "Hi"}'"""),
        (".sh", r'm="No, é"; echo "{\"decision\":\"reject\",\"reason\":\"$m\",\"systemMessage\":\"Hi\"}"'),
        (".sh", """m="No, é"; echo '{"permission":"deny","reason":"'"$m"'","systemMessage":"Hi"}'"""),
        (".sh", """jq -n --arg m "No, é" '{permission: "deny", reason: $m, systemMessage: "Hi"}'"""),
        (".sh", 'cat <<E\n{\n  "permission": "deny",\n  "reason": "No, é",\n  "systemMessage": "Hi"\n}\nE'),
        (".py", "import json\nw = 'é'\nprint(json.dumps({'permission': 'deny', 'reason': f'No, {w}', 'systemMessage': 'Hi'}))"),
        (".js", 'const reason = "No, é";\nconsole.log(JSON.stringify({ permission: "deny", reason, systemMessage: "Hi" }));'),
    ],
)  # fmt: skip
def test_a_refusal_is_put_in_the_form_that_is_read(ending, code):
    hook = Hook(ending, code)
    spoken = read_output(hook.setup.harness, *hook.run())
    choices = hook.setup.knowledge.choices(None, "PreToolUse", "refuse")
    printed = hook.run(reshaped(hook.script, spoken, choices, beside=False))
    mended = read_output(hook.setup.harness, *printed)
    assert (mended.messages, mended.answer["systemMessage"]) == (["No, é"], "Hi")
    assert mended.shape in ("deny", "block") and "permission" not in mended.answer


def test_a_warning_or_an_error_does_not_become_a_refusal():
    deny = '{"hookSpecificOutput": {"permissionDecision": "deny"}, "systemMessage": "No"}'
    hook = Hook(".sh", f"""echo '{deny}'; exit\necho '{{"systemMessage": "Careful"}}'""")
    spoken = with_its_reason(read_output(hook.setup.harness, *hook.run()), "before-tool")
    choices = hook.setup.knowledge.choices(None, "PreToolUse", "refuse")
    printed = hook.run(reshaped(hook.script, spoken, choices, beside=False))[0]
    assert json.loads(printed)["hookSpecificOutput"]["permissionDecisionReason"] == "No"
    assert hook.path.read_text().endswith("""echo '{"systemMessage": "Careful"}'""")


def test_an_approval_in_another_branch_is_not_brought_to_life():
    allow = '{"permissionDecision": "allow", "permissionDecisionReason": "Fine"}'
    hook = Hook(".sh", f"echo '{allow.replace('allow', 'deny')}'; exit\necho '{allow}'")
    spoken = read_output(hook.setup.harness, *hook.run())
    choices = hook.setup.knowledge.choices(None, "PreToolUse", "refuse")
    assert "hookSpecificOutput" in hook.run(reshaped(hook.script, spoken, choices, beside=False))[0]
    assert hook.path.read_text().endswith(f"echo '{allow}'")


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (".sh", "true && echo 'Mind \"this\"' >&2\necho then that 1>&2"),
        (".sh", 'w=\'"this"\'\nif true; then\n  >&2 echo "Mind $w"\n  echo "then that" >&2\nfi # jq'),
        (".sh", 'cat <<E >&2\nMind "this"\nthen that\nE'),
        (".py", '"""Doc."""\nimport sys\nprint(\'Mind "this"\', file=sys.stderr)\nprint("then that", file=sys.stderr)'),
        (".js", "console.error(`Mind \"this\"`);\nconsole.warn('then that');"),
    ],
)  # fmt: skip
def test_plain_lines_become_one_answer_or_change_their_stream(ending, code):
    hook = Hook(ending, code)
    said = hook.run()[1]
    chosen = that_printed(hook.script, "stderr", said)
    moved = (change for each in chosen for change in to_stream(hook.script, each, "stdout"))
    assert hook.run(moved) == (said, "", 0)
    stdout, stderr, _ = hook.run(as_json(hook.script, chosen, NOTE, "Stop"))
    text = json.loads(stdout)["hookSpecificOutput"]["additionalContext"]
    assert (text.strip(), stderr) == ('Mind "this"\nthen that', "")


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (".sh", 'command -v sh >/dev/null || { echo "No sh" >&2; exit 1; }\necho Stop it >&2\nexit 1'),
        (".sh", 'deny() { echo "$1" >&2; exit 1; }\ndeny "Stop it"'),
        (".py", "import sys\ntry: pass\nexcept OSError: sys.exit(1)\nfor w in ['it']:\n    print(f'Stop {w}', file=sys.stderr)\nsys.exit(1)"),
        (".py", "import sys\nif True:\n    sys.exit('Stop it')"),
        (".js", "if (false) process.exit(1);\nconsole.error('Stop it');\nprocess.exitCode = 1;"),
    ],
)  # fmt: skip
def test_only_the_guards_own_exit_changes(ending, code):
    hook = Hook(ending, code)
    chosen = that_printed(hook.script, "stderr", "Stop it")
    changes = exits_with_a_text(hook.script, "Stop it", 2) or with_status(hook.script, chosen, 1, 2)
    assert hook.run(changes) == ("", "Stop it\n", 2)
    assert hook.path.read_text().count("2") == code.count("2") + 1


@pytest.mark.parametrize(
    ("ending", "code", "name"),
    [
        (".sh", "jq -r '.command // empty'", "command"),
        (".sh", '#!/bin/bash\necho "$CLAUDE_COMMAND"', "$CLAUDE_COMMAND"),
        (".py", "import json, sys\nprint(json.load(sys.stdin).get('command', ''))", "command"),
        (".py", "import json, sys\nprint(json.load(sys.stdin)['tool_input']['cmd'])", "tool_input.cmd"),
        (".js", "console.log(JSON.parse(require('fs').readFileSync(0)).command)", "command"),
    ],
)  # fmt: skip
def test_a_script_reads_what_is_sent(ending, code, name):
    hook = Hook(ending, code)
    changes = reading_instead(hook.script, name, "tool_input.command")
    assert hook.run(changes, '{"tool_input": {"command": "ls"}}') == ("ls\n", "", 0)


@pytest.mark.parametrize(
    ("text", "conditional", "is_guard"),
    [
        ("Use pnpm", True, True),
        ("Use pnpm", False, False),
        ("Blocked: use pnpm", False, True),
        ("Warning: never do that", True, False),
        ("jq is required", True, False),
    ],
)
def test_a_guard_is_not_guessed(text, conditional, is_guard):
    assert intent.shows_a_guard(text, on_a_condition=conditional) is is_guard


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_keeps_every_other_byte(encoding):
    text = '{\r\n\t"é" : 1, // mine\r\n\t"hooks": {"stop" : [ {"command":"a", /* b */ "timeout": 5} ]}\r\n}'
    entry = {"command": "a", "timeout": 5}
    steps = [
        [Edit(FILE, ("hooks", "Stop"), [entry]), Edit(FILE, ("hooks", "stop"), None)],
        [Edit(FILE, ("hooks", "Stop", 0), {"hooks": [entry]})],
        [Edit(FILE, ("hooks", "Stop", 0, "hooks", 0, "timeout"), 5000)],
    ]
    content = text.encode(encoding)
    for edits in steps:
        content = with_edits(content, FILE, edits)
    wrapped = text.replace('{"command', '{"hooks": [{"command').replace("5}", "5000}]}")
    assert content == wrapped.replace("stop", "Stop").encode(encoding)


def test_only_what_the_harness_rejects_is_removed():
    text = '// top\n{"a": "// ,]", /* x, */ "b": [1, // y\n],\n}\n'
    document = parse_document(text.encode("utf-8-sig"), FILE)
    assert (
        without(document, ["comments", "trailing-commas", "bom"])
        == b'{"a": "// ,]", "b": [1\n]\n}\n'
    )
    assert without(document, ["bom"]) == text.encode()


def test_nothing_is_written_if_one_file_changed_meanwhile(project):
    paths = [write(name, {"old": 1}) for name in ("a.json", "b.json")]
    files = [RepairedFile(p, p.name, on_disk(p), Draft(b"new"), []) for p in paths]
    paths[1].write_text("edited")
    with pytest.raises(UsageError, match=r"b\.json changed meanwhile"):
        write_all(files)
    assert [b"new" in path.read_bytes() for path in paths] == [False, False]
