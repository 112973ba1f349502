"""What `canary port` refuses before it runs anything. The hook files are constructed."""

import pytest

from tests.doctoring import CLAUDE, CODEX, hooks, write
from tests.support import canary


@pytest.mark.parametrize(
    ("files", "words", "said"),
    [
        ({}, ["codex"], "There are no hooks to port"),
        ({CLAUDE: hooks()}, ["claude-code"], "is the source"),
        ({CLAUDE: hooks()}, ["codx"], "Did you mean codex?"),
        ({CLAUDE: hooks()}, ["codex", "codex@latest"], "name each harness once"),
        ({CLAUDE: hooks()}, ["codex", "--from", "droid"], "Factory Droid has no hooks to port"),
        ({CLAUDE: hooks()}, ["codex", "--no-sandbox"], "needs the sandbox"),
        ({CLAUDE: hooks(), CODEX: hooks()}, ["droid"], "Choose one with --from"),
        ({CLAUDE: '{"hooks": {'}, ["codex"], f"{CLAUDE}:1:"),
    ],
)
def test_a_request_that_cannot_be_met_names_its_cause(files, words, said):
    for name, content in files.items():
        write(name, content)
    done = canary("port", "--yes", *words)
    assert (done.returncode, said in done.stderr) == (64, True), done.stderr


def test_a_source_that_is_not_installed_is_no_all_clear():
    write(CLAUDE, hooks())
    done = canary("port", "--yes", "codex")
    assert (done.returncode, "--from claude-code@latest" in done.stdout) == (3, True)
