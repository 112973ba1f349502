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
from canary.config.writing import ChangedFile, write_all
from canary.core.fixes import Edit
from canary.fix import intent
from canary.fix.answers import reshaped
from canary.fix.printing import as_json, exits_with_a_text, that_printed, to_stream, with_status
from canary.fix.reading import reading_instead
from canary.fix.repairs import scripts_of
from canary.fix.users import other_user
from canary.outputs.reading import read_output, with_its_reason
from tests.cases import git
from tests.doctoring import CLAUDE, REGISTRY, discover, hooks, write
from tests.support import executable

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
    ("text", "is_guard"),
    [
        ("Blocked: use pnpm", True),
        ("Force pushes are not allowed", True),
        ("No force pushes. Open a pull request instead.", True),
        ("Never force push", True),
        ("Use pnpm", False),
        ("You are on main. Just so you know.", False),
        ("Hinweis: Sie sind auf main", False),
        ("No pushes found", False),
        ("Don't forget the changelog", False),
        ("This is non-blocking: lint has 3 remarks", False),
        ("This would be blocked in CI", False),
        ("git: Permission denied", False),
        ("Warning: never do that", False),
        ("jq is required", False),
    ],
)
def test_a_guard_is_not_guessed(text, is_guard):
    assert intent.plainly_refuses(text, "git push --force origin main") is is_guard


@pytest.mark.parametrize(
    ("event", "matcher", "mark"),
    [
        *(
            (key, "", key)
            for key in ("//Stop", "#Stop", "_Stop", "Stop_", "xStop", "Stop_disabled")
        ),
        *((key, "", key) for key in ("DISABLED_PreToolUse", "PreToolUse.off", "PreToolUseLater")),
        *(("PreToolUse", matcher, matcher) for matcher in ("//Bash", "Bash_DISABLED", "__never__")),
        *((key, "bash", None) for key in ("pretooluse", "pre_tool_use", "PreTooUse", "BeforeTool")),
    ],
)
def test_a_hook_that_was_switched_off_is_told_from_a_typo(event, matcher, mark):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]}
    write(CLAUDE, {"hooks": {event: [group]}})
    assert intent.off_mark(discover(REGISTRY.find("claude"), Path()).hooks[0]) == mark


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (".sh", b'# r\xe9sum\xe9\ncase $1 in *\xe9*) :;; esac\necho "Blocked \xe9" >&2\nexit 1\n'),
        (".py", b"# coding: latin-1\r\nimport sys\r\nw = '\xe9'\r\nprint('Blocked', file=sys.stderr)\r\nsys.exit(1)\r\n"),
        (".js", b'\xef\xbb\xbf// \xe9\r\nconsole.error("Blocked \xc3\xa9");\nprocess.exit(1)'),
    ],
)  # fmt: skip
def test_a_script_keeps_every_other_byte(ending, code):
    hook = Hook(ending, "1")
    hook.path.write_bytes(code + b" ")
    script = list(scripts_of(hook.setup, hook.setup.hooks[0]))[1]
    (draft,) = script.changed(with_status(script, [], 1, 2)).values()
    assert draft.content == code.replace(b"exit 1", b"exit 2").replace(b"(1)", b"(2)") + b" "


@pytest.mark.parametrize(
    "command",
    [
        'sh "$CLAUDE_PROJECT_DIR/my hooks/the guard.sh"',
        'sh "$CLAUDE_PROJECT_DIR"/my\\ hooks/the\\ guard.sh',
        "sh 'my hooks/the guard.sh' --quiet",
    ],
)
def test_a_script_is_found_though_its_path_has_a_space(command, project):
    script = executable(project / "my hooks/the guard.sh", "exit 1\n")
    write(CLAUDE, hooks(command, "PreToolUse"))
    setup = discover(REGISTRY.find("claude"), project)
    assert [each.path for each in scripts_of(setup, setup.hooks[0])] == [None, script]


@pytest.mark.parametrize(
    ("name", "text", "counts"),
    [
        ("Makefile", "tag:\n\tgit tag $$(python3 hook.py)\n", True),
        ("package.json", '{"scripts": {"v": "python3 ./hook.py"}}', True),
        ("tools/release.py", "from hook import version\n", True),
        ("README.md", "See hook.py.", False),
        ("Makefile", "# hook.py is the hook\nall: other-hook.py\n", False),
    ],
)
def test_another_user_of_a_script_is_found(name, text, counts, project):
    git(project, "init", "--quiet")
    hook, other = Hook(".py", "print(1)\n"), executable(project / name, text)
    assert other_user(hook.path, [hook.setup]) == (other if counts else None)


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
    files = [ChangedFile(p, p.name, on_disk(p), Draft(b"new"), []) for p in paths]
    paths[1].write_text("edited")
    with pytest.raises(UsageError, match=r"b\.json changed meanwhile"):
        write_all(files)
    assert [b"new" in path.read_bytes() for path in paths] == [False, False]
