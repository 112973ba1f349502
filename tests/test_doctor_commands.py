import json
import os
import subprocess

import pytest

from canary.config.discovery import discover
from canary.scripts.printing import static_output
from tests.cases import git
from tests.doctoring import (
    CLAUDE,
    CODEX,
    REGISTRY,
    advice,
    examined,
    faults,
    hooks,
    pasted,
    pasted_setting,
    write,
)
from tests.support import executable

SCRIPT = "#!/bin/sh\ndate >/dev/null\n"
ANCHORED = '"$CLAUDE_PROJECT_DIR"/hook.sh'


def runs(command, folder):
    """The real shell's answer, which each verdict here is held against."""
    env = os.environ | {"CLAUDE_PROJECT_DIR": str(folder)}
    done = subprocess.run(["sh", "-c", command], cwd=folder, env=env, capture_output=True)
    return done.returncode == 0


@pytest.fixture
def spaced(project):
    folder = project / "my project"
    executable(folder / "hook.sh", SCRIPT)
    executable(folder / ".claude/inner.sh", SCRIPT)
    executable(folder / "my hook.sh", SCRIPT)
    return folder


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("$CLAUDE_PROJECT_DIR/hook.sh", "unquoted-path"),
        ("sh ${CLAUDE_PROJECT_DIR}/hook.sh", "unquoted-path"),
        ("cd $CLAUDE_PROJECT_DIR && ./hook.sh", "unquoted-path"),
        ("'$CLAUDE_PROJECT_DIR/hook.sh'", "unquoted-path"),
        ("./my hook.sh", "unquoted-path"),
        ("./inner.sh", "relative-path"),
        ("cd .claude && ./hook.sh", "relative-path"),
        ("./hok.sh", "missing-script"),
        ("/home/somebody/else/hook.sh", "missing-script"),
        ("env A=1 sh ./hok.sh", "missing-script"),
        ('if [ -n "$CI" ]; then echo ci; fi; ./hok.sh', "missing-script"),
        ("for i in 1 2; do :; done; ./hok.sh", "missing-script"),
        ("die() { exit 2; }; ./hok.sh", "missing-script"),
        ("hook.sh", "missing-program"),
        ("python -V", "missing-program"),
        ('"$CLAUDE_PLUGIN_ROOT"/hook.sh', "unset-variable"),
        ('"$GEMINI_PROJECT_DIR"/hook.sh', "unset-variable"),
    ],
)
def test_a_command_that_cannot_launch_and_its_fix(command, code, spaced):
    write(spaced / CLAUDE, hooks(command))
    found = examined(start=spaced)[0]
    assert (found.reason, found.verdict) == (code, "NEVER RAN")
    mended = pasted_setting(found)["command"]
    assert (runs(command, spaced), runs(mended, spaced)) == (False, True)
    write(spaced / CLAUDE, hooks(mended))
    assert faults(start=spaced) == []


