"""What doctor reads in a hook's code: syntax, wrapped commands, variables, and harmless advice."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.doctoring import CLAUDE, advice, examined, faults, hooks, pasted_setting, write
from tests.support import executable

SCRIPT = "#!/bin/sh\ndate >/dev/null\n"
HERE = '"$CLAUDE_PROJECT_DIR"'


@pytest.fixture
def sh_is(tmp_path):
    def link(name):
        if not (program := shutil.which(name, path="/bin:/usr/bin")):
            pytest.skip(f"{name} is not installed")
        (tmp_path / "bin/sh").symlink_to(program)

    return link


@pytest.mark.parametrize(
    "command",
    [
        "if [[ a ]]; then echo ok; fi",
        "[[ a =~ (a|b) ]] && echo ok",
        "[ a == a ] && echo ok",
        "a=(ok); echo $a",
        "cat <<< ok",
        "a=no; echo ${a/no/ok}",
        "source /dev/null && echo ok",
        "function f { echo ok; }; f",
    ],
)
@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_bash_syntax_is_a_fault_only_where_sh_lacks_it(command, shell, sh_is):
    sh_is(shell)
    write(CLAUDE, hooks(command))
    (found,) = examined()
    works = subprocess.run(["sh", "-c", command], capture_output=True).stdout == b"ok\n"
    assert (found.reason, found.advice, works) == ("syntax-error", works, shell == "bash")
    write(CLAUDE, hooks(**pasted_setting(found)))
    assert examined() == []


@pytest.mark.parametrize(
    ("name", "text", "broken"),
    [
        ("a.sh", "#!/bin/bash\nif true; then\n", True),
        ("a.sh", "#!/usr/bin/env bash\necho 'a\n", True),
        ("a.sh", "#!/bin/sh\nall=(a)\n", True),
        ("a.py", "#!/usr/bin/env python3\nif True\n", True),
        ("a.sh", "#!/bin/bash\nshopt -s extglob\ncase a in @(a|b)) ;; esac\n", False),
        ("a.sh", '#!/bin/sh\n[ "$BASH_VERSION" ] || exec bash "$0"\nall=(a)\n', False),
        ("a.sh", "#!/bin/sh\nexit 0\n) data\n", False),
        ("a.sh", '#!/bin/sh\n"exec" "python3" "$0"\nlen([])\n', False),
        ("a.sh", "#!/bin/sh\ngrep -q '[[:space:]]' </dev/null; : $((1 + (2))) ${a:-b}\n", False),
        ("a.sh", "#!/bin/sh\n((date; date) | cat)\n", False),
        ("a.sh", "#!/bin/sh\nsource ./optional\ndate\n", False),
    ],
)
def test_a_script_is_accused_only_if_it_really_fails(name, text, broken, project, sh_is):
    sh_is("dash")
    script = executable(project / name, text)
    write(CLAUDE, hooks(f"{HERE}/{name}"))
    assert faults() == ["syntax-error"] * broken
    assert bool(subprocess.run([script], capture_output=True).returncode) == broken


def test_nothing_of_the_project_is_executed(project):
    mark = project / "ran"
    executable(project / "bin/bash", f"#!/bin/sh\ntouch {mark}\n")
    executable(project / "a.sh", f"#!{project}/bin/bash\nif\n")
    executable(project / "b.sh", "#!/usr/bin/env bash\nif\n")
    command = f"touch {mark} $(touch {mark}); ./a.sh; ./b.sh; bin/bash b.sh"
    settings = {"PATH": f"{project}/bin:/usr/bin:/bin", "BASH_ENV": f"{project}/bin/bash"}
    write(CLAUDE, hooks(command) | {"env": settings})
    examined()
    assert not mark.exists()


@pytest.mark.parametrize(
    "wrapper",
    [
        "canary say --deny --",
        "canary gate --budget 2 --",
        "hook-canary say --",
        "python3 -m canary gate --",
        f"{sys.executable} -I -m canary say --event Stop --",
        "~/tools/canary say --",
        "timeout 5 canary say --",
    ],
)
@pytest.mark.parametrize(
    ("command", "fault"),
    [
        (f"{HERE}/good.sh", None),
        (f"{HERE}/absent.py", "missing-script"),
        (f"{HERE}/plain.sh", "not-executable"),
        ("python3 absent.py", "missing-script"),
        ("'cd . && ./absent.sh'", "missing-script"),
        ("absent --check", "missing-program"),
    ],
)
def test_the_command_behind_say_and_gate(wrapper, command, fault, project, home, tmp_path):
    for path in (tmp_path / "bin/hook-canary", tmp_path / "bin/timeout", home / "tools/canary"):
        executable(path, SCRIPT)
    executable(project / "good.sh", SCRIPT)
    write("plain.sh", SCRIPT)
    write(CLAUDE, hooks(f"{wrapper} {command}", "PreToolUse"))
    assert faults() == [fault] * bool(fault)


@pytest.mark.parametrize(
    ("command", "missing"),
    [
        ("python3 -X utf8 hooks/absent", True),
        ("bash -eo pipefail absent.sh", True),
        ("uv run --with requests absent.py", True),
        ("uv run python absent.py", True),
        ("uv run --with absent.py tool", False),
        ("uv run --directory elsewhere absent.py", False),
        ("python3 -m absent.py", False),
        ("canary say ./absent.sh", False),
        ("uv run canary gate -- only-in-the-environment", False),
    ],
)
def test_a_script_that_its_interpreter_cannot_find(command, missing, tmp_path):
    executable(tmp_path / "bin/uv", SCRIPT)
    write(CLAUDE, hooks(command))
    assert faults() == ["missing-script"] * missing


@pytest.mark.parametrize(
    ("command", "script", "unset"),
    [
        ('if [ -n "$CLAUDE_TOOL_INPUT_FILE_PATH" ]; then date; fi', "", True),
        (f"sh {HERE}/a", 'case "${CLAUDE_FILE_PATHS:-}" in *.py) date;; esac', True),
        (f"python3 {HERE}/a", 'import os; os.environ.get("CLAUDE_TOOL_NAME")', True),
        (f"sh {HERE}/a", 'TOOL_INPUT=$(cat); date "$TOOL_INPUT"', False),
        (f"sh {HERE}/a", '[ -n "$CURSOR_PROJECT_DIR" ] && date', False),
        (f"sh {HERE}/a", 'date "${CLAUDE_TOOL_INPUT:-$(cat)}" # $CLAUDE_TOOL_NAME', False),
    ],
)
def test_a_variable_that_no_harness_sets(command, script, unset):
    write("a", script)
    write(CLAUDE, hooks(command, "PostToolUse"))
    assert advice() == ["unset-variable"] * unset


@pytest.mark.parametrize(
    ("name", "text", "informs"),
    [
        ("a.sh", "#!/bin/sh\ndate\nexit 0\n", True),
        ("a.py", "#!/usr/bin/env python3\nimport sys\nprint(1)\nsys.exit(0)\n", True),
        ("a.sh", '#!/bin/sh\ndate\nexit "$status"\n', False),
        ("a.sh", "#!/bin/sh\n./check-secrets\n", False),
        ("a.py", "#!/usr/bin/env python3\nimport sys\nsys.exit(main())\n", False),
        ("a.py", "#!/usr/bin/env python3\nfrom sys import exit as end\nend(2)\n", False),
        ("a.py", "#!/usr/bin/env python3\nimport policy\npolicy.check()\n", False),
        ("a.out", "\0compiled", False),
    ],
)
def test_only_a_hook_that_cannot_be_a_guard_is_told_to_fail_open(name, text, informs, project):
    executable(project / name, text)
    write(CLAUDE, hooks(f"{HERE}/{name}", "UserPromptSubmit"))
    assert advice() == ["fail-open"] * informs
    write(CLAUDE, hooks(f"{HERE}/{name}", "UserPromptSubmit", onFailure="block"))
    assert advice() == []


def test_no_test_is_put_in_front_of_a_guard(project):
    executable(project / "guard.sh", "#!/bin/sh\n! grep -q push\n")
    write(f"~/{CLAUDE}", hooks("./guard.sh", "PreToolUse"))
    (found,) = examined()
    assert (found.reason, "exit 0" in found.fix) == ("self-gate", False)


def test_a_note_is_never_told_to_block():
    write(".gemini/settings.json", hooks("echo Prefer pnpm", "BeforeTool"))
    (found,) = examined("gemini")
    assert found.verdict == "DID NOT REACH"
    assert not any(word in found.fix for word in ("decision", "exit 2"))


@pytest.mark.parametrize(
    ("name", "manifest", "root"),
    [
        ("claude-code", ".claude-plugin/plugin.json", "${CLAUDE_PLUGIN_ROOT}"),
        ("codex", ".codex-plugin/plugin.json", "${PLUGIN_ROOT}"),
        ("gemini-cli", "gemini-extension.json", "${extensionPath}"),
    ],
)
def test_a_plugins_folder_without_quotes(name, manifest, root):
    write(manifest, {"name": "p"})
    write("a.sh", SCRIPT)
    write("hooks/hooks.json", hooks(f"sh {root}/a.sh"))
    (found,) = examined(name, plugins=["."])
    assert (found.reason, found.advice) == ("unquoted-path", True)
    assert pasted_setting(found) == {"command": f'sh "{root}/a.sh"'}
    write("hooks/hooks.json", json.dumps(hooks(**pasted_setting(found))))
    assert examined(name, plugins=["."]) == []
