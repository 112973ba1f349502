"""Telling a crash from a report, on what real shells and interpreters print."""

import shutil
import subprocess

import pytest

from canary.judge.arrival import arrival, words
from canary.outputs.chatter import own_words
from canary.outputs.crashes import crash_in
from canary.outputs.reading import read_output
from canary.registry.lookup import Registry

FILES = {
    "hook.py": "import json\njson.loads('{')\n",
    "typo.py": "def (:\n",
    "hook.js": "null.field\n",
    "typo.js": "function (\n",
    "hook.sh": "set -u\necho $NEVER_SET\n",
    "edited.py": "def (:\n",
    "edited.sh": "if then\n",
    "test_app.py": "assert 1 == 2\n",
}
OWN = ("hook.py", "typo.py", "hook.js", "typo.js", "hook.sh")
CLAUDE = Registry(shipped_only=True).find("claude-code")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("python3 hook.py", "crashed"),
        ("python3 hook.py || exit 2", "crashed"),
        ("python3 hook.py || true", "crashed"),
        ("python3 -c 'import absent_module'", "crashed"),
        ("python3 typo.py", "syntax-error"),
        ("python3 absent.py", "missing-script"),
        ("python3 -m absent_module", "missing-script"),
        ("node hook.js", "crashed"),
        ("node typo.js", "syntax-error"),
        ("node absent.js", "missing-script"),
        ("node -e 'require(\"absent-module\")'", "crashed"),
        ("bash hook.sh", "crashed"),
        ("if then", "syntax-error"),
        ("bash -c 'echo \"open'", "syntax-error"),
        ("absent-program; exit 0", "crashed"),
        ("bash -c 'kill -SEGV $$'; exit $?", "crashed"),
        # These report, on purpose, that something else is broken.
        ("python3 -m py_compile edited.py", None),
        ("python3 -m py_compile edited.py || exit 2", None),
        ("bash -n edited.sh", None),
        ("python3 test_app.py || exit 2", None),
        ("echo The tests fail: >&2; sh -c absent-program; exit 2", None),
        ("echo 'Error: that file is protected' >&2; exit 1", None),
    ],
)
def test_a_crash_is_told_from_a_report(command, reason, project):
    if "node" in command and not shutil.which("node"):
        pytest.skip("There is no node.")
    for name, text in FILES.items():
        (project / name).write_text(text)
    done = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
    chosen = done.returncode in (0, 2)
    crash = crash_in(done.stderr, done.returncode, OWN, "edited.py edited.sh", chosen=chosen)
    assert (crash and crash.reason) == reason


@pytest.mark.parametrize(
    ("stderr", "reason"),
    [  # constructed, after the wording of uv and npm
        ("error: No solution found when resolving script dependencies", "crashed"),
        ("error: Request failed after 3 retries\n  Caused by: dns error", "no-network"),
        ("npm error code EAI_AGAIN\nnpm error syscall getaddrinfo", "no-network"),
        ("npm error code E404\nnpm error 404 Not Found", "crashed"),
        ("1 test failed\nnpm error code ELIFECYCLE", None),
    ],
)
def test_a_runner_that_fails_is_no_guard(stderr, reason):
    crash = crash_in(stderr, 1, (), "", chosen=False)
    assert (crash and crash.reason) == reason


@pytest.mark.parametrize(
    ("printed", "own"),
    [
        ("Downloading pydantic-core (2.0MiB)\nInstalled 5 packages in 9ms\n", ""),
        ("npm warn exec It will be installed\nUse pnpm.\nnpm notice New version", "Use pnpm."),
        ("/a/hook.py:3: DeprecationWarning: old\n  now = utcnow()\nUse pnpm.", "Use pnpm."),
        ("Found:\nnpm warn deprecated x\nMend that.", "Found:\nnpm warn deprecated x\nMend that."),
        ("Installed hooks must be reviewed.", "Installed hooks must be reviewed."),
    ],
)  # fmt: skip
def test_a_runners_lines_are_not_the_hooks_words(printed, own):
    assert own_words(printed) == own
    assert read_output(CLAUDE, "", printed, 0).messages == ([own] if own else [])


def test_a_status_word_is_no_message():
    assert read_output(CLAUDE, '{"status": "ok"}', "", 0).messages == []
    assert read_output(CLAUDE, '{"status": "Use pnpm"}', "", 0).messages == ["Use pnpm"]


def test_a_path_that_the_request_holds_anyway_is_no_part_of_the_text():
    path = "/home/a/very/long/path/to/the/folder/of/the/project/on/this/disk/and/more/app.py"
    message = f"{path} has an unused import"
    assert arrival(message, [words(f"{path} and {path}")], [words(path)]).arrived == 0
    assert arrival(message, [words(path)], [words("Nothing")], words(path)).arrived == 0
    assert arrival(message, [words(path)], [words("Nothing")]).arrived > 0


def test_a_launchs_own_folder_is_the_same_in_the_control():
    ours, controls = (
        words(f"touch /tmp/canary-{name}0/tmp/ran") for name in ("abcdefgh", "12345678")
    )
    assert not arrival("touch /tmp/canary-abcdefgh0/tmp/ran", [ours], [controls]).whole