@pytest.mark.parametrize(
    "command",
    [
        ANCHORED,
        '"${CLAUDE_PROJECT_DIR:-.}/hook.sh"',
        '"${GEMINI_PROJECT_DIR:-$CLAUDE_PROJECT_DIR}/hook.sh"',
        'cd "$CLAUDE_PROJECT_DIR/.claude" && ./inner.sh',
        "cd .claude || exit 0; ./inner.sh",
        "[ -x ./absent.sh ] && ./absent.sh || true",
        "test -f absent.sh || exit 0; ./absent.sh",
        "command -v absent >/dev/null && absent; true",
        "if [ -x absent ]; then absent; fi",
        "absent 2>/dev/null || true",
        "absent || ./hook.sh",
        "absent; ./hook.sh",
        'D=.claude; "$D"/inner.sh',
        'PATH="$PWD:$PATH" hook.sh',
        'export PATH="$CLAUDE_PROJECT_DIR:$PATH"; hook.sh',
        '"$MINE"/hook.sh',
        "$RUNNER ./hook.sh",
        "sh -c './hook.sh'",
        'python3 -c \'print(1, file=open("a/b.py".replace("/", ""), "w"))\'',
        "./my\\ hook.sh # ./absent.sh",
        "(cd .claude; ./inner.sh)",
        "./hoo*.sh",
        "cp hook.sh made.sh; ./made.sh",
        "f() { true; }; f",
        "if true; then f() { true; }; fi; f",
        "if [ ! -x absent ]; then exit 0; fi; ./absent",
        "quit() { exit 0; }; quit; ./absent",
        "quit() { exit 0; }; if true; then quit; fi; ./absent",
        "if true; then exec ./hook.sh; fi; ./absent",
        "if true; then cd .claude; fi; ./inner.sh",
        'D=absent; if true; then D=.claude; fi; "$D"/inner.sh',
        'D=absent; for D in .claude; do :; done; "$D"/inner.sh',
        'if true; then PATH="$PWD:$PATH"; fi; hook.sh',
        "if [ ! -f made.sh ]; then cp hook.sh made.sh; fi; ./made.sh",
        "if true; then echo true >made.sh; fi; sh ./made.sh",
        "{ echo true; } >made.sh; sh ./made.sh",
        "if true; then false; fi && ./absent; true",
        'A=.; B=.claude; "$A"/$B/inner.sh',
    ],
)
def test_a_command_that_works_is_not_accused(command, spaced, monkeypatch):
    monkeypatch.setenv("MINE", str(spaced))
    monkeypatch.setenv("RUNNER", "/bin/sh -e")
    write(spaced / CLAUDE, hooks(command))
    assert faults(start=spaced) == []
    assert runs(command, spaced)


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("a.sh", "#!/bin/sh\r\ntrue\r\n", "crlf-shebang"),
        ("a.py", "#!/usr/bin/env python3\r\npass\r\n", "crlf-shebang"),
        ("a.py", "#!/usr/bin/env python\npass\n", "missing-interpreter"),
        ("a.sh", "#!/opt/absent/bin/bash\ntrue\n", "missing-interpreter"),
        ("a.py", "print(1, end='')\n", "missing-interpreter"),
        ("a b.sh", SCRIPT, "not-executable"),
    ],
)
def test_a_script_that_cannot_start_and_its_fix(name, text, code, project):
    script, command = executable(project / name, text), f'"$CLAUDE_PROJECT_DIR/{name}"'
    if code == "not-executable":
        script.chmod(0o644)
    write(CLAUDE, hooks(command))
    (found,) = examined()
    assert (found.reason, runs(command, project)) == (code, False)
    if pasted(found).startswith("#!"):
        script.write_text(pasted(found) + "\n" + text)
    else:
        subprocess.run(pasted(found), shell=True, check=True, env={"PATH": os.defpath})
    assert (examined(), runs(command, project)) == ([], True)


def test_an_interpreter_needs_no_execute_bit_and_no_first_line(project):
    write("a.py", "#!/absent\r\npass\r\n")
    write(CLAUDE, hooks('python3 "$CLAUDE_PROJECT_DIR"/a.py'))
    assert examined() == []


def test_a_harness_with_no_project_variable_is_given_git(project):
    git(project, "init", "--quiet")
    executable(project / "hook.sh", SCRIPT)
    (project / "sub").mkdir()
    for command, code in ((ANCHORED, "unset-variable"), ("./hook.sh", "relative-path")):
        write(CODEX, hooks(command))
        (found,) = examined("codex", "sub")
        assert found.reason == code
        write(CODEX, hooks(**pasted_setting(found)))
        assert examined("codex", "sub") == []
        assert runs(pasted_setting(found)["command"], project / "sub")


@pytest.mark.parametrize(
    ("command", "event", "code"),
    [
        ("echo Run the linter", "PostToolUse", "logged-only"),
        ('echo "On $(git branch --show-current)"', "PostToolUse", "logged-only"),
        ("echo careful >&2", "SessionStart", "logged-only"),
        ("echo no >&2; exit 1", "PreToolUse", "wrong-exit-status"),
        ("""echo '{"additionalContext": "x"}'""", "SessionStart", "wrong-key"),
        ('echo {"additionalContext":"x"}', "PostToolUse", "invalid-json"),
        ("echo bye >&2; exit 2", "SessionEnd", "no-channel"),
        ("cat long.md", "SessionStart", "truncated"),
    ],
)
def test_static_output_that_is_dropped(command, event, code):
    write("long.md", "note " * 4000)
    write(CLAUDE, hooks(command, event))
    assert faults() == [code]


@pytest.mark.parametrize(
    ("command", "event"),
    [
        ("echo Run the linter", "SessionStart"),
        ("echo no >&2; exit 2", "PreToolUse"),
        ("echo seen >> log.txt", "PostToolUse"),
        ("echo x | cat >/dev/null", "PostToolUse"),
        ('echo "$(cat answer.json)"', "PostToolUse"),
        ("""echo '{"systemMessage": "Formatted"}'""", "PostToolUse"),
        ("echo '{}'", "Stop"),
        ("echo waiting", "Notification"),
    ],
)
def test_output_that_arrives_or_is_unknown_or_is_not_for_the_model(command, event):
    write(CLAUDE, hooks(command, event))
    assert faults() == []


def test_both_fixes_for_plain_text_work():
    write(CLAUDE, hooks("echo formatted", "PostToolUse"))
    (found,) = examined()
    write(".canary.toml", found.fix.splitlines()[-1])
    assert examined() == []
    write(CLAUDE, hooks(f"cat <<'END'\n{pasted(found)}\nEND", "PostToolUse"))
    assert examined() == []


@pytest.mark.parametrize(
    "command",
    [
        "printf '%s-%s\\n' a b c; printf 100%%",
        'A="x y"; echo "$A" \'$A\' \\$A >&2; exit 3',
        'cat <<-END\n\t"$HOME" \\$x \\"\n\tEND\necho after',
        "cat >/dev/null && echo a\\\nb # c",
        """echo "{\\"a\\": \\"b\\"}" 2>/dev/null""",
        "sh -c 'echo in; exit 2'; echo out",
        "cat <<'END' >&2 && echo b\n  $a\n\nEND",
        "cat <<END\n\n  é $HOME\nEND",
        "cat <<END\nEND",
        "echo a >&2 b; exit 2; if true; then echo never; fi",
    ],
)
def test_static_output_is_what_the_shell_prints(command, project):
    write(CLAUDE, hooks(command))
    setup = discover(REGISTRY.find("claude"), project)
    output = static_output(setup, setup.hooks[0])
    done = subprocess.run(["sh", "-c", command], input="", capture_output=True, text=True)
    assert (output.stdout, output.stderr, output.status) == (
        done.stdout,
        done.stderr,
        done.returncode,
    )


@pytest.mark.parametrize(
    ("path", "command", "event", "code"),
    [
        (CLAUDE, "./hook.sh", "SessionStart", "project-folder"),
        (CLAUDE, "$CLAUDE_PROJECT_DIR/hook.sh", "SessionStart", "unquoted-path"),
        (CLAUDE, ANCHORED, "UserPromptSubmit", "fail-open"),
        (CLAUDE, "tool hook start", "SessionStart", "versioned-marker"),
        (f"~/{CLAUDE}", "./hook.sh", "SessionStart", "self-gate"),
    ],
)
def test_advice_goes_once_it_is_followed(path, command, event, code, project, tmp_path):
    executable(project / "hook.sh", SCRIPT)
    executable(tmp_path / "bin/tool", SCRIPT)
    write(path, hooks(command, event))
    (found,) = examined()
    assert (found.reason, found.advice) == (code, True)
    write(path, hooks(event=event, **pasted_setting(found)))
    assert examined() == []


def test_advice_on_the_text():
    write(CLAUDE, hooks("echo " + "note " * 500, "UserPromptSubmit"))
    assert advice() == ["short-text"]
    nested = {"hookEventName": "SessionStart", "additionalContext": "x"}
    both = json.dumps({"hookSpecificOutput": nested, "additional_context": "x"})
    write(CLAUDE, hooks(f"echo '{both}'"))
    (found,) = examined()
    write(CLAUDE, hooks(f"echo '{pasted(found)}'"))
    assert (found.reason, examined()) == ("dialect", [])


def test_a_variable_that_is_only_an_argument_is_advice():
    write(CLAUDE, hooks('touch "$CLAUDE_FILE_PATHS"', "PostToolUse"))
    assert (faults(), advice()) == ([], ["unset-variable"])


@pytest.mark.parametrize(
    ("command", "skipped"),
    [
        ("for f in a; do touch $f; done", True),
        ("awk '{print $NF}' >/dev/null", True),
        ("X=1; touch $X", False),
        ('touch "$HOME/${X:-a}"', False),
    ],
)
def test_a_harness_that_skips_any_command_with_an_unset_variable(command, skipped):
    write(".grok/hooks/a.json", hooks(command))
    assert faults("grok") == ["unset-variable"] * skipped


def test_a_harness_that_never_looks_for_a_lone_name_on_path(tmp_path):
    program = executable(tmp_path / "bin/lint", SCRIPT)
    write(".grok/hooks/a.json", hooks("lint"))
    (found,) = examined("grok")
    assert (found.reason, pasted_setting(found)) == ("relative-path", {"command": str(program)})
